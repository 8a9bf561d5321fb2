"""Groups and methods in order, by what runs are chosen by, and the best of each problem."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.results.answers import Row, Summary
from conjugant.statistics.across import mean_ranks
from conjugant.statistics.better import CHOSEN_BY, COMPARABLE, ROUNDING, Contests, badness
from conjugant.statistics.groups import Groups, greatest, group_runs, group_settings
from conjugant.statistics.labels import MAIN_FAMILIES, field_order
from conjugant.statistics.pairing import own_and_shared
from conjugant.statistics.selection import mean_scores
from conjugant.statistics.table import RunTable, Settings
from conjugant.statistics.versions import newest

OF_THE_DATA = ("dataset", "dimension", "data_seed")  # among which there is no best


def series_fields(fields: Sequence[str]) -> list[str]:
    """What is set side by side: optimizers, or else losses, or else the last field."""
    for family in ("optimizer", "loss"):
        if chosen := [field for field in fields if field.partition(".")[0] == family]:
            return chosen
    return list(fields[-1:])


def method_fields(fields: Sequence[str]) -> list[str]:
    """What makes a method: optimizers or losses go by name, each at its best parameters."""
    own = field_order(series_fields(fields))
    return own[:1] if own and own[0] in MAIN_FAMILIES else own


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


def with_places(answer: Mapping[str, Any], table: RunTable) -> Iterator[Row]:
    """The answer's items, each with its group's `place`, by which figures keep the best lines."""
    groups = group_runs(table, answer["group_by"])
    places = dict(
        zip((tuple(k.values()) for k in groups.keys), standings(table, groups), strict=True)
    )
    for item in answer["items"]:
        yield item | {"place": _whole(places[tuple(item[field] for field in groups.fields)])}


def with_best(answer: Summary, table: RunTable) -> Summary:
    """Gives each item its `place`, and the best of each problem the metric that it is `best_by`."""
    groups = group_runs(table, answer["group_by"])
    places = standings(table, groups)
    best = _best_by(table, groups, places)
    for item, place, metric in zip(answer["items"], places, best, strict=True):
        item |= {"place": _whole(place), "best_by": metric}
    return answer


def _whole(place: float) -> int | None:
    return int(place) if np.isfinite(place) else None


def _best_by(table: RunTable, groups: Groups, places: Array) -> list[str | None]:
    """As in a verdict, each method enters at its best setting, and the problem's metric judges."""
    varied, rows = series_fields(groups.fields), np.flatnonzero(table.finished)
    if not len(rows) or not varied or varied[0].partition(".")[0] in OF_THE_DATA:
        return [None] * len(groups)
    shared = [field for field in groups.fields if field not in varied]
    problem = group_settings(groups.keys, shared).index
    entrant = group_settings(groups.keys, shared + method_fields(groups.fields)).index
    enters = np.isfinite(places) & (places == -greatest(-places, entrant, len(groups))[entrant])

    rows = rows[enters[groups.index[rows]]]
    group = groups.index[rows]
    contests, scores = Contests(table, rows, problem[group], len(groups)), np.zeros(len(rows))
    for name in np.unique(contests.judged_by).tolist():
        values = badness(COMPARABLE[name]) * contests.values(name)
        scores = np.where((contests.judged_by == name)[contests.index], values, scores)
    means = mean_scores(scores, group, len(groups))
    is_best = means < -greatest(-means, problem, len(groups))[problem] + ROUNDING
    # Where all are equal, or there is only one, none is the best.
    has_worse = np.bincount(problem, np.isfinite(places) & ~is_best)[problem] > 0
    found: list[str | None] = np.where(
        is_best & has_worse, contests.judged_by[problem], np.array(None)
    ).tolist()
    return found


def standings(table: RunTable, groups: Groups) -> Array:
    """Each group's place from 0, shared by equals, or inf if none of its runs has finished.

    Groups that are chosen by different metrics follow one another.
    """
    rows = np.flatnonzero(table.finished)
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
