import re
import subprocess
import sys

import pytest

from conjugant.reports.figures import colour_of
from conjugant_service.dashboard import charts, results
from conjugant_service.storage import runs
from tests.dashboard.site import QUICK, TWO_METHODS, VIEWS, Site, chart_of, text_of

SHAPES = {
    "one run": QUICK | {"dimension": 2, "seeds": 1},
    "no classes": {"dataset": "noisy_signal", "loss": "least_squares", "max_epochs": [3, 5]},
    "validation": {"dataset": "gaussian_clusters", "max_epochs": 3, "hidden": [2, "2x2"]},
    "ragged": QUICK | {"optimizer": ["scg", {"name": "quickprop", "mu": [1, 2]}]},
    "unset": QUICK | {"data_seed": [None, 1], "stop": ["solved", "budget"]},
    "diverging": QUICK
    | {
        "activation": "linear",
        "optimizer": {"name": "gradient_descent", "learning_rate": [1, 1e9]},
    },
}


def spy(monkeypatch, name):
    calls, real = [], getattr(runs, name)
    monkeypatch.setattr(runs, name, lambda *given: calls.append(given) or real(*given))
    return calls


def test_every_view_shows_every_shape_of_sweep_at_every_stage(tmp_path, database_url, monkeypatch):
    monkeypatch.setattr(results, "REST_FACTOR", 0)
    with Site(tmp_path, database_url) as site:
        for spec in SHAPES.values():
            sweep = site.submit(**spec)
            for advance in (list, site.step, site.drain):
                advance()
                pages = {view: site.results(sweep, view=view) for view in VIEWS}
            assert chart_of(pages["overview"])["data"] and chart_of(pages["curves"])["data"]
            run = site.runs(sweep=sweep["id"])[-1]
            assert chart_of(site.read(f"/runs/{run['id']}"))["data"]


def test_the_overview_gives_the_figures_of_the_api_in_the_methods_colours(site):
    sweep = site.finish(**TWO_METHODS)
    page = site.results(sweep)
    items = site.get("/summary", sweep=sweep["id"])["items"]
    for line in chart_of(page)["data"]:
        medians = [
            item["evaluations_median"] for item in items if item["optimizer"] == line["name"]
        ]
        assert (line["y"], line["line"]["color"]) == (medians, colour_of(line["name"]))
    assert f"{items[-1]['evaluations_mean']:.0f} ± {items[-1]['evaluations_sd']:.0f}" in text_of(
        page
    )
    sides = [("optimizer=scg", "optimizer=rprop"), ("optimizer=rprop", "optimizer=scg")]
    assert any(site.get("/compare", a=a, b=b)["sentence"] in text_of(page) for a, b in sides)


def test_the_verdict_sets_the_two_best_of_many_against_each_other(site):
    crawling = {"name": "gradient_descent", "learning_rate": 1e-6}
    sweep = site.finish(**TWO_METHODS | {"optimizer": [crawling, "rprop", "scg"]})
    verdict = text_of(re.search(r'id="verdict".*?</section>', site.results(sweep), re.S)[0])
    assert "gradient_descent" not in verdict
    assert "The leaders of 3 methods" in verdict


def test_a_sweep_is_read_once_for_all_views_and_again_when_it_changes(site, monkeypatch):
    sweep = site.submit(**TWO_METHODS)
    site.step()
    site.control(sweep, "pause")
    readings = spy(monkeypatch, "table")
    assert all("Partial" in site.results(sweep, view=view) for view in VIEWS[:4])
    assert len(readings) == 1
    site.control(sweep, "resume")
    site.drain()
    assert "Partial" not in site.results(sweep)
    assert len(readings) == 2


def test_curves_read_a_stated_number_of_runs(site, monkeypatch):
    monkeypatch.setattr(charts, "CURVES_READ", 40)
    sweep, loads = site.finish(**TWO_METHODS), spy(monkeypatch, "load_curves")
    assert "Only the 10 runs with the lowest seeds" in site.results(sweep, view="curves")
    assert sum(len(ids) for _, ids in loads) == 40


