"""The table of methods by problems: each method at its best, on the seeds that all of them have."""

from collections import Counter
from functools import reduce

import numpy as np

from conjugant.arrays import Array
from conjugant.results.answers import Row
from conjugant.statistics.across import mean_ranks
from conjugant.statistics.better import COMPARABLE, ROUNDING, Contests, badness, in_own_units
from conjugant.statistics.groups import Groups, group_settings
from conjugant.statistics.labels import label, values_text
from conjugant.statistics.paired import Measured, with_verdicts
from conjugant.statistics.pairing import Pairs
from conjugant.statistics.selection import at_its_best, scores_within
from conjugant.statistics.standings import Entrants
from conjugant.statistics.table import RunTable

MISSING = {"value": None, "rank": None, "standing": "missing", "setting": None}


def results_table(
    table: RunTable, entrants: Entrants, names: list[str], metric: str | None
) -> list[Row]:
    """One row a problem. Its entries are in the order of `names`, which are the methods'."""
    runs = Groups([], table.configs, table.config_index, [], {}).members(table.finished, table.seed)
    problems = [
        {method: [runs[at] for at in own] for method, own in methods.items()}
        for methods in entrants.configs
    ]
    scores = scores_within(table, [own for problem in problems for own in problem.values()])
    found = []
    for key, problem, configs in zip(
        entrants.problems.keys, problems, entrants.configs, strict=True
    ):
        rows = _at_their_best(table, problem, scores)
        row = _problem(table, rows, names, metric)
        for method, own in rows.items():
            row["entries"][method]["setting"] = _setting(table, entrants, configs[method], own)
        name = label(key) or label(entrants.problems.fixed) or "the problem"
        found.append({**key, "problem": name} | row)
    return found


def _at_their_best(
    table: RunTable, problem: dict[int, list[Array]], scores: Array
) -> dict[int, Array]:
    """By method, its rows on the common seeds. A method with no finished run is left out."""
    seeds = {m: table.seed[np.concatenate(own)] for m, own in problem.items() if any(map(len, own))}
    if not seeds:
        return {}
    judged = np.unique(reduce(np.intersect1d, seeds.values()))
    rows = {method: at_its_best(table, problem[method], scores, judged) for method in seeds}
    common = reduce(np.intersect1d, (table.seed[own] for own in rows.values()))
    return {m: own[np.isin(table.seed[own], common)] for m, own in rows.items() if len(common)}


def _problem(table: RunTable, rows: dict[int, Array], names: list[str], metric: str | None) -> Row:
    counts = dict.fromkeys(("unsolved", "diverged", "stalled"), 0)
    entries: list[Row] = [{"method": name} | MISSING | counts for name in names]
    entered = np.concatenate([np.empty(0, int), *rows.values()])
    contest = Contests(table, entered, np.zeros(len(entered), int), 1)
    name = metric or str(contest.judged_by[0])
    declared, seeds = COMPARABLE[name], len(entered) // max(len(rows), 1)
    row = {"metric": name, "seeds": seeds, "ranked": False, "entries": entries}
    if not rows or np.isnan(values := contest.values(name)).any():
        return row
    if declared.is_cost and (not contest.timed[0] or contest.none_solved(name)[0]):
        return row  # time spent without solving ranks nobody

    means = values.reshape(len(rows), seeds).mean(axis=1)
    scores = badness(declared) * means
    ranks = mean_ranks(_with_near_ties_joined(scores))
    best, own_rows = int(ranks.argmin()), list(rows.values())
    against_best = Measured(
        table,
        Pairs.joined([(own_rows[best], each) for each in own_rows]),
        metric,
        np.full(len(rows), name),
    ).cells()
    against_best["p"][best] = np.nan
    verdicts = with_verdicts(against_best)["verdict"]
    for at, (method, own) in enumerate(rows.items()):
        behind = "behind" if verdicts[at] == "a" else "not told from the best"
        entries[method] |= {
            "value": float(in_own_units(means[at], name)),
            "rank": float(ranks[at]),
            "standing": "best" if ranks[at] == ranks[best] else behind,
            "unsolved": int((~table.solved[own]).sum()) if contest.timed[0] else 0,
            "diverged": int(table.diverged[own].sum()),
            "stalled": int(table.stalled[own].sum()),
        }
    return row | {"ranked": len(rows) == len(names)}


def _with_near_ties_joined(scores: Array) -> Array:
    ordered = np.sort(scores)
    firsts = ordered[np.diff(ordered, prepend=-np.inf) >= ROUNDING]
    return np.searchsorted(firsts, scores, "right")


def _setting(table: RunTable, entrants: Entrants, configs: list[int], rows: Array) -> str | None:
    [(taken, _)] = Counter(table.config_index[rows].tolist()).most_common(1)
    own = group_settings([{f: table.configs[at].get(f) for f in entrants.own} for at in configs])
    chosen = {k: v for k, v in own.keys[own.index[configs.index(taken)]].items() if v is not None}
    return values_text({**chosen, **table.tuned.get(table.config_ids[taken], {})}) or None
