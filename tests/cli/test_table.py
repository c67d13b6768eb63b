"""`spanwise table` and `spanwise.to_table`."""

import csv
import io
import json
import re
import zipfile
from xml.etree import ElementTree

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run_command

import spanwise
from spanwise import Document, InputError, Span
from spanwise.formats.io import spreadsheets
from spanwise.jobs.table import TableJob
from spanwise.table.options import TableOptions


def note(patient, *mentions, **fields):
    """Each mention is a sentence: its text, or its text and the entity's other fields."""
    text, entities = "", []
    for mention in mentions:
        words, facts = (mention, {}) if isinstance(mention, str) else mention
        entities.append({"start": len(text), "end": len(text + words), "type": "S", **facts})
        text += f"{words}。"
    return {"text": text, "entities": entities, "meta": {"patient": patient}, **fields}


def has(words, status=None, **attributes):
    return words, {"attributes": {**({"status": status} if status else {}), **attributes}}


def rows_of(text):
    return list(csv.reader(io.StringIO(text.lstrip("\ufeff"), newline="")))


def file_rows(path):
    return rows_of(path.read_bytes().decode())


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(records, *flags, by="patient"):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
        return run_command("table", "in.jsonl", "--by", by, *flags)

    return run


def test_each_kind_of_cell(table):
    cases = {
        "yes": [has("热", "affirmed", time="past"), has("热", "uncertain"), "热"],
        "no": [has("热", "Negated"), has("热", "affirmed", subject="other")],
        "conflict": [has("热", "affirmed"), has("热", "negated")],
        "uncertain": [has("热", "uncertain"), "热", has("热", "affirmed", time="hypothetical")],
        "mentioned": ["热", has("热", "negated", subject="other")],
        "family": [has("热", "affirmed", subject="other")],
    }
    records = [note(name, mention) for name, mentions in cases.items() for mention in mentions]
    code, out, err = table([*records, note("blank")])
    assert (code, err) == (0, "")
    expected = [[name, name] for name in list(cases)[:5]]
    assert rows_of(out) == [["patient", "S:热"], *expected, ["family", ""], ["blank", ""]]


FACTS = st.fixed_dictionaries(
    {},
    optional={
        "status": st.sampled_from(["affirmed", "negated", "uncertain"]),
        "subject": st.sampled_from(["patient", "other"]),
        "time": st.sampled_from(["current", "past", "hypothetical"]),
    },
)


@given(st.lists(st.tuples(st.sampled_from("PQ"), st.sampled_from("ab"), FACTS), min_size=1))
def test_cells_follow_the_documented_rule(mentions):
    def expected(patient, name):
        own = {
            facts.get("status")
            for *place, facts in mentions
            if place == [patient, name]
            if facts.get("subject") != "other" and facts.get("time") != "hypothetical"
        }
        if "affirmed" in own:
            return "conflict" if "negated" in own else "yes"
        if "negated" in own:
            return "no"
        return "uncertain" if "uncertain" in own else "mentioned" if own else None

    notes = [
        Document(name, (Span(0, 1, "S", attributes=facts),), meta={"p": patient})
        for patient, name, facts in mentions
    ]
    with TableJob(notes, TableOptions.of("p")).sheets(["table"]) as [sheet]:
        for patient, *cells in sheet.rows:
            assert cells == [expected(patient, column[2:]) for column in sheet.header[1:]]


def test_a_column_is_a_code_or_a_folded_mention(table):
    spellings = ["發熱", "发\n热", "ＣＯＰＤ", "copd", "Chest\n pain", "chest pain"]
    coded = ("糖尿病", {"codes": ["E11", "E14.9"], "type": "D"})
    out = table([note("A", *spellings, coded), note("B", "发热")]).out
    assert rows_of(out)[0][1:] == ["D:E11", "D:E14.9", "S:发热", "S:chest pain", "S:copd"]


def test_types_and_a_least_count_choose_columns_and_mentions_but_keep_rows(table, tmp_path):
    drug, family = ("药", {"type": "DRUG"}), has("癌", subject="other")
    records = [note("A", "热", "咳", "咳", drug, family), note("B", "热", family), note("C", drug)]
    assert table(records, "--types=s", "--min_count=2", "--output=t.csv").code == 0
    cells = [["patient", "S:热"], ["A", "mentioned"], ["B", "mentioned"], ["C", ""]]
    assert file_rows(tmp_path / "t.csv") == cells
    assert [row[:2] for row in file_rows(tmp_path / "t.mentions.csv")[1:]] == [
        ["A", "S:热"],
        ["B", "S:热"],
    ]
    assert "no entity has the type X. The types are: DRUG, S" in table(records, "--types=S，X").err
    assert "Lower --min_count" in table(records, "--min_count=9").err


