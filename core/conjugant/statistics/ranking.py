"""Methods ranked over many problems, with the problem as the unit.

J. Demšar, "Statistical comparisons of classifiers over multiple data sets", 2006, with the pairs
tested by signed ranks, so that one pair's verdict does not rest on the other methods' ranks.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.results.answers import PerformanceProfile, RankedPair, Ranking, Row
from conjugant.statistics.across import (
    as_costs,
    can_tell,
    friedman,
    on_one_scale,
    signed_rank_tests,
)
from conjugant.statistics.better import COMPARABLE
from conjugant.statistics.intervals import ALPHA
from conjugant.statistics.labels import label, listing, sweeps_text
from conjugant.statistics.results_table import results_table
from conjugant.statistics.sentences import left_out_text, p_relation
from conjugant.statistics.standings import Entrants
from conjugant.statistics.strict import check_choice
from conjugant.statistics.table import RunTable
from conjugant.text import counted

MOST_METHODS, MOST_PROBLEMS = 60, 2000


def rank(
    table: RunTable,
    over: Sequence[str] = ("optimizer",),
    metric: str | None = None,
    versions: Mapping[str, str] | None = None,
) -> Ranking:
    """Mean ranks on the problems that every method has, each problem by its own metric."""
    if metric is not None:
        check_choice("metric", metric, COMPARABLE)
    entrants = _entrants(table, over, versions)
    names = [label(key) or "default" for key in entrants.methods.keys]
    problems = results_table(table, entrants, names, metric)
    ranked = [row for row in problems if row["ranked"]]
    ranks = _matrix(ranked, "rank", len(names))
    mean_rank = ranks.mean(axis=0) if ranked else np.zeros(len(names))
    order = np.argsort(mean_rank, kind="stable").tolist()
    for row in problems:
        row["entries"] = [row["entries"][at] for at in order]
    items = [
        {
            **entrants.methods.keys[at],
            "method": names[at],
            "mean_rank": float(mean_rank[at]) if ranked else None,
            "best_on": sum(row["entries"][place]["standing"] == "best" for row in ranked),
            "missing_on": [
                row["problem"] for row in problems if row["entries"][place]["standing"] == "missing"
            ],
        }
        for place, at in enumerate(order)
    ]
    names = [names[at] for at in order]
    statistic, p = friedman(ranks) if ranked else (None, None)
    pairs = _pairs(ranked, names, differ=p is not None and p < ALPHA)
    answer: Ranking = {
        "items": items,
        "over": list(over),
        "group_by": entrants.problems.fields,
        "fixed": dict(entrants.problems.fixed),
        "problems": len(ranked),
        "statistic": statistic,
        "p": p,
        "pairs": pairs,
        "not_told_apart": _stretches(names, pairs) if ranked else [],
        "table": problems,
        "profiles": _profiles(ranked, names),
        "left_out": entrants.left_out,
        "sweeps": table.sweeps_of(entrants.kept),
        "partial": table.partial,
        "sentence": "",
    }
    answer["sentence"] = " ".join([_finding(answer), *_remarks(answer)])
    return answer


def _entrants(table: RunTable, over: Sequence[str], versions: Mapping[str, str] | None) -> Entrants:
    if not len(table):
        raise InvalidInput("there are no runs to rank; widen the filters")
    try:
        entrants = Entrants(table, over, versions)
    except InvalidInput as error:
        raise InvalidInput(
            error.message, "over" if error.field == "group_by" else error.field
        ) from None
    if not 2 <= len(entrants.methods) <= MOST_METHODS:
        methods = counted(len(entrants.methods), "method")
        raise InvalidInput(
            f"makes {methods} of these runs; a ranking takes 2 to {MOST_METHODS}", "over"
        )
    if len(entrants.problems) > MOST_PROBLEMS:
        raise InvalidInput(f"leaves more than {MOST_PROBLEMS:,} problems; filter the runs", "over")
    return entrants


def _matrix(problems: list[Row], name: str, methods: int) -> Array:
    values = [[entry[name] for entry in row["entries"]] for row in problems]
    return np.array(values, float).reshape(len(problems), methods)


def _pairs(problems: list[Row], names: list[str], differ: bool) -> list[RankedPair]:
    """No pair is told apart unless Friedman's test finds that the methods `differ` at all."""
    if not problems:
        return []
    scores = on_one_scale(_matrix(problems, "value", len(names)), [r["metric"] for r in problems])
    pairs = list(combinations(range(len(names)), 2))
    tests = signed_rank_tests([scores[:, a] - scores[:, b] for a, b in pairs])
    decides = differ or len(names) == 2
    return [
        {
            "a": names[a],
            "b": names[b],
            **test,
            "verdict": test["verdict"] if decides else "inconclusive",
        }
        for (a, b), test in zip(pairs, tests, strict=True)
    ]


