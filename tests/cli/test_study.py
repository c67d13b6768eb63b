"""`spanwise table` in time: dates, a study file, events, and a draft."""

import csv
import datetime
import io
import json
import random
import shutil

import openpyxl
import pytest
from serving import running
from support import ROOT, run_command

import spanwise
from spanwise import Document, InputError, Span

HEADER = "variable,type,match,code,take,after,within_days,section,unit\n"
OPERATED = "day,S,切除,,first_date\n"


def note(day, *mentions, patient="A"):
    """Each mention is its text, or its text and attributes. It is affirmed unless they differ."""
    text, entities = "", []
    for mention in mentions:
        words, facts = (mention, {}) if isinstance(mention, str) else mention
        attributes = {k: v for k, v in {"status": "affirmed", **facts}.items() if v}
        fields = {k: attributes.pop(k) for k in ("type", "codes", "evidence") if k in attributes}
        place = {"start": len(text), "end": len(text + words), "type": "S"}
        entities.append({**place, **fields, "attributes": attributes})
        text += f"{words}。"
    return {"text": text, "entities": entities, "meta": {"patient": patient, "date": day}}


def has(words, date=None, **facts):
    return words, {"date": date, **facts}


def cea(value, unit="ng/ml", **facts):
    return has("CEA", value=value, unit=unit, **facts)


def records(text):
    return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"), newline="")))


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(notes, *flags, study=None):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in notes))
        if study:
            (tmp_path / "study.csv").write_text(HEADER + study, "utf-8")
        more = ["--study=study.csv"] * bool(study)
        return run_command("table", "in.jsonl", "--by=patient", *flags, *more)

    return run


def test_values_go_by_date_and_time_and_not_by_the_file(table):
    days = {"2021/5/3 16:00": "3", "20210102": "1", "2021/5/3 8:00": "2", "": "9"}
    notes = [note(day, cea(value, None)) for day, value in days.items()]
    for kept, cell in {"all": "1; 2; 3; 9", "first": "1", "last": "3"}.items():
        _, out, err = table(notes, f"--values={kept}")
        assert records(out)[0]["value:S:cea"] == cell and "'date' was read" in err
    _, out, err = table(
        [*notes, note("2021-06-01", cea("4", None, date="2021-05"))], "--values=last"
    )
    assert records(out)[0]["value:S:cea"] == "4; 3" and "do not tell" in err


def test_an_undated_value_is_never_the_last_but_may_be_the_first(table):
    earlier = cea("18", time="past")
    notes = [note("2021-03-01", earlier, cea("3")), note("2021-01-01", cea("5"), patient="B")]
    notes.append(note("2021-03-01", earlier, patient="B"))
    rows = records(table(notes, study="a,,CEA,,first_value\nb,,CEA,,last_value\n").out)
    assert [(row["a"], row["b"]) for row in rows] == [("", "3"), ("5", "5")]


def test_with_no_dates_nothing_passes_for_an_order_in_time(table):
    notes = [note("", cea("1")), note("", cea("2")), note("", cea("5"), patient="B")]
    assert "order of the file, and not by time" in table(notes, "--values=last").err
    _, out, err = table(notes, study="x,,cea,,last_value\n")
    assert [row["x"] for row in records(out)] == ["", "5"] and "x is empty in 1 of" in err


def test_a_note_dates_only_what_is_of_its_own_day(table):
    unresolved = has("d", evidence={"date": {"cue": "术后"}})
    mentions = [
        "a",
        has("b", time="past"),
        has("c", section="个人史"),
        unresolved,
        has("e", "2019"),
    ]
    study = "".join(f"{name},,{name},,first_date\n" for name in "abcde")
    [row] = records(table([note("2021/5/3", *mentions)], study=study).out)
    assert list(row.values()) == ["A", "2021-05-03", "", "", "", "2019"]


def test_a_study_has_exactly_its_columns_from_affirmed_mentions(table):
    others = [{"status": "negated"}, {"status": "uncertain"}, {"status": None}]
    others += [{"subject": "other"}, {"time": "hypothetical"}]
    notes = [
        note("2021-03-01", cea("18"), *(cea("99", date="2022", **each) for each in others)),
        note("2021-02-01", cea("7.50"), has("消渴", codes=["e11.9"]), has("日", type="DATE")),
        note("2021-02-01", patient="B"),
    ]
    takes = ["count", "first_date", "last_date", "first_value", "last_value", "min", "max"]
    study = "".join(f"{take},s,^cea$,,{take}\n" for take in takes) + "dm,,,E1,status\nx,,日,,status"
    _, out, err = table(notes, study=study)
    assert out.lstrip("\ufeff").splitlines() == [
        "patient,count,first_date,last_date,first_value,first_value_unit,last_value,"
        "last_value_unit,min,min_unit,max,max_unit,dm,x",
        "A,2,2021-02-01,2021-03-01,7.50,ng/ml,18,ng/ml,7.50,ng/ml,18,ng/ml,yes,",
        "B,0" + "," * 12,
    ]
    assert "the variable x matches no mention" in err


