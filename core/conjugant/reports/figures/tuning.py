"""The figures of tuning."""

from collections import defaultdict

import numpy as np

from conjugant.reports.figures.colours import GREY, colour_of
from conjugant.reports.figures.facets import MAX_PANELS, key_of, styles_of
from conjugant.reports.figures.model import Axis, Figure, Marker, Panel, Series
from conjugant.reports.figures.parts import metric_axis, styled_series, told_apart
from conjugant.results.answers import Row, Tuning
from conjugant.results.metrics import METRICS
from conjugant.statistics.across import as_costs
from conjugant.statistics.curves import thin
from conjugant.statistics.labels import label, listing
from conjugant.statistics.standings import series_fields

MOST_POINTS = 600  # in a panel
FLATTERS = "Scores are those of the tuning seeds, so the best of them flatter."


def sensitivity_figure(answer: Tuning) -> Figure:
    """Each trial's score against each parameter, with one panel for each method's parameter."""
    searches: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for item in answer["items"]:
        for field in item["ranges"]:
            searches[str((answer["fixed"] | item)["optimizer"]), field].append(item)
    panels = [_sensitivity(*key, items) for key, items in list(searches.items())[:MAX_PANELS]]
    notes = [FLATTERS, *_hidden([f"{method}'s {field}" for method, field in searches])]
    if any(len(items) > 1 for items in searches.values()):
        notes.append("Over several problems, a trial's cost or error is divided by its winner's.")
    return Figure("Score against each parameter", Axis(""), Axis("", shared=False), panels, notes)


def _sensitivity(method: str, field: str, items: list[Row]) -> Panel:
    tried: list[tuple[float, float]] = []
    won: list[tuple[float, float]] = []
    for item in items:
        trials = [trial for trial in item["trials"] if trial["score"] is not None]
        scores = np.array([[trial["score"] for trial in trials]], float)
        if len(items) > 1 and trials:
            scores = as_costs(scores, [item["metric"]])
            scores /= scores.min()
        for trial, score in zip(trials, scores[0].tolist(), strict=True):
            (won if trial == item["winner"] else tried).append((trial["values"][field], score))
    tried = [tried[at] for at in thin(len(tried), MOST_POINTS)]
    series = [
        _points("trial", tried, "circle", GREY),
        _points("winner", won, "diamond", colour_of("quickprop")),
    ]
    y = Axis("over the winner's", log=True) if len(items) > 1 else _score_axis(items[0])
    return Panel(
        method,
        series,
        y=y,
        x=Axis(field.removeprefix("optimizer."), log="log" in items[0]["ranges"][field]),
    )


def _points(name: str, points: list[tuple[float, float]], marker: Marker, colour: str) -> Series:
    x, y = np.reshape(points, (-1, 2)).T
    return Series(name, x, y, line=None, marker=marker, colour=colour)


def expected_best_figure(answer: Tuning) -> Figure:
    """The best score to expect from a number of trials, with one panel a problem."""
    by_method = series_fields(answer["group_by"])
    by_problem = [field for field in answer["group_by"] if field not in by_method]
    keys = list(dict.fromkeys(key_of(item, by_method) for item in answer["items"]))
    styles, problems = styles_of(keys, by_method, answer["fixed"]), defaultdict(list)
    for item in answer["items"]:
        problems[label({field: item[field] for field in by_problem})].append(item)
    panels = [
        Panel(
            title,
            [
                styled_series(
                    styles[key_of(item, by_method)], item["budgets"], item["expected_best"], (), ()
                )
                for item in items
                if item["metric"] == items[0]["metric"]
            ],
            y=_score_axis(items[0]),
        )
        for title, items in list(problems.items())[:MAX_PANELS]
    ]
    notes = [f"A line that still moves at its end would gain from more trials. {FLATTERS}"]
    most = max((budget for item in answer["items"] for budget in item["budgets"]), default=1)
    doublings = [2**power for power in range(most.bit_length())]
    x, y = Axis("trials", log=True, ticks=doublings), Axis("", shared=False)
    return told_apart(Figure("Expected best score", x, y, panels, notes + _hidden(list(problems))))


def _score_axis(search: Row) -> Axis:
    return metric_axis(search["metric"], METRICS[search["metric"]].compared_as == "ratio")


def _hidden(titles: list[str]) -> list[str]:
    hidden = listing(titles[MAX_PANELS:], 6)
    note = f"Showing {MAX_PANELS} of {len(titles)} panels. Filter the runs to see {hidden}."
    return [note] * bool(hidden)
