"""Each group's typical learning curve, with a band."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, cast

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.results.answers import Curves, Row
from conjugant.results.curves import COLUMNS
from conjugant.results.metrics import METRICS
from conjugant.statistics.groups import group_runs
from conjugant.statistics.intervals import clustered_error, t_margin
from conjugant.statistics.strict import check_at_least, check_choice, plain
from conjugant.statistics.table import Curve, CurveLoader, RunTable

CURVE_METRICS = COLUMNS[1:]
COST_OF_AXIS = {"epoch": "epochs", "evaluations": "evaluations", "seconds": "seconds"}
BANDS = {"mean": "95% interval", "median": "quartiles"}
LINES = ("x", "y", "low", "high", "training")

# A median holds a value of every run at each point, and a mean its sums. A group that needs more
# is read again for each stretch of the axis.
MAX_VALUES_HELD, MEAN_VALUES = 2**23, 32


def thin(length: int, points: int | None) -> Array:
    """The positions of at most `points` evenly spread entries, always the first and the last."""
    check_at_least("points", points, 2)
    if points is None or length <= points:
        return np.arange(length)
    return np.arange(points) * (length - 1) // (points - 1)


def mean_curves(table: RunTable, load: CurveLoader, *arguments: Any, **options: Any) -> Curves:
    """All of `lazy_curves` at once, as strict JSON."""
    answer = lazy_curves(table, load, *arguments, **options)
    items = [item | {name: plain(item[name]) for name in LINES} for item in answer["items"]]
    return cast(Curves, answer | {"items": items})


def lazy_curves(
    table: RunTable,
    load: CurveLoader,
    metric: str = "error",
    x: str = "epoch",
    center: str = "mean",
    group_by: Sequence[str] | None = None,
    points: int | None = None,
    max_runs: int | None = None,
) -> dict[str, Any]:
    """`items` yields one item a group, with an array for each of `LINES`.

    A run that has ended carries its last finite value forward. `load` is called once or more for
    each group, and gives one curve for each run id, in order.
    """
    check_choice("metric", metric, CURVE_METRICS)
    check_choice("x", x, COST_OF_AXIS)
    check_choice("center", center, BANDS)
    check_at_least("points", points, 2)
    check_at_least("max_runs", max_runs, 1)
    groups = group_runs(table, group_by)

    def items() -> Iterator[Row]:
        unfinished, any_item = groups.count(~table.finished), False
        for group, finished in enumerate(groups.members(table.finished, table.seed)):
            reader = _Reader(table, load, finished[:max_runs], metric, x)
            if not len(finished) or not (lines := _lines(reader, center, points)):
                continue
            any_item = True
            yield {
                **groups.keys[group],
                "runs": len(reader.used),
                "runs_available": len(finished),
                "diverged": int(table.diverged[reader.used].sum()),
                "stalled": int(table.stalled[reader.used].sum()),
                "partial": bool(unfinished[group]),
                **lines,
            }
            del lines  # before the next group's are made
        if not any_item and table.finished.any():
            raise InvalidInput(f"these runs' curves have no {metric!r}; choose another", "metric")

    return {
        "items": items(),
        **groups.describe(table),
        "metric": metric,
        "x": x,
        "center": center,
        "band": BANDS[center],
        "points": points,
        "max_runs": max_runs,
    }


def _lines(reader: "_Reader", center: str, points: int | None) -> dict[str, Array]:
    """One group's `LINES`, or none if its runs lack the metric."""
    table, rows, spent = reader.table, reader.rows, reader.table.column(COST_OF_AXIS[reader.x])
    if reader.x == "seconds":
        epochs = len(thin(int(table.column("epochs")[rows].max()) + 1, points))
        grid = np.linspace(spent[rows].max(), 0, epochs)[::-1]
    else:
        start = 0 if reader.x == "epoch" else 1
        grid = start + thin(int(spent[rows].max()) + 1 - start, points)
    find, values_a_point = (
        (_mean, MEAN_VALUES) if center == "mean" else (_median, len(rows) + MEAN_VALUES)
    )
    width = max(MAX_VALUES_HELD // values_a_point, 1)
    lines = np.empty((3, len(grid)))
    for start in range(0, len(grid), width):
        with np.errstate(over="ignore", invalid="ignore"):
            lines[:, start : start + width] = find(reader, grid[start : start + width])
        if not reader.used:
            return {}
    if reader.metric in METRICS:
        np.clip(lines[1:], *METRICS[reader.metric].range, out=lines[1:])
    ends = np.sort(spent[reader.used])
    return dict(zip(LINES, (grid, *lines, len(ends) - np.searchsorted(ends, grid)), strict=True))


class _Reader:
    """Streams one group's curves onto a grid, and remembers which runs had the metric."""

    def __init__(self, table: RunTable, load: CurveLoader, rows: Array, metric: str, x: str):
        self.table, self.load, self.rows, self.metric, self.x = table, load, rows, metric, x
        self.used: list[int] = []

    def __call__(self, grid: Array) -> Iterator[tuple[int, Array]]:
        """Each run's seed and values."""
        self.used = []
        curves = iter(self.load(self.table.id[self.rows].tolist()))
        for row in self.rows.tolist():
            if (values := self._sample(row, next(curves), grid)) is not None:
                self.used.append(row)
                yield self.table.seed[row], values

    def _sample(self, row: int, curve: Curve, grid: Array) -> Array | None:
        values = np.asarray(curve.get(self.metric, ()), dtype=float)
        finite = np.isfinite(values)
        if not finite.any():
            return None
        costs = self.table.costs_along(row, curve, COST_OF_AXIS[self.x])
        if not finite.all():
            costs, values = costs[finite], values[finite]
        return values[np.maximum(np.searchsorted(costs, grid, side="right") - 1, 0)]


def _mean(reader: _Reader, grid: Array) -> tuple[Array, Array, Array]:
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


def _median(reader: _Reader, grid: Array) -> Array:
    quartiles, held = np.full((3, len(grid)), np.nan), np.empty((len(reader.rows), len(grid)))
    for at, (_, values) in enumerate(reader(grid)):
        held[at] = values
    if count := len(reader.used):
        levels = [0.5, 0.25, 0.75] if count > 1 else [0.5]
        quartiles[: len(levels)] = np.quantile(held[:count], levels, axis=0, overwrite_input=True)
    return quartiles
