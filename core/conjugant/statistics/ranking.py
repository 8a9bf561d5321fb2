"""Groups and methods in order, by what runs are chosen by."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from conjugant.arrays import Array
from conjugant.statistics.better import CHOSEN_BY, Contests
from conjugant.statistics.groups import Groups, group_runs, group_settings
from conjugant.statistics.intervals import divide
from conjugant.statistics.pairing import own_and_shared
from conjugant.statistics.table import RunTable, Settings
from conjugant.statistics.versions import newest

DIGITS = 13  # of a mean score; the rest depends on the order of the sum


def standings(table: RunTable, group_by: Sequence[str] | None) -> Array:
    """Each group's place from 0, shared by equals, or inf if none of its runs has finished.

    Groups that are chosen by different metrics follow one another.
    """
    groups, rows = group_runs(table, group_by), np.flatnonzero(table.finished)
    index = groups.index[rows]
    chosen_by = Contests(table, rows, index, len(groups)).chosen_by
    kind = np.array([CHOSEN_BY.index(name) for name in chosen_by.tolist()], int)
    scores = _means(Contests(table, rows, kind[index], len(CHOSEN_BY)).scores(), index, len(groups))
    keys = np.column_stack((kind, np.nan_to_num(scores)))
    return np.where(np.isnan(scores), np.inf, np.unique(keys, axis=0, return_inverse=True)[1])


def leaders(table: RunTable, over: Sequence[str]) -> list[tuple[Settings, float]]:
    """The methods that `over` tells apart, the best first, with the mean share of rivals ahead.

    A method stands at its best setting on each problem. One that has met no rival is left out.
    """
    methods = group_settings(table.configs, over)
    sides, _ = newest(table, _members(methods))
    _, shared = own_and_shared(table.configs, sides, set(over))
    problems = group_settings(table.configs, shared)
    kept = np.isin(table.config_index, [at for side in sides for at in side])
    rows = np.flatnonzero(table.finished & kept)
    config = table.config_index[rows]
    scores = Contests(table, rows, problems.index[config], len(problems)).scores()
    means = _means(scores, config, len(table.configs))

    shares: list[list[float]] = [[] for _ in methods.keys]
    for configs in _members(problems):
        best: dict[int, float] = {}
        for at in sorted((at for at in configs if not np.isnan(means[at])), key=means.__getitem__):
            best.setdefault(methods.index[at], means[at])
        ordered = list(best.values())
        for method, score in best.items() if len(best) > 1 else ():
            ahead, not_behind = bisect_left(ordered, score), bisect_right(ordered, score) - 1
            shares[method].append((ahead + not_behind) / 2 / (len(best) - 1))
    found = [(key, fmean(own)) for key, own in zip(methods.keys, shares, strict=True) if own]
    return sorted(found, key=lambda each: each[1])


def _members(groups: Groups) -> list[list[int]]:
    everyone = np.arange(len(groups.index))
    return [each.tolist() for each in groups.members(everyone >= 0, everyone)]


def _means(scores: Array, group: Array, groups: int) -> Array:
    sums, counts = np.bincount(group, scores, groups), np.bincount(group, minlength=groups)
    return divide(sums, counts).round(DIGITS)
