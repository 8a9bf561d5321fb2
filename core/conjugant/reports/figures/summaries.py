"""Figures of a summary: one metric against one field, or over two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from conjugant.arrays import Scalar
from conjugant.errors import InvalidInput, unknown
from conjugant.reports.figures.facets import Style, facet, series_fields
from conjugant.reports.figures.model import Axis, Figure, HeatMap, Panel, Series
from conjugant.reports.figures.parts import (
    MAX_CATEGORIES,
    common_notes,
    faceted_figure,
    metric_axis,
    runs_text,
    styled_series,
)
from conjugant.results.answers import Row, Summary
from conjugant.results.metrics import COSTS, METRICS
from conjugant.statistics.curves import thin
from conjugant.statistics.labels import (
    MAIN_FAMILIES,
    failures_text,
    rate_text,
    value_order,
    value_text,
)

MAX_POSITIONS = 200  # along a numeric axis
MOST_REMARKS = 12  # on a line; the notes count the failures of longer ones


def summary_figure(
    answer: Summary,
    metric: str | None = None,
    x: str | None = None,
    log: bool | None = None,
) -> Figure:
    """A figure of `summarize` against a grouping field: by default, the first numeric one."""
    items, fields = answer["items"], answer["group_by"]
    metric = metric or default_metric(answer)
    notes = _metric_notes(answer, metric)
    if x is None:
        numeric = [field for field in fields if _numeric([item[field] for item in items])]
        x = next(iter(numeric + fields), None)
    else:
        _check_field(answer, x, "x")
    values = _distinct(items, x)
    if ordered := _numeric(values):
        if len(values) > MAX_POSITIONS:
            notes.append(f"Showing {MAX_POSITIONS} of {len(values)} values of {x}, evenly spread.")
            values = [values[at] for at in thin(len(values), MAX_POSITIONS)]
        numbers = [float(value or 0) for value in values]
        wide = numbers[0] > 0 and (numbers[-1] >= 30 * numbers[0] or _doubles(numbers))
        axis = Axis(x or "", log=wide, ticks=numbers if len(numbers) <= 8 else ())
        position = dict(zip(values, numbers, strict=True))
    else:
        axis, position = _category_axis(x, values, notes)

    def series(style: Style, items: list[Row]) -> Series:
        shown = [item for item in items if item.get(x or "") in position]
        shown.sort(key=lambda item: position[item.get(x or "")])
        at = [position[item.get(x or "")] for item in shown]
        figures = ([item.get(metric + end) for item in shown] for end in ("", "_low", "_high"))
        line = style.line if ordered else None
        points = replace(styled_series(style, at, *figures), interval="bars", line=line)
        remarks = list(map(failures_text, shown)) if len(shown) <= MOST_REMARKS else []
        return replace(points, marker=style.marker, remarks=remarks)

    if any(item.get(f"{metric}_low") is not None for item in items):
        notes.insert(0, f"Bars: 95% interval, from {runs_text(items)}.")
    elif any(f"{metric}_low" in item and item[metric] is not None for item in items):
        notes.insert(0, f"No bars: with {runs_text(items)}, there is no 95% interval.")
    is_cost = metric.startswith((*COSTS, "ert"))
    y = metric_axis(metric, is_cost if log is None else log)
    title = y.label.capitalize() + (f" by {x}" if x else "")
    # Along an axis of methods, each still takes its own colour.
    coloured = x in MAIN_FAMILIES and x in series_fields(fields)
    others = [field for field in fields if field != x or coloured]
    return faceted_figure(title, axis, y, answer, series, notes, others)


def heat_map_figure(answer: Summary, x: str, y: str, metric: str | None = None) -> Figure:
    """A figure of `summarize` over two grouping fields, with one panel for each of the rest."""
    metric = metric or default_metric(answer)
    notes = _metric_notes(answer, metric)
    _check_field(answer, x, "x")
    _check_field(answer, y, "y")
    if x == y:
        raise InvalidInput("a heat map needs two different fields", "y")
    x_axis, across = _category_axis(x, _distinct(answer["items"], x), notes)
    y_axis, down = _category_axis(y, _distinct(answer["items"], y), notes)
    facets = facet(answer, [field for field in answer["group_by"] if field not in (x, y)], [])
    panels = []
    for title, members in facets.panels:
        cells = {(item[y], item[x]): item for items in members.values() for item in items}
        rows = [[cells.get((row, column), {}) for column in across] for row in down]
        values = [[item.get(metric) for item in row] for row in rows]
        remarks = [list(map(failures_text, row)) for row in rows]
        panels.append(Panel(title, heat_map=HeatMap(values, remarks)))
    z = metric_axis(metric, log=False)
    notes += common_notes(answer, facets)
    return Figure(z.label.capitalize(), x_axis, y_axis, panels, notes, z, facets.columns)


def default_metric(answer: Summary) -> str:
    """What most of the groups are judged by."""
    judged = Counter(item["judged_by"] for item in answer["items"] if item["judged_by"])
    [(name, _)] = judged.most_common(1) or [("evaluations", 0)]
    return f"{name}_{'median' if METRICS[name].is_cost else 'mean'}"


def _metric_notes(answer: Summary, metric: str) -> list[str]:
    """Check a summary's metric, and say what a reader could mistake about it."""
    items, notes = answer["items"], []
    in_words = {
        *answer["group_by"],
        "mean_over",
        "partial",
        "chosen_by",
        "judged_by",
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
