"""A comparison's result in plain words."""

from conjugant.statistics.answers import Answer
from conjugant.statistics.labels import number_text, p_text, words


def effect_text(value: float, kind: str) -> str:
    """A ratio, or a difference between rates in percentage points."""
    return number_text(value) if kind == "ratio" else f"{100 * value:+.3g}"


def sentence(answer: Answer) -> str:
    overall = answer["overall"]
    if overall["p"] is None:
        return "Inconclusive: fewer than two seeds have finished on both sides."
    parts = [_finding(answer)]
    if len(answer["items"]) > 1:
        verdicts = [item["verdict"] for item in answer["items"]]
        parts.append(
            f"Of {len(verdicts)} cells, {answer['a']} is ahead in {verdicts.count('a')}"
            f" and {answer['b']} in {verdicts.count('b')}."
        )
    if overall["a_capped"] or overall["b_capped"]:
        capped = _runs_of_both(answer, overall["a_capped"], overall["b_capped"])
        parts.append(
            f"In {overall['pairs']} pairs, {capped} did not solve within the budget that both"
            " had, and count as that budget."
        )
    if answer["measure"] in ("time spent", "mixed"):
        parts.append("Where runs do not stop on solving, cost is time spent, not time to solve.")
    if any(answer["diverged"]):
        parts.append(f"{_runs_of_both(answer, *answer['diverged'])} diverged.")
    if answer["partial"]:
        parts.append("Partial: some runs have no result.")
    return " ".join(parts)


def _finding(answer: Answer) -> str:
    overall, kind, a, b = answer["overall"], answer["kind"], answer["a"], answer["b"]
    metric = "solved rate" if answer["metric"] == "solved" else words(answer["metric"])
    estimate = effect_text(overall["estimate"], kind)
    if kind == "ratio":
        verb = "needs" if answer["measure"] == "time to solve" else "spends"
        claim = f"{a} {verb} {estimate} times the {metric} of {b}"
    else:
        claim = f"{a} differs from {b} by {estimate} points of {metric}"

    p = p_text(overall["p"])
    evidence = f"p {p if p.startswith('<') else f'= {p}'}, {overall['seeds']} seeds"
    if overall["low"] is not None and overall["high"] is not None:
        low, high = effect_text(overall["low"], kind), effect_text(overall["high"], kind)
        evidence = f"95% interval {low} to {high}, {evidence}"
    if overall["verdict"] == "inconclusive":
        return f"Inconclusive: {claim} ({evidence})."
    quality = "cheaper" if kind == "ratio" else "better"
    return f"{answer[overall['verdict']]} is {quality}: {claim} ({evidence})."


def _runs_of_both(answer: Answer, of_a: int, of_b: int) -> str:
    return f"{of_a} {'run' if of_a == 1 else 'runs'} of {answer['a']} and {of_b} of {answer['b']}"
