"""A comparison's result in plain words, the same through every interface."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from conjugant.results.answers import Comparison, LeftOut, PooledTest, Ranking, Row
from conjugant.results.metrics import COSTS
from conjugant.statistics.across import can_tell
from conjugant.statistics.intervals import ALPHA, holm
from conjugant.statistics.labels import (
    distinct,
    field_text,
    label,
    listing,
    number_text,
    p_text,
    sweeps_text,
    value_text,
    words,
)
from conjugant.text import counted

MOST_NAMED = 8  # values of a setting in one phrase


def effect_text(value: float, test: Mapping[str, Any]) -> str:
    """A ratio, or a difference, which between rates is in percentage points."""
    if test["kind"] == "ratio":
        # Three digits would show a small but real lead as a ratio of 1.
        return (
            f"{1 + float(f'{value - 1:.1g}'):.7g}" if abs(value - 1) < 0.005 else number_text(value)
        )
    return f"{value * (100 if test['measure'] == 'rate' else 1):+.3g}"


def metric_text(metric: str | None) -> str:
    special = {"solved": "solved rate", "error": "training error"}
    special["correct_rate"] = "training correct rate"
    return special.get(metric or "") or words(metric or "several metrics")


def where(some: Sequence[Row], problems: Sequence[Row], fields: Sequence[str]) -> str:
    """Some of the problems in words: by the values of one setting, if that tells them apart."""
    for field in fields:
        values = distinct(some, field)
        if len(values) <= MOST_NAMED and sum(p[field] in values for p in problems) == len(some) > 0:
            return label({field: listing(list(map(value_text, values)))})
    return f"{len(some):,} of {counted(len(problems), 'problem')}"


def headline(answer: Comparison, fields: Sequence[str]) -> str:
    """Where each side wins somewhere, an average over the problems would hide the finding."""
    names, problems = _names(answer), answer["at_best"] or answer["items"]
    a, b, winner = answer["a"], answer["b"], answer["overall"]["verdict"]
    won = {side: [each for each in problems if each["verdict"] == side] for side in names}
    is_mixed = all(won.values()) or winner == "mixed"
    for field in fields if is_mixed else ():
        of_a, of_b = (_values_won(problems, won[side], field) for side in names)
        if of_a and of_b and not {*of_a} & {*of_b} and len(of_a + of_b) <= MOST_NAMED:
            with_a, with_b, setting = ", ".join(of_a), ", ".join(of_b), field_text(field)
            return f"It depends on {setting}: {a} wins with {with_a}; {b} with {with_b}"
    if winner not in names:
        if is_mixed:
            return f"It depends on the settings: {a} and {b} each win somewhere"
        if all(each["none_solved"] for each in problems):
            return f"Nothing solved, and there is no clear difference between {a} and {b}"
        return f"No clear difference overall between {a} and {b}"
    loser = "b" if winner == "a" else "a"
    tests = [test for test in answer["by_metric"] if test["verdict"] == winner]
    metrics = listing([metric_text(test["metric"]) for test in tests])
    lost = len(won[loser])
    exception = f", but loses in {lost} of {len(problems)} problems" if lost else ""
    return f"{names[winner]} beats {names[loser]} on {metrics}{exception}"


def _values_won(problems: list[Row], won: list[Row], field: str) -> list[str]:
    """The field's values at which a side wins, if it wins most of the problems at each of them."""
    values = distinct(won, field)
    wins, sizes = (Counter(each[field] for each in some) for some in (won, problems))
    holds = all(2 * wins[value] > sizes[value] for value in values)
    return list(map(value_text, values)) if holds else []


def sentence(answer: Comparison) -> str:
    tests, problems = answer["by_metric"], answer["at_best"] or answer["items"]
    parts = []
    if len(tests) > 1:
        parts.append("The problems have different metrics, which are not pooled.")
        parts += [f"On {test['where']}: {_finding(answer, test)}" for test in tests]
    elif tests[0]["pairs"] or not any(each["none_solved"] for each in problems):
        parts.append(_finding(answer, tests[0]))
    return " ".join([*parts, *_remarks(answer, problems)])


def _finding(answer: Comparison, test: PooledTest) -> str:
    if test["p_adjusted"] is None or test["estimate"] is None:
        return "Inconclusive: fewer than two seeds have finished on both sides."
    a, b, metric = answer["a"], answer["b"], metric_text(test["metric"])
    estimate = effect_text(test["estimate"], test)
    if test["kind"] == "ratio":
        verb = {"time to solve": "needs", "time spent": "spends"}.get(str(test["measure"]), "has")
        claim = f"{a} {verb} {estimate} times the {metric} of {b}"
    else:
        unit = "points of" if test["measure"] == "rate" else "in"
        claim = f"{a} differs from {b} by {estimate} {unit} {metric}"

    evidence = f"p {p_relation(test['p_adjusted'])}, {test['seeds']} seeds"
    if test["low"] is not None and test["high"] is not None:
        low, high = effect_text(test["low"], test), effect_text(test["high"], test)
        evidence = f"95% interval {low} to {high}, {evidence}"
    if test["verdict"] == "inconclusive":
        return f"Inconclusive: {claim} ({evidence})."
    quality = "cheaper" if test["measure"] == "time to solve" else "better"
    return f"{_names(answer)[test['verdict']]} is {quality}: {claim} ({evidence})."