def test_thousands_of_cells_make_pages_of_bounded_size(site, monkeypatch):
    steps = [1 + step / 100 for step in range(70)]
    optimizer = {"name": "quickprop", "epsilon": steps, "mu": steps[:30]}
    sweep = site.finish(**QUICK | {"dimension": 2, "optimizer": optimizer, "seeds": 2})
    loads = spy(monkeypatch, "load_curves")
    pages = {view: site.results(sweep, view=view) for view in VIEWS}
    assert max(map(len, pages.values())) < 600_000
    assert sum(len(ids) for _, ids in loads) == 24 * 10 * 2
    assert "Showing 24 of 70 panels" in pages["curves"]
    assert "2,001–2,100 of 2,100" in site.results(sweep, view="table", page=999)
    narrowed = site.results(sweep, view="table", **{"optimizer.epsilon__gt": 1.685})
    assert narrowed.count(">runs</a>") == 30


def test_a_long_axis_is_thinned_and_absent_intervals_are_explained(site):
    optimizer = {"name": "quickprop", "epsilon": [1 + step / 1000 for step in range(301)]}
    page = site.results(site.finish(**QUICK | {"dimension": 3, "optimizer": optimizer, "seeds": 1}))
    [line] = chart_of(page)["data"]
    assert (len(line["x"]), line["x"][0], line["x"][-1]) == (200, 1, 1.3)
    assert "200 of 301 values" in page and "No bars" in page


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"optimiser": "scg"}, "did you mean 'optimizer'"),
        ({"optimizer": "adam"}, "No run of this sweep matches"),
        ({"metric": "epoch_mean"}, "did you mean 'epochs_mean'"),
        ({"view": "heat_map", "x": "dimensoin"}, "did you mean 'dimension'"),
        ({"view": "profiles", "target": "nan"}, "at most 100"),
        ({"view": "compare", "a": "optimizer=scg", "b": "optimizer=sgc"}, "no run has optimizer"),
    ],
)
def test_a_mistaken_url_is_explained_beside_the_controls(site, query, message):
    page = site.results(site.finish(**TWO_METHODS | {"seeds": 2}), **query)
    assert message in text_of(page)
    assert 'id="filters"' in page


def test_a_page_of_one_configuration_still_names_it_and_pages_need_no_cursor(site):
    optimizer = {"name": "adam", "learning_rate": [0.125, 0.25]}
    sweep = site.submit(dimension=2, optimizer=optimizer, seeds=60)
    listed = {"sweep": sweep["id"], "order_by": "optimizer.learning_rate"}
    first, last = (text_of(site.read("/runs", **listed, page=number)) for number in (1, 3))
    assert (first.count("0.125"), last.count("0.25")) == (50, 20)
    assert "101–120 of 120" in last
    assert "learning_rate" in text_of(site.read("/runs", sweep=sweep["id"]))
    assert "ends before this page" in site.read("/runs", page=4)
    assert "beyond the first 100,000" in site.read("/runs", page=10**8)


def test_a_run_of_no_epochs_says_so_and_a_trial_has_curves(site):
    site.finish(**QUICK | {"max_epochs": 0, "seeds": 1})
    page = site.read("/runs/1")
    assert "ended before its first epoch" in page and "<plotly-chart" not in page
    site.finish(**QUICK, optimizer="adam", tune=2, seeds=1)
    trial, *others = site.runs(stage="tuning")
    assert f"<h1>{1 + len(others)} runs" in site.read("/runs", sweep=2, stage="tuning")
    assert "<h1>2 runs" in site.read("/runs", sweep=2)
    line = chart_of(site.read(f"/runs/{trial['id']}", x="seconds"))["data"][0]
    assert line["x"][-1] == pytest.approx(trial["seconds"])


def test_errors_are_pages_for_readers_and_problems_for_programs(site):
    assert "<p>there is no sweep 7</p>" in site.read("/sweeps/7", 404)
    assert "no page at this address" in site.read("/nowhere", 404)
    assert "<h1>Unprocessable" in site.read("/runs/x", 422)
    assert site.web.get("/api/v1/sweeps/7").json()["status"] == 404


def test_pages_have_a_policy_and_scripts_are_compressed_and_kept(site):
    response = site.web.get("/")
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "script-src 'self';" in policy
    folder = re.search(r'src="(/static/\w+)/main.js', response.text)[1]
    plotly = site.web.get(f"{folder}/plotly.min.js")
    assert "immutable" in plotly.headers["cache-control"]
    assert plotly.num_bytes_downloaded < len(plotly.content) / 2
    assert site.web.get("/openapi.json").json() == site.http.get("/openapi.json").json()


def test_a_local_command_imports_none_of_it(tmp_path):
    program = (
        "import sys, conjugant; conjugant.Client(database='sqlite:///local.db').sweeps();"
        "print([name for name in sys.modules if 'dashboard' in name or 'jinja' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path) == b"[]\n"
