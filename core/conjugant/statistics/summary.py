"""Each group's solved rate, cost and correct rates."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.results.records import Outcome
from conjugant.statistics.answers import Answer, records
from conjugant.statistics.groups import Groups, group_runs
from conjugant.statistics.intervals import Means, Units, divide, wilson
from conjugant.statistics.survival import Incidence
from conjugant.statistics.table import COSTS, RunTable

RATES = ("correct_rate", "validation_correct_rate", "test_correct_rate", "baseline_correct_rate")
UNSOLVED_OUTCOMES = [outcome for outcome in get_args(Outcome) if outcome != "solved"]


def summarize(table: RunTable, group_by: Sequence[str] | None = None) -> Answer:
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
        columns |= _mean_columns(cost, means[cost], np.inf)
        columns[f"{cost}_sd"] = means[cost].sd
        columns |= _median_columns(table, groups, cost, timed, success.seeds)
    columns |= _ert_columns(table, units, means["evaluations"], rate, low, high)
    for name in RATES:
        columns |= _mean_columns(name, Means.of(table.column(name), units), 1)
    for name in ("error", "best_epoch", "seconds"):
        columns[f"{name}_mean"] = Means.of(table.column(name), units).mean
    for outcome in UNSOLVED_OUTCOMES:
        columns[outcome] = groups.count(table.finished & (table.outcome == outcome))
    columns["pending"] = groups.count(table.pending)
    for status in ("failed", "cancelled"):
        columns[status] = groups.count(table.status == status)
    columns["partial"] = groups.count(~table.finished) > 0
    return {"items": records(groups.keys, columns), **groups.describe(), "partial": table.partial}


def _only(where: Mask, values: Array) -> Array:
    return np.where(where, values, np.nan)


def _mean_columns(name: str, means: Means, most: float) -> dict[str, Array]:
    margin = means.margin
    return {
        f"{name}_mean": means.mean,
        f"{name}_mean_low": np.maximum(means.mean - margin, 0),
        f"{name}_mean_high": np.minimum(means.mean + margin, most),
    }


def _median_columns(
    table: RunTable, groups: Groups, cost: str, timed: Mask, seeds: Array
) -> dict[str, Array]:
    rows = table.finished & timed[groups.index]
    group, spent, censored = groups.index[rows], table.column(cost)[rows], table.out_of_budget[rows]
    incidence = Incidence.of(group, spent, table.solved[rows], censored, seeds)
    median = incidence.median()
    low, high = incidence.median_interval()
    furthest = np.full(len(groups), np.nan)
    np.fmax.at(furthest, group[censored], spent[censored])
    return {
        f"{cost}_median": median,
        f"{cost}_median_low": low,
        f"{cost}_median_high": high,
        f"{cost}_median_above": _only(np.isnan(median), furthest),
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
