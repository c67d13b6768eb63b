import json
import random
import re
from pathlib import Path

import pytest

import spanwise
from spanwise import Document, InputError, Span, Tagger
from spanwise.rules.dates.moving import moved_dates
from spanwise.text.dates import When

HERE = Path(__file__).parent
TODAY = "2021-06-28"


def lines(path):
    return [each for each in path.read_text("utf-8").splitlines() if not each.startswith("#")]


EXPRESSIONS = [each.partition("\t")[::2] for each in lines(HERE / "date_expressions.tsv")]
TAGGER = Tagger.load("rules:dates:date")


def tagged(text, spans=(), today=TODAY):
    return TAGGER.tag([Document(text, tuple(spans), meta={"date": today})])[0]


def dates(document, kind="DATE", gap="?"):
    return [each.attributes.get("date", gap) for each in document.entities if each.type == kind]


def test_expressions():
    wrong = {text: dates(tagged(text)) for text, _ in EXPRESSIONS}
    assert wrong == {text: wanted.split() for text, wanted in EXPRESSIONS}


def test_findings():
    found, wanted = {}, {}
    for line in lines(HERE / "dated_findings.txt"):
        text, spans, wanted[line] = "", [], []
        for plain, mention, date in re.findall(r"([^\[]*)(?:\[(.*?)=(.*?)\])?", line):
            text += plain.replace("\\n", "\n") + mention
            if mention:
                spans.append(Span(len(text) - len(mention), len(text), "FINDING"))
                wanted[line].append(date)
        found[line] = [
            each.attributes.get("date", "?" * ("date" in each.evidence))
            for each in tagged(text, spans).entities
            if each.type == "FINDING"
        ]
    assert found == wanted


def test_the_hard_sentences():
    for record in map(json.loads, lines(HERE.parent / "fixtures/cases/dates.jsonl")):
        spans = [Span(each["start"], each["end"], "FINDING") for each in record["entities"]]
        document = tagged(record["text"], spans, record["meta"]["date"])
        wanted = [each["attributes"]["date"] for each in record["entities"]]
        assert dates(document, "FINDING", None) == wanted, record["text"]


def test_evidence_quotes_the_words_and_nothing_comes_from_the_clock():
    text, spans = "３天前出现胸痛", [Span(5, 7, "SIGN")]
    cue = {"cue": "３天前", "start": 0, "end": 3}
    assert tagged(text, spans).entities[1].evidence["date"] == cue
    undated = tagged(text, spans, "")
    assert not any(each.attributes for each in undated.entities)
    assert undated.entities[1].evidence == {"date": cue}


def test_a_second_run_decides_again_but_keeps_a_persons_date():
    given = [Span(5, 7, "SIGN"), Span(8, 10, "SIGN", attributes={"date": "2001"})]
    first = tagged("3天前出现胸痛、咳嗽", given)
    [second] = TAGGER.tag([Document(first.text, first.entities, meta={"date": "2020-01-02"})])
    assert dates(second) == ["2019-12-30"]
    assert dates(second, "SIGN") == ["2019-12-30", "2001"]


def test_it_runs_last_wherever_it_is_named(tmp_path):
    (tmp_path / "terms.tsv").write_text("CEA\tTEST\n", "utf-8")
    terms, note = f"terms:{tmp_path / 'terms.tsv'}", ["2019-03-05 CEA 5.2 ng/ml"]
    first = Tagger.load("rules:dates", then=[terms, "rules:status", "rules:values"]).tag(note)
    last = Tagger.load(terms, then=["rules:status", "rules:values", "rules:dates"]).tag(note)
    assert first[0].to_record() == last[0].to_record()
    assert first[0].entities[0].attributes == {"date": "2019-03-05"}
    assert first[0].entities[1].attributes["date"] == "2019-03-05"


def test_a_late_row_settles_the_order_for_every_worker(tmp_path):
    rows = ["03/04/2019,昨日发热"] * 2500 + ["25/04/2019,昨日发热"]
    path = tmp_path / "notes.csv"
    path.write_text("\n".join(["记录日期,text", *rows]), "utf-8")
    result = spanwise.tag("rules:dates", path, jobs=2)
    assert {dates(each)[0] for each in result.value} == {"2019-04-02", "2019-04-24"}
    assert {"date_column", "date_order"} <= {each.kind for each in result.diagnostics}


def test_the_order_can_be_named():
    notes = [Document("Yesterday, and on 05/06/2018.", meta={"date": "03/04/2019"})]
    with pytest.raises(InputError, match="date_order"):
        TAGGER.tag(notes)
    [day_first] = Tagger.load("rules:dates", date_order="dmy").tag(notes)
    [month_first] = spanwise.tag("rules:dates", notes, date_order="mdy").value
    assert dates(day_first) == ["2019-04-02", "2018-06-05"]
    assert dates(month_first) == ["2019-03-03", "2018-05-06"]


def test_scores_leave_dates_out_unless_the_gold_has_them():
    text, sign = "3天前出现胸痛，咳嗽", Span(5, 7, "SIGN", attributes={"date": "2021-06-25"})
    predicted = [tagged(text, [Span(5, 7, "SIGN"), Span(8, 10, "SIGN")])]
    scores = spanwise.score([Document(text, (sign, Span(8, 10, "SIGN")))], predicted)
    assert scores.f1 == 1 and list(scores.per_type) == ["SIGN"]
    row = scores.attributes["date"].matched.micro
    assert (row.gold, row.found, row.correct) == (1, 2, 1)  # A date where none is due is wrong.
    scores = spanwise.score([Document(text, (Span(0, 2, "DATE"), sign))], predicted)
    assert scores.per_type["DATE"].found == 1
    assert spanwise.score([Document(text, (sign,))], predicted, keep_dates=True).precision == 1 / 3


@pytest.mark.parametrize(
    "old, new",
    [
        ("2019.3.5", "2018.12.25"),
        ("２０１９年０３月１５日", "２０１９年０１月０４日"),
        ("二〇一九年三月五日", "二〇一八年十二月二十五日"),
        ("the 1st of MAY", "the 20th of FEBRUARY"),
        ("25/03/19", "14/01/19"),
        ("2019年3月", "2019年1月"),
        ("2019年1月5日手术，8月8日复发", "2018年10月27日手术，2019年5月30日复发"),
        ("今年3月5日", "2020年12月25日"),
    ],
)
def test_a_moved_date_keeps_its_spelling(old, new):
    assert moved(old, -70) == new


def moved(text, days):
    for start, end, new in reversed(moved_dates(text, days, When.parse(TODAY))):
        text = text[:start] + (new or "?") + text[end:]
    return text


def test_a_moved_note_reads_as_before_but_for_the_shift():
    choose = random.Random(0)
    days_only = [t for t, wanted in EXPRESSIONS if re.fullmatch(r"(\d{4}-\d\d-\d\d ?)+", wanted)]
    # One that is all numbers with its year last may move to where it is ambiguous.
    days_only = [
        each for each in days_only if not re.search(r"3/25|12/31|\b\d\d?[-/.]\d\d?[-/.]\d{4}", each)
    ]
    for _ in range(200):
        text, days = "。".join(choose.sample(days_only, 3)), 7 * choose.randint(-47, 47)
        before = [When.parse(each) for each in dates(tagged(text))]
        after = dates(tagged(moved(text, days), today=str(When.parse(TODAY).shifted(days))))
        after = [each for each in after if each != "?"]
        assert after == [str(each.shifted(days)) for each in before if each], (text, days)
