"""The page's forms: what they send, and what they say when something changes or fails."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browsing import Keys, Page
from serving import CHART, PATIENCE, Fixed, GatedTag, running
from support import only_in

from spanwise import Document, Span, Tagger
from spanwise.server.batching import Batcher

pytestmark = only_in("tf2")  # The page is the same everywhere.

NOTE = "👩‍⚕️𠮷😀左膝<script>document.title='ran'</script>\n  <img src=x onerror=alert(1)>😀痛&amp;"


@pytest.fixture(scope="module")
def client():
    with running(max_characters=200, max_file_bytes=1_000) as client:
        yield client


@pytest.fixture
def page(browser, client):
    page = Page(browser, client)
    page.submit(NOTE, "2 entities")
    return page


@pytest.fixture
def gate():
    gate = GatedTag()
    yield gate
    gate.let_go.set()


def test_entities_after_emoji_are_marked_and_markup_stays_text(page, browser):
    marks = page.all("#tagged *")
    assert [mark.text for mark in marks] == ["左膝", "痛"]
    assert page.labels() == ["BODY 1.00", "SIGNS 0.69"]
    assert len({mark.value_of_css_property("background-color") for mark in marks}) == 2
    assert page["tagged"].get_property("textContent") == NOTE
    assert browser.title == "Spanwise"
    assert page["facts"].text == "bert · 2 layers · crf head · table · dev F1 90.0"
    assert browser.get_log("browser") == []  # No blocked asset and no script error.


def test_the_keyboard_moves_the_threshold_and_copies_what_is_shown(page, client):
    page.press(Keys.TAB, Keys.TAB, *[Keys.PAGE_UP] * 8)
    assert (page["threshold-value"].text, page["status"].text) == ("0.80", "1 of 2 entities")
    assert page.texts("mark") == ["左膝"]
    page.press(Keys.TAB, Keys.ENTER)
    page.wait_for("status", "Copied")
    page["note"].clear()
    page["note"].send_keys(Keys.CONTROL, "v")
    pasted = json.loads(page["note"].get_property("value"))
    assert [pasted] == client.tag(NOTE, min_score=0.8).json()["documents"]


def test_a_threshold_at_the_score_that_is_shown_keeps_its_entity(browser):
    spans = [
        Span(0, 1, "A", score=0.29),
        Span(1, 2, "A", score=0.6862),
        Span(2, 3, "A", score=0.9999),
    ]
    with running(tagger=Tagger([Fixed(Document("abc", spans))])) as client:
        page = Page(browser, client)
        page.submit("abc", "3 entities")
    assert page.labels() == ["A 0.29", "A 0.68", "A 0.99"]
    for hundredths, kept in ((29, "abc"), (30, "bc"), (68, "bc"), (69, "c"), (99, "c")):
        tens, ones = divmod(hundredths, 10)
        page["threshold"].send_keys(Keys.HOME, *[Keys.PAGE_UP] * tens, *[Keys.RIGHT] * ones)
        assert (page["threshold-value"].text, page.texts("mark")) == (f"0.{hundredths}", list(kept))


def test_the_result_of_an_earlier_note_is_marked_and_goes_with_an_error(page):
    page.press("x")
    assert "of an earlier note" in page["old"].text
    assert not page["copy"].is_enabled() and page["status"].text == ""
    page.press(Keys.BACKSPACE)
    assert page["copy"].is_enabled() and page["old"].text == ""
    page.submit("字" * 201)
    page.wait_for("error", "limit of 200 characters")
    page["language"].click()  # It draws the page afresh.
    assert not page["result"].is_displayed()


def test_a_token_is_asked_for_and_used_as_soon_as_it_is_typed(browser):
    with running(token="s3cret") as client:
        page = Page(browser, client)
        page.wait_for("error", "needs a token")
        page.press("wrong", Keys.ENTER)
        page.wait_for("error", "is wrong")
        page["token"].clear()
        page["token"].send_keys("s3cret")
        page.submit("左膝", "1 entity")
        assert not page["login"].is_displayed() and page["error"].text == ""


def test_the_note_outlasts_a_look_at_the_api(page, browser):
    home = browser.current_window_handle
    page["api"].click()
    browser.switch_to.window(page.until(lambda: set(browser.window_handles) - {home}).pop())
    page.until(lambda: "openapi" in browser.page_source)
    browser.close()
    browser.switch_to.window(home)
    assert (page["note"].get_property("value"), page["status"].text) == (NOTE, "2 entities")
    assert browser.execute_script("return localStorage.length + sessionStorage.length") == 0


def test_a_long_job_can_be_cancelled_and_a_lost_server_says_what_to_do(browser, gate):
    with running(Batcher(gate)) as client:
        page = Page(browser, client)
        page.submit("HOLD左膝痛")
        assert gate.holding.wait(PATIENCE)
        assert not page["submit"].is_enabled()
        page["cancel"].click()
        assert page["status"].text == "Cancelled" and not page["cancel"].is_displayed()
        gate.let_go.set()
        page.submit("左膝", "1 entity")
    page["submit"].click()
    page.wait_for("error", "cannot be reached. Check the network, or start spanwise serve again")
    assert page["note"].get_property("value") == "左膝" and not page["result"].is_displayed()


def test_a_proxys_failure_is_explained_whatever_its_body(browser):
    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body)

    with running() as client:
        page = Page(browser, client)
        page.submit("左膝", "1 entity")
    with ThreadingHTTPServer(("127.0.0.1", client.port), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for body in (b"", b"<html>", b'{"message": "upstream"}', b'{"error": {"code": 5}}'):
            for status, cause in ((502, "cannot be reached"), (504, "proxy stopped waiting")):
                page["submit"].click()
                assert page.wait_for("error", cause), (status, body)
        proxy.shutdown()


def test_a_server_that_restarts_with_another_model_shows_as_such(browser):
    with running() as client:
        page = Page(browser, client)
        page.submit(CHART.text, "2 entities")
    with running(tagger=Tagger([Fixed(CHART)]), port=client.port):
        browser.execute_script("dispatchEvent(new Event('focus'))")
        page.wait_for("old", "from an earlier model")
        assert (page["facts"].text, page.texts("#steps li")) == ("", ["fixed f1"])
    with running(port=client.port, max_files=0):
        page.submit(CHART.text, "2 entities")
        assert "bert" in page["facts"].text and page.texts("#legend li") == ["BODY 1", "SIGNS 1"]
        assert page["old"].text == "" and not page["file-tab"].is_displayed()


def test_it_speaks_the_browsers_language_or_the_chosen_one(browser, client):
    def language():
        return page.all("html")[0].get_attribute("lang"), page["submit"].text

    agent = {"userAgent": browser.execute_script("return navigator.userAgent")}
    browser.execute_cdp_cmd("Emulation.setUserAgentOverride", {**agent, "acceptLanguage": "zh-TW"})
    try:
        page = Page(browser, client)
        page.submit("左膝", "1 个实体")
        assert language() == ("zh-CN", "识别实体")
        assert page["note"].accessible_name == "粘贴一份病历"
        page["language"].click()
        assert (page["status"].text, page["tagged"].get_attribute("lang")) == ("1 entity", "zh-CN")
        browser.refresh()
        assert language() == ("en", "Find entities")
    finally:
        browser.execute_cdp_cmd("Emulation.setUserAgentOverride", {**agent, "acceptLanguage": "en"})
    untranslated = browser.execute_script("""
        return import("./words.js").then(({ WORDS }) => Object.keys(WORDS).filter(
            (key) => WORDS[key].length !== 2 || !/\\p{Script=Han}/u.test(WORDS[key][1])))""")
    assert untranslated == ["told"]  # The server words that one.


def test_a_file_of_notes_comes_back_tagged_or_as_a_table(browser, client, tmp_path):
    notes = tmp_path / "张三.csv"
    rows = "住院号,甲,乙\n007,左膝肿了很久，一直没有好。,今天觉得很痛，昨天还可以。\n"
    notes.write_bytes(rows.encode("gb18030"))
    page = Page(browser, client)
    page.choose(notes)
    page.wait_for("file-error", "unclear which column")
    assert "“The notes' column”" in page["file-error"].text
    page.all("[name=text_column]")[0].send_keys("乙", Keys.TAB)
    page.wait_for("first", "今天觉得很痛")
    record = json.loads(page.download("tagged.jsonl", tmp_path).read_bytes())
    assert (record["meta"]["住院号"], record["entities"][0]["text"]) == ("007", "痛")
    table = page.download("table.csv", tmp_path)
    assert table.name == "张三.table.csv"
    assert table.read_text("utf-8-sig").split() == ["住院号,SIGNS:痛", "007,mentioned"]
    assert "no entity has a status" in page["warnings"].text
    page["language"].click()
    assert "实体都没有肯定或否定的状态" in page["warnings"].text
    page["language"].click()
    asked = browser.execute_script(
        "return performance.getEntriesByType('resource').map(e => e.name)"
    )
    assert "suffix=.csv" in "".join(asked) and "%E5%BC%A0" not in "".join(asked)  # 张
    notes.write_bytes(b"a" * 1_001)
    page.choose(notes)
    page.wait_for("file-error", "over the limit of 0.001 MB")
    assert not page["save"].is_displayed() and not page["preview"].is_displayed()


def test_a_file_shows_its_progress_and_can_be_cancelled(browser, gate, tmp_path):
    (tmp_path / "notes.txt").write_text(f"{'无 ' * 4000}\n" * 2 + "HOLD on\n", encoding="utf-8")
    with running(Batcher(gate)) as client:
        page = Page(browser, client)
        page.choose(tmp_path / "notes.txt")
        page.wait_for("file-status", "3 notes")
        page["file-submit"].click()
        page.wait_for("file-status", "2 of 3 notes")
        page.press(Keys.ESCAPE)
        page.until(lambda: not page["progress"].is_displayed())
        gate.let_go.set()
    assert page["file-status"].text == "Cancelled" and not page["save"].is_displayed()
