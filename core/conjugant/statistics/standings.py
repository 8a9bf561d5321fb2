"""Groups and methods in order, by what runs are chosen by. No test figure has a say."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from conjugant.arrays import Array
from conjugant.statistics.across import mean_ranks
from conjugant.statistics.better import CHOSEN_BY, Contests
from conjugant.statistics.groups import group_runs, group_settings
from conjugant.statistics.pairing import own_and_shared
from conjugant.statistics.selection import mean_scores
from conjugant.statistics.table import RunTable, Settings
from conjugant.statistics.versions import newest


class Entrants:
    """Which configurations each method has on each problem, by position in `table.configs`."""

    def __init__(
        self, table: RunTable, over: Sequence[str], pinned: Mapping[str, str] | None = None
    ) -> None:
        configs = table.configs
        self.methods = group_settings(configs, over)
        everyone = np.arange(len(configs))
        sides = [each.tolist() for each in self.methods.members(everyone >= 0, everyone)]
        sides, self.left_out = newest(table, sides, pinned)
        self.own, shared = own_and_shared(configs, [side for side in sides if side], set(over))
        self.kept = [at for side in sides for at in side]
        self.problems = group_settings(
            [{f: configs[at].get(f) for f in shared} for at in self.kept]
        )
        self.configs: list[dict[int, list[int]]] = [{} for _ in self.problems.keys]
        for at, problem in zip(self.kept, self.problems.index.tolist(), strict=True):
            self.configs[problem].setdefault(int(self.methods.index[at]), []).append(at)


def standings(table: RunTable, group_by: Sequence[str] | None) -> Array:
    """Each group's place from 0, shared by equals, or inf if none of its runs has finished.

    Groups that are chosen by different metrics follow one another.
    """
    groups, rows = group_runs(table, group_by), np.flatnonzero(table.finished)
    index = groups.index[rows]
    chosen_by = Contests(table, rows, index, len(groups)).chosen_by
    kind = np.array([CHOSEN_BY.index(name) for name in chosen_by.tolist()], int)
    scores = mean_scores(
        Contests(table, rows, kind[index], len(CHOSEN_BY)).scores(), index, len(groups)
    )
    keys = np.column_stack((kind, np.nan_to_num(scores)))
    return np.where(np.isnan(scores), np.inf, np.unique(keys, axis=0, return_inverse=True)[1])


def leaders(table: RunTable, over: Sequence[str]) -> list[tuple[Settings, float]]:
    """The methods that `over` tells apart, the best first, with the mean share of rivals ahead.

    A method stands at its best setting on each problem. One that has met no rival is left out.
    """
    entrants, problem_of = Entrants(table, over), np.full(len(table.configs), -1)
    problem_of[entrants.kept] = entrants.problems.index
    rows = np.flatnonzero(table.finished & (problem_of[table.config_index] >= 0))
    config = table.config_index[rows]
    scores = Contests(table, rows, problem_of[config], len(entrants.problems)).scores()
    means = np.nan_to_num(mean_scores(scores, config, len(table.configs)), nan=np.inf)

    shares: list[list[float]] = [[] for _ in entrants.methods.keys]
    for methods in entrants.configs:
        best = {method: means[own].min() for method, own in methods.items()}
        best = {method: score for method, score in best.items() if score < np.inf}
        if len(best) > 1:
            for method, rank in zip(best, mean_ranks(np.array([*best.values()])), strict=True):
                shares[method].append((rank - 1) / (len(best) - 1))
    found = [(k, fmean(own)) for k, own in zip(entrants.methods.keys, shares, strict=True) if own]
    return sorted(found, key=lambda each: each[1])
