"""Stock Chromium and Firefox, headless and kept off the network, behind one interface."""

import os
import shutil
import time

from selenium import webdriver
from selenium.webdriver.common.by import By

DESKTOP = 1280
TABLET = 820
PHONE = 390
HEIGHT = 844


def program(*names):
    """Selenium would download a browser or driver that it is not given."""
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[-1]} is not installed"
    return found


def chromium(is_dark, has_script):
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ.get("CHROMIUM") or program("chromium")
    options.enable_bidi = True
    for flag in [
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--blink-settings=preferredColorScheme={0 if is_dark else 1}",
    ]:
        options.add_argument(flag)
    if not has_script:
        options.add_experimental_option("prefs", {"profile.managed_default_content_settings.javascript": 2})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(is_dark, has_script):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.enable_bidi = True
    options.add_argument("--headless")
    for name, value in {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "layout.css.prefers-color-scheme.content-override": 0 if is_dark else 1,
        "javascript.enabled": has_script,
    }.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Tab:
    """One browser's only tab. `trouble` collects its console messages and script errors."""

    def __init__(self, launch, is_dark=False, has_script=True):
        self.driver = launch(is_dark, has_script)
        self.trouble = []
        self.driver.script.add_console_message_handler(self.trouble.append)
        self.driver.script.add_javascript_error_handler(self.trouble.append)

    def open(self, folder, width=DESKTOP, query=""):
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": HEIGHT}
        )
        self.driver.get((folder / "report.html").as_uri() + query)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def link(self, text):
        return self.driver.find_element(By.PARTIAL_LINK_TEXT, text)

    def shown(self, selector):
        """The text of each match that is not hidden."""
        return self.run(
            """return [...document.querySelectorAll(arguments[0])]
                .filter((node) => node.checkVisibility() && !node.closest("[hidden]"))
                .map((node) => node.textContent)""",
            selector,
        )

    def is_in_sight(self, element):
        return self.run(
            """const { top, bottom, left, right } = arguments[0].getBoundingClientRect();
            return top >= -1 && left >= 0 && bottom <= innerHeight + 1 && right <= innerWidth""",
            element,
        )


def soon(read, expected):
    """For what a page does after an event that the driver does not wait for."""
    deadline = time.monotonic() + 15
    while read() != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert read() == expected
