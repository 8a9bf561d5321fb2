"""A against B, on runs that share their seed and all other settings."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal, cast

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.results.answers import AcrossProblems, Comparison, PairedTest, PooledTest, Row
from conjugant.statistics.across import on_one_scale, signed_rank_tests
from conjugant.statistics.better import COMPARABLE
from conjugant.statistics.groups import group_settings
from conjugant.statistics.labels import label
from conjugant.statistics.paired import Columns, Measured, with_verdicts
from conjugant.statistics.pairing import Matching, Pairs
from conjugant.statistics.selection import at_its_best, scores_within
from conjugant.statistics.sentences import headline, sentence, where
from conjugant.statistics.strict import check_choice, records
from conjugant.statistics.table import RunTable, Settings, is_split_table

SIDES: tuple[Literal["a", "b"], ...] = ("a", "b")
CLEARLY_SLOWER = 1.25  # runs in blocks of other sizes differ by less


def compare(
    table: RunTable,
    a: Settings,
    b: Settings,
    metric: str | None = None,
    versions: Mapping[str, str] | None = None,
) -> Comparison:
    """The ratio a / b of a cost or an error, or the difference a − b, per cell and overall.

    A side is a mapping from flat fields to values, as scalars or text. `versions` takes those in
    place of the newest.
    """
    if metric is not None:
        check_choice("metric", metric, COMPARABLE)
    matching = Matching(table, a, b, versions)
    cells, paired = _cells(matching, metric)
    has_variants = len(matching.cells) > len(matching.problems)
    judged = Measured(table, _best_pairs(matching), metric)
    if metric and len(judged.usable) and not (judged.usable.any() or judged.none_solved.any()):
        raise InvalidInput(f"these runs have no {metric!r}; choose another metric", "metric")

    items = records(matching.cell_keys, cells)
    problems = matching.problem_groups
    at_best = records(problems.keys, with_verdicts(judged.cells())) if has_variants else []
    by_metric = _by_metric(judged, at_best or items, problems.fields)
    overall = _overall(judged, by_metric)
    configs = [*matching.sides[0], *matching.sides[1]]
    selected = np.isin(table.config_index, configs)
    answer: Comparison = {
        "items": items,
        "at_best": at_best,
        "by_metric": by_metric,
        "overall": overall,
        "across_problems": _across(at_best or items),
        "a": label(a) or "a",
        "b": label(b) or "b",
        "chosen": _chosen(matching, judged.pairs),
        "metric": overall["metric"],
        "kind": overall["kind"],
        "measure": overall["measure"],
        "group_by": matching.cell_groups.fields,
        "fixed": dict(matching.cell_groups.fixed),
        "sweeps": table.sweeps_of({at for cell in matching.cells for at in cell}),
        "diverged": [overall["a_diverged"], overall["b_diverged"]],
        "unpaired": int((selected & table.finished & ~paired).sum()),
        "left_out": matching.left_out,
        "held_out": _held_out(matching, judged),
        "tuned": bool(table.tuned.keys() & set(table.config_id[selected].tolist())),
        "costs_disagree": _costs_disagree(judged),
        "partial": bool((selected & ~table.finished).any()),
        "headline": "",
        "sentence": "",
    }
    answer["headline"], answer["sentence"] = headline(answer, problems.fields), sentence(answer)
    return answer


def _cells(matching: Matching, metric: str | None) -> tuple[Columns, Array]:
    """Every cell's test, and the runs that have a partner in any."""
    parts, paired = [], np.zeros(len(matching.table), bool)
    for pairs in matching.cell_pairs():
        parts.append(Measured(matching.table, pairs, metric).cells())
        paired[pairs.a] = paired[pairs.b] = True
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return with_verdicts(columns), paired


def _best_pairs(matching: Matching) -> Pairs:
    """For each problem, the pairs of both sides at their best."""
    table, runs = matching.table, matching.runs
    sides = [[[runs[at] for at in side] for side in problem] for problem in matching.problems]
    if len(matching.cells) == len(sides):
        return Pairs.joined([matching.pair(left[0], right[0]) for left, right in sides])
    scores, parts = scores_within(table, [side for problem in sides for side in problem]), []
    for problem in sides:
        judged = np.intersect1d(*(table.seed[np.concatenate(side)] for side in problem))
        parts.append(matching.pair(*(at_its_best(table, s, scores, judged) for s in problem)))
    return Pairs.joined(parts)


