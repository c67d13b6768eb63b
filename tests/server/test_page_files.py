"""The page's form for a file: what it offers always matches what its controls show."""

import json

import openpyxl
import pytest
from browsing import Page, Select
from serving import CHART, PATIENCE, Fixed, GatedTag, running
from support import only_in

from spanwise import Tagger
from spanwise.server import file_routes
from spanwise.server.batching import Batcher

pytestmark = only_in("tf2")  # The page is the same everywhere.

LINES = "左膝肿了很久。\n今天觉得很痛。\n"


@pytest.fixture(scope="module")
def client():
    with running(max_characters=10) as client:
        yield client


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.txt").write_text(LINES, "utf-8")
    return tmp_path / "notes.txt"


def test_how_one_file_was_read_is_shown_and_not_kept_for_the_next(browser, client, notes):
    page = Page(browser, client)
    page.choose(notes)
    page.wait_for("file-status", "2 notes")
    page["one-note"].click()
    page.wait_for("file-status", "1 note")
    [layout] = page.all("[name=format]")
    page.all("#reading summary")[0].click()
    assert not layout.is_displayed()
    page.choose(notes)  # As after correcting it.
    assert layout.is_displayed() and layout.get_property("value") == "text_files"
    page.choose(notes.rename(notes.with_name("other.txt")))
    page.wait_for("file-status", "2 notes")
    assert layout.get_property("value") == ""


def test_a_note_that_is_too_long_is_uploaded_whole(browser, client, tmp_path):
    page = Page(browser, client)
    page.submit(LINES.strip())
    page.wait_for("error", "limit of 10 characters")
    page["as-file"].click()
    page.wait_for("file-status", "1 note")
    record = json.loads(page.download("tagged.jsonl", tmp_path).read_bytes())
    assert (record["text"], len(record["entities"])) == (LINES.strip(), 2)


def test_a_job_disables_its_button_and_ends_if_another_output_is_chosen(
    browser, notes, tmp_path, monkeypatch
):
    gate, read_notes = GatedTag(), file_routes.read_notes

    def held(*arguments):
        gate.holding.set()
        assert gate.let_go.wait(PATIENCE)
        return read_notes(*arguments)

    monkeypatch.setattr(file_routes, "read_notes", held)
    with running(Batcher(gate), max_files=4) as client:
        page = Page(browser, client)
        page.choose(notes)
        assert gate.holding.wait(PATIENCE)
        page["file-submit"].click()
        assert not page["file-submit"].is_enabled()
        Select(page["output"]).select_by_value("entities.csv")
        gate.let_go.set()
        page.wait_for("file-status", "2 notes")
        assert page["file-submit"].is_enabled() and not page["save"].is_displayed()
        assert page.download("entities.csv", tmp_path).read_text("utf-8-sig").startswith("id,")


def test_a_result_is_marked_as_old_when_the_steps_change(browser, notes, tmp_path):
    with running() as client:
        page = Page(browser, client)
        page.choose(notes)
        page.download("tagged.jsonl", tmp_path)
        assert page["file-old"].text == ""
    with running(tagger=Tagger([Fixed(CHART)]), port=client.port):
        browser.execute_script("dispatchEvent(new Event('focus'))")
        page.wait_for("file-old", "from an earlier model")
        page["file-submit"].click()
        page.wait_for("file-status", "10 entities")
        assert page["file-old"].text == ""


def test_the_right_token_clears_both_forms_and_reads_the_waiting_file(browser, notes):
    with running(token="s3cret") as client:
        page = Page(browser, client)
        page.wait_for("error", "needs a token")
        page.choose(notes)
        page.wait_for("file-error", "needs a token")
        page["token"].send_keys("s3cret\n")
        page.wait_for("file-status", "2 notes")
    assert page.texts("[role=alert]") == ["", ""]


def test_a_workbook_with_only_a_header_has_no_notes(browser, client, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["住院号", "现病史"])
    book.save(tmp_path / "empty.xlsx")
    page = Page(browser, client)
    page.choose(tmp_path / "empty.xlsx")
    assert page.wait_for("file-error", "has a header, but no notes")


def test_the_chinese_page_offers_a_chinese_table(browser, client, notes, tmp_path):
    page = Page(browser, url=f"http://127.0.0.1:{client.port}/?lang=zh")
    page.choose(notes)
    assert "提及" in page.download("table.csv", tmp_path).read_text("utf-8-sig")
    Select(page["cells"]).select_by_value("en")
    assert not page["save"].is_displayed()
