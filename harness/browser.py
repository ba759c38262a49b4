"""Headless Chromium, which can reach nothing but 127.0.0.1."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

_FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
          "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--hide-scrollbars",
          "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


def open_browser() -> webdriver.Chrome:
    """Use it in a `with` block."""
    options = webdriver.ChromeOptions()
    for flag in _FLAGS + (("--no-sandbox",) if os.geteuid() == 0 else ()):  # Its sandbox refuses root.
        options.add_argument(flag)
    return webdriver.Chrome(options=options, service=Service(shutil.which("chromedriver") or "chromedriver"))


def set_screen(browser: webdriver.Chrome, width: int, height: int) -> None:
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
