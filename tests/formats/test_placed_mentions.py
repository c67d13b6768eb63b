"""--place_mentions, and the chart-review sheet."""

import csv
import io
import json

import openpyxl
import pytest
from support import run_command

import spanwise
from spanwise import InputError

SHEET = """\
住院号,报告,原发部位,审核人,转移部位
007,右肺见转移。左乳癌，右肺结节，肝、脾转移。,左乳,甲,"右肺，肝、脾"
008,胃癌。未见转移。,胃,乙,无
009,肠癌，骨转移。,"结肠,肠",甲,骨
"""
COLUMNS = {"text_column": "报告", "mentions_from": ("原发部位=PRIMARY", "转移部位=SPREAD")}
FLAGS = [
    "--text_column=报告",
    "--mentions_from=原发部位=PRIMARY",
    "--mentions_from=转移部位=SPREAD",
]


def entity(text, start=None, end=None, **others):
    return {"text": text, "type": "S", "start": start, "end": end, **others}


def starts(corpus):
    return [span.start for span in corpus.documents[0].entities]


def rows_of(text):
    return list(csv.reader(io.StringIO(text.lstrip("\ufeff"))))


@pytest.mark.parametrize(
    ("entities", "expected"),
    [
        ([entity("头痛")], [0, 9]),
        ([entity("头痛", 50, 40)], [0, 9]),
        ([entity("头痛", "?", -1), entity("发热", 3, 5)], [0, 3]),
        ([entity("头痛", 9, 11), entity("发热"), entity("咳嗽")], [0, 3, 6, 9]),
        ([entity("头痛", 9, 11)], [9]),
        ([entity("头痛", 8, 9, attributes={"status": "past"})], [9]),
        ([entity("头痛", 20, 22), entity("发热", 3, 5), entity("咳嗽", 6, 8)], [3, 6, 9]),
        ([entity("头痛", 14, 16), entity("发热", 8, 10), entity("咳嗽", 11, 13)], [3, 6, 9]),
        ([entity("发热"), entity("发热")], [3]),
        ([entity("头痛"), entity("头痛", 0, 2), entity("发热")], [0, 3, 9]),
    ],
)
def test_only_offsets_that_cannot_be_trusted_give_way_to_every_occurrence(read, entities, expected):
    records = [{"text": "头痛，发热，咳嗽，头痛", "entities": entities}]
    assert starts(read("a.jsonl", records, place_mentions=True)) == expected


def test_what_is_not_placed_is_counted_and_listed_but_never_logged(read):
    entities = [entity("腹泻"), entity("头痛"), entity("布洛芬"), entity("")]
    relations = [{"head": 2, "tail": 1, "type": "TREATS"}, {"head": 2, "tail": 0, "type": "TREATS"}]
    records = [{"text": "头痛，服布洛芬", "entities": entities, "relations": relations}]
    corpus = read("a.jsonl", records, place_mentions=True)
    [document] = corpus.documents
    assert [each["text"] for each in document.meta["unplaced"]] == ["腹泻", ""]
    assert [(each.head.text, each.tail.text) for each in document.relations] == [("布洛芬", "头痛")]
    counts = {each.kind: each.count for each in corpus.diagnostics}
    assert counts == {"mention_unplaced": 2, "mention_placed": 2, "relation_unlinked": 1}
    assert "腹泻" not in str(list(map(str, corpus.diagnostics)))
    with pytest.raises(InputError, match="could not be placed"):
        read("a.jsonl", records, place_mentions=True, strict=True)


@pytest.mark.parametrize("key", ["entities", "answer"])
def test_mentions_with_no_offsets_are_read_only_when_asked(read, key):
    records = [{"text": "诉头痛", key: [{"text": "头痛", "type": "S"}]}]
    with pytest.raises(InputError, match="--place_mentions"):
        read("a.jsonl", records)
    assert starts(read("a.jsonl", records, place_mentions=True)) == [1]


