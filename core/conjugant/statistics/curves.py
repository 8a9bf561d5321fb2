"""Each group's typical learning curve, with a band."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.results.answers import Curves
from conjugant.results.curves import COLUMNS
from conjugant.results.metrics import METRICS
from conjugant.statistics.groups import group_runs
from conjugant.statistics.intervals import clustered_error, t_margin
from conjugant.statistics.strict import check_at_least, check_choice, plain
from conjugant.statistics.table import Curve, CurveLoader, RunTable

CURVE_METRICS = COLUMNS[1:]
COST_OF_AXIS = {"epoch": "epochs", "evaluations": "evaluations", "seconds": "seconds"}
BANDS = {"mean": "95% interval", "median": "quartiles"}

# A median needs all runs at once, so larger groups are read again for each stretch of the axis.
MAX_VALUES_HELD = 2**24


def thin(length: int, points: int | None) -> Array:
    """The positions of at most `points` evenly spread entries, always the first and the last."""
    check_at_least("points", points, 2)
    if points is None or length <= points:
        return np.arange(length)
    return np.arange(points) * (length - 1) // (points - 1)


def mean_curves(
    table: RunTable,
    load: CurveLoader,
    metric: str = "error",
    x: str = "epoch",
    center: str = "mean",
    group_by: Sequence[str] | None = None,
    points: int | None = None,
    max_runs: int | None = None,
) -> Curves:
    """One item a group, with the lists `x`, `y`, `low`, `high` and `training`.

    A run that has ended carries its last finite value forward. `load` is called once or more for
    each group, and gives one curve for each run id, in order.
    """
    check_choice("metric", metric, CURVE_METRICS)
    check_choice("x", x, COST_OF_AXIS)
    check_choice("center", center, BANDS)
    check_at_least("points", points, 2)
    check_at_least("max_runs", max_runs, 1)
    groups = group_runs(table, group_by)
    spent, unfinished = table.column(COST_OF_AXIS[x]), groups.count(~table.finished)
    start = 0 if x == "epoch" else 1
    items = []
    for group, finished in enumerate(groups.members(table.finished, table.seed)):
        rows = finished[:max_runs]
        if not len(rows):
            continue
        if x == "seconds":
            epochs = len(thin(int(table.column("epochs")[rows].max()) + 1, points))
            grid = np.linspace(spent[rows].max(), 0, epochs)[::-1]
        else:
            grid = start + thin(int(spent[rows].max()) + 1 - start, points)
        reader = _Reader(table, load, rows, metric, x)
        with np.errstate(over="ignore", invalid="ignore"):
            y, low, high = _mean(reader, grid) if center == "mean" else _median(reader, grid)
        if not reader.used:
            continue
        if metric in METRICS:
            low, high = np.clip([low, high], *METRICS[metric].range)
        ends = np.sort(spent[reader.used])
        lists = {"x": grid, "y": y, "low": low, "high": high}
        lists["training"] = len(ends) - np.searchsorted(ends, grid)
        items.append(
            {
                **groups.keys[group],
                "runs": len(ends),
                "runs_available": len(finished),
                "diverged": int(table.diverged[reader.used].sum()),
                "stalled": int(table.stalled[reader.used].sum()),
                "partial": bool(unfinished[group]),
                **{name: plain(values) for name, values in lists.items()},
            }
        )
    if not items and table.finished.any():
        raise InvalidInput(f"these runs' curves have no {metric!r}; choose another", "metric")
    return {
        "items": items,
        **groups.describe(table),
        "metric": metric,
        "x": x,
        "center": center,
        "band": BANDS[center],
        "points": points,
        "max_runs": max_runs,
    }


class _Reader:
    """Streams one group's curves onto a grid, and remembers which runs had the metric."""

    def __init__(self, table: RunTable, load: CurveLoader, rows: Array, metric: str, x: str):
        self.table, self.load, self.rows, self.metric, self.x = table, load, rows, metric, x
        self.used: list[int] = []

    def __call__(self, grid: Array) -> Iterator[tuple[int, Array]]:
        """Each run's seed and values."""
        self.used = []
        curves = self.load(self.table.id[self.rows].tolist())
        for row, curve in zip(self.rows.tolist(), curves, strict=True):
            if (values := self._sample(row, curve, grid)) is not None:
                self.used.append(row)
                yield self.table.seed[row], values

    def _sample(self, row: int, curve: Curve, grid: Array) -> Array | None:
        values = np.asarray(curve.get(self.metric, ()), dtype=float)
        finite = np.isfinite(values)
        if not finite.any():
            return None
        costs = self.table.costs_along(row, curve, COST_OF_AXIS[self.x])
        latest = np.searchsorted(costs[finite], grid, side="right") - 1
        return values[finite][np.maximum(latest, 0)]


def _mean(reader: _Reader, grid: Array) -> Iterable[Array]:
    """One pass, in which a seed's runs come together and count as one unit."""
    origin, total, squares, weighted = np.zeros((4, len(grid)))
    sizes: list[int] = []
    for _, runs in groupby(reader(grid), key=itemgetter(0)):
        summed, size = np.zeros(len(grid)), 0
        for _, values in runs:
            summed += values
            size += 1
        if not sizes:
            # Sums taken about the first seed's curve do not cancel when squared.
            origin = summed / size
        summed -= size * origin
        total += summed
        squares += summed**2
        weighted += size * summed
        sizes.append(size)
    count, seeds = np.array([sum(sizes)]), np.array([len(sizes)])
    shift = total / count
    squares += shift**2 * np.square(sizes).sum() - 2 * shift * weighted
    split = METRICS[reader.metric].split if reader.metric in METRICS else None
    overlap = reader.table.overlap(split)[reader.rows].max()
    margin = t_margin(clustered_error(np.maximum(squares, 0), count, seeds, overlap), seeds)
    mean = origin + shift
    return mean, mean - margin, mean + margin


def _median(reader: _Reader, grid: Array) -> Iterable[Array]:
    quartiles = np.full((3, len(grid)), np.nan)
    width = max(MAX_VALUES_HELD // len(reader.rows), 1)
    for start in range(0, len(grid), width):
        part = grid[start : start + width]
        held = np.fromiter(map(itemgetter(1), reader(part)), dtype=(float, (len(part),)))
        if len(held):
            levels = [0.5, 0.25, 0.75] if len(held) > 1 else [0.5]
            found = np.quantile(held, levels, axis=0, overwrite_input=True)
            quartiles[: len(levels), start : start + width] = found
    return quartiles
