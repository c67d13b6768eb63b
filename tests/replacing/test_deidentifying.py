import csv
import hashlib
import hmac
import json
import random
import re
import stat
import zipfile
from datetime import date, timedelta

import pytest
from support import ROOT, read_records, run_command

import spanwise
from spanwise import Document, InputError, Relation, Span
from spanwise.replacing.edits import Edited
from spanwise.replacing.key import Key

SECRET = "0123456789abcdef" * 4
PLACEHOLDER = r"\[[A-Z]+_[a-z]{4}\]"


@pytest.fixture
def key(tmp_path):
    path = tmp_path / "keys" / "key"
    path.parent.mkdir()
    path.write_text(SECRET)
    path.chmod(0o600)
    return path


def note(text, patient="P1", **meta):
    return Document(text, meta={"patient": patient, **meta})


def kinds(result):
    return {each.kind for each in result.diagnostics}


def shift_of(patient):
    return timedelta(Key(SECRET.encode()).shift(patient))


def write_table(path, *rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def test_a_name_in_the_last_note_goes_from_the_first_and_only_for_that_patient(key):
    texts = ["立勤好转。", "姓名：赵立勤，主治医师：廖思齐。"]
    notes = [note(texts[0]), note(texts[1], "P2"), note(texts[0], "P3"), note(texts[1])]
    first, other, stranger, last = (n.text for n in spanwise.deidentify(notes, key=key).value)
    patient, doctor = re.findall(PLACEHOLDER, last)
    assert first == f"{patient}好转。"
    assert len({patient, doctor, *re.findall(PLACEHOLDER, other)}) == 4
    assert stranger == texts[0]


def test_a_pseudonym_is_an_hmac_and_a_later_export_joins(key):
    [first] = spanwise.deidentify([note("姓名：赵立勤", 7.0)], key=key).value
    later = spanwise.deidentify([note("医师：廖思齐", "8"), note("姓名：赵立勤", " 7")], key=key)
    digest = hmac.new(SECRET.encode(), b'["P", "7"]', hashlib.sha256).hexdigest()
    assert first.meta == {"patient": f"P{digest[:20]}"}
    assert later.value[1] == first
    assert (later.notes, later.patients, later.replaced) == (2, 2, {"NAME": 2})


def test_a_key_gives_what_it_gave_in_earlier_releases():
    key = Key(SECRET.encode())
    placeholders = key.placeholder("NAME", "7", "赵立勤"), key.placeholder("ID", "7", "20318846")
    assert (key.shift("7"), *placeholders) == (-210, "[NAME_gdmv]", "[ID_3431]")


def test_no_shift_leaves_a_day_or_a_month_as_it_was_or_changes_a_weekday():
    shifts = {shift_of(str(patient)).days for patient in range(2000)}
    assert len(shifts) == 86
    assert all(31 < abs(days) < 334 and days % 7 == 0 for days in shifts)


def test_dates_move_in_the_text_in_columns_and_in_attributes(key):
    text = "2019年3月5日发热，3天前咳嗽。2015年手术。03/04/2019复查。"
    sign = Span(9, 11, "SIGN", attributes={"date": "2019-03-05", "value": "2019.3"})
    meta = {"patient": "P1", "date": "20190310", "手术日期": 43529, "cost": 43529, "ward": "外科"}
    given = Document(text, (sign,), meta=meta)
    result = spanwise.deidentify([given], key=key, keep=["手术日期", "cost"])
    [safe], day = result.value, date(2019, 3, 5) + shift_of("P1")
    spelt = f"{day.year}年{day.month}月{day.day}日"
    assert safe.text == f"{spelt}发热，3天前咳嗽。2015年手术。[DATE]复查。"
    assert (safe.entities[0].text, safe.entities[0].attributes["date"]) == ("发热", str(day))
    assert list(safe.meta.items())[1:] == [
        ("date", f"{day + timedelta(5):%Y%m%d}"),
        ("手术日期", str(43529 + shift_of("P1").days)),
        ("cost", 43529),
    ]
    assert (result.moved, result.replaced) == (1, {"DATE": 1})


@pytest.mark.parametrize("typed", ["2019-02-30", "2023年2月30日", "02/30/2019", "2019.3.32"])
def test_a_day_that_does_not_exist_is_replaced(typed, key):
    assert spanwise.deidentify([note(f"{typed}入院")], key=key).value[0].text == "[DATE]入院"


def test_a_day_after_a_line_break_does_not_stay(key):
    assert spanwise.deidentify([note("2019-03-\n05入院")], key=key).value[0].text.endswith("]入院")


def test_both_ends_of_a_range_move(key):
    [safe] = spanwise.deidentify([note("Seen 5-7 March 2019.")], key=key).value
    first, last = (date(2019, 3, day) + shift_of("P1") for day in (5, 7))
    assert safe.text == f"Seen {first.day}-{last.day} {last:%B %Y}."


def test_nothing_tells_an_age_over_89(key):
    notes = [
        note("生于1925年3月4日。", date="2019-03-05", age=93, dob="1925-03-04"),
        note("93岁，1925年出生。", "P2"),
        note("生于1955年3月4日。", "P3", date="2019-03-05", age=64),
    ]
    old, undated, young = spanwise.deidentify(notes, key=key, keep=["age", "dob"]).value
    assert (old.text, old.meta["age"], old.meta["dob"]) == ("生于[DATE]。", "[AGE]", "[DATE]")
    assert not re.search(r"\d", undated.text)
    assert (young.meta["age"], young.text[:5]) == (64, "生于195")


def test_the_dates_step_finds_each_day_again_but_for_the_shift(key):
    draw, notes = random.Random(0), []
    for patient in range(40):
        day = date(2018, 1, 1) + timedelta(draw.randrange(700))
        later = [day + timedelta(days) for days in (1, 3, 20)]
        text = f"{day.year}年{day.month}月{day.day}日发热。"
        if later[-1].year == day.year:
            text += f"{later[2].month}月{later[2].day}日呕吐。"
        text += f"{later[0]:%Y.%m.%d}手术，术后第3天咳嗽。{later[1]:%d %b %Y} fever. 2天前腹泻。"
        words = ("发热", "呕吐", "手术", "咳嗽", "fever", "腹泻")
        spans = tuple(Span(*found.span(), "SIGN") for found in re.finditer("|".join(words), text))
        meta = {"patient": f"P{patient}", "date": f"{day + timedelta(30):%Y/%m/%d}"}
        notes.append(Document(text, spans, meta=meta))

    def days(documents):
        for each in spanwise.tag("rules:dates", documents).value:
            said = (span.attributes.get("date") for span in each.entities if span.type == "SIGN")
            yield [day and date.fromisoformat(day) for day in said]

    safe = spanwise.deidentify(notes, key=key).value
    for given, before, after in zip(notes, days(notes), days(safe)):
        assert sum(map(bool, before)) >= 4
        assert after == [day and day + shift_of(given.meta["patient"]) for day in before]


def test_offsets_follow_any_edits():
    draw = random.Random(0)
    for _ in range(300):
        cuts = sorted(draw.choices(range(21), k=8))
        edits = [(a, b, "#" * draw.randint(1, 4)) for a, b in zip(cuts[::2], cuts[1::2]) if a < b]
        text = "abcdefghijklmnopqrst"
        edited, origins = Edited(text, edits), [{at} for at in range(len(text))]
        for start, end, new in reversed(edits):
            origins[start:end] = [set(range(start, end))] * len(new)
        start, end = sorted(draw.sample(range(21), 2))
        covered = [at for at, each in enumerate(origins) if each & set(range(start, end))]
        assert edited.place(start, end) == (covered[0], covered[-1] + 1)
        tokens = edited.tokens([(at, at + 1) for at in range(len(text))])
        assert tokens == tuple((at, at + 1) for at in range(len(edited.text)))


def test_a_labelled_note_stays_labelled(key):
    text = "姓名：赵立勤，否认发热，服用布洛芬。阿毛陪同。"
    sign, drug = Span(9, 11, "SIGN"), Span(14, 17, "DRUG", codes=("387207008", "M01.1"))
    spans, link = (sign, drug, Span(18, 20, "PER")), (Relation(drug, sign, "treats"),)
    given = Document(text, spans, meta={"patient": "1"}, relations=link, unknown=((12, 14),))
    [tagged] = spanwise.tag("rules:status", [given]).value
    [safe] = spanwise.deidentify([tagged], key=key).value
    sign, drug, person = safe.entities
    cue = sign.evidence["status"]
    assert safe.text[cue["start"] : cue["end"]] == cue["cue"] == "否认"
    assert (sign.attributes, drug.codes) == (tagged.entities[0].attributes, spans[1].codes)
    assert [(each.head.text, each.tail.text) for each in safe.relations] == [("布洛芬", "发热")]
    assert safe.text[slice(*safe.unknown[0])] == "服用"
    assert re.fullmatch(PLACEHOLDER, person.text)


def test_a_file_name_and_a_kept_remark_teach_names_too(key):
    notes = [
        Document("今日高峰好转，高血压如前。", id="高峰_高血压", meta={"patient": "1"}),
        note("王芳来过。", "2", remark="联系人：王芳"),
        note("王芳来过。", "3", contact={"姓名": "王芳"}),
    ]
    texts = [each.text for each in spanwise.deidentify(notes, key=key, keep="remark").value]
    assert [re.sub(PLACEHOLDER, "X", text) for text in texts] == [
        "今日X好转，高血压如前。",
        *["X来过。"] * 2,
    ]


def test_no_true_date_stays_as_a_key_or_in_an_unread_spelling(key):
    given = note("好转", labs={"2019-03-05": 4.5}, op_date="W10/2 '19", birth_year=1955)
    [safe] = spanwise.deidentify([given], key=key, keep=["labs", "op_date", "birth_year"]).value
    labs = {str(date(2019, 3, 5) + shift_of("P1")): 4.5}
    assert list(safe.meta.values())[1:] == [labs, "[DATE]", 1955]


def test_what_the_other_steps_found_is_unchanged(key):
    chain = ROOT / "examples/chain"
    steps = ["rules:status", "rules:values", f"codes:{chain}/codes.csv:DISEASE"]
    tagged = spanwise.tag(f"terms:{chain}/terms.tsv", chain / "notes.csv", then=steps).value
    safe = spanwise.deidentify(tagged, key=key, by="id").value
    assert any(span.codes for each in safe for span in each.entities)
    assert [n.to_record()["entities"] for n in safe] == [n.to_record()["entities"] for n in tagged]


def test_a_kept_column_of_identifiers_still_groups(key):
    notes = [note("好转。", patient, 住院号="20318846", 科室="心内科") for patient in "AB"]
    result = spanwise.deidentify(notes, key=key, keep=["住院号", "科室"])
    first, second = (each.meta for each in result.value)
    assert first["住院号"] == second["住院号"] != "20318846"
    assert first["科室"] == "心内科"
    assert "column_replaced" in kinds(result)


def test_another_step_adds_its_own_types(key, tmp_path):
    (tmp_path / "staff.tsv").write_text("大个子\tSTAFF\n3天前\tDATE\n开斋节\tDATE\n", "utf-8")
    result = spanwise.deidentify(
        [note("3天前大个子陪同，开斋节发热。")], key=key, then=f"terms:{tmp_path}/staff.tsv"
    )
    assert re.fullmatch(r"3天前\[STAFF_\w+\]陪同，\[DATE\]发热。", result.value[0].text)


def test_a_note_without_a_patient_gets_no_shared_pseudonym(key):
    result = spanwise.deidentify([note("甲", "NULL"), note("乙", ""), note("丙")], key=key)
    assert [bool(each.meta["patient"]) for each in result.value] == [False, False, True]
    assert "no_patient" in kinds(result)


def test_an_order_by_date_is_reported_and_shuffle_hides_it(key):
    notes = [note(f"第{n}份", n % 25, date=date(2019, 1, 1) + timedelta(n)) for n in range(50)]
    kept, shuffled = (spanwise.deidentify(notes, key=key, shuffle=each) for each in (False, True))
    assert kinds(kept) - kinds(shuffled) == {"order_tells"}
    assert [each.text for each in kept.value] == [each.text for each in notes]
    assert shuffled.value == sorted(kept.value, key=lambda each: each.meta["patient"])


@pytest.mark.parametrize(
    ("meta", "options", "cause"),
    [
        ({"ward": "1"}, {}, "no column says whose"),
        ({"patient_id": "1", "mrn": "2"}, {}, "each of patient_id, mrn"),
        ({"patient": "1"}, {"by": "patinet"}, "no note has a value for 'patinet'"),
        ({"patient": "1"}, {"keep": "wrad"}, "no note has the column 'wrad'"),
        ({"patient": "4.3E+17"}, {}, "lost its last digits"),
        ({"patient": "1", "date": "03/04/2019"}, {}, "date_order"),
        ({"patient": "1"}, {"then": "rules:dates"}, "finds no identifiers"),
    ],
)
def test_what_would_be_a_guess_is_refused(meta, options, cause, key):
    with pytest.raises(InputError, match=cause):
        spanwise.deidentify([Document("好转。", meta=meta)], key=key, **options)


def test_the_key_is_made_once_in_private_and_decides_every_byte(tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    rows = [("patient_id", "住院号", "text"), ("7", "8", "姓名：赵立勤，2019-03-05入院。")]
    notes, out = write_table(tmp_path / "notes.csv", *rows), tmp_path / "out"
    out.mkdir()
    (out / "a.jsonl").touch(0o644)
    first, second = (run_command("deidentify", notes, f"--output={out}/{n}.jsonl") for n in "ab")
    [key] = (tmp_path / "home").rglob("*.key")
    assert (str(key) in first.err, str(key) in second.err) == (True, False)
    assert "Replaced: NAME 1." in first.err
    assert (out / "a.jsonl").read_bytes() == (out / "b.jsonl").read_bytes()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (key, *out.iterdir())} == {0o600}
    provenance = json.loads((out / ".a.jsonl.provenance.json").read_text())
    assert provenance.keys() == {"spanwise", "sha256", "deidentified", "key_id"}
    run_command("deidentify", notes, f"--output={out}/b.jsonl", f"--key={tmp_path}/other")
    assert read_records(out / "a.jsonl")[0]["meta"] != read_records(out / "b.jsonl")[0]["meta"]


def test_a_weak_or_misplaced_key_is_refused(key, tmp_path):
    for options in ({"notes": key.parent}, {"output": key.parent, "to": "brat"}, {"output": key}):
        with pytest.raises(InputError, match="go out with the result"):
            spanwise.deidentify(**{"notes": [note("好转")], **options}, key=key, overwrite=True)
    key.write_text("secret")
    with pytest.raises(InputError, match="this is no key"):
        spanwise.deidentify([note("好转")], key=key)


def test_a_csv_file_has_the_notes_and_the_sample_has_the_doubts_first(key, tmp_path):
    notes = [note("好转。", ward="外科"), note("姓名：赵立勤，春节后发热。", "P2", ward="内科")]
    out, sample = tmp_path / "safe.csv", tmp_path / "sample.csv"
    spanwise.deidentify(notes, out, key=key, keep="ward", sample=sample)
    safe = spanwise.deidentify(notes, key=key, keep="ward").value
    assert [(n.text, n.meta) for n in spanwise.read(out)] == [(n.text, n.meta) for n in safe]
    _, doubt, *whole = csv.reader(sample.read_text("utf-8-sig").splitlines())
    assert "holiday" in doubt[1]
    assert {row[2] for row in whole} == {each.text for each in safe}


@pytest.mark.parametrize(
    "name, text, is_kept",
    [
        ("赵立勤_20318846/入院记录", "立勤好转", False),
        ("a/出院赵立勤2", "立勤好转", False),
        ("a/Quorra_Zyx_3", "Zyx is well", False),
        ("a/高血压_入院记录_康复记录", "高血压的入院记录，康复记录", True),
        ("a/Discharge Summary", "Discharge Summary", True),
    ],
)
def test_a_name_in_a_files_name_goes_from_the_text(key, name, text, is_kept):
    [safe] = spanwise.deidentify([Document(text, id=name)], by="folder", key=key).value
    assert (safe.text == text) == is_kept


def test_kept_ages_and_dates_are_known_under_any_header(key):
    cells = {"岁数": 93, "age_years": "93", "检查": "20230411"}
    notes = [note("CT 11 Apr 23.", **cells)]
    [safe] = spanwise.deidentify(notes, keep=list(cells), key=key).value
    moved = date(2023, 4, 11) + shift_of("P1")
    assert [safe.meta[name] for name in cells] == ["[AGE]", "[AGE]", f"{moved:%Y%m%d}"]
    assert safe.text == f"CT {moved.day} {moved:%b %y}."


def test_a_workbook_has_no_time_of_saving(key, tmp_path):
    spanwise.deidentify([note("头痛")], tmp_path / "safe.xlsx", key=key)
    with zipfile.ZipFile(tmp_path / "safe.xlsx") as book:
        assert {each.date_time[0] for each in book.infolist()} == {1980}
        assert re.findall(rb">(\d{4})-", book.read("docProps/core.xml")) == [b"1980"] * 2
