import json
import sys

import pytest
from chromium import BROWSER, DRIVER, start_chromium
from serving import PATIENCE, running

from spanwise import Span
from spanwise.steps import Step

if sys.version_info[:2] == (3, 7):
    pytest.skip("the page is the same everywhere, so only tf2 opens it", allow_module_level=True)
pytest.importorskip("selenium", reason="the page is tested where selenium is installed")
if not (BROWSER and DRIVER):
    pytest.skip("chromium and chromedriver are not on PATH", allow_module_level=True)

from selenium.webdriver import ActionChains, Keys  # noqa: E402
from selenium.webdriver.support.wait import WebDriverWait  # noqa: E402

NOTE = "👩‍⚕️𠮷😀左膝<script>document.title='ran'</script>\n  <img src=x onerror=alert(1)>😀痛&amp;"


class Page:
    def __init__(self, browser, client):
        self.browser = browser
        browser.get_log("browser")
        browser.get(f"http://127.0.0.1:{client.port}/")

    def __getitem__(self, element_id):
        return self.browser.find_element("id", element_id)

    def wait_for(self, element_id, text):
        wait = WebDriverWait(self.browser, PATIENCE, poll_frequency=0.02)
        return wait.until(lambda _: text in self[element_id].text)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def submit(self, note):
        # ChromeDriver cannot type emoji.
        self.browser.execute_script("arguments[0].value = arguments[1]", self["note"], note)
        self["note"].send_keys(Keys.CONTROL, Keys.ENTER)

    def marks(self):
        return self.browser.find_elements("css selector", "#tagged *")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_chromium(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(scope="module")
def client():
    with running(max_characters=200) as client:
        yield client


@pytest.fixture
def page(browser, client):
    page = Page(browser, client)
    page.submit(NOTE)
    page.wait_for("status", "2 entities")
    return page


def test_entities_after_emoji_are_marked_and_markup_stays_text(page, browser):
    marks = page.marks()
    labels = [(mark.text, mark.get_attribute("data-label")) for mark in marks]
    assert labels == [("左膝", "BODY 1.00"), ("痛", "SIGNS 0.69")]
    assert len({mark.value_of_css_property("background-color") for mark in marks}) == 2
    assert page["tagged"].get_property("textContent") == NOTE
    assert browser.title == "Spanwise"
    assert page["facts"].text == "bert · 2 layers · crf head · table · dev F1 90.0"
    assert browser.get_log("browser") == []  # No blocked asset and no script error.


def test_the_keyboard_moves_the_threshold_and_copies_what_is_shown(page, client):
    page.press(Keys.TAB, Keys.TAB, *[Keys.PAGE_UP] * 8)
    assert (page["threshold-value"].text, page["status"].text) == ("0.80", "1 of 2 entities")
    assert [mark.text for mark in page.marks()] == ["左膝"]
    page.press(Keys.TAB, Keys.ENTER)
    page.wait_for("status", "Copied")
    page["note"].clear()
    page["note"].send_keys(Keys.CONTROL, "v")
    pasted = json.loads(page["note"].get_property("value"))
    assert [pasted] == client.tag(NOTE, min_score=0.8).json()["documents"]


class Facts(Step):
    """Adds to 无左膝疼痛加重: one entity around the model's two, and one across its end."""

    def apply(self, documents, lowest):
        attributes = {"status": "negated", "subject": "other", "time": "current", "<b>": "<i>"}
        evidence = {"status": {"cue": "<img>"}, "subject": 0.9, "<b>": None}
        outer = Span(1, 5, "SIGNS", attributes=attributes, evidence=evidence)
        across = Span(4, 7, "BODY", attributes={"status": "uncertain"}, evidence={"status": "?"})
        return [each.with_entities([*each.entities, outer, across]) for each in documents]

    def describe(self):
        return {"kind": "facts"}


def test_status_and_nesting_show_without_colour(browser):
    with running(then=[Facts()]) as client:
        page = Page(browser, client)
        page.submit("无左膝疼痛加重。")
        page.wait_for("status", "4 entities")
    marks = [each for each in page.marks() if each.tag_name != "span"]
    assert [(mark.text, mark.get_attribute("data-label")) for mark in marks] == [
        ("左膝疼痛", "SIGNS ✗negated(<img>) subject=other <b>=<i>"),
        ("左膝", "BODY 1.00"),
        ("痛", "BODY…"),
        ("痛", "SIGNS 0.69"),
        ("加重", "BODY ?uncertain(?)"),
    ]
    assert page["tagged"].get_property("textContent") == "无左膝疼痛加重。"
    lines = {each.text: each.value_of_css_property("text-decoration-line") for each in page.marks()}
    assert (lines["疼"], lines["加重"]) == ("line-through", "underline")
    assert {mark.value_of_css_property("border-top-style") for mark in marks} == {"solid"}
    assert browser.get_log("browser") == []


def test_a_refusal_is_shown_in_place_of_the_old_result(page):
    page.submit("字" * 201)
    page.wait_for("error", "limit of 200 characters")
    assert not page["result"].is_displayed()


def test_the_page_asks_for_the_token_and_says_when_the_server_is_gone(browser):
    with running(token="s3cret") as client:
        page = Page(browser, client)
        page.wait_for("error", "needs a token")
        page.press("wrong", Keys.ENTER)
        page.wait_for("error", "is wrong")
        page["token"].clear()
        page["token"].send_keys("s3cret", Keys.ENTER)
        page.wait_for("facts", "bert")
        page.submit("左膝")
        page.wait_for("status", "1 entity")
        assert not page["login"].is_displayed()
    page.submit("左膝")
    assert page.wait_for("error", "cannot be reached")
