"""The figure of a comparison."""

from dataclasses import replace

from conjugant.reports.figures.colours import GREY, colour_of
from conjugant.reports.figures.facets import Style
from conjugant.reports.figures.model import Axis, Figure, Panel
from conjugant.reports.figures.parts import MAX_CATEGORIES, styled_series
from conjugant.statistics.answers import Answer
from conjugant.statistics.labels import label, words


def comparison_figure(answer: Answer) -> Figure:
    """A forest plot of `compare`: one row a cell, then the overall figure."""
    items, a, b = answer["items"], answer["a"], answer["b"]
    shown = items[:MAX_CATEGORIES] if len(items) > 1 else []
    names = [label({field: item[field] for field in answer["group_by"]}) for item in shown] + [
        "overall"
    ]
    rows = list(enumerate([*shown, answer["overall"]]))
    series = []
    styles = {
        "a": Style(f"{a} ahead", colour_of(a), "solid", "circle"),
        "b": Style(f"{b} ahead", colour_of(b), "solid", "square"),
        "inconclusive": Style("inconclusive", GREY, "solid", "diamond"),
    }
    for verdict, style in styles.items():
        if chosen := {row: item for row, item in rows if item["verdict"] == verdict}:
            x, low, high = ([i[k] for i in chosen.values()] for k in ("estimate", "low", "high"))
            points = styled_series(style, x, list(chosen), low, high)
            series.append(replace(points, interval="x_bars", line=None, marker=style.marker))
    notes = ["Bars: 95% interval. Verdicts of cells are Holm-adjusted.", answer["sentence"]]
    if len(items) > MAX_CATEGORIES:
        notes.append(f"Showing {len(shown)} of {len(items)} cells; the overall figure uses all.")
    if answer["kind"] == "ratio":
        axis = Axis(f"{answer['metric']}: {a} / {b}", log=True, reference=1)
    else:
        axis = Axis(f"{words(answer['metric'])}: {a} − {b}", percent=True, reference=0)
    return Figure(
        f"{a} (A) against {b} (B)", axis, Axis("", categories=names), [Panel("", series)], notes
    )
