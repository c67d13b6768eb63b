"""The server's page in Chromium. A module that imports this is skipped where there is none."""

import json

import pytest
from chromium import BROWSER, DRIVER
from serving import PATIENCE

pytest.importorskip("selenium", reason="the page is tested where selenium is installed")
if not (BROWSER and DRIVER):
    pytest.skip("chromium and chromedriver are not on PATH", allow_module_level=True)

from selenium.common import TimeoutException  # noqa: E402
from selenium.webdriver import ActionChains, Keys  # noqa: E402
from selenium.webdriver.support.select import Select  # noqa: E402
from selenium.webdriver.support.wait import WebDriverWait  # noqa: E402


class Page:
    def __init__(self, browser, client=None, url=None):
        self.browser = browser
        self.resize(1000)
        browser.get(url or f"http://127.0.0.1:{client.port}/")

    def __getitem__(self, element_id):
        return self.browser.find_element("id", element_id)

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        """Also of what is out of view, with each run of white space as one space."""
        return [" ".join(each.get_property("textContent").split()) for each in self.all(selector)]

    def labels(self):
        return [mark.get_attribute("data-label") for mark in self.all("mark")]

    def record(self):
        return json.loads(self["json"].get_property("textContent"))

    def until(self, condition):
        return WebDriverWait(self.browser, PATIENCE, 0.05).until(lambda _: condition())

    def wait_for(self, element_id, text):
        try:
            return self.until(lambda: text in self[element_id].text)
        except TimeoutException:
            pytest.fail(f"#{element_id} says {self[element_id].text!r}, and not {text!r}")

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def resize(self, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def submit(self, note, status=None):
        self.browser.get_log("browser")  # What an earlier page left.
        # ChromeDriver cannot type emoji.
        self.browser.execute_script("arguments[0].value = arguments[1]", self["note"], note)
        self["note"].send_keys(Keys.CONTROL, Keys.ENTER)
        if status:
            self.wait_for("status", status)

    def choose(self, file):
        self["file-tab"].click()
        self["file"].send_keys(str(file))

    def download(self, output, folder):
        """Tags the chosen file, and gives the one that the browser saves."""
        behaviour = {"behavior": "allow", "downloadPath": str(folder)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        Select(self["output"]).select_by_value(output)
        self["file-submit"].click()
        self.wait_for("save", output)
        self["save"].click()
        # Chromium claims the name with an empty file, and moves the finished one over it.
        return self.until(lambda: [f for f in folder.glob(f"*.{output}") if f.stat().st_size])[0]