@pytest.mark.parametrize(
    ("operated", "mentions", "status", "count"),
    [
        ("2021-03-05", [has("吐", "2021-03-05"), has("吐", "2021-03-12")], "yes", "2"),
        ("2021-03-05", [has("吐", "2021-03-04"), has("吐", "2021-03-13")], "", "0"),
        (
            "2021-03-05",
            [has("吐", "2021-03-06", status="negated"), has("吐", "2021-04")],
            "no",
            "0",
        ),
        ("2021-03-05", [has("吐", "2021-03")], "uncertain", "uncertain"),
        ("2021-03-05", [has("吐", "2021-03", status="negated")], "uncertain", "0"),
        ("2021-03-05", [has("吐", "2021"), has("吐", "2021-03-06")], "yes", "uncertain"),
        ("2021-03-05", [has("吐", time="past")], "uncertain", "uncertain"),
        ("2021-12-01", [has("吐", time="past")], "", "0"),
        ("2021-03", [has("吐", "2021-03-20")], "uncertain", "uncertain"),
        ("2021-03", [has("吐", "2021-04-08")], "", "0"),
        (None, [has("吐", "2021-03-06")], "", ""),
    ],
)
def test_a_window_is_decided_only_by_dates_that_can(table, operated, mentions, status, count):
    notes = [note("2021-12-01", *mentions, has("切除", operated, time="past"))]
    study = OPERATED + "a,,吐,,status,day,7\nb,,吐,,count,DAY,7天\n"
    [row] = records(table(notes, study=study).out)
    assert (row["a"], row["b"]) == (status, count)


def test_windows_and_last_values_agree_with_the_calendar(table):
    draw, start, notes, expected = random.Random(0), datetime.date(2019, 12, 1), [], {}
    for patient in map(str, range(60)):
        operated, *days = draw.sample(range(120), 7)
        notes.append(note(str(start + datetime.timedelta(operated)), "切除", patient=patient))
        notes += [
            note(str(start + datetime.timedelta(d)), cea(str(d)), patient=patient) for d in days
        ]
        inside = [day for day in days if operated <= day <= operated + 30]
        expected[patient] = (str(len(inside)), str(max(inside, default="")))
    draw.shuffle(notes)
    study = OPERATED + "n,,CEA,,count,day,30\nv,,CEA,,last_value,day,30\n"
    rows = records(table(notes, study=study).out)
    assert {row["patient"]: (row["n"], row["v"]) for row in rows} == expected


@pytest.mark.parametrize(
    ("values", "least", "greatest"),
    [
        (["0.5 g", "250 MG", "9 毫克"], "9 毫克", "0.5 g"),
        (["1.2 g/dL", "11 g/L"], "11 g/L", "1.2 g/dL"),
        (["6.2 x10⁹/L", "7000 /uL"], "6.2 x10⁹/L", "7000 /uL"),
        (["250,000 /uL", "7,8 /uL", "-2.5 /uL"], "-2.5 /uL", "250000 /uL"),
        (["<0.01 ng/ml", "5 μg/L"], "<0.01 ng/ml", "5 μg/L"),
        (["<5 U", "3 U"], "", ""),
        (["130/80 mmHg"], "130/80 mmHg", "130/80 mmHg"),
        (["130/80 mmHg", "90/60 mmHg"], "", ""),
        (["7 mmol/L", "126 mg/dL"], "", ""),
        (["3 MU", "5 U"], "", ""),
        (["3 MU", "5 mU"], "", ""),
        (["10⁹ U", "200 U"], "", ""),
    ],
)
def test_values_are_compared_only_where_that_is_certain(table, values, least, greatest):
    notes = [note("2021-01-01", *(cea(*each.split()) for each in values))]
    _, out, err = table(notes, study="a,,CEA,,min\nb,,CEA,,max\n")
    [row] = records(out)
    assert [f"{row[n]} {row[f'{n}_unit']}".strip() for n in "ab"] == [least, greatest]
    assert ("cannot be compared" in err) == (not least)


