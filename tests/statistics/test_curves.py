import json

import numpy as np
import pytest
from scipy import stats

from conjugant.errors import InvalidInput
from conjugant.statistics import curves, mean_curves, profiles, summarize, thin
from tests.statistics.tables import loader, queued, runs, table


def curve(values, name="error", per_epoch=1):
    epoch = np.arange(len(values))
    return {"epoch": epoch, "evaluations": 1 + per_epoch * epoch, name: np.array(values)}


@pytest.mark.parametrize(("length", "points"), [(1, 2), (5, None), (5, 9), (2001, 2), (2001, 300)])
def test_thinning_keeps_both_ends(length, points):
    kept = thin(length, points)
    assert (kept[0], kept[-1], len(set(kept))) == (0, length - 1, min(length, points or length))


def test_ended_runs_carry_their_last_finite_value():
    load = loader([curve([4, 2]), curve([6, 4, 2, 1]), curve([5, 3, np.inf])])
    (item,) = mean_curves(table(runs([1, 3, 2]), queued(1)), load)["items"]
    assert item["y"] == pytest.approx([5, 3, 7 / 3, 2])
    assert (item["x"], item["training"], item["partial"]) == ([0, 1, 2, 3], [3, 3, 2, 1], True)
    assert item["high"][3] == pytest.approx(
        stats.ttest_1samp([2, 1, 3], 0).confidence_interval()[1]
    )


def test_a_value_appears_only_once_it_is_paid_for():
    load = loader([curve([4, 2, 1], per_epoch=2)])
    (item,) = mean_curves(table(runs([2], per_epoch=2)), load, x="evaluations")["items"]
    assert (item["x"], item["y"], item["low"]) == ([1, 2, 3, 4, 5], [4, 4, 2, 2, 1], [None] * 5)


def test_a_pooled_band_is_the_summarys_interval():
    rates = np.random.default_rng(0).uniform(0.4, 0.6, 9).tolist()
    both = table(
        runs([0] * 5, correct_rate=rates[:5]), runs([0] * 4, {"hidden": 3}, correct_rate=rates[5:])
    )
    load = loader([curve([rate], "correct_rate") for rate in rates])
    (item,) = mean_curves(both, load, "correct_rate", group_by=[])["items"]
    assert item["low"] == pytest.approx([summarize(both, [])["items"][0]["correct_rate_mean_low"]])


def test_a_median_is_the_same_when_read_in_stretches(monkeypatch):
    values = np.random.default_rng(0).random((7, 11))
    monkeypatch.setattr(curves, "MAX_VALUES_HELD", 30)
    load = loader([curve(row) for row in values])
    (item,) = mean_curves(table(runs([10] * 7)), load, center="median")["items"]
    assert [item["low"], item["y"], item["high"]] == np.quantile(
        values, [0.25, 0.5, 0.75], 0
    ).tolist()


def test_max_runs_takes_the_lowest_seeds_and_says_so():
    load = loader([curve([9]), curve([1]), curve([3])])
    answer = mean_curves(table(runs([0] * 3, seed=[7, 2, 5])), load, max_runs=2)
    (item,) = answer["items"]
    assert (item["y"], item["runs"], item["runs_available"], answer["max_runs"]) == ([2], 2, 3, 2)


@pytest.mark.parametrize("center", ["mean", "median"])
def test_huge_and_missing_values(center):
    both, load = table(runs([1, 1])), loader([curve([1, 1e300]), curve([1, 0.5])])
    json.dumps(mean_curves(both, load, center=center), allow_nan=False)
    with pytest.raises(InvalidInput, match="have no 'correct_rate'"):
        mean_curves(both, load, "correct_rate", center=center)
    assert mean_curves(table(), load, center=center)["items"] == profiles(table())["items"] == []


def test_a_profile_under_mixed_budgets_is_the_share_seen_to_solve():
    epochs = np.random.default_rng(0).integers(1, 30, 60)
    both = table(runs(epochs[:30].tolist(), {"max_epochs": 12}), runs(epochs[30:].tolist()))
    (item,) = profiles(both, "epochs", [])["items"]
    solved_at = both.column("epochs")[both.solved]
    assert item["y"] == [np.sum(solved_at <= cost) / 60 for cost in item["x"]]
    assert item["x"] == sorted(set(solved_at))


def test_stalled_runs_stay_in_a_profiles_denominator():
    made = runs([1, 10, 10, 2000], outcome=["stalled", "solved", "solved", "budget"])
    (item,) = profiles(table(made), "epochs")["items"]
    assert (item["x"], item["y"]) == ([10, 2000], [0.5, 0.5])


def test_a_target_is_the_first_crossing_and_others_are_not_dropped():
    rates = [np.float32([0.5, 0.9, 0.6, 0.95]), [0.5, 0.6, 0.7, 0.8]]
    both = table(runs([3, 3], {"stop": "budget", "max_epochs": 3}))
    load = loader([curve(values, "correct_rate") for values in rates])
    (item,) = profiles(both, "epochs", load=load, target=0.9)["items"]
    assert (item["x"], item["y"], item["censored"]) == ([1, 3], [0.5, 0.5], 1)
    assert profiles(both)["left_out"] == 2