def test_other_formats_are_placed_too(read, write):
    write("a.txt", "x" * 40 + "，诉头痛")
    assert starts(read("a.ann", "T1\tS 0 2\t头痛\n", place_mentions=True)) == [42]
    table = "text,mention,type\n诉头痛，仍头痛,头痛,S\n"
    assert starts(read("a.csv", table)) == [1]
    assert starts(read("a.csv", table, place_mentions=True)) == [1, 5]


def test_a_sheet_gives_one_entity_for_each_mention_and_leaves_its_repeats_unknown(read):
    corpus = read("sheet.csv", SHEET, **COLUMNS)
    first, second, third = corpus.documents
    assert [(span.start, span.text, span.type) for span in first.entities] == [
        (0, "右肺", "SPREAD"),
        (6, "左乳", "PRIMARY"),
        (15, "肝、脾", "SPREAD"),
    ]
    assert (first.unknown, first.meta["审核人"], "转移部位" in first.meta) == (
        ((10, 12),),
        "甲",
        False,
    )
    assert [span.text for span in second.entities] == ["胃"]
    assert third.meta["unplaced"] == [{"text": "结肠", "type": "PRIMARY"}]


def test_the_sheet_teaches_which_occurrence_was_meant(read):
    organs = ["左肺", "右肺", "肝脏", "脾脏", "胸膜", "肋骨"]
    rows = [f"{a}转移。{b}见结节。,{a}" for a in organs for b in organs if a != b]
    rows += ["肝脏见结节。肝脏转移。,肝脏", "肝脏转移。肝脏见结节。,肝脏"]
    corpus = read("a.csv", "\n".join(["text,site", *rows]), mentions_from="site=S")
    assert [each.entities[0].start for each in corpus.documents[-2:]] == [6, 0]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1,200 mg, rash", ["1,200 mg", "rash"]),
        ("rash;\ncough", ["rash", "cough"]),
        ("N/A", []),
        (" - ", []),
    ],
)
def test_a_cell_is_parted_as_its_reviewer_meant(read, cell, expected):
    table = f'text,found\n"Took 1,200 mg - a rash and cough. Dose N/A.","{cell}"\n'
    [document] = read("a.csv", table, mentions_from="found=S").documents
    assert [span.text for span in document.entities] == expected


@pytest.mark.parametrize(
    ("column", "cause"),
    [("部位=S", "no column is named"), ("报告=S", "also that of the text"), ("转移部位=", "lacks")],
)
def test_a_wrong_column_is_refused(read, column, cause):
    with pytest.raises(InputError, match=cause):
        read("a.csv", SHEET, text_column="报告", mentions_from=column)


def test_labels_from_a_sheet_are_written_back_under_its_headers(write, tmp_path):
    labels = tmp_path / "labels.jsonl"
    assert (
        run_command("convert", write("a.csv", SHEET), labels, *FLAGS, "--id_column=住院号").code
        == 0
    )
    assert json.loads(labels.read_text("utf-8").splitlines()[0])["unknown"] == [[10, 12]]
    header, first, *_ = rows_of(run_command("convert", labels, "--to=sheet").out)
    assert header[:5] == rows_of(SHEET)[0]
    assert first[:5] == [*rows_of(SHEET)[1][:4], "右肺,肝、脾"]


def test_any_step_fills_in_a_sheet_and_its_cells_stay_text(write, tmp_path):
    terms = write("terms.tsv", "咳嗽\tSIGN\n发热\tSIGN\n布洛芬\tDRUG\n")
    notes = write("notes.csv", "id,text\n1,=咳嗽，咳嗽。无发热。\n2,一般情况可\n")
    arguments = ["tag", f"terms:{terms}", notes, "--then=rules:status", "--to=sheet"]
    assert rows_of(run_command(*arguments).out) == [
        ["id", "text", "DRUG", "SIGN"],
        ["1", "'=咳嗽，咳嗽。无发热。", "", "咳嗽,发热 (negated)"],
        ["2", "一般情况可", "", ""],
    ]
    book = tmp_path / "out.xlsx"
    spanwise.tag(f"terms:{terms}", notes, book, to="sheet", mentions_from="症状=SIGN")
    header, first, _ = openpyxl.load_workbook(book).active.values
    assert (header, first[2]) == (("id", "text", "症状"), "咳嗽,发热")
