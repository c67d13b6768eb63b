"""The page of `spanwise label`, in Chromium and Firefox, against the real command."""

import json
import resource
import shutil

import firefox
import pytest
from browsing import Keys
from chromium import start_chromium
from labelling_page import LabellingPage, Server, write_lines
from support import ROOT, only_in, read_records

pytestmark = only_in("tf2")  # The page is the same everywhere.

CHAIN = ROOT / "examples/chain"
TERMS = f"terms:{CHAIN / 'terms.tsv'}"
DISEASE, DRUG, TEST = "123"  # The keys of the list's types.
MARKUP = '<img src=x onerror="document.title=1"><b>&amp;</b>'
FAMILY, TUMOUR, CAFE = "👨‍👩‍👧", "𠮷𬌗瘤", "cafe\u0301"
HARD = f"{FAMILY}否认高血压，{TUMOUR}\r\n{CAFE} au lait斑。服二甲双胍片，血糖7.8。\n{MARKUP}"
PLAIN = [
    "咳嗽三天，否认高血压，口服阿司匹林。",
    "高血压十年，今晨起头晕，伴有咳嗽，未服药。",
    "因糖尿病入院。夜间咳嗽加重，不能平卧，血压偏高。",
]


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def any_browser(request, tmp_path_factory, locked_prefix):
    if request.param == "chromium":
        started = start_chromium(tmp_path_factory.mktemp("profile"))
    elif firefox.BROWSER:
        driver = shutil.which("geckodriver") or locked_prefix("gecko") / "bin/geckodriver"
        started = firefox.start_firefox(driver)
    else:
        pytest.skip("firefox is not on PATH")
    with started:
        started.set_window_size(1280, 900)
        yield started


@pytest.fixture(params=["en", "zh"])
def page(request, any_browser):
    yield LabellingPage(any_browser, request.param)
    first, *others = any_browser.window_handles
    for tab in others:
        any_browser.switch_to.window(tab)
        any_browser.close()
    any_browser.switch_to.window(first)
    any_browser.get("about:blank")


@pytest.fixture
def serve(tmp_path):
    """Serves the texts, whose ids are n0, n1 and so on. One more note is the only one in dev."""
    servers = []

    def serve(texts, *steps):
        records = [{"id": f"n{place}", "text": text} for place, text in enumerate(texts)]
        dev = {"id": "dev", "text": "母亲有糖尿病，常咳嗽。", "meta": {"set_aside": "dev"}}
        servers.append(Server(tmp_path, [*records, dev], *steps, "--dev_share=0.0001"))
        return servers[-1]

    yield serve
    for server in servers:
        server.kill()


def entity(server, note, mention):
    [found] = [each for each in server.saved()[note]["entities"] if each["text"] == mention]
    return found


def test_a_note_is_labelled_with_the_mouse(page, serve):
    server = serve([HARD], TERMS, "--then=rules:status", f"--then=codes:{CHAIN / 'codes.csv'}")
    page.open(server.url)
    assert page.text() == HARD and page.browser.title == "Spanwise"
    assert page.texts("mark.suggested") == ["高血压", "二甲双胍", "血糖"]
    page.says("training", "needs TensorFlow", "需要 TensorFlow")
    assert "pip install" in page["install"].text and not page["retrain"].is_enabled()

    page.click("#accept")
    page.settle()
    assert server.labels("n0") == [("高血压", "DISEASE")]  # The other two are nobody's yet.
    styles = [each.value_of_css_property("border-top-style") for each in page.all("mark")]
    assert styles == ["solid", "dashed", "dashed"]

    for mention, place in [(TUMOUR, 0), ("二甲双胍片", 1), ("血压", 2)]:
        page.drag_over(mention)
        page.click(f'#offer [data-act=type][data-value="{place}"]')
        page.settle()
    page.drag_over("<b>&amp;")
    page.click("#types [data-act=anyType]")
    page.answer("<i>X")
    assert page.texts("#types button")[3] == "<i>X"
    assert not page.all("main :is(img, #types i, #tagged b)")

    page.all("mark")[2].click()
    page.click("#editor [data-act=start][data-value='1']")
    page.settle()
    page.click("#choices [data-value*=uncertain]")
    page.click("#codes [data-act=code]")
    page.answer("心肌梗")
    page.click("#editor [data-act=link]")
    page.all("mark")[3].click()
    page.answer("treated by")
    assert page.texts("#arcs text")[0].count("treated by") == 1
    page.all("mark.suggested")[0].click()
    page.click("#editor [data-act=remove]")
    page.click("#check")
    page.says("why", "It has no suggestions", "不提供任何建议")
    assert not page.all("mark")

    assert server.labels("n0") == [
        ("高血压", "DISEASE"),
        ("血压", "TEST"),
        (TUMOUR[1:], "DISEASE"),
        ("二甲双胍片", "DRUG"),
        ("<b>&amp;", "<i>X"),
    ]
    assert server.saved()["n0"]["relations"] == [{"head": 2, "tail": 3, "type": "treated by"}]
    pressure, tumour = (entity(server, "n0", each) for each in ("高血压", TUMOUR[1:]))
    assert (pressure["attributes"]["status"], pressure["codes"]) == ("negated", ["D2"])
    assert (tumour["attributes"]["status"], tumour["codes"]) == ("uncertain", ["D3"])


