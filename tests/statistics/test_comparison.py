import json

import numpy as np
import pytest
from scipy import stats

from conjugant.errors import InvalidInput
from conjugant.statistics import compare
from conjugant.statistics.intervals import holm
from conjugant.statistics.sentences import effect_text
from tests.statistics.tables import queued, runs, table

SCG, QUICKPROP = {"optimizer": "scg"}, {"optimizer": "quickprop"}
FAST, SLOW = [50, 60, 80, 55, 70, 90], [200, 150, 300, 170, 400, 260]


def test_a_ratio_agrees_with_scipy_and_pairs_by_seed():
    answer = compare(table(runs(FAST), runs(SLOW, QUICKPROP)[::-1]), SCG, QUICKPROP, "epochs")
    expected, overall = stats.ttest_rel(np.log(FAST), np.log(SLOW)), answer["overall"]
    assert overall["p"] == pytest.approx(expected.pvalue)
    assert [overall["low"], overall["high"]] == pytest.approx(
        np.exp(expected.confidence_interval())
    )
    assert overall["estimate"] == pytest.approx(stats.gmean(FAST) / stats.gmean(SLOW))
    assert (overall["wins"], overall["verdict"]) == (6, "a")
    assert answer["sentence"].startswith("scg is cheaper")


def test_a_higher_rate_wins():
    low, high = [0.7, 0.72, 0.69, 0.71], [0.8, 0.83, 0.78, 0.8]
    both = table(runs(FAST[:4], correct_rate=low), runs(FAST[:4], QUICKPROP, correct_rate=high))
    overall = compare(both, SCG, QUICKPROP, "correct_rate")["overall"]
    assert overall["p"] == pytest.approx(stats.ttest_rel(low, high).pvalue)
    assert (overall["losses"], overall["verdict"]) == (4, "b")


def test_holm():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03]))
    assert adjusted == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


def test_each_variant_is_a_cell_and_copies_add_no_evidence():
    variants = [runs(SLOW, QUICKPROP | {"optimizer.epsilon": e}) for e in (0.001, 2.0)]
    both = table(runs(FAST, {"optimizer.sigma": 1}), *variants)
    answer = compare(both, SCG, QUICKPROP)
    assert [item["b.optimizer.epsilon"] for item in answer["items"]] == [0.001, 2]
    one = compare(both, SCG, QUICKPROP | {"optimizer.epsilon": "1e-3"})
    assert len(one["items"]) == 1
    assert answer["overall"]["p"] == pytest.approx(one["overall"]["p"])


def test_one_optimizer_against_itself_pairs_on_its_other_parameters():
    grid = [{"optimizer.epsilon": e, "optimizer.mu": mu} for e in (1, 2) for mu in (1.5, 2)]
    a, b = (QUICKPROP | {"optimizer.epsilon": e} for e in "12")
    answer = compare(table(*(runs(FAST, QUICKPROP | cell) for cell in grid)), a, b)
    assert [item["optimizer.mu"] for item in answer["items"]] == [1.5, 2]
    assert (answer["overall"]["ties"], answer["overall"]["p"]) == (12, 1)


def test_hidden_units_may_follow_the_dimension():
    both = table(*(runs(FAST, {"dimension": size, "hidden": size}) for size in (8, 12)))
    assert compare(both, {"dimension": "8"}, {"dimension": 12})["overall"]["pairs"] == 6


def test_costs_count_up_to_the_budget_that_both_had():
    both = table(runs([1500, 100], per_epoch=2), runs([2000, 2000], QUICKPROP))
    answer = compare(both, SCG, QUICKPROP)
    assert "1 run of scg and 2 of quickprop did not solve" in answer["sentence"]
    (item,) = answer["items"]
    assert (item["horizon"], item["wins"], item["ties"], item["losses"]) == (2001, 1, 1, 0)
    assert (item["a_capped"], item["b_capped"]) == (1, 2)


def test_diverging_at_once_is_not_cheap():
    both = table(runs([0, 1, 2, 1, 1, 3], outcome="diverged"), runs(SLOW, QUICKPROP))
    answer = compare(both, SCG, QUICKPROP)
    assert (answer["overall"]["verdict"], answer["overall"]["a_mean"]) == ("b", pytest.approx(2001))
    assert "did not solve" in answer["sentence"]


def test_two_equal_differences_prove_nothing():
    overall = compare(table(runs([5, 5]), runs([9, 9], QUICKPROP)), SCG, QUICKPROP)["overall"]
    assert (overall["p"], overall["low"]) == (0.5, None)


@pytest.mark.parametrize("metric", ["epochs", "solved"])
@pytest.mark.parametrize("finished", [0, 1])
def test_an_unfinished_sweep_is_inconclusive(finished, metric):
    other = runs(SLOW, QUICKPROP)[:finished] + queued(6, QUICKPROP)[finished:]
    answer = compare(table(runs(FAST), other), SCG, QUICKPROP, metric)
    json.dumps(answer, allow_nan=False)
    assert (answer["partial"], answer["unpaired"]) == (True, 6 - finished)
    assert (answer["overall"]["low"], answer["overall"]["verdict"]) == (None, "inconclusive")


@pytest.mark.parametrize(
    ("b", "metric", "message"),
    [
        ({"optimiser": "scg"}, "epochs", "did you mean 'optimizer'"),
        ({"optimizer": "sgd"}, "epochs", "choose from adam, quickprop, scg"),
        ({"dimension": "8"}, "epochs", "both sides"),
        ({"optimizer": "adam"}, "epochs", "dimension=8 against dimension=9"),
        ({}, "epochs", "at least one"),
        (QUICKPROP, "test_correct_rate", "have no"),
        (QUICKPROP, "speed", "unknown metric"),
    ],
)
def test_mistakes_are_explained(b, metric, message):
    adam = runs(SLOW, {"optimizer": "adam", "dimension": 9})
    with pytest.raises(InvalidInput, match=message):
        compare(table(runs(FAST), runs(SLOW, QUICKPROP), adam), SCG, b, metric)


def test_a_ratio_near_one_keeps_the_digit_that_differs():
    texts = [effect_text(ratio, {"kind": "ratio"}) for ratio in (0.99996, 1.002, 1, 1.234)]
    assert texts == ["0.99996", "1.002", "1", "1.23"]
