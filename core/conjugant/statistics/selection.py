"""A method at the best of its settings, chosen on other seeds than the one that is judged.

Each seed is judged with the setting that did best on the seeds before it. Apart from the first,
no two then bear on each other's choice, so the paired test stays near its level. Choosing on all
the others would not: with 30 equal settings and 100 seeds it names a winner almost half the time.
"""

from collections.abc import Sequence

import numpy as np

from conjugant.arrays import Array
from conjugant.statistics.better import Contests
from conjugant.statistics.groups import Groups
from conjugant.statistics.intervals import divide
from conjugant.statistics.table import RunTable

DIGITS = 13  # of a mean score; the rest depends on the order of the sum


def scores_within(table: RunTable, contests: Sequence[Sequence[Array]]) -> Array:
    """For each row of the table, its score for choosing. A contest is several arrays of rows."""
    rows = [np.concatenate(parts) for parts in contests]
    index = np.arange(len(rows)).repeat(list(map(len, rows)))
    entered, scores = Contests(table, np.concatenate(rows), index, len(rows)), np.zeros(len(table))
    scores[entered.rows] = entered.scores()
    return scores


def at_its_best(table: RunTable, settings: Sequence[Array], scores: Array, judged: Array) -> Array:
    """One row for each seed in `judged`, unless the setting chosen for it lacks that seed.

    `settings` has each one's finished rows.
    """
    settings = [rows for rows in settings if np.isin(table.seed[rows], judged).any()]
    if len(settings) < 2:
        return settings[0] if settings else np.empty(0, int)
    rows = np.concatenate(settings)
    setting = np.arange(len(settings)).repeat(list(map(len, settings)))
    # Seeds that are not judged share a first column, so that they count towards every choice.
    seed = table.seed[rows]
    column = np.where(np.isin(seed, judged), np.searchsorted(judged, seed) + 1, 0)
    shape = len(settings), len(judged) + 1
    place = np.ravel_multi_index((setting, column), shape)

    def before_each_seed(values: Array) -> Array:
        by_seed = np.bincount(place, values, shape[0] * shape[1]).reshape(shape)
        earlier = by_seed.cumsum(axis=1)[:, :-1]
        if not (column == 0).any():  # the first seed has none before it
            earlier[:, 0] = by_seed[:, 2:].sum(axis=1)
        return earlier

    means = divide(before_each_seed(scores[rows]), before_each_seed(np.ones(len(rows))))
    chosen = np.where(np.isnan(means).all(axis=0), -1, np.nan_to_num(means, nan=np.inf).argmin(0))
    taken = rows[(column > 0) & (setting == chosen[column - 1])]
    return taken[np.argsort(table.seed[taken])]


def trial_scores(table: RunTable, searches: Sequence[Sequence[int]]) -> list[tuple[str, Array]]:
    """For each search, its metric and the mean score of each trial; NaN until all its runs finish.

    A search lists its trials' configurations by id.
    """
    by_config = Groups([], table.configs, table.config_index, [], {})
    rows_of = dict(
        zip(table.config_ids, by_config.members(table.finished, table.seed), strict=True)
    )
    for config_id in np.unique(table.config_id[~table.finished]).tolist():
        del rows_of[config_id]
    trials = [rows_of.get(each, np.empty(0, int)) for search in searches for each in search]
    trial = np.arange(len(trials)).repeat(list(map(len, trials)))
    search_of = np.arange(len(searches)).repeat(list(map(len, searches)))
    rows = np.concatenate([np.empty(0, int), *trials])
    contests = Contests(table, rows, search_of[trial], len(searches))
    means = mean_scores(contests.scores(), trial, len(trials))
    each_search = np.split(means, np.cumsum(list(map(len, searches)), dtype=int))[:-1]
    return list(zip(contests.chosen_by.tolist(), each_search, strict=True))


def winners(table: RunTable, searches: Sequence[Sequence[int]]) -> list[int | None]:
    """The position of each search's first best trial, or None while any has no score."""
    return [
        None if np.isnan(scores).any() else int(scores.argmin())
        for _, scores in trial_scores(table, searches)
    ]


def mean_scores(scores: Array, group: Array, groups: int) -> Array:
    sums, counts = np.bincount(group, scores, groups), np.bincount(group, minlength=groups)
    return divide(sums, counts).round(DIGITS)
