"""The share of runs seen to have solved by each cost. It never extrapolates past a budget."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.statistics.intervals import Z, divide

_ROUNDING = 1e-9  # shares and ranks have different denominators


@dataclass(frozen=True)
class Incidence:
    """One row a run, in order of group and then cost."""

    groups: int
    group: Array
    cost: Array
    solved: Mask
    share: Array
    seeds: Array
    """How many independent runs the share rests on."""

    @classmethod
    def of(cls, group: Array, cost: Array, solved: Mask, seeds: Array) -> "Incidence":
        """`seeds` counts each group's distinct seeds; the other arrays have one entry a run."""
        order = np.lexsort((cost, group))
        group, cost, solved = group[order], cost[order], solved[order]
        sizes = np.bincount(group, minlength=len(seeds))
        successes = np.cumsum(solved)
        in_earlier_groups: Array = (successes - solved)[(np.cumsum(sizes) - sizes)[group]]
        share = (successes - in_earlier_groups) / sizes[group]
        return cls(len(seeds), group, cost, solved, share, seeds[group])


@dataclass(frozen=True)
class SolvingCosts:
    """The order statistics of each group's costs to solve, among all of its runs."""

    costs: Array  # of the solved runs, in order of group and then cost
    solved: Array  # how many of each group
    sizes: Array
    seeds: Array

    @classmethod
    def of(cls, group: Array, cost: Array, sizes: Array, seeds: Array) -> "SolvingCosts":
        """From the solved runs alone. `sizes` and `seeds` count all of each group's."""
        costs, solved = cost[np.argsort(group, kind="stable")], np.bincount(group, None, len(sizes))
        # Sorting values in place is ten times as quick as finding their order.
        for start, stop in pairwise([0, *np.cumsum(solved).tolist()]):
            costs[start:stop].sort()
        return cls(costs, solved, sizes, seeds)

    def median(self) -> Array:
        """Each group's median cost to solve; NaN unless more than half solve."""
        return (self._reaching(0.5 - _ROUNDING) + self._reaching(0.5 + _ROUNDING)) / 2

    def median_bound(self, upper: bool) -> Array:
        """The last order statistic that the sign test does not reject; NaN for an open end."""
        rank = np.floor((self.seeds + 1 - Z * np.sqrt(self.seeds)) / 2)
        tail = divide(np.where(rank > 0, rank, np.nan), self.seeds)
        return self._reaching(1 - tail + _ROUNDING if upper else tail - _ROUNDING)

    def _reaching(self, share: Array | float) -> Array:
        """The cost by which that share of each group had solved, or NaN if it never had."""
        needed = np.ceil(share * self.sizes)
        is_reached = (needed >= 1) & (needed <= self.solved)
        places = (np.cumsum(self.solved) - self.solved + needed - 1)[is_reached]
        found = np.full(len(self.sizes), np.nan)
        found[is_reached] = self.costs[places.astype(int)]
        return found
