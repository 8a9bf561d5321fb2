"""What the charts show, read from plotly after it has drawn them."""

import itertools

import pytest
from playwright.sync_api import expect

from tests.dashboard.site import Site

PARITY = {"dataset": "parity", "dimension": 3, "seeds": 10}
RATES = [1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.1, 0.3]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("charts")) as site:
        yield site


def chart(page, site, sweep, query=""):
    """Its traces, and its layout as plotly has worked it out."""
    page.goto(f"{site.url}/sweeps/{sweep['id']}?{query}")
    page.wait_for_selector(".main-svg .xtick text")
    return page.eval_on_selector(".js-plotly-plot", "plot => [plot.data, plot.layout]")


def test_open_intervals_have_arrows_and_ticks_do_not_collide(page, site):
    sweep = site.finish(**PARITY, optimizer={"name": "adam", "learning_rate": RATES}, max_epochs=60)
    traces, _ = chart(page, site, sweep, "metric=evaluations_median")
    never = [i for i in site.get("/summary", sweep=sweep["id"])["items"] if not i["solved"]]
    [arrows] = [each for each in traces if each.get("marker", {}).get("symbol") == "arrow-up"]
    assert never and {item["optimizer.learning_rate"] for item in never} <= set(arrows["x"])
    assert min(arrows["y"]) > 61
    expect(page.locator("#chart")).to_contain_text("An arrow marks an interval that has no end")
    boxes = [tick.bounding_box() for tick in page.locator(".xtick text").all()]
    assert all(a["x"] + a["width"] < b["x"] for a, b in itertools.pairwise(boxes))


def test_a_heat_map_tells_small_errors_from_each_other_and_from_huge_ones(page, site):
    optimizer = {"name": "gradient_descent", "learning_rate": [0.001, 0.1, 4, 8]}
    spec = {"activation": "linear", "hidden": [2, 4], "max_epochs": 4, "stop": "budget"}
    sweep = site.finish(**PARITY | spec | {"seeds": 1}, optimizer=optimizer, loss="least_squares")
    [cells], _ = chart(page, site, sweep, "view=heat_map")
    errors, colours = zip(
        *sorted(zip(map(float, cells["text"][0]), cells["z"][0], strict=True)), strict=False
    )
    assert errors[1] < 2 and errors[-1] > 1e8 * errors[-2] > 1e16
    assert min(b - a for a, b in itertools.pairwise(colours)) > 0.05


def test_a_line_that_falls_far_does_not_flatten_the_others(page, site):
    spec = {"output": "linear", "loss": "least_squares", "stop": "budget", "max_epochs": 30}
    methods = ["levenberg_marquardt", "lion", "adam"]
    sweep = site.finish(**PARITY | spec | {"seeds": 3}, optimizer=methods)
    _, drawn = chart(page, site, sweep, "view=curves")
    least, most = drawn["yaxis"]["range"]  # as powers of ten
    assert -6 < least < -1 and 0 < most < 1
    expect(page.locator("#chart")).to_contain_text("to show the others: levenberg_marquardt")


def test_the_table_shades_the_method_that_the_headline_names(page, site):
    # Levenberg and Marquardt's method takes few epochs, but many evaluations in each.
    methods = ["levenberg_marquardt", "quickprop"]
    sweep = site.finish(**PARITY | {"dimension": [2, 3]}, optimizer=methods, loss="least_squares")
    items = site.get("/summary", sweep=sweep["id"])["items"]
    assert items[0]["epochs_mean"] < items[1]["epochs_mean"]
    chart(page, site, sweep)
    expect(page.locator("#verdict h2")).to_contain_text("quickprop beats")
    links = [each.get_attribute("href") for each in page.locator(".crossing .best a").all()]
    assert len(links) == 2 and all("optimizer=quickprop" in link for link in links)
