"""The figure of a summary's metric against one setting."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from conjugant.arrays import Scalar
from conjugant.reports.figures.facets import Style, facet, facet_by_method
from conjugant.reports.figures.model import Axis, Figure, Panel, Series, Values
from conjugant.reports.figures.parts import (
    MAX_CATEGORIES,
    NOTHING,
    common_notes,
    metric_axis,
    runs_text,
    styled_series,
)
from conjugant.reports.figures.summary_parts import (
    WIDE,
    category_axis,
    check_field,
    default_metric,
    follows,
    metric_notes,
    own_metrics,
    value_axis,
    values_of,
)
from conjugant.results.answers import Row, Summary
from conjugant.statistics.curves import thin
from conjugant.statistics.labels import MAIN_FAMILIES, failures_text, value_order
from conjugant.statistics.standings import series_fields
from conjugant.text import counted

MAX_POSITIONS = 200  # along a numeric axis
MOST_OWN_TICKS = 12
CROWDED, MOST_REMARKS = 16, 2  # a panel of more points has room for only so many remarks


def summary_figure(
    answer: Summary,
    metric: str | None = None,
    x: str | None = None,
    log: bool | None = None,
) -> Figure:
    """A figure of `summarize` against a grouping field.

    By default each panel shows what its problem is judged by, against the first of `x_fields`.
    """
    items, fields = answer["items"], answer["group_by"]
    if x is None:
        x = next(iter(x_fields(answer)), None)
    else:
        check_field(answer, x, "x")
    methods, notes = series_fields(fields), list[str]()
    # A field that follows from x, as a table's dimension does, would give each point a panel.
    others = [f for f in fields if f != x and (f in methods or not follows(items, f, [x or ""]))]
    if by_name := x in MAIN_FAMILIES and x in methods:
        facets = facet(
            answer, [f for f in fields if f in others or f == x], methods, MAX_CATEGORIES
        )
        styles = {s: own[0] for _, members in facets.panels for s, own in members.items()}
        rows = sorted(styles, key=lambda s: [value_order(styles[s][field]) for field in methods])
        axis, position = Axis("", categories=[style.name for style in rows]), dict[Scalar, float]()
    else:
        facets = facet_by_method(answer, others)
        axis, position = _axis_of(x, values_of(items, x), notes)

    def series(style: Style, items: list[Row], shown: str) -> Series:
        if by_name:
            y, low, high = _points(items, shown)
            points = styled_series(style, y, [rows.index(style)] * len(items), low, high)
            points = replace(points, interval="x_bars", line=None, marker="circle")
        else:
            items = [item for item in items if item.get(x or "") in position]
            items.sort(key=lambda item: position[item.get(x or "")])
            at = [position[item.get(x or "")] for item in items]
            points = styled_series(style, at, *_points(items, shown))
            points = replace(points, interval="bars", line=None if axis.categories else style.line)
        return replace(points, marks_all=True, remarks=list(map(failures_text, items)))

    groups = [[item for own in members.values() for item in own] for _, members in facets.panels]
    shown = [metric] * len(groups) if metric else own_metrics(answer, groups)
    metrics = list(dict.fromkeys(shown)) or [metric or default_metric(answer)]
    scales = {name: value_axis(items, name, log) for name in metrics}
    panels = [
        Panel(title, _uncluttered([series(style, own, name) for style, own in members.items()]))
        for (title, members), name in zip(facets.panels, shown, strict=True)
    ]
    if len(metrics) > 1:
        panels = [
            replace(panel, x=scales[name]) if by_name else replace(panel, y=scales[name])
            for panel, name in zip(panels, shown, strict=True)
        ]
    about = []
    for name in metrics:
        own = [i for some, its in zip(groups, shown, strict=True) if its == name for i in some]
        about += _interval_note(own, name) + metric_notes(answer, own, name)
    notes = [*dict.fromkeys(about), *notes, *common_notes(answer, facets)]
    values = scales[metrics[0]]
    title = values.label.capitalize() if len(metrics) == 1 else "Each problem's own metric"
    return Figure(
        title + (f" by {x}" if x else ""),
        *((values, axis) if by_name else (axis, values)),
        panels,
        notes if panels else [NOTHING],
        columns=facets.columns,
        legend=not by_name,
    )


def _uncluttered(series: list[Series]) -> list[Series]:
    """Where remarks would cover the points, the notes alone count the failures."""
    remarks = [remark for each in series for remark in each.remarks]
    if len(remarks) > CROWDED and sum(map(bool, remarks)) > MOST_REMARKS:
        return [replace(each, remarks=()) for each in series]
    return series


def x_fields(answer: Summary) -> list[str]:
    """The grouping fields, those first that make the best x axis: numbers, and then methods."""
    items, fields = answer["items"], answer["group_by"]
    methods = series_fields(fields)

    def rank(field: str) -> int:
        rest = [other for other in fields if other != field]
        if _numeric([item[field] for item in items]) and not follows(items, field, rest):
            return 0
        return 1 if field in methods[:1] else 2

    return sorted(fields, key=rank)


def _axis_of(
    field: str | None, values: list[Scalar], notes: list[str]
) -> tuple[Axis, dict[Scalar, float]]:
    if not _numeric(values):
        return category_axis(field, values, notes)
    if len(values) > MAX_POSITIONS:
        notes.append(f"Showing {MAX_POSITIONS} of {len(values)} values of {field}, evenly spread.")
        values = [values[at] for at in thin(len(values), MAX_POSITIONS)]
    numbers = [float(value or 0) for value in values]
    wide = numbers[0] > 0 and (numbers[-1] >= WIDE * numbers[0] or _doubles(numbers))
    axis = Axis(field or "", log=wide, ticks=numbers if len(numbers) <= MOST_OWN_TICKS else ())
    return axis, dict(zip(values, numbers, strict=True))


def _points(items: Sequence[Row], metric: str) -> tuple[Values, Values, Values]:
    """Values and their intervals. Where too few runs solve, a median has only a lower bound."""
    values, lows, highs = ([i.get(metric + end) for i in items] for end in ("", "_low", "_high"))
    for at, item in enumerate(items):
        if values[at] is None and lows[at] is None:
            lows[at] = item.get(f"{metric}_above")
        if lows[at] is not None and highs[at] is None:
            highs[at] = math.inf
    return values, lows, highs


def _interval_note(items: Sequence[Row], metric: str) -> list[str]:
    if any(item.get(f"{metric}_low") is not None for item in items):
        bare = sum(item[metric] is not None and item[f"{metric}_low"] is None for item in items)
        lacking = f" Too few results for a bar: {counted(bare, 'point')}." * bool(bare)
        return [f"Bars: 95% interval, from {runs_text(items)}.{lacking}"]
    if any(f"{metric}_low" in item and item[metric] is not None for item in items):
        shown = metric_axis(metric, False).label
        return [f"No bars on {shown}: with {runs_text(items)}, there is no 95% interval."]
    return []


def _numeric(values: Sequence[Scalar]) -> bool:
    return bool(values) and all(type(value) in (int, float) for value in values)


def _doubles(numbers: Sequence[float]) -> bool:
    """Whether each is about twice the last or more, as a step size's values usually are."""
    return len(numbers) > 3 and all(b >= 1.9 * a for a, b in pairwise(numbers))
