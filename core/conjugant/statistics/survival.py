"""The share of runs solved by each cost, when some were cut off and some can never solve."""

from dataclasses import dataclass

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.statistics.intervals import Z

# Shares are sums of many products, so "exactly half" needs some slack.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Incidence:
    """The Aalen–Johansen estimate, with one row a run, in order of group and then cost.

    A censored run hands its weight on to the runs that went further. A run that ended unsolved for
    any other reason keeps its weight, so giving up early never raises the share.
    """

    groups: int
    group: Array
    cost: Array
    solved: Mask
    share: Array
    seeds: Array
    """How many independent runs the share rests on: those not censored before this cost."""

    @classmethod
    def of(
        cls, group: Array, cost: Array, solved: Mask, censored: Mask, seeds: Array
    ) -> "Incidence":
        """`seeds` counts each group's distinct seeds; the other arrays have one entry a run."""
        # At equal cost, a run that was cut off had its chance to solve.
        order = np.lexsort((cost * 2 + censored, group))
        group, cost, solved, censored = group[order], cost[order], solved[order], censored[order]
        sizes = np.bincount(group, minlength=len(seeds))
        size, start = sizes[group], (np.cumsum(sizes) - sizes)[group]

        def before(values: Array) -> Array:
            sums = np.cumsum(values) - values
            return sums - sums[start]

        further = size - (np.arange(len(group)) - start) - 1
        weight = np.exp(before(np.log1p(censored / np.maximum(further, 1)))) * solved
        share = np.minimum((before(weight) + weight) / size, 1)
        observed = seeds[group] * (size - before(censored.astype(int))) / size
        return cls(len(seeds), group, cost, solved, share, observed)

    def median(self) -> Array:
        """Each group's median cost to solve; NaN unless more than half solve."""
        reaches = self._first(self.share >= 0.5 - _ROUNDING)
        passes = self._first(self.share > 0.5 + _ROUNDING)
        return (reaches + passes) / 2

    def median_interval(self) -> tuple[Array, Array]:
        """The order statistics that the sign test does not reject; NaN for an open end."""
        rank = np.floor((self.seeds + 1 - Z * np.sqrt(self.seeds)) / 2)
        tail = np.where(rank > 0, rank / self.seeds, np.nan)
        low = self._first(self.share >= tail - _ROUNDING)
        high = self._first(self.share > 1 - tail + _ROUNDING)
        return low, high

    def _first(self, where: Mask) -> Array:
        rows = np.flatnonzero(where & self.solved)
        rows = rows[np.diff(self.group[rows], prepend=-1) > 0]
        costs = np.full(self.groups, np.nan)
        costs[self.group[rows]] = self.cost[rows]
        return costs
