"""The figure of a comparison."""

from collections import Counter
from dataclasses import replace

from conjugant.reports.figures.colours import GREY, PALETTE, colour_of
from conjugant.reports.figures.facets import Style
from conjugant.reports.figures.model import Axis, Figure, Panel
from conjugant.reports.figures.parts import MAX_CATEGORIES, styled_series
from conjugant.results.answers import Comparison
from conjugant.statistics.labels import counted, label
from conjugant.statistics.sentences import metric_text


def comparison_figure(answer: Comparison) -> Figure:
    """A forest plot of `compare`: one row a cell, then the overall test.

    An axis has one metric, so where there are several it shows the one that judges most cells.
    """
    a, b = answer["a"], answer["b"]
    uses = Counter((item["metric"], item["measure"]) for item in answer["items"])
    pooled = max(answer["by_metric"], key=lambda test: uses[test["metric"], test["measure"]])
    metric, is_only = pooled["metric"], len(answer["by_metric"]) == 1
    items = [item for item in answer["items"] if item["metric"] == metric]
    shown = items[:MAX_CATEGORIES] if len(answer["items"]) > 1 else []
    names = [label({field: item[field] for field in answer["group_by"]}) for item in shown]
    names.append(("overall" if is_only else pooled["where"]) + ", at best" * bool(answer["chosen"]))
    rows = list(enumerate([*shown, dict(pooled)]))
    series = []
    colours = (colour_of(a), colour_of(b)) if colour_of(a) != colour_of(b) else PALETTE
    styles = {
        "a": Style(f"{a} ahead", colours[0], "solid", "circle"),
        "b": Style(f"{b} ahead", colours[1], "solid", "square"),
        "inconclusive": Style("inconclusive", GREY, "solid", "diamond"),
    }
    for verdict, style in styles.items():
        if chosen := {row: item for row, item in rows if item["verdict"] == verdict}:
            x, low, high = ([i[k] for i in chosen.values()] for k in ("estimate", "low", "high"))
            points = styled_series(style, x, list(chosen), low, high)
            series.append(replace(points, interval="x_bars", line=None, marks_all=True))
    notes = ["Bars: 95% interval. Verdicts of cells are Holm-adjusted.", answer["sentence"]]
    if len(items) > MAX_CATEGORIES:
        notes.append(f"Showing {len(shown)} of {len(items)} cells; the overall test uses all.")
    if others := len(answer["items"]) - len(items):
        notes.append(f"Not drawn, for having another metric: {counted(others, 'cell')}.")
    if pooled["kind"] == "ratio":
        axis = Axis(f"{metric_text(metric)}: A / B", log=True, reference=1)
    else:
        is_rate = pooled["measure"] == "rate"
        axis = Axis(f"{metric_text(metric)}: A − B", percent=is_rate, reference=0)
    return Figure(
        f"{a} (A) against {b} (B)", axis, Axis("", categories=names), [Panel("", series)], notes
    )
