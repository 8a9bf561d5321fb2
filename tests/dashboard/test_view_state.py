"""A view's URL holds all that the reader sees, in Chromium."""

import pytest
from playwright.sync_api import expect

from conjugant.reports import figures
from conjugant.reports.figures.layout import frames
from tests.dashboard.site import QUICK, Site
from tests.dashboard.steps import PLOT, downloaded, drag_a_zoom, link, query, settled, tick

GRID = QUICK | {"optimizer": ["scg", "rprop", "lbfgs"], "loss": ["least_squares", "exponential"]}


@pytest.fixture(scope="module")
def sweep_url(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("grid")) as site:
        yield f"{site.url}/sweeps/{site.finish(**GRID, seeds=4)['id']}"


def options(page):
    return page.evaluate("Object.fromEntries(new FormData(document.getElementById('options')))")


def choose(page, **values):
    for name, value in values.items():
        page.locator(f"#options [name={name}]").select_option(value)
        settled(page)


def test_a_comparison_keeps_its_pair_and_metric(sweep_url, page):
    page.goto(f"{sweep_url}?view=compare")
    settled(page)
    first = options(page)
    [third] = {f"optimizer={name}" for name in GRID["optimizer"]} - {first["a"], first["b"]}
    choose(page, b=third, metric="epochs")
    wanted = {"a": first["a"], "b": third, "metric": "epochs"}
    tick(page, "loss", "exponential")
    assert options(page) == wanted
    assert query(page) == wanted | {"view": "compare", "loss": "exponential"}
    link(page, "Clear").click()
    settled(page)
    assert query(page) == wanted | {"view": "compare"}

    choose(page, b=first["a"])  # B holds, and A makes way
    assert options(page)["b"] == first["a"] != options(page)["a"]
    choose(page, a="dimension=2")
    assert options(page)["b"] == "dimension=3"
    tick(page, "dimension", 2)
    expect(page.locator("#verdict")).to_be_visible()
    expect(page.locator(".displaced").first).to_contain_text("“dimension=2” does not apply")


def test_a_filter_breaks_no_view_and_moves_no_option(sweep_url, page):
    page.goto(sweep_url)
    settled(page)
    for tab, name in (("Overview", "x"), ("Heat map", "x"), ("Ranking", "over")):
        link(page, tab).click()
        settled(page)
        choose(page, **{name: "loss"})
        before = options(page)
        tick(page, "loss", "exponential")
        expect(page.locator("plotly-chart")).to_be_visible()
        expect(page.locator(".displaced")).to_contain_text("“loss” does not apply")
        tick(page, "loss", "exponential")
        assert options(page) == before
    for tab in ("Table", "Curves", "Profiles"):
        link(page, tab).click()
        settled(page)
        before = {name: value for name, value in options(page).items() if value}
        tick(page, "dimension", 2)
        assert query(page).items() >= before.items()

    link(page, "Heat map").click()
    tick(page, "loss", "exponential")  # only the optimizer still varies
    expect(page.locator("plotly-chart .hm")).to_have_count(1)


def test_a_zoom_and_a_hidden_line_reach_a_colleague_and_a_file(sweep_url, page, monkeypatch):
    def ranges():
        return page.evaluate(f"['xaxis', 'yaxis'].flatMap(key => {PLOT}._fullLayout[key].range)")

    page.goto(f"{sweep_url}?view=curves&dimension=3")
    settled(page)
    whole = ranges()
    drag_a_zoom(page)
    left, right, bottom, top = zoom = ranges()
    assert whole[0] < left < right < whole[1]
    settled(page)
    page.locator(".legend .traces", has_text="rprop").locator(".legendtoggle").click()
    page.wait_for_url("**hide=rprop")
    page.reload()
    settled(page)
    assert ranges() == pytest.approx(zoom, abs=1e-4)
    assert page.evaluate(f"{PLOT}.data.every(t => (t.name == 'rprop') == !!t.visible)")

    saved, save = [], figures.save
    monkeypatch.setattr(figures, "save", lambda *given: saved.append(given[0]) or save(*given))
    assert downloaded(page, link(page, "PNG")).startswith(b"\x89PNG")
    first = frames(saved[0])[0]
    assert [*first.x.limits, *first.y.limits] == pytest.approx([left, right, 10**bottom, 10**top])
    assert {series.name for series in first.panel.series} == {"scg", "lbfgs"}
    assert "Hidden: rprop." in saved[0].notes

    link(page, "Show all").click()
    settled(page)
    page.wait_for_function(f"() => {PLOT}._fullLayout.xaxis.range[0] < {left}")
    assert ranges() == pytest.approx(whole, rel=0.02)
