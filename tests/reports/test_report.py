import re

import pytest
from chromium import BROWSER, DRIVER, start_chromium
from support import only_in, run_command

from spanwise import Span
from spanwise.reports.breakdown import by_familiarity, by_length
from spanwise.reports.runs import load_runs


def test_the_breakdowns_count_what_was_planted(make_run):
    [run], _ = load_runs([make_run("a")], None)
    lengths = {name: (row.gold, row.found, row.correct) for name, row in by_length(run).items()}
    assert lengths == {"1": (0, 4, 0), "2": (240, 232, 228)}
    rows = by_familiarity(run)
    assert (rows["Seen sentences"].gold, rows["Unseen sentences"].gold) == (120, 120)
    assert (rows["Unseen mentions"].gold, rows["Unseen mentions"].found) == (0, 4)


def test_without_text_the_page_quotes_nothing_and_replaces_only_a_report(make_run, tmp_path):
    run, page = make_run("a"), tmp_path / "page.html"
    page.write_text("mine")
    result = run_command("report", run, "--output", page)
    assert (result.code, page.read_text()) == (2, "mine")
    assert run_command("report", run, "--output", page, "--overwrite").code == 0
    assert run_command("report", run, "--output", run / "a.html").code == 0
    assert (run / "a.html").stat().st_mode & 0o077 == 0
    assert "src=x" in page.read_text(encoding="utf-8")
    assert run_command("report", run, "--output", page, "--no_text").code == 0
    html = page.read_text(encoding="utf-8")
    assert not re.search(r"src=x|膝|\\u819d", html)
    page.write_text(html + "<p>My remark", encoding="utf-8")
    assert run_command("report", run, "--output", page).code == 2
    assert set(re.findall(r'(?:src|href)="(\w*)', html)) == {"data"}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (BROWSER and DRIVER):
        pytest.skip("chromium and chromedriver are not on PATH")
    with start_chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def find(browser):
    return lambda selector: browser.find_elements("css selector", selector)


@pytest.fixture
def choose(find):
    from selenium.webdriver.support.select import Select

    def choose(name, value):
        Select(find(f"#{name}")[0]).select_by_value(value)
        return find("#count")[0].text

    return choose


@pytest.fixture
def show(browser, tmp_path):
    def show(*arguments):
        assert run_command("report", *arguments, "--output", tmp_path / "report.html").code == 0
        browser.get((tmp_path / "report.html").as_uri())

    return show


@only_in("tf2")
def test_the_filters_work_and_markup_stays_text(make_run, browser, show, find, choose):
    show(make_run("<b>甲"), make_run("乙", mistakes=111, settings={"rate": 2}))
    assert find("#count")[0].text == "12 of 12 errors"
    assert find("#errors .text")[0].text.startswith("左膝疼痛😀</script><img src=x")
    assert [mark.text for mark in find("#errors li:first-child mark")] == ["左膝", "左"]
    assert [each.text for each in find("#errors li:first-child .other")] == ["疼痛"] * 2
    assert choose("kind", "missed") == "4 of 12 errors"
    assert choose("type", "部位") == "0 of 12 errors"
    assert choose("kind", "") == "8 of 12 errors"
    assert choose("type", make_run.odd_type) == "8 of 12 errors"
    assert choose("run", "1") == "74 of 111 errors"
    assert [each.is_displayed() for each in find(".run")] == [False, True]
    choose("type", "")
    assert len(find("#errors li")) == 100
    find("#more")[0].click()
    assert len(find("#errors li")) == 111
    find("#search")[0].send_keys("</SCRIPT>")
    assert len(find("#errors li")) in (3, 4)
    found = find("#count")[0].text
    find("#search")[0].send_keys(" 左膝 ")
    assert find("#count")[0].text == found

    assert "A: <b>甲" in find("body")[0].text
    assert (browser.title, find("b, i, #errors img")) == ("Spanwise report", [])
    assert all(image.get_property("naturalWidth") for image in find("img"))
    assert browser.get_log("browser") == []


@only_in("tf2")
def test_after_going_back_the_page_matches_its_selectors(make_run, browser, show, find, choose):
    show(make_run("a"), make_run("b", mistakes=111, settings={"rate": 2}))
    choose("run", "1")
    find("#more")[0].click()
    browser.get("about:blank")
    browser.back()
    assert len(find("#errors li")) == 111
    assert choose("kind", "missed") == "37 of 111 errors"
    browser.get("about:blank")
    browser.back()
    assert [find(name)[0].get_property("value") for name in ("#run", "#kind")] == ["1", "missed"]
    assert find("#count")[0].text == "37 of 111 errors"
    assert [each.is_displayed() for each in find(".run")] == [False, True]


@only_in("tf2")
def test_at_a_phones_width_nothing_overflows_and_plots_are_explained(make_run, browser, show, find):
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    show(make_run("a_long_name_" * 6), make_run("b", settings={"a_long_setting_" * 4: 2}))
    overflowing = browser.execute_script(
        "return [...document.querySelectorAll('html, .card')]"
        ".filter((each) => each.scrollWidth > Math.min(each.clientWidth, 360)).length"
    )
    plots = [each for each in find("img") if each.is_displayed()]
    scales = [each.size["width"] / each.get_property("naturalWidth") for each in plots]
    captions = [each.text for each in find("figure figcaption") if each.is_displayed()]
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert (overflowing, len(plots), len(captions)) == (0, 3, 3)
    assert min(scales) > 0.7  # Their 13-pixel labels stay above 9.
    assert [re.search(r"(\w+) set", each)[1] for each in captions] == ["dev", "dev", "test"]


@only_in("tf2")
def test_tables_fit_any_width_and_the_confusions_rows_keep_their_names(make_run, browser, show):
    gold = [d.with_entities([Span(0, 2, f"TYPE_{int(d.id) % 12}")]) for d in make_run.gold]
    names = ("word2vec_bilstm_crf", "word2vec_idcnn_crf")
    show(*(make_run(name, gold=gold, settings={"rate": name}) for name in names))
    for width in (390, 705, 740, 780, 1000):
        size = {"width": width, "height": 740, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        overflowing, scrolled, hidden = browser.execute_async_script("""
            requestAnimationFrame(() => {
                const cards = [...document.querySelectorAll("html, .card")];
                const box = document.querySelector(".confusion").parentElement;
                box.scrollLeft = 10000;
                const left = (each) => each.getBoundingClientRect().left;
                arguments[0]([
                    cards.filter((each) => each.scrollWidth > each.clientWidth).length,
                    box.scrollLeft,
                    left(box) - left(box.querySelector("tbody tr > *")),
                ]);
            })""")
        assert (overflowing, hidden) == (0, 0) and scrolled, width
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@only_in("tf2")
def test_an_inner_entity_is_drawn_inside_its_outer_one(make_run, show, find, choose):
    gold = [each.with_entities([*each.entities, Span(0, 4, "部位")]) for each in make_run.gold]
    predicted = [each.with_entities(each.entities[1:]) for each in gold[:2]] + gold[2:]
    show(make_run("a", gold=gold, predicted=predicted))
    assert choose("kind", "inner entity") == "2 of 2 errors"
    assert [mark.text for mark in find("#errors .other > mark")] == ["左膝"] * 2
    assert "99.17 (238 of 240)" in find(".run")[0].text
