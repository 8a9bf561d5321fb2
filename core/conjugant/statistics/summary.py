"""Each group's solved rate, cost and correct rates."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.results.answers import Summary
from conjugant.results.metrics import COSTS, METRICS, Metric
from conjugant.results.records import Outcome
from conjugant.statistics.better import Contests
from conjugant.statistics.groups import Groups, group_runs
from conjugant.statistics.intervals import Means, Units, divide, wilson
from conjugant.statistics.labels import values_text
from conjugant.statistics.strict import records
from conjugant.statistics.survival import SolvingCosts
from conjugant.statistics.table import RunTable

UNSOLVED_OUTCOMES = [outcome for outcome in get_args(Outcome) if outcome != "solved"]


def summarize(table: RunTable, group_by: Sequence[str] | None = None) -> Summary:
    """One flat item a group; by default, one group a configuration.

    `runs` counts finished runs, and every figure rests on those alone. `mean_over` says which of
    them the means of epochs and evaluations cover.
    """
    groups = group_runs(table, group_by)
    units = Units.of(groups.index, table.seed_index, len(groups))
    timed = groups.count(~table.timed) == 0
    success = Means.of(np.where(table.finished, table.solved, np.nan), units)
    rate = np.where(timed, success.mean, np.nan)
    low, high = wilson(rate, success.seeds)

    columns = {
        "runs": success.count,
        "solved": np.where(timed, groups.count(table.solved), np.array(None)),
        "solved_rate": rate,
        "solved_rate_low": low,
        "solved_rate_high": high,
        "mean_over": np.where(timed, "solved runs", "all runs"),
    }
    averaged = table.solved | ~timed[groups.index]
    means = {cost: Means.of(_only(averaged, table.column(cost)), units) for cost in COSTS}
    for cost in COSTS:
        columns |= _mean_columns(METRICS[cost], means[cost])
        columns[f"{cost}_sd"] = means[cost].sd
        columns |= _median_columns(table, groups, cost, timed, success)
    columns |= _ert_columns(table, units, means["evaluations"], rate, low, high)
    finished = np.flatnonzero(table.finished)
    contests = Contests(table, finished, groups.index[finished], len(groups))
    overlaps: dict[str | None, Array] = {s: contests.overlap(s) for s in ("validation", "test")}
    for name, metric in METRICS.items():
        if metric.averaged and not metric.is_cost:
            overlap = overlaps.get(metric.split, 0)
            columns |= _mean_columns(metric, Means.of(table.column(name), units, overlap))
    columns["beats_trivial"] = contests.beat_trivial()
    for name, metrics in (("chosen_by", contests.chosen_by), ("judged_by", contests.judged_by)):
        columns[name] = np.where(success.count > 0, metrics, np.array(None))
    for outcome in UNSOLVED_OUTCOMES:
        columns[outcome] = groups.count(table.finished & (table.outcome == outcome))
    columns["pending"] = groups.count(table.pending)
    for status in ("failed", "cancelled"):
        columns[status] = groups.count(table.status == status)
    columns["tuned"] = _tuned(table, groups)
    columns["partial"] = groups.count(~table.finished) > 0
    return {"items": records(groups.keys, columns), **groups.describe(table)}


def _tuned(table: RunTable, groups: Groups) -> Array:
    """The winning values in words, for each group that is one tuned configuration."""
    texts = np.full(len(groups), None)
    if table.tuned:
        first = np.unique(groups.index, return_index=True)[1]
        is_mixed = groups.count(table.config_id != table.config_id[first][groups.index]) > 0
        for group in np.flatnonzero(~is_mixed):
            texts[group] = values_text(table.tuned.get(table.config_id[first[group]], {})) or None
    return texts


def _only(where: Mask, values: Array) -> Array:
    return np.where(where, values, np.nan)


def _mean_columns(metric: Metric, means: Means) -> dict[str, Array]:
    margin, (least, most) = means.margin, metric.range
    return {
        f"{metric.name}_mean": means.mean,
        f"{metric.name}_mean_low": np.maximum(means.mean - margin, least),
        f"{metric.name}_mean_high": np.minimum(means.mean + margin, most),
    }


def _median_columns(
    table: RunTable, groups: Groups, cost: str, timed: Mask, runs: Means
) -> dict[str, Array]:
    def of(solved: Mask) -> SolvingCosts:
        rows = solved & timed[groups.index]
        return SolvingCosts.of(groups.index[rows], table.column(cost)[rows], runs.count, runs.seeds)

    # At best, each run that the budget cut off had been about to solve.
    seen, at_best = of(table.solved), of(table.solved | table.out_of_budget)
    median = seen.median()
    return {
        f"{cost}_median": median,
        f"{cost}_median_low": at_best.median_bound(upper=False),
        f"{cost}_median_high": seen.median_bound(upper=True),
        f"{cost}_median_above": _only(np.isnan(median), at_best.median()),
    }


def _ert_columns(
    table: RunTable, units: Units, success: Means, rate: Array, low: Array, high: Array
) -> dict[str, Array]:
    """Evaluations to a solution with restarts: one success, and (1 − p) / p failures before it.

    The interval adds the distances to each part's own bounds in quadrature (MOVER). Doubt about p
    matters most when no run failed, so a failure is then priced at the whole budget.
    """
    failure = Means.of(_only(~table.solved, table.column("evaluations")), units)
    budget = Means.of(_only(table.finished, table.budget("evaluations")), units)
    price = np.where(failure.count > 0, failure.mean, budget.mean)
    odds, most_odds, least_odds = (divide(1 - p, p) for p in (rate, low, high))
    ert = success.mean + odds * np.nan_to_num(failure.mean)
    spread = np.hypot(success.margin, odds * np.nan_to_num(failure.margin))
    return {
        "ert": ert,
        "ert_low": np.maximum(ert - np.hypot(spread, (odds - least_odds) * price), 1),
        "ert_high": ert + np.hypot(spread, (most_odds - odds) * price),
    }
