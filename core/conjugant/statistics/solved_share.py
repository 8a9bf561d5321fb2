"""Profiles: the share of each group's runs that has solved, against cost."""

from collections.abc import Sequence

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.errors import InvalidInput
from conjugant.results.answers import Profiles
from conjugant.results.metrics import COSTS
from conjugant.statistics.curves import thin
from conjugant.statistics.groups import group_runs
from conjugant.statistics.intervals import Units, wilson
from conjugant.statistics.strict import check_at_least, check_choice, plain
from conjugant.statistics.survival import Incidence
from conjugant.statistics.table import CurveLoader, RunTable


def profiles(
    table: RunTable,
    cost: str = "evaluations",
    group_by: Sequence[str] | None = None,
    load: CurveLoader | None = None,
    target: float | None = None,
    points: int | None = None,
) -> Profiles:
    """One item a group, with the steps `x`, `y`, `low` and `high`.

    With a `target`, a run solves when its correct rate first reaches it, whatever its stopping
    rule. `left_out` counts the finished runs that have no such time to measure.
    """
    check_choice("cost", cost, COSTS)
    check_at_least("points", points, 2)
    groups = group_runs(table, group_by)
    if target is None:
        counted, solved, spent = table.finished & table.timed, table.solved, table.column(cost)
    elif not 0 < target <= 1:
        raise InvalidInput(f"must be a correct rate above 0 and at most 1, not {target}", "target")
    elif load is None:
        raise InvalidInput("a target needs the runs' curves", "load")
    else:
        counted, solved, spent = _first_crossings(table, load, cost, target)

    group, censored = groups.index[counted], table.out_of_budget & ~solved
    units = Units.of(group, table.seed_index[counted], len(groups))
    seeds = np.bincount(units.group, minlength=len(groups))
    incidence = Incidence.of(group, spent[counted], solved[counted], seeds)
    low, high = wilson(incidence.share, incidence.seeds)
    lists = {"x": incidence.cost, "y": incidence.share, "low": low, "high": high}
    kinds = {"runs": counted, "solved": solved, "censored": censored}
    kinds |= {"diverged": table.diverged, "stalled": table.stalled}
    counts = {name: groups.count(counted & where) for name, where in kinds.items()}
    runs = counts["runs"]
    unfinished, ends = groups.count(~table.finished), np.cumsum(runs)

    items = []
    for index in np.flatnonzero(runs).tolist():
        steps = _steps(incidence, ends[index] - runs[index], ends[index])
        steps = steps[thin(len(steps), points)]
        items.append(
            {
                **groups.keys[index],
                **{name: int(count[index]) for name, count in counts.items()},
                "partial": bool(unfinished[index]),
                **{name: plain(values[steps]) for name, values in lists.items()},
            }
        )
    return {
        "items": items,
        **groups.describe(table),
        "cost": cost,
        "target": None if target is None else float(target),
        "points": points,
        "left_out": int((table.finished & ~counted).sum()),
    }


def _steps(incidence: Incidence, start: int, end: int) -> Array:
    """One row for each cost at which a run solved, and for the greatest cost seen."""
    cost = incidence.cost[start:end]
    rows = np.flatnonzero(incidence.solved[start:end] | (np.arange(len(cost)) == cost.argmax()))
    return start + rows[np.diff(cost[rows], append=np.inf) > 0]


def _first_crossings(
    table: RunTable, load: CurveLoader, cost: str, target: float
) -> tuple[Mask, Mask, Array]:
    """Which runs have a correct rate, which reach the target, and at what cost they do or end."""
    counted, solved = np.zeros((2, len(table)), dtype=bool)
    spent, rows = table.column(cost).copy(), np.flatnonzero(table.finished)
    for row, curve in zip(rows.tolist(), load(table.id[rows].tolist()), strict=True):
        if "correct_rate" not in curve:
            continue
        counted[row] = True
        # A target made from a percentage may lie one bit above the rate that it stands for.
        reached = curve["correct_rate"] >= target - 1e-12
        if reached.any():
            solved[row] = True
            spent[row] = table.costs_along(row, curve, cost)[reached.argmax()]
    return counted, solved, spent