def test_a_column_of_units_is_reported_or_converted(table):
    doses = {"A": ("0.5", "g"), "B": ("250", "mg"), "C": ("2", "片")}
    notes = [note("2021-01-01", cea(*dose), patient=name) for name, dose in doses.items()]
    _, out, err = table(notes, study="a,,CEA,,max\nb,,CEA,,max,,,,mg\n")
    assert [row["b"] + row["b_unit"] for row in records(out)] == ["500mg", "250mg", ""]
    assert "rows of a are in 3 different units" in err and "b leaves out a value" in err


def test_a_workbook_has_numbers_definitions_and_links_to_mentions(table, tmp_path):
    notes = [
        note("2021-03-01", cea("18"), "切除", cea("2", subject="other")),
        note("2021-03-01", cea("<0.01"), patient="B"),
    ]
    assert table(notes, "--output=t.xlsx", study=OPERATED + "v,,CEA,,last_value\n").code == 0
    book = openpyxl.load_workbook(io.BytesIO((tmp_path / "t.xlsx").read_bytes()))
    assert [row[2] for row in book["table"].values] == ["v", 18, "<0.01"]
    header, *listed = book["mentions"].values
    assert [(row[0], row[1], row[-1]) for row in listed] == [
        ("A", "day", "gives the cell"),
        ("A", "v", "gives the cell"),
        ("A", "v", "not the patient's own"),
        ("B", "v", "gives the cell"),
    ]
    links = [book["table"][cell].hyperlink.location for cell in ("B2", "C2", "C3")]
    assert links == ["mentions!A2", "mentions!A3", "mentions!A5"] and "sentence" in header
    defined = [dict(zip(next(book["variables"].values), row)) for row in book["variables"].values]
    assert [(row["variable"], row["rows_filled"]) for row in defined[1:]] == [("day", 1), ("v", 2)]
    assert defined[2]["meaning"].startswith("The value, last by date, of the patient's own")


def test_a_study_may_be_a_chinese_workbook(table, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["胃癌研究"],
        ["变量名", "类型", "匹配", "取值", "之后", "天数", "备注"],
        ["手术日", "S", "切除", "首次日期", None, None, "根治"],
        [],
        ["呕吐", None, "嘔吐", "状态", "手术日", 7],
    ):
        book.active.append(row)
    book.save(tmp_path / "s.xlsx")
    out = table([note("2021-03-01", "切除", "呕吐")], "--study=s.xlsx").out
    assert records(out) == [{"patient": "A", "手术日": "2021-03-01", "呕吐": "yes"}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",S,,,status", "no `variable`"),
        ("Day,S,,,status", "two columns"),
        ("patient,S,,,status", "two columns"),
        ("x,S,,,mean", "`take` is 'mean'"),
        ("x,,,,status", "no `type`"),
        ("x,,(吐,,status", "pattern is faulty"),
        ("x,,吐|,,status", "empty choice"),
        ("x,,胃.*（切除|根治）,,status", "full-width"),
        ("x,S,,,status,x", "no date variable above"),
        ("x,S,,,status,day,-1", "whole number"),
        ("x,S,,,status,,7", "no `after`"),
        ("x,S,,,status,,,,mg", "only for a value"),
    ],
)
def test_a_faulty_row_gets_its_line_and_cause(table, row, cause):
    code, out, err = table([note("", "吐")], study=OPERATED + row)
    assert (code, out) == (2, "") and "study.csv:3: " in err and cause in err


@pytest.mark.parametrize("flag", ["--output=study.csv", "--events=study.csv", "--events=in.jsonl"])
def test_no_input_is_replaced(table, flag):
    assert "overwrite the input" in table([note("", "吐")], flag, "--overwrite", study=OPERATED).err


def test_events_merge_the_tellings_of_one_event(table, tmp_path):
    notes = [
        note("2021-09-01", has("切除", "2021-03"), has("切除", time="past"), has("咳", "2021")),
        note(
            "2021-03-05", "切除", cea("18"), has("热", status="negated"), has("今日", type="DATE")
        ),
        note("2021-09-01", "咳", cea("2", date="2021-03"), has("痨", time="past")),
    ]
    assert "DATE" not in table(notes, "--events=e.csv").out
    rows = records((tmp_path / "e.csv").read_text("utf-8"))
    assert [(r["finding"], r["date"], r["value"], r["mentions"], r["notes"]) for r in rows] == [
        ("S:咳", "2021", "", "1", "0"),
        ("S:cea", "2021-03", "2", "1", "2"),
        ("S:cea", "2021-03-05", "18", "1", "1"),
        ("S:切除", "2021-03-05", "", "3", "0; 1"),
        ("S:咳", "2021-09-01", "", "1", "2"),
        ("S:痨", "", "", "1", "2"),
    ]
    assert "DATE:今日" in table(notes, "--types=DATE").out
    omop = run_command("convert", "in.jsonl", "--to=omop", "--id_column=id").out
    assert "DATE" not in omop