def test_a_note_is_labelled_by_the_keyboard_alone(page, serve):
    server = serve([HARD], TERMS)
    page.open(server.url)
    page.do(Keys.SPACE, "]")  # Accepts the first, and lengthens the second.
    page.settle()
    page.do("j", "x", "z")
    assert page.texts("#values option")[0] == "7.8"
    page.do("v", "7.8", Keys.TAB, "mmol/L", Keys.ENTER)
    page.do("d", "2019-02-30", Keys.ENTER)
    page.says("said", "That is no date", "日期无效")
    page.do(Keys.BACKSPACE * 10, "２０１９年3月", Keys.ENTER, "sopp", "c")
    page.answer("r73")
    page.do("l", "kk", Keys.ENTER)
    page.answer("shows")

    page.do(Keys.HOME, Keys.DOWN, Keys.UP, Keys.DOWN)
    page.do(Keys.RIGHT * 4, holding=Keys.SHIFT)
    page.do("t")
    page.answer("sign")
    page.do(Keys.HOME)
    page.do(Keys.RIGHT, holding=Keys.SHIFT)
    page.do(TEST)
    page.settle()
    page.do("j", Keys.RIGHT, Keys.RIGHT)
    page.do(Keys.RIGHT * 4, holding=Keys.SHIFT)  # The last is the line break, which is left out.
    page.do(DISEASE)
    page.settle()
    page.do("j]]")  # Over the space.
    page.settle()
    page.do("[[", DRUG)
    page.settle()
    page.do("zz")
    page.do("z", holding=Keys.SHIFT)
    page.settle()
    labels = [
        (FAMILY, "TEST"),
        ("高血压", "DISEASE"),
        (TUMOUR, "DISEASE"),
        (CAFE, "sign"),
        ("二甲双胍片", "DRUG"),
        ("血糖", "TEST"),
    ]
    assert server.labels("n0") == labels
    sugar = entity(server, "n0", "血糖")
    facts = {"value": "7.8", "unit": "mmol/L", "date": "2019-03"}
    facts.update(status="negated", subject="other", time="hypothetical")
    assert (sugar["attributes"], sugar["codes"]) == (facts, ["r73"])
    assert server.saved()["n0"]["relations"] == [{"head": 5, "tail": 1, "type": "shows"}]

    page.go_on()
    assert server.saved()["n0"]["labelling"]["status"] == "checked"
    page.go_on("z")
    page.settle()
    assert (page.note(), server.saved()["n0"]["labelling"]["status"]) == ("n0", "open")
    page.do("/")
    page.says("content", "Accept the whole note", "接受整份病历")
    check_an_input_method(page, server)


def check_an_input_method(page, server):
    def send(code, **more):
        """Gives whether the page took the key."""
        event = {"key": "Process", "keyCode": 229, "code": code, "bubbles": True, **more}
        script = """const event = new KeyboardEvent("keydown", ...arguments);
            return document.activeElement.dispatchEvent(event);"""
        return not page.browser.execute_script(script, {**event, "cancelable": True})

    page.do(Keys.ESCAPE)
    page.until(lambda: page.browser.switch_to.active_element == page["tagged"])
    page.do(Keys.HOME)
    assert send("KeyJ") and send("Digit2", key="２") and send("KeyS")
    assert not send("KeyX", isComposing=True)
    assert send("Enter", repeat=True) and send("KeyX", repeat=True)  # Taken, and not acted on.
    assert send("KeyV")
    assert not any(send(code) for code in ("KeyX", "Digit1", "Space", "Enter"))
    assert not send("Escape", key="Escape", isComposing=True)
    if page.browser.name == "chrome":  # Only its driver can compose.
        composition = {"text": "yang", "selectionStart": 4, "selectionEnd": 4}
        page.browser.execute_cdp_cmd("Input.imeSetComposition", composition)
        page.browser.execute_cdp_cmd("Input.insertText", {"text": "阳性"})
    else:
        page.do("阳性")
    page.do(Keys.ENTER)
    page.settle()
    first = entity(server, "n0", FAMILY)
    assert (first["type"], first["attributes"]) == ("DRUG", {"status": "negated", "value": "阳性"})
    assert server.saved()["n0"]["labelling"]["status"] == "open"


