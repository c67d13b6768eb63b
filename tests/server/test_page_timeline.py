"""The page's timelines, of one note and of a file's patients, and its study file."""

import pytest
from browsing import Page, Select
from serving import Fixed, running
from support import only_in

import spanwise
from spanwise import Document, Span, Tagger

pytestmark = only_in("tf2")  # The page is the same everywhere.

NOTE = Document(
    "<b>呕吐，切除，无发热，胃癌",
    (
        Span(0, 5, "SIGN", attributes={"date": "2021-03-08"}),
        Span(6, 8, "OPERATION", attributes={"date": "2021-03-05", "status": "affirmed"}),
        Span(10, 12, "SIGN", attributes={"date": "2021-03-06", "status": "negated"}),
        Span(13, 15, "DISEASE", attributes={"date": "2020"}),
    ),
    "n1",
    meta={"patient": "007"},
)
ROWS = ["2020胃癌 DISEASE", "2021-03-05切除 OPERATION", "2021-03-08+3 days<b>呕吐 SIGN"]


@pytest.fixture
def page(browser):
    with running(tagger=Tagger([Fixed(NOTE)])) as client:
        yield Page(browser, client)


def test_a_note_shows_its_dates_and_its_events_in_order(page):
    page.submit(NOTE.text, "4 entities")
    assert page.labels()[1] == "OPERATION date=2021-03-05 ✓"
    assert page.texts("#timeline li") == ROWS
    page.all("#timeline button")[1].click()
    assert page.texts("mark.selected") == ["切除"]


def test_a_file_and_a_study_give_the_table_and_each_patients_timeline(page, tmp_path):
    spanwise.write([NOTE], tmp_path / "notes.jsonl")
    (tmp_path / "s.csv").write_text("变量,匹配,取值\n手术日,切除,首次日期\n", "utf-8")
    page.choose(tmp_path / "notes.jsonl")
    page.wait_for("file-status", "1 note")
    Select(page["output"]).select_by_value("table.csv")
    page["study"].send_keys(str(tmp_path / "s.csv"))
    saved = page.download("table.csv", tmp_path)
    assert saved.read_text("utf-8-sig").split() == ["patient,手术日", "007,2021-03-05"]
    assert page.texts("#patient-timeline li") == [r.replace("OPERATION", "手术日") for r in ROWS]