def _remarks(answer: Comparison, problems: list[Row]) -> Iterator[str]:
    overall, names = answer["overall"], _names(answer)
    for varied, setting in answer["chosen"].items():
        yield (
            f"{names[varied]} is taken at its best setting, chosen on other seeds than the one"
            f" judged: mostly {setting}."
        )
    if len(problems) > 1:
        ahead = Counter(each["verdict"] for each in problems)
        yield (
            f"Of {len(problems):,} problems, {answer['a']} is ahead in {ahead['a']:,}"
            f" and {answer['b']} in {ahead['b']:,}."
        )
    if overall["verdict"] in names:
        yield _reach(answer)
    if ratios := answer["costs_disagree"]:
        yield (
            f"Evaluations and seconds disagree: {answer['a']} takes "
            f"{number_text(ratios['evaluations'])} times the evaluations of {answer['b']}, but "
            f"{number_text(ratios['seconds'])} times its seconds."
        )
    yield from _on_budgets(answer, problems)
    if overall["a_diverged"] or overall["b_diverged"]:
        diverged = _runs_of_both(answer, overall["a_diverged"], overall["b_diverged"])
        yield f"{diverged} diverged, which counts as the worst result."
    if overall["a_stalled"] or overall["b_stalled"]:
        yield f"{_runs_of_both(answer, overall['a_stalled'], overall['b_stalled'])} stalled."
    for side, name in names.items():
        if level := [each for each in problems if each[f"{side}_beats_trivial"] is False]:
            share = _share(level, problems)
            yield f"{name} is not shown to beat always guessing the commonest class{share}."
    if answer["held_out"] == "resplit":
        yield "Seeds split the same rows again, which the interval and p allow for."
    elif answer["held_out"]:
        yield "All seeds share one split, so this holds for its held-out rows alone."
    yield from map(left_out_text, answer["left_out"])
    if len(answer["sweeps"]) > 1:
        yield f"The runs are from {sweeps_text(answer['sweeps'])}."
    if answer["partial"]:
        yield "Partial: some runs have no result."


def _reach(answer: Comparison) -> str:
    """Seeds speak for the problems that were run. Only many problems speak for others."""
    test = answer["across_problems"]
    holds = "That holds for"
    if answer["tuned"]:  # another tuning might pick others
        holds += " the values that won the tuning, on"
    if (problems := test["wins"] + test["ties"] + test["losses"]) == 1:
        return f"{holds} this problem."
    if not can_tell(problems):
        return f"{holds} these problems, which are too few to say more."
    evidence = f"Wilcoxon over {problems:,} problems, p {p_relation(test['p'])}"
    if test["verdict"] == answer["overall"]["verdict"]:
        return f"That also holds across problems ({evidence})."
    return f"{holds} these problems, and is not shown across problems ({evidence})."


def against_the_rest(ranking: Ranking, method: str) -> str:
    """For a method that was singled out beforehand, so that Holm's counts its own pairs alone."""
    pairs = [each for each in ranking["pairs"] if method in (each["a"], each["b"])]
    found: dict[str, list[str]] = {"better than": [], "worse than": [], "not told from": []}
    for pair, p in zip(pairs, holm(np.array([each["p"] for each in pairs])), strict=True):
        leads = (pair["wins"] > pair["losses"]) == (pair["a"] == method)
        relation = "not told from" if p >= ALPHA else "better than" if leads else "worse than"
        found[relation].append(pair["b" if pair["a"] == method else "a"])
    parts = "; ".join(f"{relation} {listing(names)}" for relation, names in found.items() if names)
    return (
        f"Across these {ranking['problems']} problems, {method} is {parts}. That is by Wilcoxon's"
        " test, with Holm's adjustment over its own pairs."
    )


def p_relation(p: float) -> str:
    """Such as "= 0.03" or "< 0.001"."""
    return text if (text := p_text(p)).startswith("<") else f"= {text}"


def _on_budgets(answer: Comparison, problems: list[Row]) -> Iterator[str]:
    def budget(some: list[Row]) -> str:
        horizons = [each["horizon"] for each in some]
        unit = some[0]["metric"] if some[0]["metric"] in COSTS else "evaluations"
        text = number_text if unit == "seconds" else "{:,.0f}".format
        span = " to ".join(dict.fromkeys(map(text, (min(horizons), max(horizons)))))
        return f"the budget that both had, {span} {unit}"

    if unsolved := [each for each in problems if each["none_solved"]]:
        instead = (
            "the training correct rate is compared instead"
            if unsolved[0]["pairs"]
            else "there is no cost to compare; leave the metric out to compare correct rates"
        )
        yield f"Nothing solved within {budget(unsolved)}{_share(unsolved, problems)}, so {instead}."
    if capped := [each for each in problems if each["a_capped"] or each["b_capped"]]:
        runs = _runs_of_both(answer, answer["overall"]["a_capped"], answer["overall"]["b_capped"])
        yield f"{runs} did not solve within {budget(capped)}; that counts as their cost."
    if any(test["measure"] == "time spent" for test in answer["by_metric"]):
        yield "Where runs do not stop on solving, cost is time spent, which names no winner."


def left_out_text(older: LeftOut) -> str:
    version = f"{older['field']}={value_text(older['version'])}"
    what = f"{older['name']} with {version}" if older["name"] else version
    origin = f" ({sweeps_text(older['sweeps'])})" if older["sweeps"] else ""
    return (
        f"Left out, as another version: {counted(older['runs'], 'run')} of {what}{origin};"
        " that filter takes them instead."
    )


def _share(some: list[Row], problems: list[Row]) -> str:
    return f" in {len(some):,} of {len(problems):,} problems" if len(problems) > 1 else ""


def _names(answer: Comparison) -> dict[str, str]:
    return {"a": answer["a"], "b": answer["b"]}


def _runs_of_both(answer: Comparison, of_a: int, of_b: int) -> str:
    if of_a and of_b:
        return f"{counted(of_a, 'run')} of {answer['a']} and {of_b:,} of {answer['b']}"
    return f"{counted(of_a or of_b, 'run')} of {answer['a'] if of_a else answer['b']}"