def _stretches(names: list[str], pairs: list[RankedPair]) -> list[list[str]]:
    apart = {(pair["a"], pair["b"]) for pair in pairs if pair["verdict"] != "inconclusive"}
    found, end = [], 0
    for start in range(len(names)):
        earlier_end, end = end, max(end, start + 1)
        while end < len(names) and not any(
            (name, names[end]) in apart for name in names[start:end]
        ):
            end += 1
        if end > earlier_end and end - start > 1:
            found.append(names[start:end])
    return found


def _profiles(problems: list[Row], names: list[str]) -> list[PerformanceProfile]:
    """A method that solved nothing on a problem is within no factor of the best there."""
    if not problems:
        return []
    costs = as_costs(_matrix(problems, "value", len(names)), [row["metric"] for row in problems])
    factors = costs / costs.min(axis=1, keepdims=True)
    seeds = np.array([[row["seeds"]] for row in problems])
    is_cost = np.array([[COMPARABLE[row["metric"]].is_cost] for row in problems])
    lost = np.where(
        is_cost, *(_matrix(problems, kind, len(names)) for kind in ("unsolved", "diverged"))
    )
    profiles = []
    for name, own, failed in zip(names, factors.T, (lost == seeds).T, strict=True):
        steps, counts = np.unique(own[~failed & np.isfinite(own)], return_counts=True)
        shares = counts.cumsum() / len(problems)
        profiles.append(
            PerformanceProfile(method=name, factor=steps.tolist(), share=shares.tolist())
        )
    return profiles


def _finding(answer: Ranking) -> str:
    items, problems = answer["items"], answer["problems"]
    if answer["p"] is None:
        return "No problem has results of every method on the same seeds, so there is no ranking."
    first = [item["method"] for item in items if item["mean_rank"] == items[0]["mean_rank"]]
    lead = (
        f"{listing(first)} {'has' if len(first) == 1 else 'share'} the best mean rank,"
        f" {items[0]['mean_rank']:.3g} among {len(items)} methods on {counted(problems, 'problem')}"
    )
    if not can_tell(problems, len(answer["pairs"])):
        needed = next(count for count in range(1, 99) if can_tell(count, len(answer["pairs"])))
        doubt = "That is too few problems to say which is better in general"
        return f"{lead}. {doubt}; that takes {needed}."
    evidence = f"Friedman p {p_relation(answer['p'])}"
    of_first = [pair for pair in answer["pairs"] if pair["a"] == first[0]]
    beaten, others = (
        [p["b"] for p in of_first if (p["verdict"] == "a") == won] for won in (True, False)
    )
    if not beaten:
        return f"{lead} ({evidence}), but is not shown to be better than any other across problems."
    rest = f", and is not shown to be better than {listing(others, 60)}" if others else ""
    return f"{lead} ({evidence}). Across problems, {first[0]} beats {listing(beaten, 60)}{rest}."


def _remarks(answer: Ranking) -> Iterator[str]:
    lacking: dict[tuple[str, ...], list[str]] = {}
    for item in answer["items"]:
        lacking.setdefault(tuple(item["missing_on"]), []).append(item["method"])
    for problems, methods in lacking.items():
        if problems:
            more = f" and {counted(len(problems) - 1, 'other problem')}" if problems[1:] else ""
            verb = "have" if methods[1:] else "has"
            yield f"{listing(methods, MOST_METHODS)} {verb} no result on {problems[0]}{more}."
    if answer["problems"] and (left := len(answer["table"]) - answer["problems"]):
        yield f"The ranks leave out {counted(left, 'problem')} for that."
    yield from map(left_out_text, answer["left_out"])
    if len(answer["sweeps"]) > 1:
        yield f"The runs are from {sweeps_text(answer['sweeps'])}."
    if answer["partial"]:
        yield "Partial: some runs have no result."
