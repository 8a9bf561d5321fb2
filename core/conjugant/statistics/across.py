"""Tests whose unit is the problem, which alone can say that a result holds beyond these ones."""

from collections.abc import Sequence

import numpy as np
import scipy

from conjugant.arrays import Array
from conjugant.results.answers import AcrossProblems
from conjugant.statistics.better import COMPARABLE, LEAST_ERROR, ROUNDING, badness
from conjugant.statistics.intervals import ALPHA, holm

LEAST_SHORTFALL = 1e-3  # of a rate from 100%, so that a perfect one has a ratio to the others


def as_costs(values: Array, metrics: Sequence[str]) -> Array:
    """(problems, methods) as positive numbers, less being better: for a rate, its shortfall."""
    costs = np.maximum(values, LEAST_ERROR)
    for row, metric in enumerate(COMPARABLE[name] for name in metrics):
        if metric.better == "higher":
            costs[row] = np.maximum(metric.range[1] - values[row], LEAST_SHORTFALL)
    return costs


def on_one_scale(values: Array, metrics: Sequence[str]) -> Array:
    """Scores whose differences can be set side by side, the least being the best.

    One metric keeps its own scale. Different ones meet as the logarithms of costs.
    """
    if len(set(metrics)) == 1 and (metric := COMPARABLE[metrics[0]]).compared_as == "difference":
        return badness(metric) * values
    return np.log(as_costs(values, metrics))


def can_tell(problems: int, pairs: int = 1) -> bool:
    """Whether a method that wins every problem would be told from its rival."""
    return pairs * 0.5 ** (problems - 1) < ALPHA


def signed_rank_tests(differences: Sequence[Array]) -> list[AcrossProblems]:
    """Wilcoxon's test of each pair's differences a − b, with Holm's adjustment over the pairs."""
    leads = [np.where(np.abs(each) < ROUNDING, 0, -each.round(12)) for each in differences]
    p = np.array([_wilcoxon(each[each != 0]) for each in leads])
    return [
        AcrossProblems(
            wins=int((lead > 0).sum()),
            ties=int((lead == 0).sum()),
            losses=int((lead < 0).sum()),
            p=float(own),
            p_adjusted=float(adjusted),
            verdict="inconclusive" if adjusted >= ALPHA else "a" if _rank_sum(lead) > 0 else "b",
        )
        for lead, own, adjusted in zip(leads, p, holm(p), strict=True)
    ]


def _wilcoxon(leads: Array) -> float:
    # The first two cases spare most comparisons the slow import of `scipy.stats`.
    if len(leads) < 2:
        return 1.0
    if len(leads) <= 50 and abs(np.sign(leads).sum()) == len(leads):
        return 0.5 ** (len(leads) - 1)
    return float(scipy.stats.wilcoxon(leads).pvalue)


def _rank_sum(leads: Array) -> float:
    leads = leads[leads != 0]
    return float(np.sign(leads) @ mean_ranks(np.abs(leads)))


def mean_ranks(scores: Array) -> Array:
    """From 1 for the least; equal scores share the mean of their ranks."""
    ordered = np.sort(scores)
    return (np.searchsorted(ordered, scores) + np.searchsorted(ordered, scores, "right") + 1) / 2


def friedman(ranks: Array) -> tuple[float, float]:
    """The statistic, corrected for ties, and its p. `ranks` is (problems, methods)."""
    centred = ranks - (ranks.shape[1] + 1) / 2
    if not centred.any():
        return 0.0, 1.0
    statistic = (
        (ranks.shape[1] - 1) * np.square(centred.sum(axis=0)).sum() / np.square(centred).sum()
    )
    return float(statistic), float(scipy.special.chdtrc(ranks.shape[1] - 1, statistic))
