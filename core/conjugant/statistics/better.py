"""What "better" means. Every verdict, choice and order comes from this file.

| Runs of a contest       | Are chosen by        | Are judged by                             |
| stop on solving         | evaluations to solve | the same; if none solved, the correct rate |
| have a validation split | validation           | the test split, or else validation        |
| others                  | final training error | the same                                  |

A diverged run is the worst of its contest, time spent without solving wins nothing, and nothing is
chosen by the test split.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.results.metrics import METRICS, RATE, Metric
from conjugant.statistics.groups import greatest
from conjugant.statistics.intervals import Means, Units
from conjugant.statistics.table import RunTable

SOLVED = Metric("solved", "solved", "Whether it solved.", lambda _: None, RATE, "higher")
COMPARABLE = {name: metric for name, metric in METRICS.items() if metric.better} | {
    "solved": SOLVED
}
# In the order in which they apply.
CHOSEN_BY = ("evaluations", "validation_correct_rate", "validation_error", "error")
LEAST_ERROR = 1e-30  # so that an exact fit has a logarithm
ROUNDING = 1e-6  # a ratio nearer 1 than this is a tie: single precision cannot tell
TIE_BREAK = 1e-9  # too little to outweigh one pattern or one evaluation


@dataclass(frozen=True, eq=False)
class Contests:
    """Sets of finished runs, each to be measured by one metric. A run may be in several."""

    table: RunTable
    rows: Array
    index: Array  # the contest of each entry of `rows`
    count: int

    def any(self, marks: Mask) -> Mask:
        """The contests in which any entry is marked."""
        return np.bincount(self.index[marks], minlength=self.count) > 0

    def have(self, name: str) -> Mask:
        """The contests whose runs all have this metric, unless divergence took it."""
        present = ~np.isnan(self.table.column(name)[self.rows])
        return self.any(present) & ~self.any(~present & ~self.table.diverged[self.rows])

    @cached_property
    def timed(self) -> Mask:
        timed = self.table.timed[self.rows]
        return self.any(timed) & ~self.any(~timed)

    def horizon(self, cost: str) -> Array:
        """The greatest cost up to which all were watched; NaN where runs do not stop on solving."""
        least = -greatest(-self.table.watched(cost)[self.rows], self.index, self.count)
        return np.where(self.timed, least, np.nan)

    def capped(self, cost: str) -> Mask:
        """The entries that had not solved by the horizon."""
        limit, spent = self.horizon(cost)[self.index], self.table.column(cost)[self.rows]
        return ~np.isnan(limit) & (~self.table.solved[self.rows] | (spent > limit))

    def none_solved(self, cost: str) -> Mask:
        return self.timed & ~self.any(~self.capped(cost))

    @cached_property
    def chosen_by(self) -> Array:
        """The name of each contest's metric for choosing among methods or settings."""
        applies = [self.timed, *map(self.have, CHOSEN_BY[1:-1])]
        return np.select(applies, CHOSEN_BY[:-1], CHOSEN_BY[-1])

    @cached_property
    def judged_by(self) -> Array:
        """The name of each contest's metric for a verdict."""
        instead = {
            "correct_rate": self.none_solved("evaluations"),
            "test_correct_rate": self.chosen_by == "validation_correct_rate",
            "test_error": self.chosen_by == "validation_error",
        }
        applies = [where & self.have(name) for name, where in instead.items()]
        return np.select(applies, list(instead), self.chosen_by)

    def values(self, name: str) -> Array:
        """Each entry on the scale of its comparison, which for a ratio is the logarithm."""
        table, rows, metric = self.table, self.rows, COMPARABLE[name]
        if metric is SOLVED:
            return np.where(self.timed[self.index], table.solved[rows], np.nan)
        values = table.column(name)[rows]
        if metric.is_cost:
            # However early a run gave up, it counts as the horizon. A network can be right from
            # the start, at 0 epochs.
            limit = self.horizon(name)[self.index]
            least = 1 if metric.kind is int else LEAST_ERROR
            return np.log(np.maximum(np.where(self.capped(name), limit, values), least))
        if metric.compared_as == "ratio":
            values = np.log(np.maximum(values, LEAST_ERROR))
        return self._with_diverged_worst(values, metric)

    def _with_diverged_worst(self, values: Array, metric: Metric) -> Array:
        """At the bad end of the range. If that is open, ten times the worst error, or 1 below."""
        diverged = self.table.diverged[self.rows]
        if not diverged.any():
            return values
        sign, is_ratio = badness(metric), metric.compared_as == "ratio"
        worst = np.full(self.count, metric.range[sign > 0], float)
        if is_ratio or np.isinf(worst).any():
            sound = greatest(sign * np.where(diverged, np.nan, values), self.index, self.count)
            worst = sign * (np.nan_to_num(sound, neginf=0) + (math.log(10) if is_ratio else 1))
        # Where the other runs lack this metric, so does a diverged one.
        applies = self.have(metric.name) | ~self.any(~diverged)
        return np.where(diverged & applies[self.index], worst[self.index], values)

    def scores(self) -> Array:
        """Each entry's score for choosing, the least being the best."""
        scores = np.full(len(self.rows), np.nan)
        for name in np.unique(self.chosen_by).tolist():
            scores = np.where((self.chosen_by == name)[self.index], self._scores_by(name), scores)
        return scores

    def _scores_by(self, name: str) -> Array:
        table, rows = self.table, self.rows
        if name == "evaluations":
            # An unsolved run costs the largest budget, so that a short one earns nothing.
            price = greatest(table.budget(name)[rows], self.index, self.count)[self.index]
            cost = np.log(np.where(table.solved[rows], table.column(name)[rows], np.fmax(price, 1)))
            wrong = np.where(table.solved[rows], 0, 1 - self.values("correct_rate"))
            return cost + TIE_BREAK * (np.nan_to_num(wrong, nan=1) + ~table.solved[rows])
        scores = badness(COMPARABLE[name]) * self.values(name)
        if name == "validation_correct_rate":
            scores += TIE_BREAK * np.nan_to_num(self.values("validation_error"))
        return scores

    def overlap(self, split: str | None) -> Array:
        most = greatest(self.table.overlap(split)[self.rows], self.index, self.count)
        return np.maximum(most, 0)

    def beat_trivial(self, metrics: Array | None = None) -> Array:
        """Whether the test split shows a lead over always guessing the commonest class.

        That is by the correct rate. In a contest whose metric weighs all classes alike, a lead in
        that metric will do too. None without such rates.
        """
        trivial = self.table.column("trivial_correct_rate")[self.rows]
        if np.isnan(trivial).all():
            return np.full(self.count, None)
        beats, known = self._leads("test_correct_rate", trivial)
        # Guessing has a balanced rate of 1 / classes, which is at most this.
        for kind, guessing in (("balanced_rate", np.minimum(trivial, 0.5)), ("auc", 0.5)):
            if metrics is not None and (uses := np.char.endswith(metrics.astype(str), kind)).any():
                beats |= uses & self._leads(f"test_{kind}", guessing)[0]
        return np.where(known, beats, np.array(None))

    def _leads(self, name: str, guessing: Array | float) -> tuple[Mask, Mask]:
        """Where a lead is shown, and where there are values. One seed's own lead decides."""
        units = Units.of(self.index, self.table.seed_index[self.rows], self.count)
        means = Means.of(self.table.column(name)[self.rows] - guessing, units, self.overlap("test"))
        return means.mean - np.nan_to_num(means.margin) > 1e-12, means.count > 0


def in_own_units(values: Array, name: str) -> Array:
    """Back from the scale of `Contests.values`."""
    with np.errstate(over="ignore"):
        return np.exp(values) if COMPARABLE[name].compared_as == "ratio" else values


def badness(metric: Metric) -> int:
    """The sign that makes more of the metric worse."""
    return 1 if metric.better == "lower" else -1