def test_a_learnt_attribute_is_mapped_and_what_is_not_is_named(table):
    values = {"a": "Absent", "b": "family", "c": "possible"}
    mentions = [has(name, "affirmed" * (name == "a"), assertion=v) for name, v in values.items()]
    rules = ["absent:negated", "family:other", ":affirmed", "typo:past"]
    _, out, err = table([note("A", *mentions, "d")], *(f"--map=assertion={r}" for r in rules))
    cells = dict(zip(*rows_of(out)))
    assert [cells[f"S:{name}"] for name in "abcd"] == ["no", "", "mentioned", "yes"]
    assert "in.jsonl:1: assertion=possible has no known meaning" in err
    assert "no entity has assertion=typo" in err and "no entity has a status" not in err
    err = table([note("A", has("a", assertion="absent"), has("b", "denied"))]).err
    assert re.search("status=denied has no known.*\n.*no entity has a status.*assertion", err)


def test_no_odd_key_is_lost_or_merged_in_silence(table):
    keys = [7, "7", 7.0, " 7 ", "007", None, "", ["A"], "NULL"]
    records = [note(key, has("热", "negated")) for key in keys]
    code, out, err = table([*records, note("", meta={"Patient ": 0}), note("", meta={})])
    assert [row[0] for row in rows_of(out)[1:]] == [
        "7",
        "007",
        "",
        '["A"]',
        "NULL",
        "0",
    ]
    reported = re.findall(
        r"in.jsonl:(\d+): .*?(white space|zeros|no value|NULL).*\((\d+) time", err
    )
    assert reported == [
        ("4", "white space", "1"),
        ("5", "zeros", "1"),
        ("6", "no value", "3"),
        ("8", "NULL", "2"),
    ]
    assert (code, table(records, "--strict").code) == (0, 2)
    assert table([note("1.10E+17", "热")]).code == 2  # Rounded, it stands for many patients.
    _, out, err = table([note("A", id="n"), note("B", id="n"), note("B", id="m")], by="id")
    assert rows_of(out) == [["id"], ["n"], ["m"]] and "in.jsonl:2: records with the same id" in err


def test_a_mention_has_its_note_sentence_and_cue(table, tmp_path):
    text = "今日复诊。母亲无发热，余可。" + "字" * 500 + "咳" + "字" * 500
    facts = {
        "attributes": {"status": "negated", "subject": "other", "time": "current"},
        "evidence": {"status": {"cue": "无"}, "subject": "母亲", "time": [0.5]},
    }
    entities = [
        {"start": 8, "end": 10, "type": "S", "score": 0.5, **facts},
        {"start": 514, "end": 515, "type": "S"},
    ]
    table([note("A", id="n1", text=text, entities=entities)], "--mentions=m.csv")
    header, fever, cough = file_rows(tmp_path / "m.csv")
    assert dict(zip(header, fever)) == {
        **{
            "patient": "A",
            "finding": "S:发热",
            "note": "n1",
            "text": "发热",
            "start": "8",
            "end": "10",
        },
        **{**facts["attributes"], "counted": "no", "score": "0.5"},
        **{"cues": "status: 无; subject: 母亲", "sentence": "母亲无发热，余可。"},
    }
    assert cough[header.index("sentence")] == f"…{'字' * 200}咳{'字' * 200}…"


AWKWARD = [
    "007",
    "=1+1",
    "#N/A",
    "@A1",
    "1e5",
    "a\x00\x1b\r\ufffeb",
    "_x0041_",
    "_x0041\x01",
    "<&😀",
]


def test_a_workbook_holds_text_as_text(table, tmp_path):
    assert table([note(each, each) for each in AWKWARD], "--output=t.XLSX").code == 0
    book = openpyxl.load_workbook(io.BytesIO((tmp_path / "t.XLSX").read_bytes()))
    assert [(sheet.title, sheet.freeze_panes) for sheet in book] == [
        ("table", "B2"),
        ("mentions", "B2"),
    ]
    assert book["table"]["A2"].value == "007" and book["mentions"]["L2"].value == 0
    with zipfile.ZipFile(tmp_path / "t.XLSX") as packed:
        for number, column in ((1, "A"), (2, "A"), (2, "D")):
            root = ElementTree.fromstring(packed.read(f"xl/worksheets/sheet{number}.xml"))
            cells = [
                each for each in root.iter() if re.fullmatch(rf"{column}\d+", each.get("r", ""))
            ]
            assert {cell.get("t") for cell in cells} == {"inlineStr"}
            texts = ["".join(cell.itertext()) for cell in cells[1:]]
            read = [re.sub("_x([0-9A-F]{4})_", lambda m: chr(int(m[1], 16)), t) for t in texts]
            assert read == AWKWARD


def test_csv_holds_plain_values_and_no_formula(table, tmp_path):
    err = table([note(each, each) for each in AWKWARD[:5]], "--output=t.csv").err
    for name in ("t.csv", "t.mentions.csv"):
        keys = [row[0] for row in file_rows(tmp_path / name)[1:]]
        assert keys == ["007", "'=1+1", "#N/A", "'@A1", "1e5"]
        assert f"{name}:3: a cell that a spreadsheet would run" in err