def test_a_correction_spreads_to_the_notes_that_are_ticked(page, serve):
    server = serve(PLAIN)
    page.open(server.url)
    assert not page.all("mark")
    earlier = page.go_on()
    page.drag_over("咳嗽")
    page.do("t")
    page.answer("SIGN")
    page.do("a")
    page.says("content", "2 of 2 places", "显示 2 处，共 2 处")  # None in dev.
    page.all(".match input")[1].click()
    page.click("dialog .primary")
    page.says("said", "Applied in 1 place", "已应用到 1 处")
    assert server.labels(earlier) == [("咳嗽", "SIGN")] and len(server.saved()) == 2

    skipped = page.go_on("n")
    page.go_on("b")
    page.says("standing", "skipped", "已跳过")
    assert page.note() == skipped
    page.do("h")
    page.until(lambda: page.all("dialog[open] .option"))
    page.do(Keys.DOWN)
    page.go_on()
    assert (page.note(), page.labels()) == (earlier, ["SIGN"])


def test_a_killed_server_and_a_closed_tab_lose_nothing(page, serve):
    server = serve(PLAIN[:1], TERMS)
    browser = page.open(server.url).browser
    page.do(Keys.SPACE)
    page.settle()
    assert not page.warns_on_leaving()
    server.kill()
    page.do("s", Keys.ENTER)
    page.says("saved", "Not saved", "未保存")
    page.says("error", "cannot be reached", "无法连接服务器")
    assert page.warns_on_leaving() and server.labels("n0") == [("高血压", "DISEASE")]
    stored = json.dumps(browser.execute_script("return { ...localStorage }"), ensure_ascii=False)
    assert "negated" in stored and not set(stored) & set(PLAIN[0])

    server.start()
    page.says("error", "a new address", "新的地址")
    page["token"].send_keys(server.url, Keys.ENTER)
    page.until(lambda: page.note() == "dev")
    assert server.labels("n0") == [("高血压", "DISEASE"), ("阿司匹林", "DRUG")]
    assert not page["error"].text and not page["unsaved"].text

    server.kill()
    page.drag_over("糖尿病")
    page.do(DISEASE)
    page.says("unsaved", "This browser keeps them", "本浏览器已暂存")
    closing = browser.current_window_handle
    browser.switch_to.new_window()
    opened = browser.current_window_handle
    browser.switch_to.window(closing)
    browser.close()
    browser.switch_to.window(opened)
    server.start()
    page.open(server.url).settle()
    assert page.texts("mark") == ["糖尿病"] and server.labels("dev") == [("糖尿病", "DISEASE")]
    assert not browser.execute_script("return localStorage.length")


def test_two_tabs_and_a_full_disk_overwrite_nothing_in_silence(page, serve):
    server = serve(PLAIN[:1], TERMS)
    browser = page.open(server.url).browser
    first = browser.current_window_handle
    browser.switch_to.new_window()
    second = browser.current_window_handle
    page.open(server.url).do(Keys.SPACE)
    page.settle()

    browser.switch_to.window(first)
    page.do(TEST)
    page.says("question", "changed elsewhere", "已在别处被修改")
    page.do(Keys.ENTER, Keys.SPACE, Keys.ESCAPE, Keys.ESCAPE)  # None of them answers.
    page.until(lambda: page["dialog"].is_displayed())
    assert page.texts(".sides li") == [f"天，否认[高血压]，口服阿 {e}" for e in ("DISEASE", "TEST")]
    assert server.labels("n0") == [("高血压", "DISEASE")]
    page.click("[value=mine]")
    page.settle()
    assert server.labels("n0") == [("高血压", "TEST")]

    browser.switch_to.window(second)
    page.do("x")
    page.click("[value=theirs]")
    page.settle()
    page.do("z")  # Nor does undoing bring back what was given up.
    assert page.labels() == ["TEST", "DRUG"] and server.labels("n0") == [("高血压", "TEST")]

    if hasattr(resource, "prlimit"):
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (10, limits[1]))
        page.do(Keys.SPACE)
        page.says("saved", "Not saved", "未保存")
        assert "File too large" in page["error"].text and len(server.labels("n0")) == 1
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        page.settle()
        assert len(server.labels("n0")) == 2 and not page["error"].text


