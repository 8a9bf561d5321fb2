"""The decisions that both renderers share: the grid, and which values an axis can show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from textwrap import wrap

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.reports.figures.colours import colour_of
from conjugant.reports.figures.model import Axis, Figure, Panel, Series, Values
from conjugant.statistics.labels import number_text

BAND_OPACITY = 0.18
MAX_LABELLED_CELLS = 64
# A diverged run's values overflow the plotting libraries' own arithmetic.
_LARGEST = 1e30


@dataclass(frozen=True)
class Trace:
    """A series as arrays that its axes can show, with NaN for gaps."""

    series: Series
    colour: str
    x: Array
    y: Array
    low: Array
    high: Array

    def bars(self) -> tuple[Array, Array]:
        """The lengths of the error bars, below and above."""
        centre = self.x if self.series.interval == "x_bars" else self.y
        return np.fmax(centre - self.low, 0), np.fmax(self.high - centre, 0)


def grid(figure: Figure, columns: int | None) -> tuple[Sequence[Panel], int, int]:
    """The panels, and the number of rows and of columns, which `columns` bounds."""
    if columns is not None and columns < 1:
        raise InvalidInput(f"must be at least 1, not {columns}", "columns")
    panels = figure.panels or [Panel()]
    wanted = figure.columns or (2 if len(panels) == 4 else 3)
    across = min(wanted, columns or wanted, len(panels))
    return panels, -(-len(panels) // across), across


def traces(figure: Figure, panel: Panel) -> list[Trace]:
    y_axis, found = panel.y or figure.y, []
    for position, series in enumerate(panel.series):
        x, y = showable(series.x, panel.x or figure.x), showable(series.y, y_axis)
        if figure.x.categories and _overlap(panel):
            x = x + 0.5 * ((position + 0.5) / len(panel.series) - 0.5)
        axis, centre = (figure.x, x) if series.interval == "x_bars" else (y_axis, y)
        low = high = np.full(len(x), np.nan)
        if len(series.low):
            low, high = showable(series.low, replace(axis, log=False)), showable(series.high, axis)
            if axis.log:
                # An interval that reaches 0 has no end on a log axis, so it is cut a decade down.
                low = np.maximum(low, np.where(low > 0, 0, centre / 10))
        found.append(Trace(series, series.colour or colour_of(series.name), x, y, low, high))
    return found


def showable(values: Values, axis: Axis) -> Array:
    numbers = np.array(values, dtype=float)
    fits = (np.abs(numbers) < _LARGEST) & ((numbers > 0) | (not axis.log))
    return np.where(fits, numbers, np.nan)


def notes(figure: Figure) -> list[str]:
    """The figure's notes, and one more if values are too large to draw."""
    values = (np.array(series.y, dtype=float) for panel in figure.panels for series in panel.series)
    beyond = any((np.abs(y) >= _LARGEST).any() for y in values)
    return [*figure.notes, *[f"Values beyond {_LARGEST:g} are not drawn."] * beyond]


def heat_values(figure: Figure, panel: Panel) -> Array:
    """A panel's heat map as a matrix, which is empty if it has none."""
    rows = panel.heat_map.values if panel.heat_map else ()
    return np.array([showable(row, figure.z) for row in rows])


def heat_range(figure: Figure) -> tuple[float, float]:
    """One colour scale serves all panels."""
    values = np.concatenate([heat_values(figure, panel).ravel() for panel in figure.panels])
    values = values[~np.isnan(values)]
    return (float(values.min()), float(values.max())) if len(values) else (0, 1)


def cell_texts(figure: Figure, panel: Panel) -> list[list[list[str]]]:
    """The lines in each cell of a heat map: its value, and its remarks."""

    def number(value: float) -> str:
        return f"{100 * value:.3g}%" if figure.z.percent else number_text(value)

    texts = [
        [[] if np.isnan(v) else [number(v)] for v in row] for row in heat_values(figure, panel)
    ]
    for row, remarks in zip(texts, panel.heat_map.remarks if panel.heat_map else (), strict=False):
        for cell, remark in zip(row, remarks, strict=True):
            cell.extend(filter(None, remark.split(", ")))
    return texts


def lines(text: str, width: int, most: int | None = None) -> list[str]:
    return wrap(text, width, max_lines=most, placeholder="…")


def _overlap(panel: Panel) -> bool:
    positions = [x for series in panel.series for x in series.x]
    return len(set(positions)) < len(positions)