def _chosen(matching: Matching, pairs: Pairs) -> dict[Literal["a", "b"], str]:
    table, chosen = matching.table, {}
    for at, (side, rows) in enumerate(zip(SIDES, (pairs.a, pairs.b), strict=True)):
        if len(rows) and any(len(problem[at]) > 1 for problem in matching.problems):
            configs = matching.sides[at]
            own = group_settings(
                [
                    {field: table.configs[each].get(field) for field in matching.own}
                    for each in configs
                ]
            )
            taken = own.index[np.searchsorted(configs, table.config_index[rows])]
            [(most, _)] = Counter(taken.tolist()).most_common(1)
            chosen[side] = label(own.keys[most])
    return chosen


def _by_metric(judged: Measured, problems: list[Row], fields: list[str]) -> list[PooledTest]:
    """Problems are pooled only with those of the same metric."""
    kinds = [(each["metric"], each["measure"]) for each in problems]
    number = {kind: at for at, kind in enumerate(dict.fromkeys(kinds))}
    pool = np.array([number[kind] for kind in kinds])
    tests = records([{}] * len(number), with_verdicts(judged.test(pool, len(number))))
    for at, test in enumerate(tests):
        own = [
            each for each, its in zip(problems, pool, strict=True) if its == at and each["pairs"]
        ]
        test["where"] = where(own, problems, fields)
    return cast(list[PooledTest], [test for test in tests if test["pairs"]] or tests[:1])


def _overall(judged: Measured, by_metric: list[PooledTest]) -> PairedTest:
    tests: list[Any] = by_metric
    overall = {name: value for name, value in tests[0].items() if name != "where"}
    if len(tests) > 1:
        for name, value in overall.items():
            values = [test[name] for test in tests]
            shared = value if name in ("metric", "kind") and len(set(values)) == 1 else None
            overall[name] = sum(values) if isinstance(value, int) else shared
        ahead = {test["verdict"] for test in tests} - {"inconclusive"}
        overall["verdict"] = "mixed" if len(ahead) > 1 else next(iter(ahead), "inconclusive")
        overall["measure"] = "mixed"
        overall["seeds"] = len(np.unique(judged.table.seed[judged.pairs.a[judged.usable]]))
    return cast(PairedTest, overall)


def _across(problems: list[Row]) -> AcrossProblems:
    judged = [
        each
        for each in problems
        if None not in (each["a_mean"], each["b_mean"]) and each["measure"] != "time spent"
    ]
    means = np.array([(each["a_mean"], each["b_mean"]) for each in judged]).reshape(-1, 2)
    scores = on_one_scale(means, [each["metric"] for each in judged])
    return signed_rank_tests([scores[:, 0] - scores[:, 1]])[0]


def _costs_disagree(judged: Measured) -> dict[Literal["evaluations", "seconds"], float] | None:
    """Whether a side that spends no more evaluations is clearly the slower one."""
    pool = np.zeros(judged.pairs.count, int)
    if np.isnan(judged.table.column("seconds")[judged.pairs.a]).all():
        return None
    table, pairs = judged.table, judged.pairs
    costs = Measured(table, pairs, "evaluations")
    passes = costs.test(pool, 1)
    # The same evaluations at each run's own pace, so that no horizon in seconds hides a slow side.
    pace = np.log(np.maximum(table.column("seconds"), 1e-9) / table.column("evaluations").clip(1))
    costs.a, costs.b = costs.a + pace[pairs.a], costs.b + pace[pairs.b]
    seconds = costs.test(pool, 1)
    count, low, high = passes["estimate"][0], seconds["low"][0], seconds["high"][0]
    if (count <= 1 and low > CLEARLY_SLOWER) or (count >= 1 and high < 1 / CLEARLY_SLOWER):
        return {"evaluations": float(count), "seconds": float(seconds["estimate"][0])}
    return None


def _held_out(matching: Matching, judged: Measured) -> Literal["resplit", "one split"] | None:
    if judged.overlap.any():
        return "resplit"
    for (left, _), metric in zip(matching.problems, judged.metric.tolist(), strict=True):
        if COMPARABLE[metric].is_held_out and is_split_table(matching.table.configs[left[0]]):
            return "one split"
    return None