def test_a_lost_answer_is_no_conflict_and_a_new_tab_hands_on_its_token(any_browser, serve):
    server = serve(PLAIN[:1], TERMS)
    page = LabellingPage(any_browser, "en").open(server.url)
    any_browser.execute_script("""
        const plain = fetch;
        window.fetch = (...given) => plain(...given).then(() => Promise.reject(Error()));
        window.mend = () => (window.fetch = plain);""")
    page.do(Keys.SPACE)
    page.wait_for("saved", "Not saved")
    assert len(server.labels("n0")) == 1
    server.kill()
    page.do(Keys.SPACE)
    any_browser.execute_script("mend(); localStorage.clear()")  # Only this tab has the change.
    server.start()
    old = any_browser.current_window_handle
    any_browser.switch_to.new_window()
    page.open(server.url)
    any_browser.close()
    any_browser.switch_to.window(old)
    page.settle()
    assert len(server.labels("n0")) == 2


def test_every_word_has_its_chinese_and_the_page_fits_a_phone(browser, serve):
    server = serve([HARD], TERMS, "--then=rules:status", f"--then=codes:{CHAIN / 'codes.csv'}")
    page = LabellingPage(browser, "en")
    page.resize(390)
    page.open(server.url)
    page.drag_over("7.8")
    spilling = """return [...document.querySelectorAll("body *")]
        .filter((each) => each.getBoundingClientRect().right > 390).map((each) => each.outerHTML)"""
    assert page["offer"].is_displayed() and browser.execute_script(spilling) == []
    page.click("mark")
    assert page["editor"].is_displayed() and browser.execute_script(spilling) == []
    untranslated = browser.execute_script("""
        return import("./words.js").then(({ WORDS }) => Object.keys(WORDS).filter(
            (key) => key !== "told" && !/\\p{Script=Han}/u.test(WORDS[key][1])))""")
    assert untranslated == []
    asked = browser.execute_script("return performance.getEntriesByType('resource')")
    assert all(each["name"].startswith(f"http://127.0.0.1:{server.port}/") for each in asked)


def test_retraining_draws_its_curve_and_brings_back_a_slip(any_browser, tmp_path, request):
    notes = read_records(CHAIN / "labelled/train.jsonl")
    for note in notes[:3]:
        note["meta"] = {"set_aside": "dev"}
    [slip] = [each for each in notes[3]["entities"] if each["type"] == "DRUG"]
    slip["type"] = "TEST"
    progress = {"labelling": {"status": "checked", "revision": 1}}
    write_lines(tmp_path / "labels.jsonl", [{**note, **progress} for note in notes[1:50]])
    bare = [{**note, "entities": [], "relations": []} for note in notes]
    server = Server(tmp_path, bare, "--dev_share=0.0001", can_train=True)
    request.addfinalizer(server.kill)
    page = LabellingPage(any_browser, "en").open(server.url)
    page.says_in_both("training", "Check 1 more note before training", "再核对 1 份病历")
    assert not page["retrain"].is_enabled() and not page["last"].is_displayed()
    assert page.note() == notes[0]["id"]
    for each in notes[0]["entities"]:
        page.drag_over(each["text"])
        page.do("t")
        page.answer(each["type"])
    page.go_on()

    page.do("r")
    page.says_in_both("training", "You can go on labelling", "您可以继续标注")
    assert not page["retrain"].is_enabled() and not page.all("mark")
    meanwhile = page.go_on("n")
    assert server.saved()[meanwhile]["labelling"]["status"] == "skipped"
    page.says_in_both("training", "The new model makes the suggestions", "建议由新模型给出")
    page.says_in_both("score", "on 3 dev notes", "基于 3 份验证病历")
    assert len(page.all("#curve circle.adopted")) == len(page.all("#curve .interval")) == 1
    assert "auto" in page["command"].text and f"--train_file={server.file}" in page["command"].text

    page.until(lambda: not server.state()["is_ranking"])
    page.go_on("n")
    page.says_in_both("why", "A second look", "请复核")
    assert page.note() == notes[3]["id"] and page.texts("mark.doubted") == [slip["text"]]
    page.do("m")
    page.settle()
    assert (slip["text"], "DRUG") in server.labels(page.go_on())
    assert page.all("mark.suggested")
