import json
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from conjugant.errors import InvalidInput
from conjugant.statistics import mean_interval, summarize
from conjugant.statistics.intervals import wilson
from tests.statistics.tables import queued, runs, table


def only(*configurations, group_by=None):
    (item,) = summarize(table(*configurations), group_by)["items"]
    return item


@pytest.mark.parametrize("count", [2, 7, 20])
def test_figures_agree_with_scipy(count):
    epochs = np.random.default_rng(0).integers(100, 130, count).tolist()
    item = only(runs(epochs))
    assert item["epochs_mean"] == pytest.approx(np.mean(epochs))
    assert item["epochs_sd"] == pytest.approx(np.std(epochs, ddof=1))
    assert item["epochs_median"] == np.median(epochs)
    assert item["ert"] == pytest.approx(np.mean(epochs) + 1)
    expected = stats.ttest_1samp(epochs, 0).confidence_interval()
    assert item["epochs_mean_high"] == pytest.approx(expected.high)
    assert mean_interval(epochs)[1:] == pytest.approx(expected)


def test_the_median_interval_is_the_sign_tests():
    epochs = list(range(10, 210, 10))
    item = only(runs(epochs))
    expected = stats.quantile_test(epochs).confidence_interval()
    assert (item["epochs_median_low"], item["epochs_median_high"]) == tuple(expected)


@pytest.mark.parametrize(("successes", "trials"), [(0, 5), (18, 20), (20, 20)])
def test_wilson_agrees_with_scipy(successes, trials):
    expected = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    bounds = wilson(np.array([successes / trials]), np.array([trials]))
    assert np.ravel(bounds) == pytest.approx(expected)


def test_one_run_gets_no_interval():
    item = only(runs([50], correct_rate=1.0))
    assert {value for name, value in item.items() if name.endswith(("_low", "_high"))} == {None}
    assert (item["epochs_median"], item["epochs_sd"]) == (50, None)
    assert mean_interval([3]) == (3, None, None)


def test_a_budget_is_no_time_to_solve():
    item = only(runs([10, 20, 2000, 2000, 2000]))
    assert (item["epochs_mean"], item["mean_over"], item["solved"]) == (15, "solved runs", 2)
    assert (item["epochs_median"], item["epochs_median_above"]) == (None, 2000)
    assert item["ert"] == pytest.approx((11 + 21 + 3 * 2001) / 2)


def test_giving_up_early_does_not_lower_the_median():
    outcomes = ["stalled", "diverged", "solved", "solved", "solved"]
    assert only(runs([1, 2, 10, 20, 30], outcome=outcomes))["epochs_median"] == 30


def test_other_stopping_rules_give_time_spent():
    item = only(runs([10, 30], {"stop": "validation"}, outcome="stopped"))
    assert (item["epochs_mean"], item["mean_over"], item["stopped"]) == (20, "all runs", 2)
    assert {item[name] for name in ("solved", "solved_rate", "epochs_median", "ert")} == {None}


def test_default_groups_show_only_the_fields_needed():
    methods = [{}, *({"optimizer": "quickprop", "optimizer.epsilon": e} for e in (10, 9))]
    sizes = [{"dimension": size, "hidden": size} for size in (10, 9)]
    answer = summarize(table(*(runs([5], size | method) for size in sizes for method in methods)))
    assert answer["group_by"] == ["dimension", "optimizer", "optimizer.epsilon"]
    assert [tuple(item.values())[:3] for item in answer["items"][:3]] == [
        (9, "quickprop", 9),
        (9, "quickprop", 10),
        (9, "scg", None),
    ]
    assert summarize(table(runs([5]), runs([5], methods[1])))["group_by"] == ["optimizer"]


def test_pooling_is_stated_and_unknown_fields_are_refused():
    both = table(runs([5], {"hidden": 4}), runs([7], {"hidden": "16x8"}))
    assert summarize(both, ["optimizer"])["pooled"] == ["hidden"]
    with pytest.raises(InvalidInput, match=r"group_by.*'hidden'"):
        summarize(both, ["hiden"])


def test_a_group_does_not_depend_on_the_others():
    own = runs([30, 10, 2000, 20, 50, 70, 15], {"dimension": 9}, correct_rate=0.5)
    beside = summarize(table(runs([2000, 5, 9], error=1e300), own))["items"][1]
    assert beside == {"dimension": 9} | only(own)


def test_unfinished_and_extreme_runs_give_strict_json():
    extreme = runs([0, 3], error=[1e300, np.inf], seed=[2**63 - 1, 2**63 - 2])
    answer = summarize(table(extreme, queued(2, {"dimension": 9})))
    done, waiting = json.loads(json.dumps(answer, allow_nan=False))["items"]
    assert (done["error_mean"], done["partial"], done["epochs_mean_low"]) == (1e300, False, 0)
    assert (waiting["runs"], waiting["pending"], answer["partial"]) == (0, 2, True)
    assert summarize(table())["items"] == []


def test_importing_loads_no_heavy_library():
    code = "import sys, conjugant.reports.figures, conjugant.reports.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy.stats", "pyarrow", "plotly", "matplotlib"} & set(loaded)
