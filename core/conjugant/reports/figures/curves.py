"""Figures along the cost of training: learning curves and profiles."""

from collections.abc import Mapping
from dataclasses import replace

from conjugant.errors import unknown
from conjugant.reports.figures.colours import GREY, colour_of
from conjugant.reports.figures.facets import Style
from conjugant.reports.figures.model import Axis, Figure, Panel, Series, Values
from conjugant.reports.figures.parts import (
    SHARES,
    faceted_figure,
    metric_axis,
    runs_text,
    styled_series,
    told_apart,
    with_failures,
)
from conjugant.results.answers import Curves, Profiles, Row


def curves_figure(answer: Curves, log: bool | None = None, bands: bool | None = None) -> Figure:
    """From `mean_curves`. By default errors are on a log axis, and few lines have bands."""
    metric, items = answer["metric"], answer["items"]
    notes = [
        f"{answer['center'].capitalize()} of {runs_text(items)}."
        " Runs that have ended keep their last value."
    ]
    if answer["max_runs"] and any(item["runs_available"] > answer["max_runs"] for item in items):
        notes.append(f"Only the {answer['max_runs']} runs with the lowest seeds of each group.")

    def series(style: Style, items: list[Row]) -> Series:
        line = styled_series(style, *(items[0][name] for name in ("x", "y", "low", "high")))
        return with_failures(line, items[0])

    y = metric_axis(metric, "error" in metric if log is None else log)
    x, y = Axis(answer["x"]), replace(y, crops=True)
    figure = faceted_figure("Learning curves", x, y, answer, series, notes)
    return told_apart(figure, answer["band"], bands)


def profiles_figure(answer: Profiles, bands: bool | None = None) -> Figure:
    """From `profiles`."""
    target = answer["target"]
    goal = "solved" if target is None else f"at {100 * target:g}% correct"
    notes = [f"Share of {runs_text(answer['items'])}."]
    if not any(item["solved"] for item in answer["items"]):
        notes.append(f"No run is {goal}, so all lines lie along 0.")
    if answer["left_out"]:
        notes.append(f"Runs left out, as they have no time to solve: {answer['left_out']}.")
    # All lines begin together, so that a group which never solves has one too, along 0.
    start = min((item["x"][0] for item in answer["items"]), default=1)

    def series(style: Style, items: list[Row]) -> Series:
        item = items[0]
        # The log axis has no 0, so a run that is right from the start is drawn at 1.
        x = [max(cost, 1) for cost in (start, *item["x"])]
        y, low, high = ([0, *item[name]] for name in ("y", "low", "high"))
        return with_failures(replace(styled_series(style, x, y, low, high), steps=True), item)

    x, y = Axis(answer["cost"], log=True), Axis(f"runs {goal}", percent=True, limits=SHARES)
    figure = faceted_figure(f"Share of runs {goal}", x, y, answer, series, notes)
    return told_apart(figure, "95% interval", bands)


def run_figure(curve: Mapping[str, Values], optimizer: str = "", x: str = "epoch") -> Figure:
    """One run's loss, error and correct rate, with validation dashed beside training."""
    if x not in ("epoch", "evaluations"):
        raise unknown("x", x, ("epoch", "evaluations"), "x")
    panels = []
    for metric in ("loss", "error", "correct_rate"):
        if metric not in curve:
            continue
        series = [Series("training", curve[x], curve[metric], colour=colour_of(optimizer or "scg"))]
        if (validation := curve.get(f"validation_{metric}")) is not None:
            series.append(Series("validation", curve[x], validation, line="dash", colour=GREY))
        positive = all(value is None or not value <= 0 for value in curve[metric])
        panels.append(Panel("", series, y=metric_axis(metric, positive and "rate" not in metric)))
    return Figure("Learning curves", Axis(x), Axis("", shared=False), panels)
