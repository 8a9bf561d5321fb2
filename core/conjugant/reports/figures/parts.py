"""What the figures of all answers share."""

from collections.abc import Callable, Sequence

from conjugant.reports.figures.facets import Facets, Style, facet_by_method
from conjugant.reports.figures.model import Axis, Figure, Panel, Series, Values
from conjugant.statistics.answers import Answer
from conjugant.statistics.labels import words

MAX_CATEGORIES = 40

_METRIC_NAMES = {
    "ert": "expected evaluations to a solution",
    "error": "mean squared error",
    "validation_error": "validation mean squared error",
}


def faceted_figure(
    title: str,
    x: Axis,
    y: Axis,
    answer: Answer,
    series: Callable[[Style, list[Answer]], Series],
    notes: list[str],
    fields: Sequence[str] | None = None,
) -> Figure:
    fields = answer["group_by"] if fields is None else fields
    facets = facet_by_method(answer, fields)
    panels = [
        Panel(name, [series(style, items) for style, items in members.items()])
        for name, members in facets.panels
    ]
    notes = notes + common_notes(answer, facets) if panels else ["No finished runs to show."]
    return Figure(title, x, y, panels, notes, columns=facets.columns)


def styled_series(style: Style, x: Values, *figures: Values) -> Series:
    y, low, high = figures
    return Series(style.name, x, y, low, high, line=style.line, colour=style.colour)


def runs_text(items: Sequence[Answer]) -> str:
    counts = [item["runs"] for item in items] or [0]
    least, most = min(counts), max(counts)
    span = f"{most}" if least == most else f"{least} to {most}"
    return f"{span} {'run' if most == 1 else 'runs'} a group"


def common_notes(answer: Answer, facets: Facets) -> list[str]:
    pooled = [f"Groups pool runs that differ in {', '.join(answer['pooled'])}."]
    partial = ["Partial: some runs have no result."]
    return (pooled if answer["pooled"] else []) + partial * answer["partial"] + facets.notes


def metric_axis(metric: str, log: bool) -> Axis:
    quantity, _, statistic = metric.rpartition("_")
    if statistic in ("mean", "median"):
        name = f"{statistic} {words(quantity)}"
    else:
        name = _METRIC_NAMES.get(metric, words(metric))
    return Axis(name, log=log, percent="rate" in metric)
