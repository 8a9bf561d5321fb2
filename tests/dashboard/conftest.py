from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.site import Site
from tests.support.programs import require

expect.set_options(timeout=60_000)  # to end a hung test, not to time it


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


# Playwright's event loop runs for as long as it is open, which other tests must not inherit.
@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=quiet)


@pytest.fixture
def page(browser):
    """A tab that fails its test on any console error, or any request to another host.

    A test that provokes a failed request lists what Chromium says of it in `page.expected`.
    """
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    page, faults = context.new_page(), []
    page.expected = []
    page.set_default_timeout(60_000)

    def check(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.hostname != "127.0.0.1":
            faults.append(f"outside request: {request.url}")

    context.on("request", check)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield page
    context.close()
    assert [f for f in faults if not any(known in f for known in page.expected)] == []
