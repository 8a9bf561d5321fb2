"""Sweeps whose plain averages name the wrong winner, through each of the four interfaces."""

import json
import re
from contextlib import closing

import numpy as np
import pytest
from pydantic import TypeAdapter
from sqlalchemy import case, update

from conjugant.reports.formats import summary_table
from conjugant.results import answers
from conjugant_service.storage.schema import runs
from tests.dashboard.site import Site, chart_of, text_of
from tests.support.server import cli
from tests.support.service import Service

FROZEN = {"name": "gradient_descent", "learning_rate": 1e-30}
MINE = """
from conjugant.optimizers.rprop import Rprop

class Mine(Rprop):
    name = "mine"

    def propose(self, here, objective):
        return here.weights {sign} (here.weights - super().propose(here, objective))
"""


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


def add_table(site, name, rows=120, signal=2.0, positives=0.5):
    rng = np.random.default_rng(0)
    labels = (np.arange(rows) < positives * rows).astype(int)
    site.client.add_dataset(name, rng.normal(signal * labels[:, None], 1, (rows, 4)), labels)


def verdict(site, sweep, a, b, **options):
    """The API's answer, once the three other interfaces are seen to give the same."""
    answer = site.get("/compare", sweep=sweep["id"], a=a, b=b, **options)
    TypeAdapter(answers.Comparison).validate_python(answer, strict=True)
    comparison = site.client.sweep(sweep["id"]).compare(a, b, **options)
    assert (comparison.sentence, comparison.overall) == (answer["sentence"], answer["overall"])
    flags = [f"--{name}={value}" for name, value in options.items()]
    printed = cli("compare", a, b, "--sweep", sweep["id"], "--url", site.url, *flags).stdout
    page = text_of(site.results(sweep, view="compare", a=a, b=b, **options))
    for text in (re.sub(r"-\n", "-", printed), page):
        assert answer["headline"] in " ".join(text.split())
        assert answer["sentence"] in " ".join(text.split())
    return answer


def test_a_method_that_never_moves_does_not_win_by_giving_up_first(site):
    add_table(site, "first")
    add_table(site, "second", rows=90)
    grid = {"dataset": ["parity", "first", "second"], "hidden": 8, "max_epochs": 300, "seeds": 6}
    sweep = site.finish(**grid, optimizer=["adam", FROZEN])
    answer = verdict(site, sweep, "optimizer=adam", "optimizer=gradient_descent")
    assert [(test["where"], test["metric"], test["verdict"]) for test in answer["by_metric"]] == [
        ("first and second", "test_correct_rate", "a"),
        ("parity", "evaluations", "a"),
    ]
    assert (answer["overall"]["verdict"], answer["overall"]["estimate"]) == ("a", None)
    assert answer["headline"] in text_of(site.results(sweep))


@pytest.mark.parametrize("options", [{}, {"metric": "error"}])
def test_a_rate_that_diverges_loses(site, options):
    optimizer = {"name": "gradient_descent", "learning_rate": [1, 50]}
    sweep = site.finish(dataset="noisy_signal", loss="least_squares", optimizer=optimizer)
    sides = "optimizer.learning_rate=50", "optimizer.learning_rate=1"
    answer = verdict(site, sweep, *sides, **options)
    assert answer["metric"] == options.get("metric", "validation_error")
    assert (answer["overall"]["verdict"], answer["diverged"]) == ("b", [5, 0])


def test_a_method_is_compared_at_its_best_rate(site):
    rates = {"optimizer.learning_rate": [0.001, 0.003, 0.01, 0.1, 0.3]}
    sweep = site.finish(
        dataset="encoder", dimension=8, seeds=10, optimizer=["rprop", "adam"], **rates
    )
    answer = verdict(site, sweep, "optimizer=rprop", "optimizer=adam")
    assert [item["verdict"] for item in answer["items"][:3]] == ["a"] * 3
    assert (answer["overall"]["verdict"], answer["chosen"]) == (
        "b",
        {"b": "optimizer.learning_rate=0.3"},
    )
    assert answer["overall"]["estimate"] == pytest.approx(answer["items"][-1]["estimate"])
    assert "adam beats rprop on evaluations" in text_of(site.results(sweep))


