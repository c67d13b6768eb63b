"""Values, codes and relations in the table, `--to csv` and `--to text`."""

import csv

import pytest
from support import run_command

import spanwise
from spanwise import Document, InputError, Relation, Span


def coded(start, end, kind, code, match, **attributes):
    evidence = {"codes": {"matches": [{"code": code, "score": 1.0, **match}]}}
    facts = {"status": "affirmed", **attributes}
    return Span(start, end, kind, attributes=facts, codes=(code,), evidence=evidence)


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    glucose = {"name": "血糖"}
    short = coded(0, 2, "D", "I21", {"name": "心梗", "preferred": "心肌梗死"})
    tests = [coded(3, 5, "T", "G1", glucose), coded(6, 9, "T", "G1", glucose)]
    documents = [
        Document(
            "心梗，血糖(GLU)11.2mmol/L",
            [short, *tests],
            meta={"unit": "A"},
            relations=[Relation(tests[0], short, "for", 0.97)],
        ),
        Document("心肌梗死", [coded(0, 4, "D", "I21", {"name": "心肌梗死"})], meta={"unit": "B"}),
        Document("血糖7.8", [coded(0, 2, "T", "G1", glucose)], meta={"unit": "A"}),
        Document("血糖20", [coded(0, 2, "T", "G1", glucose, subject="other")], meta={"unit": "A"}),
    ]
    tagged = spanwise.Tagger.load("rules:values").tag(documents)
    spanwise.write(tagged, "in.jsonl")
    return tagged


def rows_of(text):
    return list(csv.reader(text.lstrip("\ufeff").splitlines()))


def test_the_table_groups_by_code_and_adds_values(notes, tmp_path):
    for _ in range(2):  # The second replaces a list of mentions that has the further columns.
        result = run_command("table", "in.jsonl", "--by=unit", "--output=t.csv", "--code_names")
        assert (result.code, "findings 2" in result.err) == (0, True)
    assert rows_of((tmp_path / "t.csv").read_text("utf-8")) == [
        ["unit", "D:I21 心肌梗死", "T:G1 血糖", "value:T:G1 血糖"],
        ["A", "yes", "yes", "11.2 mmol/L; 7.8"],
        ["B", "yes", "", ""],
    ]
    listed = rows_of((tmp_path / "t.mentions.csv").read_text("utf-8"))
    assert [row[:2] + row[-3:] for row in listed[:3]] == [
        ["meta.unit", "finding", "code_name", "value", "unit"],
        ["A", "D:I21", "心肌梗死", "", ""],
        ["A", "T:G1", "血糖", "11.2", "mmol/L"],
    ]


@pytest.mark.parametrize(
    ("kept", "cell"), [("first", ["11.2 mmol/L"]), ("last", ["7.8"]), ("none", [])]
)
def test_which_values_are_kept(notes, kept, cell):
    frame = spanwise.to_table(notes, "unit", values=kept)
    assert list(frame) == ["unit", "D:I21", "T:G1", *["value:T:G1"] * len(cell)]
    assert list(frame.iloc[0]) == ["A", "yes", "yes", *cell]
    with pytest.raises(InputError, match="all, first"):
        spanwise.to_table(notes, "unit", values="mean")


@pytest.mark.parametrize("odd", ["text", {"matches": 3}, {"matches": [3, {}]}, {"start": []}])
def test_evidence_may_be_any_json(odd):
    facts = {"attributes": {"value": "1"}, "evidence": {"codes": odd, "value": odd}}
    note = Document("a", [Span(0, 1, "T", codes=("X",), **facts)], "n")
    frame = spanwise.to_table([note], "id", code_names=True)
    assert dict(frame.iloc[0]) == {"id": "n", "T:X": "mentioned", "value:T:X": "1"}


def test_the_rows_of_entities(notes):
    header, *rows = rows_of(run_command("convert", "in.jsonl", "--to=csv").out)
    names = ("value", "unit", "codes", "code_names", "relations")
    assert [[row[header.index(name)] for name in names] for row in rows[:2]] == [
        ["", "", "I21", "心肌梗死", "for from 血糖 3-5 (0.97)"],
        ["11.2", "mmol/L", "G1", "血糖", "for to 心梗 0-2 (0.97)"],
    ]


def test_text_for_reading(notes):
    text, link, *_ = run_command("tag", "rules:values", "in.jsonl", "--to=text").out.split("\n")
    assert text.startswith(
        "[心梗 D ✓affirmed I21(心肌梗死)]，[血糖 T ✓affirmed value=11.2 unit=mmol/L G1(血糖)]"
    )
    assert link == "  for 0.97: 血糖 3-5 → 心梗 0-2"
