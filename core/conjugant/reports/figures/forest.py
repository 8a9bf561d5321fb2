"""The figure of a comparison."""

from dataclasses import replace

from conjugant.reports.figures.colours import GREY, PALETTE, colour_of
from conjugant.reports.figures.facets import Style
from conjugant.reports.figures.model import Axis, Figure, Panel
from conjugant.reports.figures.parts import MAX_CATEGORIES, styled_series
from conjugant.results.answers import Comparison, PooledTest, Row
from conjugant.statistics.labels import label
from conjugant.statistics.sentences import metric_text
from conjugant.text import counted


def comparison_figure(answer: Comparison) -> Figure:
    """A forest plot of `compare`: one row a cell, then their pooled test, in a panel a metric."""
    panels, hidden = [], len(answer["items"])
    for pooled in answer["by_metric"]:
        kind = pooled["metric"], pooled["measure"]
        items = [item for item in answer["items"] if (item["metric"], item["measure"]) == kind]
        panels.append(_forest(answer, pooled, items[:MAX_CATEGORIES]))
        hidden -= len(items[:MAX_CATEGORIES])
    notes = ["Bars: 95% interval. Verdicts of cells are Holm-adjusted.", answer["sentence"]]
    if hidden:
        notes.append(
            f"Not drawn, for want of room or of the same metric: {counted(hidden, 'cell')}."
        )
    title = f"{answer['a']} (A) against {answer['b']} (B)"
    return Figure(title, Axis(""), Axis(""), panels, notes, columns=1)


def _forest(answer: Comparison, pooled: PooledTest, items: list[Row]) -> Panel:
    a, b = answer["a"], answer["b"]
    shown = items if len(items) > 1 else []
    names = [label({field: item[field] for field in answer["group_by"]}) for item in shown]
    whole = "overall" if len(answer["by_metric"]) == 1 else pooled["where"]
    names.append(whole + ", at best" * bool(answer["chosen"]))
    rows = list(enumerate([*shown, dict(pooled)]))
    colours = (colour_of(a), colour_of(b)) if colour_of(a) != colour_of(b) else PALETTE
    styles = {
        "a": Style(f"{a} ahead", colours[0], "solid", "circle"),
        "b": Style(f"{b} ahead", colours[1], "solid", "square"),
        "inconclusive": Style("inconclusive", GREY, "solid", "diamond"),
    }
    series = []
    for verdict, style in styles.items():
        if chosen := {row: item for row, item in rows if item["verdict"] == verdict}:
            x, low, high = ([i[k] for i in chosen.values()] for k in ("estimate", "low", "high"))
            points = styled_series(style, x, list(chosen), low, high)
            series.append(replace(points, interval="x_bars", line=None, marks_all=True))
    metric = metric_text(pooled["metric"])
    if pooled["kind"] == "ratio":
        axis = Axis(f"{metric}: A / B", log=True, reference=1)
    else:
        axis = Axis(f"{metric}: A − B", percent=pooled["measure"] == "rate", reference=0)
    return Panel("", series, x=axis, y=Axis("", categories=names))
