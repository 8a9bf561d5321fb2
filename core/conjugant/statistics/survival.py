"""The share of runs seen to have solved by each cost. It never extrapolates past a budget."""

from dataclasses import dataclass

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.statistics.intervals import Z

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

    def median(self) -> Array:
        """Each group's median cost to solve; NaN unless more than half solve."""
        reaches = self._first(self.share >= 0.5 - _ROUNDING)
        passes = self._first(self.share > 0.5 + _ROUNDING)
        return (reaches + passes) / 2

    def median_bound(self, upper: bool) -> Array:
        """The last order statistic that the sign test does not reject; NaN for an open end."""
        rank = np.floor((self.seeds + 1 - Z * np.sqrt(self.seeds)) / 2)
        tail = np.where(rank > 0, rank / self.seeds, np.nan)
        if upper:
            return self._first(self.share > 1 - tail + _ROUNDING)
        return self._first(self.share >= tail - _ROUNDING)

    def _first(self, where: Mask) -> Array:
        rows = np.flatnonzero(where & self.solved)
        rows = rows[np.diff(self.group[rows], prepend=-1) > 0]
        costs = np.full(self.groups, np.nan)
        costs[self.group[rows]] = self.cost[rows]
        return costs
