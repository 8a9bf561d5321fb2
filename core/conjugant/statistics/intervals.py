"""Means and rates with their 95% intervals, for many groups at once.

Runs of one seed share their data and first weights, so the seed is the independent unit.
"""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import scipy  # its parts load on first use
from numpy.typing import ArrayLike

from conjugant.arrays import Array
from conjugant.statistics.strict import plain

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


def divide(top: Array, bottom: Array) -> Array:
    """The quotient, or NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def distinct(numbers: Array) -> tuple[Array, Array]:
    """The distinct whole numbers, rising, and each one's place among them."""
    if not len(numbers) or not 0 <= numbers.min() <= numbers.max() < 2 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    is_there = np.zeros(numbers.max() + 1, bool)  # dense ones need no sorting
    is_there[numbers] = True
    return np.flatnonzero(is_there), (np.cumsum(is_there) - 1)[numbers]


def t_margin(standard_error: Array, seeds: Array) -> Array:
    """Half the width of Student's interval; NaN for fewer than two seeds."""
    sizes, position = np.unique(seeds, return_inverse=True)
    return scipy.special.stdtrit(sizes - 1, 1 - ALPHA / 2)[position] * standard_error


def wilson(rate: Array, seeds: Array) -> tuple[Array, Array]:
    """Wilson's score interval; NaN for fewer than two seeds."""
    size = np.where(seeds > 1, seeds, np.nan)
    centre = (rate + Z**2 / (2 * size)) / (1 + Z**2 / size)
    margin = Z * np.sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    # Rounding must not push a bound past the rate or out of 0…1.
    return np.clip(centre - margin, 0, rate), np.clip(centre + margin, rate, 1)


def holm(p: Array) -> Array:
    """Holm's step-down adjustment over the tests that have a p."""
    order = np.argsort(p)
    remaining = np.count_nonzero(~np.isnan(p)) - np.arange(len(p))
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * remaining), 1)
    return adjusted


@dataclass(frozen=True)
class Units:
    """The distinct (group, seed) pairs among some rows."""

    index: Array
    """Each row's unit."""
    group: Array
    """Each unit's group."""
    groups: int

    @classmethod
    def of(cls, group: Array, seed_index: Array, groups: int) -> "Units":
        span = seed_index.max(initial=0) + 1
        pairs, index = distinct(group * span + seed_index)
        return cls(index, pairs // span, groups)

    @cached_property
    def group_of_row(self) -> Array:
        return self.group[self.index]


@dataclass(frozen=True)
class Means:
    """Each group's mean over its values that are not NaN."""

    count: Array
    seeds: Array
    mean: Array
    sd: Array
    standard_error: Array

    @classmethod
    def of(cls, values: Array, units: Units, overlap: Array | float = 0) -> "Means":
        """`overlap` is each group's, as `RunTable.overlap` gives it."""
        unit, group, size = units.index, units.group_of_row, units.groups
        if not (present := ~np.isnan(values)).all():
            values, unit, group = values[present], unit[present], group[present]
        count = seeds = np.bincount(group, minlength=size)
        # A diverged run's error overflows when squared, which leaves its group without a spread.
        with np.errstate(over="ignore", invalid="ignore"):
            mean = divide(np.bincount(group, values, size), count)
            residuals = values - mean[group]
            squares = np.bincount(group, residuals**2, size)
            sd = np.sqrt(divide(squares, count - 1))
            if len(values) and len(units.group) < len(units.index):  # a seed has several runs
                used = np.bincount(unit, minlength=len(units.group)) > 0
                seeds = np.bincount(units.group[used], minlength=size)
                by_seed = np.bincount(unit, residuals, len(units.group))
                squares = np.bincount(units.group, by_seed**2, size)
        return cls(count, seeds, mean, sd, clustered_error(squares, count, seeds, overlap))

    @property
    def margin(self) -> Array:
        return t_margin(self.standard_error, self.seeds)


def clustered_error(squares: Array, count: Array, seeds: Array, overlap: Array | float) -> Array:
    """A mean's standard error from the squares of each seed's summed residuals.

    With one run a seed this is s.d. × √(1/n + overlap): the usual one if seeds share no rows, and
    otherwise that of C. Nadeau and Y. Bengio, "Inference for the generalization error", 2003.
    """
    return divide(np.sqrt(squares * divide(seeds, seeds - 1) * (1 + seeds * overlap)), count)


def mean_interval(values: ArrayLike) -> tuple[float | None, float | None, float | None]:
    """The mean of independent values and its 95% interval, as (mean, low, high).

    Missing values are left out. Fewer than two have no interval.
    """
    sample = np.asarray(values, dtype=float).ravel()
    means = Means.of(sample, Units(np.arange(len(sample)), np.zeros(len(sample), dtype=int), 1))
    mean, low, high = plain(np.append(means.mean, means.mean + means.margin * [-1, 1]))
    return mean, low, high
