"""`--to graphml`, as networkx loads it."""

from xml.etree import ElementTree

import networkx
import pytest
from support import run_command

import spanwise
from spanwise import Document, Relation, Span
from spanwise.formats import write_corpus


def treats(drug, sign, id="1", score=None, before="", **facts):
    text = f"{before}{drug}治{sign}。余无殊。"
    head = Span(len(before), len(before + drug), "DRUG", attributes={"status": "affirmed"})
    tail = Span(head.end + 1, head.end + 1 + len(sign), "SIGN", **facts)
    others = [Span(len(text) - 3, len(text) - 1, "NONE")]
    return Document(
        text, [head, tail, *others], id, relations=(Relation(head, tail, "treats", score),)
    )


@pytest.fixture
def load(tmp_path):
    def written(*documents):
        notes = write_corpus(documents, tmp_path / "a.graphml", "graphml")
        graph = networkx.read_graphml(tmp_path / "a.graphml", force_multigraph=True)
        return graph, {note.kind for note in notes}

    return written


def test_mentions_merge_by_their_folded_text(load):
    graph, notes = load(
        treats("ASA", "头痛", "a", 0.6, "前一句。"),
        treats("ａｓａ", "頭\n痛", "b", 0.9),
        treats("ASA", "头痛", "c"),
        Document("头痛", [Span(0, 2, "SIGN", attributes={"status": "negated"})]),
    )
    assert (graph.is_directed(), list(graph.edges())) == (True, [("DRUG:asa", "SIGN:头痛")])
    assert graph.nodes["SIGN:头痛"] == {
        **{"label": "头痛", "type": "SIGN", "spellings": "头痛\n頭痛"},
        **{"count": 4, "plain": 3, "documents": 4},
    }
    assert graph["DRUG:asa"]["SIGN:头痛"][0] == {
        **{"label": "treats", "relation": "treats", "score": 0.9},
        **{"count": 3, "weight": 3, "documents": 3},
        "sentences": "a: ASA治头痛。\nb: ａｓａ治頭 痛。",
    }
    assert (len(graph), notes) == (2, {"lost_text", "graph_status"})


def test_mentions_merge_by_each_of_their_codes(load):
    evidence = {"codes": {"matches": [{"code": "I21", "name": "急性心肌梗死"}]}}
    graph, _ = load(
        treats("药", "心梗", codes=("I21",)),
        treats("药", "心肌梗死伴休克", codes=("I21", "R57"), evidence=evidence),
    )
    assert [(tail, n) for _, tail, n in graph.edges(data="count")] == [
        ("SIGN:I21", 2),
        ("SIGN:R57", 1),
    ]
    assert [graph.nodes["SIGN:I21"][key] for key in ("label", "code")] == ["急性心肌梗死", "I21"]


@pytest.mark.parametrize(
    ("attributes", "label"),
    [
        ({"status": "affirmed", "subject": "patient", "time": "current"}, "treats"),
        ({"Status": "Affirmed", "value": "7.8", "unit": "mmol/L"}, "treats"),
        ({"status": "Negated"}, "treats (tail: negated)"),
        ({"status": "uncertain", "time": "past"}, "treats (tail: past, uncertain)"),
        ({"status": "affirmed", "time": "hypothetical"}, "treats (tail: hypothetical)"),
        ({"status": "affirmed", "subject": "other"}, "treats (tail: subject=other)"),
        ({"status": "否定"}, "treats (tail: status=否定)"),
        ({"assertion": "absent"}, "treats (tail: assertion=absent)"),
    ],
)
def test_only_a_plain_fact_is_a_plain_edge(load, tmp_path, attributes, label):
    graph, _ = load(treats("药", "痛"), treats("药", "痛", attributes=attributes))
    counts = {data["label"]: data["count"] for *_, data in graph.edges(data=True)}
    assert counts == ({"treats": 2} if label == "treats" else {"treats": 1, label: 1})
    # Gephi merges the edges between two nodes unless this attribute differs.
    edges = ElementTree.parse(tmp_path / "a.graphml").iterfind("*/*[@source]")
    assert [edge.get("label") for edge in edges] == list(counts)


def test_any_text_stays_text(load):
    graph, notes = load(treats('<b>&"]]>', "a\x00\ud800b", "x\ny"))
    [(head, tail, sentences)] = graph.edges(data="sentences")
    assert (head, tail) == ('DRUG:<b>&"]]>', "SIGN:a\ufffd\ufffdb")
    assert (sentences, "graph_character" in notes) == (f"x y: {head[5:]}治{tail[5:]}。", True)


def test_sentences_are_bounded_and_counts_are_not(load):
    graph, notes = load(*(treats("药", "痛", before=f"{day}日") for day in range(130)))
    [(*_, edge)] = graph.edges(data=True)
    assert (edge["count"], len(edge["sentences"].split("\n"))) == (130, 100)
    assert "graph_sentences" in notes
    ends = [Span(0, 1, "DRUG"), Span(9002, 9003, "SIGN")]
    graph, _ = load(
        Document("药。" + "无。" * 4500 + "痛。", ends, "7", relations=(Relation(*ends, "t"),))
    )
    assert [each for *_, each in graph.edges(data="sentences")] == ["7: 药。 … 痛。"]


def test_the_command_and_an_empty_graph(tmp_path):
    spanwise.write([treats("药", "痛")], tmp_path / "a.jsonl")
    result = run_command("convert", tmp_path / "a.jsonl", "--to", "graphml")
    assert networkx.parse_graphml(result.out).number_of_edges() == 1
    spanwise.write([Document("痛", [Span(0, 1, "SIGN")])], tmp_path / "b.jsonl")
    result = run_command("convert", tmp_path / "b.jsonl", "--to", "graphml")
    assert (len(networkx.parse_graphml(result.out)), "graph is empty" in result.err) == (0, True)