@pytest.mark.parametrize(
    ("records", "advice"),
    [
        ([note("A", *"abcdefghijklmn")], "15 columns, and Excel holds 14.*--min_count"),
        ([note(number) for number in range(20)], "21 rows, and Excel holds 20.*--to csv"),
        ([note("A", *"a" * 20)], "mentions would have 21 rows.*--mentions FILE.csv"),
        ([note("😀" * 16_384, "a")], "cell A2 of the sheet 'table' is longer.*--to csv"),
    ],
)
def test_what_excel_cannot_hold_is_refused_and_csv_keeps(
    table, tmp_path, monkeypatch, records, advice
):
    monkeypatch.setattr(spreadsheets, "MAX_ROWS", 20)
    monkeypatch.setattr(spreadsheets, "MAX_COLUMNS", 14)
    monkeypatch.setattr("spanwise.jobs.table.MAX_COLUMNS", 14)
    (tmp_path / "t.xlsx").write_text("earlier")
    code, _, err = table(records, "--output=t.xlsx", "--overwrite")
    assert code == 2 and re.search(advice, err)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "t.xlsx"]
    assert (tmp_path / "t.xlsx").read_text() == "earlier"
    assert table(records, "--output=t.csv").code == 0
    assert file_rows(tmp_path / "t.csv")[-1][0] == str(records[-1]["meta"]["patient"])


def test_only_an_earlier_list_of_mentions_is_replaced_unasked(table, tmp_path):
    records, beside = [note("A", "热")], tmp_path / "t.mentions.csv"
    beside.write_text("my,own\n")
    code, _, err = table(records, "--output=t.csv")
    assert code == 2 and "not Spanwise's" in err and not (tmp_path / "t.csv").exists()
    assert table(records, "--output=t.csv", "--no_mentions").code == 0
    assert beside.read_text() == "my,own\n"
    beside.unlink()
    assert [table(records, "--output=t.csv", by=by).code for by in ("patient", "id")] == [0, 0]
    assert file_rows(beside)[0][0] == "id"


def test_neither_file_appears_unless_both_are_whole(table, tmp_path):
    record = note("A", text="热\ud800", entities=[{"start": 0, "end": 1, "type": "S"}])
    assert table([record], "--output=t.csv").code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--by=mrn"], "no record has a value for 'mrn'. Give --by one of: id, patient"),
        (["--types=X"], "no entity has the type X"),
        (["--map=assertion=absent"], "ATTRIBUTE=VALUE:MEANING"),
        (["--map=a=b:negated", "--map=a=b:affirmed"], "more than one status"),
        (["--to=xlsx"], "--output"),
        (["--to=csv", "--output=t.xlsx"], "would be csv"),
        (["--output=t.xls"], "ends in .xls"),
        (["--output=."], "Name a file"),
        (["--output=in.jsonl"], "overwrite the input"),
        (["--mentions=in.jsonl"], "overwrite the input"),
        (["--output=t.csv", "--mentions=./t.csv"], "overwrite the table"),
        (["--mentions=m.csv", "--no_mentions"], "contradict"),
    ],
)
def test_a_wrong_flag_is_explained_and_writes_nothing(table, tmp_path, flags, cause):
    code, out, err = table([note("A", "热")], *flags)
    assert (code, out) == (2, "") and cause in err
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_from_notes_and_a_term_list_to_a_table_and_a_frame(tmp_path, monkeypatch):
    pandas = pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    notes = "病人,text\n007,今日發熱，咳嗽。\n8,\n007,仍发热。\n9,咳嗽三天。\n"
    (tmp_path / "notes.csv").write_text(notes, "utf-8")
    (tmp_path / "terms.tsv").write_text("发热\tSIGN\n咳嗽\tSIGN\n", "utf-8")
    assert "not been tagged" in run_command("table", "notes.csv", "--by=病人").err
    run_command("tag", "terms:terms.tsv", "notes.csv", "--output=tagged.jsonl")
    _, out, err = run_command("table", "tagged.jsonl", "--by=病人")
    header, *rows = rows_of(out)
    assert header == ["病人", "SIGN:咳嗽", "SIGN:发热"] and "no entity has a status" in err
    assert rows == [["007", "mentioned", "mentioned"], ["8", "", ""], ["9", "mentioned", ""]]
    for tagged in ("tagged.jsonl", iter(spanwise.read("tagged.jsonl"))):
        frame = spanwise.to_table(tagged, "病人", types="SIGN")
        assert isinstance(frame, pandas.DataFrame) and list(frame) == header
        assert frame.fillna("").values.tolist() == rows
    with pytest.raises(InputError, match="found a str"):
        spanwise.to_table(["发热"], "id")
