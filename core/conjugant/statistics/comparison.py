"""A against B, on runs that share their seed and all other settings."""

import numpy as np
import scipy

from conjugant.arrays import Array, Mask
from conjugant.errors import InvalidInput
from conjugant.statistics.answers import Answer, check_choice, records
from conjugant.statistics.intervals import ALPHA, Means, Units, divide, t_margin
from conjugant.statistics.labels import label
from conjugant.statistics.pairing import Pairs, pair_runs
from conjugant.statistics.sentences import sentence
from conjugant.statistics.table import COSTS, RunTable, Settings

METRICS = (*COSTS, "correct_rate", "validation_correct_rate", "test_correct_rate", "solved")


def compare(table: RunTable, a: Settings, b: Settings, metric: str | None = None) -> Answer:
    """The ratio a / b of a cost, or the difference a − b in a rate, per cell and overall.

    A side is a mapping from flat fields to values, as scalars or text. Wins and losses are a's.
    """
    pairs = pair_runs(table, a, b)
    metric = metric or _usual_metric(table, pairs.a)
    check_choice("metric", metric, METRICS)
    cells, is_cost = pairs.cells, metric in COSTS
    timed = table.timed[pairs.a] & table.timed[pairs.b]
    if is_cost:
        horizon = _horizon(table, pairs, metric, timed)
        limit = horizon[cells.index]
        first, capped_a = _capped_log_cost(table, pairs.a, metric, limit)
        second, capped_b = _capped_log_cost(table, pairs.b, metric, limit)
    else:
        horizon = np.full(len(cells), np.nan)
        capped_a = capped_b = np.zeros(len(timed), dtype=bool)
        if metric == "solved":
            values = np.where(table.timed, table.solved, np.nan)
        else:
            values = table.column(metric)
        first, second = values[pairs.a], values[pairs.b]

    difference = first - second
    usable = ~np.isnan(difference)
    if len(usable) and not usable.any():
        raise InvalidInput(f"these runs have no {metric!r}; choose another metric", "metric")
    gain = -difference if is_cost else difference
    counted = {
        "pairs": usable,
        "wins": gain > 0,
        "ties": gain == 0,
        "losses": gain < 0,
        "a_capped": capped_a,
        "b_capped": capped_b,
    }
    counts = {name: cells.count(where) for name, where in counted.items()}
    seed = table.seed_index[pairs.a]
    per_cell = _test(first, second, Units.of(cells.index, seed, len(cells)), metric)
    overall = _test(first, second, Units.of(np.zeros_like(seed), seed, 1), metric)
    items = records(cells.keys, per_cell | counts | {"horizon": horizon})
    (total,) = records([{name: int(count.sum()) for name, count in counts.items()}], overall)

    used = np.zeros(len(table), dtype=bool)
    used[pairs.a[usable]] = used[pairs.b[usable]] = True
    answer: Answer = {
        "items": items,
        "overall": total,
        "a": label(a) or "a",
        "b": label(b) or "b",
        "metric": metric,
        "kind": "ratio" if is_cost else "difference",
        "measure": _measure(timed) if is_cost else "rate",
        "group_by": cells.fields,
        "fixed": dict(cells.fixed),
        "diverged": [int((table.outcome[rows] == "diverged").sum()) for rows in (pairs.a, pairs.b)],
        "unpaired": int((pairs.selected & table.finished & ~used).sum()),
        "partial": bool((pairs.selected & ~table.finished).any()),
    }
    return answer | {"sentence": sentence(answer)}


def _usual_metric(table: RunTable, rows: Array) -> str:
    """Where runs do not stop on solving, the cheapest may be the one that gave up first."""
    rates = ("test_correct_rate", "validation_correct_rate", "correct_rate")
    known = (rate for rate in rates if not np.isnan(table.column(rate)[rows]).all())
    return "evaluations" if table.timed[rows].any() else next(known, "evaluations")


def holm(p: Array) -> Array:
    """Holm's step-down adjustment over the tests that have a p."""
    order = np.argsort(p)
    remaining = np.count_nonzero(~np.isnan(p)) - np.arange(len(p))
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * remaining), 1)
    return adjusted


def _measure(timed: Mask) -> str:
    if timed.all():
        return "time to solve"
    return "mixed" if timed.any() else "time spent"


def _horizon(table: RunTable, pairs: Pairs, cost: str, timed: Mask) -> Array:
    """Each cell's greatest cost up to which both sides were watched; NaN if it is not timed."""
    cell, budget, spent = pairs.cells.index[timed], table.budget(cost), table.column(cost)
    sides: list[Array] = []
    for rows in (pairs.a[timed], pairs.b[timed]):
        cut = table.out_of_budget[rows]
        seen, projected = np.full(len(pairs.cells), np.nan), np.full(len(pairs.cells), np.nan)
        np.fmin.at(seen, cell[cut], spent[rows][cut])
        np.fmax.at(projected, cell, np.fmax(budget[rows], spent[rows]))
        sides.append(np.where(np.isnan(seen), projected, seen))
    return np.floor(np.min(sides, axis=0))


def _capped_log_cost(table: RunTable, rows: Array, cost: str, limit: Array) -> tuple[Array, Mask]:
    """A run that has not solved by the limit counts as the limit, however early it gave up."""
    spent = table.column(cost)[rows]
    capped = ~np.isnan(limit) & (~table.solved[rows] | (spent > limit))
    # A network can be right from the start, at 0 epochs.
    return np.log(np.maximum(np.where(capped, limit, spent), 1)), capped


def _test(first: Array, second: Array, units: Units, metric: str) -> dict[str, Array]:
    """Student's paired test of each group, on one mean difference a seed."""
    usable = ~np.isnan(first - second)
    unit, size = units.index[usable], len(units.group)
    count = np.bincount(unit, minlength=size)
    seeds = Units(np.arange(size), units.group, units.groups)
    a, b, means = (
        Means.of(divide(np.bincount(unit, values[usable], size), count), seeds)
        for values in (first, second, first - second)
    )
    centre, error = means.mean, means.standard_error
    if metric == "solved":
        centre, error = _with_one_win_and_one_loss(means)
    # Seeds that all differ alike give no spread to test by, but their signs still count.
    alike = error < 1e-12
    error = np.where(alike, np.nan, error)
    signs = np.where(np.abs(centre) < 1e-12, 1, 0.5 ** (means.seeds - 1.0))
    p = np.where(alike, signs, 2 * scipy.special.stdtr(means.seeds - 1, -np.abs(centre) / error))
    margin, adjusted = t_margin(error, means.seeds), holm(p)

    figures = np.array([a.mean, b.mean, means.mean, centre - margin, centre + margin])
    with np.errstate(over="ignore"):
        figures = np.exp(figures) if metric in COSTS else np.clip(figures, -1, 1)
    better = np.where((centre < 0) == (metric in COSTS), "a", "b")
    return dict(zip(("a_mean", "b_mean", "estimate", "low", "high"), figures, strict=True)) | {
        "p": p,
        "p_adjusted": adjusted,
        "verdict": np.where(adjusted < ALPHA, better, "inconclusive"),
        "seeds": means.seeds,
    }


def _with_one_win_and_one_loss(means: Means) -> tuple[Array, Array]:
    """Bonett and Price's adjustment, without which rare disagreements give too short intervals."""
    size = means.seeds + 2
    centre = means.mean * means.seeds / size
    squares = means.sd**2 * (means.seeds - 1) + means.seeds * means.mean**2 + 2
    return centre, np.sqrt((squares / size - centre**2) / size)
