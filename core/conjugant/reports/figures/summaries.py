"""Figures of a summary: one metric against one field, or over two."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress, pairwise

from conjugant.arrays import Scalar
from conjugant.errors import InvalidInput, unknown
from conjugant.reports.figures.facets import Style, facet, facet_by_method, series_fields
from conjugant.reports.figures.model import Axis, Figure, HeatMap, Panel, Series, Values
from conjugant.reports.figures.parts import (
    MAX_CATEGORIES,
    NOTHING,
    common_notes,
    metric_axis,
    runs_text,
    styled_series,
)
from conjugant.results.answers import Row, Summary
from conjugant.results.metrics import COSTS, METRICS
from conjugant.statistics.curves import thin
from conjugant.statistics.labels import (
    MAIN_FAMILIES,
    distinct,
    failures_text,
    number_text,
    rate_text,
    value_order,
    value_text,
)

MAX_POSITIONS = 200  # along a numeric axis
MOST_OWN_TICKS = 12
WIDE = 30  # the ratio of an axis's ends that calls for a log scale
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
        _check_field(answer, x, "x")
    methods, notes = series_fields(fields), list[str]()
    # A field that follows from x, as a table's dimension does, would give each point a panel.
    others = [f for f in fields if f != x and (f in methods or not _follows(items, f, [x or ""]))]
    if by_name := x in MAIN_FAMILIES and x in methods:
        facets = facet(
            answer, [f for f in fields if f in others or f == x], methods, MAX_CATEGORIES
        )
        styles = {s: own[0] for _, members in facets.panels for s, own in members.items()}
        rows = sorted(styles, key=lambda s: [value_order(styles[s][field]) for field in methods])
        axis, position = Axis("", categories=[style.name for style in rows]), dict[Scalar, float]()
    else:
        facets = facet_by_method(answer, others)
        axis, position = _axis_of(x, _distinct(items, x), notes)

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
    shown = [metric] * len(groups) if metric else _own_metrics(answer, groups)
    metrics = list(dict.fromkeys(shown)) or [metric or default_metric(answer)]
    scales = {name: _value_axis(items, name, log) for name in metrics}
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
        about += _interval_note(own, name) + _metric_notes(answer, own, name)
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
        if _numeric([item[field] for item in items]) and not _follows(items, field, rest):
            return 0
        return 1 if field in methods[:1] else 2

    return sorted(fields, key=rank)


def _follows(items: Sequence[Row], field: str, others: Sequence[str]) -> bool:
    """Whether the other fields' values settle this one's."""
    keys = {(item.get(field), *map(item.get, others)) for item in items}
    return len(keys) == len({key[1:] for key in keys})


def _axis_of(
    field: str | None, values: list[Scalar], notes: list[str]
) -> tuple[Axis, dict[Scalar, float]]:
    if not _numeric(values):
        return _category_axis(field, values, notes)
    if len(values) > MAX_POSITIONS:
        notes.append(f"Showing {MAX_POSITIONS} of {len(values)} values of {field}, evenly spread.")
        values = [values[at] for at in thin(len(values), MAX_POSITIONS)]
    numbers = [float(value or 0) for value in values]
    wide = numbers[0] > 0 and (numbers[-1] >= WIDE * numbers[0] or _doubles(numbers))
    axis = Axis(field or "", log=wide, ticks=numbers if len(numbers) <= MOST_OWN_TICKS else ())
    return axis, dict(zip(values, numbers, strict=True))


def _value_axis(items: Sequence[Row], metric: str, log: bool | None) -> Axis:
    """Costs are on a log scale, and so are errors that span magnitudes."""
    if log is None:
        declared = METRICS.get(metric.rpartition("_")[0])
        values = [v for item in items if isinstance(v := item.get(metric), float) and v > 0] or [1]
        is_error = declared is not None and declared.compared_as == "ratio"
        log = metric.startswith((*COSTS, "ert")) or (is_error and max(values) > WIDE * min(values))
    return metric_axis(metric, log)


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
        return [f"Bars: 95% interval, from {runs_text(items)}."]
    if any(f"{metric}_low" in item and item[metric] is not None for item in items):
        shown = metric_axis(metric, False).label
        return [f"No bars on {shown}: with {runs_text(items)}, there is no 95% interval."]
    return []


def heat_map_fields(answer: Summary) -> list[str]:
    """The grouping fields, those with the most values first."""
    return sorted(answer["group_by"], key=lambda field: -len(distinct(answer["items"], field)))


def heat_map_figure(
    answer: Summary,
    x: str | None = None,
    y: str | None = None,
    metric: str | None = None,
    log: bool | None = None,
) -> Figure:
    """A figure of `summarize` over two grouping fields, with one panel for each of the rest."""
    metric = metric or default_metric(answer)
    notes = _metric_notes(answer, answer["items"], metric)
    if x is None or y is None:
        if len(free := [field for field in heat_map_fields(answer) if field not in (x, y)]) < (
            x,
            y,
        ).count(None):
            raise InvalidInput(
                "A heat map needs two settings that vary, and these runs have fewer."
            )
        x, y = x or free.pop(0), y or free[0]
    _check_field(answer, x, "x")
    _check_field(answer, y, "y")
    if x == y:
        raise InvalidInput("a heat map needs two different fields", "y")
    x_axis, across = _category_axis(x, _distinct(answer["items"], x), notes)
    y_axis, down = _category_axis(y, _distinct(answer["items"], y), notes)
    rest = [field for field in answer["group_by"] if not _follows(answer["items"], field, [x, y])]
    facets = facet(answer, rest, [])
    panels = []
    for title, members in facets.panels:
        cells = {(item[y], item[x]): item for items in members.values() for item in items}
        rows = [[cells.get((row, column), {}) for column in across] for row in down]
        values = [[item.get(metric) for item in row] for row in rows]
        remarks = [[_cell_remark(item, metric) for item in row] for row in rows]
        panels.append(Panel(title, heat_map=HeatMap(values, remarks)))
    z = _value_axis(answer["items"], metric, log)
    notes += common_notes(answer, facets)
    return Figure(z.label.capitalize(), x_axis, y_axis, panels, notes, z, facets.columns)


def _cell_remark(item: Row, metric: str) -> str:
    above = item.get(f"{metric}_above")
    return ", ".join(filter(None, (above and f"> {number_text(above)}", failures_text(item))))


def default_metric(answer: Summary) -> str:
    """What most groups are judged by; but the share solved, where most have no median cost."""
    items = answer["items"]
    judged = Counter(item["judged_by"] for item in items if item["judged_by"])
    timed = [item for item in items if item["solved"] is not None and item["runs"]]
    if any(item["solved"] for item in timed) and 2 * len(timed) >= judged.total():
        medians = sum(item["evaluations_median"] is not None for item in timed)
        return "evaluations_median" if 3 * medians >= len(timed) else "solved_rate"
    [(name, _)] = judged.most_common(1) or [("evaluations", 0)]
    return f"{name}_{'median' if METRICS[name].is_cost else 'mean'}"


def _own_metrics(answer: Summary, panels: list[list[Row]]) -> list[str]:
    """For each panel. Those in which runs solve all show the same, so that they can be compared."""
    own = [default_metric({**answer, "items": items}) for items in panels]
    of_solving = [name in ("evaluations_median", "solved_rate") for name in own]
    joint = default_metric({**answer, "items": list(chain(*compress(panels, of_solving)))})
    return [joint if solves else name for name, solves in zip(own, of_solving, strict=True)]


def _metric_notes(answer: Summary, items: Sequence[Row], metric: str) -> list[str]:
    """Check a summary's metric, and say what a reader could mistake about it in these groups."""
    notes = []
    in_words = {
        *answer["group_by"],
        "mean_over",
        "partial",
        "chosen_by",
        "judged_by",
        "best_by",
        "beats_trivial",
        "tuned",
    }
    known = set(items[0]) - in_words if items else {metric}
    if metric not in known:
        raise unknown("metric", metric, known, "metric")
    if metric in ("epochs_mean", "epochs_sd", "evaluations_mean", "evaluations_sd"):
        if any(item["solved"] not in (None, item["runs"]) for item in items):
            notes.append("Over the solved runs only; some runs did not solve.")
        if any(item["solved"] is None for item in items):
            notes.append("Where runs do not stop on solving, this is time spent.")
    rates = [rate for item in items if (rate := item["trivial_correct_rate_mean"]) is not None]
    if metric == "test_correct_rate_mean" and rates:
        trivial = " to ".join(dict.fromkeys(map(rate_text, (min(rates), max(rates)))))
        level = sum(item["beats_trivial"] is False for item in items)
        doubt = f"; {level} of {len(items)} groups are not shown to beat that" if level else ""
        notes.append(f"Always guessing the commonest class gives {trivial}{doubt}.")
    if metric == "correct_rate_mean" and all(item["solved"] == 0 for item in items):
        notes.append("No run solved, so there is no cost to show.")
    if missing := sum(item[metric] is None for item in items):
        why = (
            "; a median needs more than half of the runs to solve"
            if metric.endswith("_median")
            else ""
        )
        notes.append(f"{missing} of {len(items)} groups have no value{why}.")
    return notes


def _check_field(answer: Summary, field: str, argument: str) -> None:
    if answer["items"] and field not in answer["group_by"]:
        raise unknown("grouping field", field, answer["group_by"], argument)


def _distinct(items: Sequence[Row], field: str | None) -> list[Scalar]:
    return sorted({item.get(field or "") for item in items}, key=value_order)


def _numeric(values: Sequence[Scalar]) -> bool:
    return bool(values) and all(type(value) in (int, float) for value in values)


def _doubles(numbers: Sequence[float]) -> bool:
    """Whether each is about twice the last or more, as a step size's values usually are."""
    return len(numbers) > 3 and all(b >= 1.9 * a for a, b in pairwise(numbers))


def _category_axis(
    field: str | None, values: list[Scalar], notes: list[str]
) -> tuple[Axis, dict[Scalar, float]]:
    shown = values[:MAX_CATEGORIES]
    if len(shown) < len(values):
        notes.append(f"Showing {len(shown)} of {len(values)} values of {field}.")
    names = [value_text(value) if field else "all runs" for value in shown]
    return Axis(field or "", categories=names), {value: at for at, value in enumerate(shown)}
