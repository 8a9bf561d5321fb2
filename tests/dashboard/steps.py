"""What the journeys do over and over."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

PLOT = "document.querySelector('.js-plotly-plot')"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def query(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))


def settled(page):
    expect(page.locator("[aria-busy]")).to_have_count(0)
    for chart in page.locator("plotly-chart").all():
        expect(chart.locator(".main-svg").first).to_be_visible()


def downloaded(page, anchor):
    with page.expect_download() as download:
        anchor.click()
    return download.value.path().read_bytes()


def tick(page, setting, value):
    """Sets or clears a value in a filter's menu."""
    page.locator(f".picker:has([name='{setting}']) summary").click()
    page.locator(f".picker [name='{setting}'][value='{value}']").click()
    page.keyboard.press("Escape")
    settled(page)


def drag_a_zoom(page):
    panel = page.locator(".nsewdrag").first
    panel.scroll_into_view_if_needed()
    box = panel.bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 150, steps=3)
    page.mouse.up()
