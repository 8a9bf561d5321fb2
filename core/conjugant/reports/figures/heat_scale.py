"""The colour scale and the labels of heat maps."""

from dataclasses import dataclass, replace

import numpy as np

from conjugant.arrays import Array
from conjugant.reports.figures.model import Figure, Panel
from conjugant.reports.figures.ticks import tick_texts, ticks
from conjugant.statistics.labels import number_text

MAX_LABELLED_CELLS = 64
WIDE_RATIO = 1e3  # beyond it, even a log scale gives one colour to values that differ much


@dataclass(frozen=True)
class ColourScale:
    """From values to positions between 0 and 1, the same for all panels."""

    log: bool
    knots: Array  # the distinct values, rising; on a log scale, the positive ones
    positions: Array

    @classmethod
    def of(cls, figure: Figure) -> "ColourScale":
        values = np.concatenate([heat_values(panel).ravel() for panel in figure.panels])
        log = figure.z.log and bool((values > 0).any())
        knots = np.unique(values[values > 0 if log else ~np.isnan(values)])
        if len(knots) < 2:
            return cls(log, knots if len(knots) else np.zeros(1), np.array([0.5]))
        along = np.log(knots) if log else knots
        positions = (along - along[0]) / (along[-1] - along[0])
        if log and along[-1] - along[0] > np.log(WIDE_RATIO):
            # Half by rank, so that one diverged cell leaves colours for the others.
            positions = (positions + np.linspace(0, 1, len(knots))) / 2
        return cls(log, knots, positions)

    def __call__(self, values: Array) -> Array:
        along = np.log if self.log else np.asarray
        found = np.interp(
            along(np.maximum(values, self.knots[0])), along(self.knots), self.positions
        )
        return np.where(np.isnan(values), np.nan, found)

    def bar_ticks(self, figure: Figure) -> tuple[list[float], list[str]]:
        """The positions and the labels of the colour bar's ticks."""
        axis, least, most = replace(figure.z, log=self.log), self.knots[0], self.knots[-1]
        values = ticks(axis, float(least), float(most))
        if self.log and most / WIDE_RATIO > least:  # even along the bar, which is not even in value
            even = np.exp(np.interp(np.linspace(0, 1, 6), self.positions, np.log(self.knots)))
            values = sorted({float(f"{value:.2g}") for value in even})
        return self(np.array(values)).tolist(), tick_texts(values, axis)


def heat_values(panel: Panel) -> Array:
    """A panel's heat map as a matrix, which is empty if it has none."""
    values = np.array(panel.heat_map.values if panel.heat_map else (), dtype=float)
    return np.where(np.isfinite(values), values, np.nan)


def cell_texts(figure: Figure, panel: Panel) -> list[list[list[str]]]:
    """The lines in each cell of a heat map: its value, and its remarks."""

    def number(value: float) -> str:
        return f"{100 * value:.3g}%" if figure.z.percent else number_text(value)

    texts = [[[] if np.isnan(v) else [number(v)] for v in row] for row in heat_values(panel)]
    for row, remarks in zip(texts, panel.heat_map.remarks if panel.heat_map else (), strict=False):
        for cell, remark in zip(row, remarks, strict=True):
            cell.extend(filter(None, remark.split(", ")))
    return texts
