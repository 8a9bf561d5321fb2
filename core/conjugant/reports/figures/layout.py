"""The decisions that both renderers share: the grid, and what each panel's axes show."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from textwrap import wrap
from typing import Literal, get_args

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.reports.figures.colours import colour_of
from conjugant.reports.figures.model import Axis, Figure, Panel, Series, Values
from conjugant.statistics.labels import listing

BAND_OPACITY = 0.15
MARKERS_A_LINE = 6  # where they only tell lines apart
LEAST_SHARE = 0.4  # of a shared axis, that every panel must fill
OVERSHOOT = 0.08  # of an axis: how far past all else an interval with no end is drawn
CROPPED_DECADES = 3  # fewer are not worth cutting off
# A diverged run's values overflow the plotting libraries' own arithmetic.
_LARGEST = 1e30

Direction = Literal["x", "y"]


@dataclass(frozen=True)
class Trace:
    """A series as arrays that its axes can show, with NaN for gaps."""

    series: Series
    colour: str
    x: Array
    y: Array
    low: Array
    high: Array
    open_low: Array
    """Where the interval goes on below `low`, which for a bar is then the edge of the panel."""
    open_high: Array

    @property
    def along(self) -> Direction:
        """The direction of the interval."""
        return "x" if self.series.interval == "x_bars" else "y"

    def values(self, direction: Direction) -> Array:
        own = self.x if direction == "x" else self.y
        return np.concatenate((own, self.low, self.high)) if direction == self.along else own

    def at(self, ends: Array) -> tuple[Array, Array]:
        """The x and y of some of the intervals' ends."""
        return (ends, self.y) if self.along == "x" else (self.x, ends)

    def arrows(self) -> list[tuple[str, Array, Array]]:
        """For bars with no end: which way they go on, and the x and y of the arrowheads."""
        ways = ("left", "right") if self.along == "x" else ("down", "up")
        ends = zip(ways, (self.low, self.high), (self.open_low, self.open_high), strict=True)
        return [
            (way, self.at(end)[0][is_open], self.at(end)[1][is_open])
            for way, end, is_open in ends
            if is_open.any() and self.series.interval != "band"
        ]


@dataclass(frozen=True)
class Frame:
    """A panel with its axes settled: `shared` says whether they are, and not whether they may."""

    panel: Panel
    x: Axis
    y: Axis
    traces: list[Trace]
    cut_off: list[str]
    """The lines that leave a cropped axis."""


