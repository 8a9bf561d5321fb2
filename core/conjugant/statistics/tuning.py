"""What tuning tried, what won, and what fewer trials would have found."""

import numpy as np
import scipy

from conjugant.arrays import Array
from conjugant.results.answers import Row, Trial, Tuning
from conjugant.spec.ranges import Range
from conjugant.statistics.better import COMPARABLE, badness, in_own_units
from conjugant.statistics.curves import thin
from conjugant.statistics.groups import group_settings
from conjugant.statistics.selection import trial_scores
from conjugant.statistics.strict import plain
from conjugant.statistics.table import RunTable, Search

EDGE = 0.05  # the share of a range, at either end, in which a winner may have been cut short
MOST_BUDGETS = 64
DIGITS = 7  # of a score, which leaves out what breaks ties


def describe_tuning(table: RunTable) -> Tuning:
    """One item a search, from a table of trials. Scores are those that chose, so they flatter."""
    # A later sweep that reuses a search repeats it.
    searches = list({tuple(each.trials): each for each in table.searches}.values())
    searches = [each for each in searches if table.settings.keys() & set(each.trials)]
    groups = group_settings([_searched(table, each) for each in searches])
    diverged = np.bincount(table.config_index[table.diverged], minlength=len(table.configs))
    by_id = dict(zip(table.config_ids, diverged.tolist(), strict=True))
    scored = trial_scores(table, [each.trials for each in searches])
    items = [
        {**groups.keys[groups.index[at]]}
        | _search(table, searches[at], scored[at][0], scored[at][1], by_id)
        for at in np.argsort(groups.index, kind="stable").tolist()
    ]
    return {
        "items": items,
        "group_by": groups.fields,
        "fixed": dict(groups.fixed),
        "sweeps": table.sweeps_of(),
        "partial": table.partial,
    }


def _searched(table: RunTable, search: Search) -> Row:
    one = next(table.settings[each] for each in search.trials if each in table.settings)
    return {**one, **search.in_words()}


def _search(
    table: RunTable, search: Search, metric: str, scores: Array, diverged: dict[int, int]
) -> Row:
    def shown(own: Array) -> list[float | None]:
        values = in_own_units(badness(COMPARABLE[metric]) * own, metric)
        return [value and float(f"{value:.{DIGITS}g}") for value in plain(values)]

    trials, winner = [], None
    for config_id, score in zip(search.trials, shown(scores), strict=True):
        if config_id in table.settings:
            values: Row = {field: table.settings[config_id][field] for field in search.ranges}
            trials.append(Trial(values=values, score=score, diverged=diverged[config_id]))
            winner = trials[-1] if config_id == search.winner else winner
    known = scores[~np.isnan(scores)]
    budgets = 1 + thin(len(known), MOST_BUDGETS)
    return {
        "metric": metric,
        "ranges": {field: {r.scale: [r.low, r.high]} for field, r in search.ranges.items()},
        "winner": winner,
        "at_edge": [
            field
            for field, searched in search.ranges.items()
            if winner
            and _is_at_edge(searched, winner["values"][field], [t["values"][field] for t in trials])
        ],
        "trials": trials,
        "budgets": budgets.tolist(),
        "expected_best": shown(expected_least(known, budgets)),
    }


def _is_at_edge(searched: Range, value: float, tried: list[float]) -> bool:
    return value in (min(tried), max(tried)) or not EDGE < searched.share(value) < 1 - EDGE


def expected_least(scores: Array, budgets: Array) -> Array:
    """The mean, over every way to pick so many of the trials, of the least score among them."""
    count, picks = len(scores), budgets[:, None]
    left = count - np.arange(count + 1)
    # The chance that all the picks lie among the `left` worst: C(left, picks) / C(count, picks).
    log_ways = scipy.special.gammaln(left + 1) - scipy.special.gammaln(
        np.maximum(left - picks, -1) + 1
    )
    none_better = np.exp(log_ways - log_ways[:, :1])
    return -np.diff(none_better, axis=1) @ np.sort(scores)
