import re

import pytest
from chromium import BROWSER, DRIVER, start_chromium
from support import only_in, run_command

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
    page.write_text(run_command("report", run).out, encoding="utf-8")
    assert "src=x" in page.read_text(encoding="utf-8")
    assert run_command("report", run, "--output", page, "--no_text").code == 0
    html = page.read_text(encoding="utf-8")
    assert not re.search(r"src=x|膝|\\u819d", html)
    assert set(re.findall(r'(?:src|href)="(\w*)', html)) == {"data"}


@only_in("tf2")
@pytest.mark.skipif(not (BROWSER and DRIVER), reason="chromium and chromedriver are not on PATH")
def test_in_chromium_the_filters_work_and_markup_stays_text(make_run, tmp_path):
    from selenium.webdriver.support.select import Select

    runs = [make_run("<b>甲"), make_run("乙", mistakes=111, settings={"rate": 2})]
    page = tmp_path / "report.html"
    assert run_command("report", *runs, "--output", page).code == 0
    with start_chromium(tmp_path / "profile") as browser:
        browser.get(page.as_uri())

        def find(selector):
            return browser.find_elements("css selector", selector)

        def choose(name, value):
            Select(find(f"#{name}")[0]).select_by_value(value)
            return find("#count")[0].text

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

        assert "A: <b>甲" in find("body")[0].text
        assert (browser.title, find("b, i, #errors img")) == ("Spanwise report", [])
        assert all(image.get_property("naturalWidth") for image in find("img"))
        assert browser.get_log("browser") == []