def grid(figure: Figure, columns: int | None) -> tuple[list[Frame], int, int]:
    """The frames, and the number of rows and of columns, which `columns` bounds."""
    if columns is not None and columns < 1:
        raise InvalidInput(f"must be at least 1, not {columns}", "columns")
    found = frames(figure)
    wanted = figure.columns or (2 if len(found) == 4 else 3)
    across = min(wanted, columns or wanted, len(found))
    return found, -(-len(found) // across), across


def frames(figure: Figure) -> list[Frame]:
    found = []
    for panel in figure.panels or [Panel()]:
        x, y = panel.x or figure.x, panel.y or figure.y
        traces = _dodged([_trace(series, x, y) for series in panel.series], x)
        y, cut_off = _cropped(y, traces)
        found.append(Frame(panel, x, y, traces, cut_off))
    share_x, share_y = (_can_share(found, direction) for direction in ("x", "y"))
    found = [
        replace(each, x=replace(each.x, shared=share_x), y=replace(each.y, shared=share_y))
        for each in found
    ]
    edges = {}
    for direction in get_args(Direction):
        groups = [found] if getattr(found[0], direction).shared else [[each] for each in found]
        edges[direction] = [e for some in groups for e in [_edges(some, direction)] * len(some)]
    return [
        replace(each, traces=[_closed(trace, *edges[trace.along][at]) for trace in each.traces])
        for at, each in enumerate(found)
    ]


def span(some: Sequence[Frame], direction: Direction) -> tuple[float, float] | None:
    """The least and the greatest of what these frames draw."""
    values = np.concatenate([[], *(t.values(direction) for each in some for t in each.traces)])
    values = values[~np.isnan(values)]
    return (float(values.min()), float(values.max())) if len(values) else None


def notes(figure: Figure) -> list[str]:
    """The figure's notes, and those on what its axes cannot show."""
    found, own = frames(figure), list(figure.notes)
    if any(trace.arrows() for each in found for trace in each.traces):
        own.append("An arrow marks an interval that has no end on that side.")
    if any(t.open_low.any() for each in found for t in each.traces if t.series.interval == "band"):
        own.append("Where a band reaches 0, it is cut at a tenth of its line.")
    if cut_off := list(dict.fromkeys(name for each in found for name in each.cut_off)):
        own.append(f"Beyond the axis, which is cut to show the others: {listing(cut_off)}.")
    values = (np.array(series.y, dtype=float) for panel in figure.panels for series in panel.series)
    if any((np.abs(y) >= _LARGEST).any() for y in values):
        own.append(f"Values beyond {_LARGEST:g} are not drawn.")
    return own


def lines(text: str, width: int, most: int | None = None) -> list[str]:
    """A name that is too long for a line breaks after an underscore, if it has one."""
    text = re.sub(rf"(?<!\S)(?=\S{{{width + 1}}})(\S{{1,{width - 1}}}_)", r"\1 ", text)
    return wrap(text, width, max_lines=most, placeholder="…")


def _trace(series: Series, x_axis: Axis, y_axis: Axis) -> Trace:
    x, y = _showable(series.x, x_axis), _showable(series.y, y_axis)
    if not series.marker and np.count_nonzero(~np.isnan(x + y)) == 1:  # it makes no line
        series = replace(series, marker="circle")
    axis, none = x_axis if series.interval == "x_bars" else y_axis, np.full(len(x), np.nan)
    low, high = (np.array(end, float) if len(end) else none for end in (series.low, series.high))
    # On a log axis, an interval that reaches 0 has no lower end.
    open_low = (low <= (0 if axis.log else -_LARGEST)) & (high > low)
    open_high, low, high = high >= _LARGEST, _showable(low, axis), _showable(high, axis)
    if series.interval == "band" and axis.log:  # down to the edge, it would cover the other lines
        low = np.where(open_low, y / 10, low)
    return Trace(
        series, series.colour or colour_of(series.name), x, y, low, high, open_low, open_high
    )


def _showable(values: Values, axis: Axis) -> Array:
    numbers = np.array(values, dtype=float)
    fits = (np.abs(numbers) < _LARGEST) & ((numbers > 0) | (not axis.log))
    return np.where(fits, numbers, np.nan)


def _scaled(values: Values, axis: Axis) -> Array:
    return np.log10(np.array(values, float)) if axis.log else np.array(values, float)


def _unscaled(values: Array, axis: Axis) -> Array:
    return 10**values if axis.log else values


def _dodged(traces: list[Trace], axis: Axis) -> list[Trace]:
    """Bars at the same x stand side by side, so that none hides another."""
    barred = [at for at, trace in enumerate(traces) if trace.series.interval == "bars"]
    places = _scaled(np.concatenate([[], *(traces[at].x for at in barred)]), axis)
    distinct = np.unique(places[~np.isnan(places)])
    if len(distinct) == len(places) or not (axis.categories or len(distinct) > 1):
        return traces
    step = 0.5 / len(barred)
    if not axis.categories:
        step = min(0.8 * step * np.diff(distinct).min(), 0.015 * np.ptp(distinct))
    shifts = {at: step * (turn - (len(barred) - 1) / 2) for turn, at in enumerate(barred)}
    return [
        replace(trace, x=_unscaled(_scaled(trace.x, axis) + shifts[at], axis))
        if at in shifts
        else trace
        for at, trace in enumerate(traces)
    ]


def _cropped(axis: Axis, traces: list[Trace]) -> tuple[Axis, list[str]]:
    """Limits that keep a line which falls to 1e-34, or which explodes, from flattening the rest."""
    drawn = {t.series.name: np.log10(t.y[t.y > 0]) for t in traces if (t.y > 0).any()}
    if not (axis.crops and axis.log and len(drawn) > 1) or axis.limits != (None, None):
        return axis, []
    lows, highs = np.array([(each.min(), each.max()) for each in drawn.values()]).T
    start = max(each[0] for each in drawn.values())
    typical = np.sort(lows)[len(lows) // 2]
    floor, ceiling = start - max(4, 2 * (start - typical)), start + 1
    below, above = lows.min() < floor - CROPPED_DECADES, highs.max() > ceiling + CROPPED_DECADES
    if not (below or above):
        return axis, []
    least = lows[lows >= floor - CROPPED_DECADES].min(initial=floor if below else np.inf)
    most = ceiling if above else highs.max()
    # In half decades, since each change of a chart's range undoes the reader's zoom.
    least, most = np.ceil(2 * least - 1.1) / 2, np.floor(2 * most + 1.1) / 2
    leave = (lows < least) | (highs > most)
    return replace(axis, limits=(float(10**least), float(10**most))), list(compress(drawn, leave))


def _can_share(found: list[Frame], direction: Direction) -> bool:
    """Panels share an axis only if that flattens none of them."""
    axis: Axis = getattr(found[0], direction)
    if not axis.shared or any(getattr(each, direction) != axis for each in found):
        return False
    is_fixed = axis.categories or None not in axis.limits
    if is_fixed or not (whole := span(found, direction)):
        return True
    spans = filter(None, (span([each], direction) for each in found))
    least = min(np.ptp(_scaled(each, axis)) for each in spans)
    return bool(least >= LEAST_SHARE * np.ptp(_scaled(whole, axis)))


def _edges(some: list[Frame], direction: Direction) -> tuple[float, float]:
    """Where intervals with no end are drawn to."""
    axis: Axis = getattr(some[0], direction)
    ends = _scaled(span(some, direction) or (1, 1), axis)
    beyond = OVERSHOOT * (np.ptp(ends) or 1)
    low, high = _unscaled(ends + np.array([-beyond, beyond]), axis).tolist()
    least, most = axis.limits
    return low if least is None else least, high if most is None else most


def _closed(trace: Trace, least: float, most: float) -> Trace:
    low, high = np.where(trace.open_low & np.isnan(trace.low), least, trace.low), trace.high
    return replace(trace, low=low, high=np.where(trace.open_high, most, high))