@pytest.mark.parametrize(
    ("day", "retold", "dates"),
    [
        ("2021-03-29", "4周前行切除术", ["2021-03-05"]),
        ("2021-06-20", "4月前行切除术", ["2021-03-05"]),
        ("2021-07-01", "切除术后3月，复查", ["2021-03-05", "2021-04"]),
        ("2021-06-20", "切除术后4月，复查", ["2021-03-05"]),
        ("2022-12-20", "2年前行切除术", ["2021-03-05"]),
        ("2021-03-29", "6周前行切除术", ["2021-02-15", "2021-03-05"]),
        ("2021-03-29", "26天前行切除术", ["2021-03-03", "2021-03-05"]),
        ("2021-06-20", "2021年2月行切除术", ["2021-02", "2021-03-05"]),
    ],
)
def test_a_round_count_retells_the_exact_date_near_it(day, retold, dates):
    notes = [
        Document(text, (Span(at, at + 3, "S"),), meta={"patient": "A", "date": date})
        for date, text in (("2021-03-06", "昨日行切除术"), (day, retold))
        for at in [text.index("切")]
    ]
    tagged = spanwise.Tagger.load("rules:dates").tag(notes)
    assert list(spanwise.to_events(tagged, "patient")["date"]) == dates


@pytest.mark.parametrize(
    ("text", "last", "day"),
    [
        ("CEA：（6.14）18ng/ml、（6.16）9ng/ml、（6.20）5ng/ml。", 5, "2021-06-20"),
        ("CEA（2021-03-05）18ng/ml，（2021-05-05）5ng/ml。", 5, "2021-05-05"),
        ("2021-03-05查CEA 18，2021-05-05复查为5。", 5, "2021-05-05"),
        ("CEA 18ng/ml，5月5日降至5ng/ml。", 5, "2021-05-05"),
        ("CEA：5ng/ml（2021-05-05）、18ng/ml（2021-03-05）。", 5, "2021-05-05"),
        ("CEA was 18 ng/ml in March 2021 and is now 5 ng/ml.", 5, "2021-06-28"),
        ("CEA 18 ng/ml on March 5, 2021 and 5 ng/ml on May 2, 2021.", 5, "2021-05-02"),
        ("2021-03-05查CEA 18ng/ml，2021-05-05查AFP 5ng/ml。", 18, "2021-03-05"),
        ("2021-03-05查CEA 18，2021-05-05 5次腹泻。", 18, "2021-03-05"),
        ("2021-03-05查CEA 18ng/ml，2021-05-05 5mg。", 18, "2021-03-05"),
    ],
)
def test_a_result_counts_though_its_test_is_not_named_again(text, last, day):
    at, meta = text.index("CEA"), {"patient": "A", "date": "2021-06-28"}
    tagger = spanwise.Tagger.load("rules:status", then=["rules:values", "rules:dates"])
    tagged = tagger.tag(tagger.tag([Document(text, (Span(at, at + 3, "TEST"),), meta=meta)]))
    study = [{"variable": t, "match": "CEA", "take": t} for t in ("last_value", "last_date")]
    [row] = spanwise.to_table(tagged, "patient", study=study).to_dict("records")
    assert (row["last_value"], row["last_date"]) == (last, day)


def test_a_draft_groups_spellings_and_is_a_study_as_it_stands(table, tmp_path):
    spellings = ["胃癌根治术", "腹腔镜胃癌根治术", "胃癌根治术(D2)", "胃癌根治术"]
    tests = [has(name, value="1") for name in ("白蛋白", "前白蛋白", "CA19-9", "CA199")]
    notes = [note("", each, patient=str(at)) for at, each in enumerate(spellings)]
    notes.append(note("", *tests, has("消渴", codes=["E11"])))
    assert table(notes, "--draft_study", "--output=d.xlsx").code == 0
    _, out, err = table(notes, "--study=d.xlsx")
    rows = records(out)
    assert [row["胃癌根治术"] for row in rows] == ["yes"] * 4 + [""] and "matches no" not in err
    plain = {name for name in rows[0] if "_last_value" not in name}
    assert plain == {"patient", "胃癌根治术", "白蛋白", "前白蛋白", "CA199", "消渴"}


