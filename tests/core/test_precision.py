"""Single precision must not change a conclusion, and double must agree with the plain trainer."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import plain
from tests.support.training import results_of, runs_of

LEVEL = 0.001  # for each of the 18 tests below, about 2% for a false alarm in all


@pytest.mark.parametrize(
    "spec",
    [
        {"loss": "exponential", "seeds": 150},
        {"loss": "exponential", "optimizer": "quickprop", "seeds": 100},
        {"loss": "least_squares", "dimension": 14, "seeds": 250, "max_epochs": 500},
        {"loss": "least_squares", "optimizer": "quickprop", "seeds": 100},
        {"loss": {"name": "exponential", "alpha": 20}, "seeds": 100},
        {"loss": {"name": "min_variance", "eta": 30}, "seeds": 100},
    ],
    ids=str,
)
def test_single_and_double_have_the_same_distribution(spec):
    single, double = (
        results_of(**{"max_epochs": 400} | spec, precision=precision)
        for precision in ("single", "double")
    )
    for figure in (lambda r: r.epochs, lambda r: r.outcome == "solved", lambda r: r.error):
        differences = np.array(
            [float(figure(a)) - figure(b) for a, b in zip(single, double, strict=True)]
        )
        assert not differences.any() or stats.ttest_1samp(differences, 0).pvalue > LEVEL
    assert "diverged" not in {result.outcome for result in single}


@pytest.mark.parametrize("optimizer", [{"name": "scg", "curvature": "difference"}, "quickprop"])
@pytest.mark.parametrize("loss", ["least_squares", "exponential", "min_variance"])
@pytest.mark.parametrize("hidden", [6, "5x4"])
def test_double_follows_the_plain_trainer(optimizer, loss, hidden):
    spec = {"optimizer": optimizer, "loss": loss, "hidden": hidden, "max_epochs": 12}
    spec |= {"precision": "double", "seeds": 3}
    for run, result in zip(runs_of(**spec), results_of(**spec), strict=True):
        errors, rates = np.transpose(plain.train(run))
        np.testing.assert_allclose(result.curve["error"], errors, rtol=1e-6)
        np.testing.assert_array_equal(result.curve["correct_rate"], rates)


def test_exact_curvature_solves_as_quickly_as_the_plain_trainer():
    spec = {"dimension": 10, "seeds": 30, "max_epochs": 400}
    ours = [result.epochs for result in results_of(**spec)]
    assert (
        stats.wilcoxon(ours, [len(plain.train(run)) - 1 for run in runs_of(**spec)]).pvalue > LEVEL
    )
