"""Starts the Firefox on PATH, without a window and without its calls home."""

import shutil

_PREFERENCES = {
    "network.dns.disabled": True,  # So it reaches only addresses that are given as numbers.
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "intl.accept_languages": "en",
}
BROWSER = shutil.which("firefox-esr") or shutil.which("firefox")


def start_firefox(driver):
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = BROWSER
    options.add_argument("--headless")
    for name, value in _PREFERENCES.items():
        options.set_preference(name, value)
    # Given a driver's path, Selenium downloads none.
    return webdriver.Firefox(options=options, service=webdriver.FirefoxService(str(driver)))
