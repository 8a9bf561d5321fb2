"""One journey in the stock Firefox. Playwright needs a build of its own, so Selenium drives it."""

import pytest
from selenium import webdriver
from selenium.common import ElementNotInteractableException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.dashboard.site import VIEWS, Site
from tests.support.programs import require

pytestmark = pytest.mark.long

# Geckodriver's profile turns off telemetry and updates. These stop what else would call out.
QUIET = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Firefox(webdriver.Firefox):
    def until(self, condition):
        passing = (ElementNotInteractableException, StaleElementReferenceException)
        return WebDriverWait(self, 60, 0.1, passing).until(lambda _: condition())

    def one(self, selector, text=""):
        """The first element that matches and shows the text, once there is one."""

        def find():
            found = self.find_elements(By.CSS_SELECTOR, selector)
            return next((each for each in found if text in each.text), None)

        return self.until(find)

    def press(self, selector, text=""):
        self.until(lambda: self.one(selector, text).click() or True)

    def settle(self):
        self.until(lambda: not self.find_elements(By.CSS_SELECTOR, "[aria-busy]"))


@pytest.fixture
def firefox(monkeypatch):
    """Fails its test on any error in a page's scripts."""
    for name in ("SE_OFFLINE", "SE_AVOID_STATS"):
        monkeypatch.setenv(name, "true")
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = require("firefox"), True
    options.add_argument("--headless")
    for name, value in QUIET.items():
        options.set_preference(name, value)
    with Firefox(options, webdriver.FirefoxService(require("geckodriver"))) as browser:
        faults = []
        browser.script.add_javascript_error_handler(lambda error: faults.append(error.text))
        browser.set_window_size(1280, 1000)
        yield browser
    assert faults == []


def test_from_signing_in_to_every_view_of_a_new_sweep(firefox, tmp_path):
    with Site(tmp_path, token="a long secret") as site:
        firefox.get(f"{site.url}/new?text=true")
        firefox.one("[name=token]").send_keys("a long secret")
        firefox.press("button", "Sign in")
        spec = "# why\ndataset: parity\ndimension: [2, 3]\noptimizer: [scg, rprop]\nseeds: 6\n"
        firefox.one("[name=spec]").clear()
        firefox.one("[name=spec]").send_keys(spec)
        firefox.refresh()
        firefox.one("#count", "24 runs, 0 reused")
        assert firefox.one("[name=spec]").get_property("value") == spec
        firefox.press("#start")
        firefox.one("#results", "No run has finished yet")

        for name, then in (("Pause", "paused"), ("Resume", "queued")):
            firefox.one("#status button:not([aria-disabled])", name).send_keys(webdriver.Keys.ENTER)
            firefox.one("#status .badge", then)
        site.drain()
        firefox.one("#status .badge", "finished")
        firefox.one("#verdict", "evaluations")
        for view in VIEWS:
            firefox.press(f".tabs a[href$='view={view}']")
            firefox.settle()
            firefox.one({"table": "#listing td", "files": "#files"}.get(view, "#chart .main-svg"))

        firefox.press(".tabs a", "Curves")
        firefox.settle()
        firefox.press(".picker summary", "dimension")
        firefox.press("[name=dimension][value='3']")
        firefox.press("h1")
        firefox.until(lambda: len(firefox.find_elements(By.CSS_SELECTOR, ".nsewdrag")) == 1)
        drag = webdriver.ActionChains(firefox).click_and_hold(firefox.one(".nsewdrag"))
        drag.move_by_offset(60, 30).move_by_offset(60, 30).release().perform()
        firefox.one("#chart a", "Show all")
        assert all(f"{key}=" in firefox.current_url for key in ("dimension", "metric", "zoom"))

        firefox.press("#its-runs")
        firefox.press("tbody th a")
        firefox.one("#curves .main-svg")
        firefox.press("button", "Sign out")
        firefox.one("h1", "Sign in")