def test_a_mended_plug_in_is_judged_without_its_earlier_version(tmp_path, database_url):
    def run(sign):
        (plugin := tmp_path / "mine.py").write_text(MINE.format(sign=sign))
        service = Service(database_url, [plugin])
        slow = {"name": "gradient_descent", "learning_rate": 0.005}
        service.finish(dataset="encoder", optimizer=["mine", slow], max_epochs=200, seeds=8)
        return closing(service)

    def ask(service, **filters):
        return service.get(
            "/compare", a="optimizer=mine", b="optimizer=gradient_descent", **filters
        )

    with run("+") as service:
        [broken] = service.versions
    with run("-") as service:
        answer = ask(service)
        assert (answer["overall"]["verdict"], answer["overall"]["pairs"]) == ("a", 8)
        assert f"8 runs of mine with optimizer.version={broken} (sweep 1)" in answer["sentence"]
        assert "from sweeps 1 and 2" in answer["sentence"]
        for older in ({"optimizer.version": broken}, {"sweep": 1}):
            assert ask(service, **older)["overall"]["verdict"] == "b"
    with run("+") as service:  # going back reuses the first runs, and makes them the newest
        assert ask(service)["overall"]["verdict"] == "b"


def test_a_replaced_table_is_judged_by_its_newest_content(site):
    for signal in (0, 3):
        add_table(site, "table", signal=signal)
        site.finish(dataset="table", optimizer=["scg", FROZEN], max_epochs=30, seeds=[signal, 7, 8])
    answer = site.get("/compare", a="optimizer=scg", b="optimizer=gradient_descent")
    [older] = answer["left_out"]
    assert (older["field"], older["runs"], answer["sweeps"]) == ("dataset.version", 6, [2])
    assert site.get("/summary")["sweeps"] == [1, 2]
    assert site.get("/summary", seed=0)["sweeps"] == [1]


def test_seeds_that_split_one_table_widen_its_intervals(site):
    add_table(site, "noise", signal=0)
    sweep = site.finish(dataset="noise", hidden=[0, 4], max_epochs=20, seeds=12)
    answer = verdict(site, sweep, "hidden=0", "hidden=4")
    runs = site.client.sweep(sweep["id"]).runs()
    rates = runs.pivot(index="seed", columns="hidden", values="test_correct_rate")
    corrected = 2.200985 * np.sqrt(1 / 12 + 0.2 / 0.6)  # Student's quantile for 11 degrees
    overall, item = answer["overall"], site.get("/summary", hidden=0)["items"][0]
    assert overall["high"] - overall["estimate"] == pytest.approx(
        corrected * (rates[0] - rates[4]).std()
    )
    margin = item["test_correct_rate_mean_high"] - item["test_correct_rate_mean"]
    assert margin == pytest.approx(corrected * rates[0].std())
    assert "Seeds split the same rows again" in answer["sentence"]


def test_a_profile_ends_at_the_share_that_solved(site):
    site.finish(dataset="parity", dimension=2, loss="least_squares", seeds=200, max_epochs=7)
    [item], [group] = site.get("/profiles")["items"], site.get("/summary")["items"]
    assert 0 < item["y"][-1] == group["solved"] / 200 < 1
    costs = sorted(r["evaluations"] if r["outcome"] == "solved" else np.inf for r in site.runs())
    assert (group["evaluations_median"] or np.inf) == np.median(costs)


def test_where_nothing_solved_the_correct_rate_decides(site):
    sweep = site.finish(optimizer=["scg", FROZEN], max_epochs=5, seeds=6)
    sides = "optimizer=scg", "optimizer=gradient_descent"
    answer = verdict(site, sweep, *sides)
    assert (answer["metric"], answer["overall"]["verdict"]) == ("correct_rate", "a")
    assert "Nothing solved within the budget that both had, 6 evaluations" in answer["sentence"]
    by_cost = verdict(site, sweep, *sides, metric="evaluations")
    assert by_cost["overall"]["estimate"] is None
    assert by_cost["sentence"].startswith("Nothing solved")
    assert any(value for line in chart_of(site.results(sweep))["data"] for value in line["y"])