def test_python_and_the_server_give_the_same_study_and_events():
    pytest.importorskip("pandas")
    notes = [note("04/03/2021", "切除", cea("18")), note("05/03/2021", cea("2.5"))]
    study = [{"variable": "v", "match": "CEA", "take": "first_value"}]
    asked = {"by": "patient", "study": study, "date": "date", "date_order": "dmy"}
    documents = [Document.from_record({**each, "id": str(at)}) for at, each in enumerate(notes)]
    with running() as client:
        body = {"records": notes, "events": True, **asked}
        answer = client.send("POST", "/table", json.dumps(body)).json()
        refused = client.send("POST", "/table", json.dumps({**body, "date_order": None}))
        assert client.send("POST", "/table", json.dumps({**body, "study": "s.csv"})).status == 422
    assert "`date_order`" in refused.json()["error"]
    assert answer["table"]["rows"] == spanwise.to_table(documents, **asked).values.tolist()
    assert answer["events"]["rows"] == spanwise.to_events(documents, **asked).values.tolist()
    assert repr(answer["table"]["rows"]) == "[['A', 18, 'ng/ml']]"
    assert [row[1:3] for row in answer["events"]["rows"]][1:] == [
        ["v", "2021-03-04"],
        ["v", "2021-03-05"],
    ]


def test_a_notebook_draws_events_in_order_and_as_text():
    spans = (
        Span(0, 3, "S", attributes={"date": "2021-03-08"}),
        Span(3, 5, "S", attributes={"date": "2021-03-05"}),
        Span(5, 6, "S", attributes={"date": "2021-03-01", "status": "negated"}),
    )
    document = Document("<b>切除热", spans, meta={"p": 7})
    for picture in (
        document._repr_html_().split("<table")[1],
        spanwise.timeline([document], "p", 7),
    ):
        places = [picture.index(each) for each in ("03-05", "切除", "+3 d", "03-08", "&lt;b&gt;")]
        assert places == sorted(places) and "热" not in picture
    with pytest.raises(InputError, match="no events"):
        spanwise.timeline([document], "p", 8)


def test_the_manuals_walk_through_gives_its_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples/study", "examples/study")
    part = (ROOT / "docs/table.md").read_text("utf-8").split("## A study\n")[1]
    for command in part.split("```")[1].replace("\\\n", "").splitlines()[1:]:
        assert run_command(*command.split()[1:]).code == 0
    shown = [line.split("|")[1:-1] for line in part.splitlines() if line.startswith("| ")][:4]
    book = openpyxl.load_workbook(io.BytesIO((tmp_path / "output/study.xlsx").read_bytes()))
    written = [[str(cell or "") for cell in row] for row in book["table"].values]
    assert written == [[cell.strip() for cell in row] for row in shown]


def test_the_server_dates_bare_texts_and_a_file_by_its_named_column():
    terms = f"terms:{ROOT}/examples/study/terms.tsv"
    with running(tagger=spanwise.Tagger.load(terms, then="rules:dates")) as client:
        reply = client.send("POST", "/tag", json.dumps({"texts": ["2021年3月5日呕吐"]})).json()
        notes = "patient,seen,note\nA,04/03/2021,患者昨日呕吐。\n".encode()
        query = {"suffix": ".csv", "to": "csv", "by": "patient", "date": "seen"}
        assert "`date_order`" in client.upload(notes, **query).json()["error"]
        [event] = client.upload(notes, **query, date_order="dmy").json()["events"]
    assert reply["documents"][0]["entities"][1]["attributes"] == {"date": "2021-03-05"}
    assert event[:3] == ["A", "SIGN:呕吐", "2021-03-03"]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("CEA由18ng/ml降至5ng/ml", ["18", "5", "18", "5"]),
        ("CEA从术前的3.2升高至18", ["3.2", "18", "18", "3.2"]),
        ("CEA fell from 18 to 5 ng/ml.", ["18", "5", "18", "5"]),
        ("CEA由3月起降至5ng/ml", ["5", "5", "5", "5"]),
    ],
)
def test_a_value_that_changed_has_an_earlier_one(table, tmp_path, text, cells):
    (tmp_path / "terms.tsv").write_text("CEA\tS\n")
    tagger = spanwise.Tagger.load("terms:terms.tsv", then=["rules:status", "rules:values"])
    (tagged,) = tagger.tag([Document(text, meta={"patient": "A", "date": "2021-06-01"})])
    takes = ("first_value", "last_value", "max", "min")
    _, out, _ = table([tagged.to_record()], study="".join(f"{t},S,CEA,,{t}\n" for t in takes))
    assert [records(out)[0][take] for take in takes] == cells