def test_the_overview_names_no_method_without_a_result(site):
    sweep = site.submit(dataset="encoder", optimizer=["scg", "adam", "rprop"], seeds=4)
    site.step()
    site.step()
    site.control(sweep, "pause")
    [waiting] = {run["optimizer"] for run in site.runs(status="queued")}
    card = re.search(r'id="verdict".*?</section>', site.results(sweep), re.S)[0]
    assert waiting not in card


def test_diverged_runs_are_counted_wherever_they_shape_a_figure(site):
    optimizer = {"name": "gradient_descent", "learning_rate": [0.01, 1e9]}
    grid = {"activation": "linear", "loss": "least_squares", "dimension": [3, 4], "max_epochs": 30}
    sweep = site.finish(**grid, optimizer=optimizer, stop="solved")
    for view in ("overview", "curves", "profiles", "heat_map"):
        page = site.results(sweep, view=view)
        assert "Diverged: 5 of 5 runs" in text_of(page)
        assert "5 diverged" in json.dumps(chart_of(page)["data"])
    latex = site.get("/export", what="summary", format="latex").text
    assert "& diverged &" in latex and "& 0/5 & 5 &" in latex
    for path, model in (
        ("summary", answers.Summary),
        ("curves", answers.Curves),
        ("profiles", answers.Profiles),
    ):
        TypeAdapter(model).validate_python(site.get(f"/{path}"), strict=True)
        assert model.__name__ in site.http.get("/openapi.json").json()["components"]["schemas"]


def test_a_rate_that_is_only_the_majoritys_share_is_marked(site):
    add_table(site, "rare", rows=250, signal=0, positives=0.04)
    add_table(site, "easy", signal=4)
    sweep = site.finish(
        dataset=["rare", "easy", "parity"], optimizer=["scg", "adam"], max_epochs=30
    )
    table = summary_table(site.get("/summary", optimizer="scg"))
    easy, parity, rare = (dict(zip(table.header, row, strict=True)) for row in table.rows)
    assert (rare["trivial"], rare["test"][-1], easy["test"][-1]) == ("96.0%", "‡", "%")
    assert (rare["runs"], rare["solved"], parity["solved"][-2:]) == ("5", "–", "/5")
    assert table.header.index("validation") < table.header.index("test")
    answer = verdict(site, sweep, "optimizer=scg", "optimizer=adam")
    assert (
        "scg is not shown to beat always guessing the commonest class in 1 of 3"
        in answer["sentence"]
    )
    assert "does not beat always guessing" in site.read(
        f"/runs/{site.runs(dataset='rare')[0]['id']}"
    )


def test_a_verdict_says_when_the_clock_disagrees_with_the_count(service):
    spec = {"dimension": 6, "optimizer": ["rprop", "gradient_descent"], "loss": "least_squares"}
    service.finish(**spec, seeds=12)
    sides = {"a": "optimizer=rprop", "b": "optimizer=gradient_descent"}
    of_rprop = runs.c.id.in_([run["id"] for run in service.runs(optimizer="rprop")])
    for slowdown in (1, 100):
        with service.database.write() as connection:  # no test may rest on a real clock
            each = case((of_rprop, slowdown * 1e-4), else_=1e-4)
            connection.execute(update(runs).values(seconds=runs.c.evaluations * each))
        answer = service.get("/compare", **sides)
        assert answer["overall"]["verdict"] == "a"
        assert ("Evaluations and seconds disagree" in answer["sentence"]) == (slowdown > 1)
        by_clock = service.get("/compare", metric="seconds", **sides)["overall"]
        assert (by_clock["estimate"] > 1) == (slowdown > 1)
    longest = max(run["seconds"] for run in service.runs(optimizer="rprop"))
    assert service.get("/curves", x="seconds", optimizer="rprop")["items"][0]["x"][-1] == longest
    assert (
        service.get("/profiles", cost="seconds", optimizer="rprop")["items"][0]["x"][-1] == longest
    )
