"""Single precision must not change a conclusion, and double must agree with the plain trainer."""

import numpy as np
import pytest
from scipy import stats

from benchmarks import plain
from tests.support.training import results_of, runs_of

LEVEL = 0.05
# Differences that would change no conclusion: in the logarithms of epochs and of the last error,
# and in the share solved.
MARGINS = {"epochs": np.log(1.1), "error": np.log(1.1), "solved": 0.1}


def are_equivalent(differences, margin):
    """Two one-sided tests: the mean is shown to lie within the margin, which noise cannot show."""
    if not differences.any():
        return True
    low, high = stats.ttest_1samp(differences, 0).confidence_interval(1 - 2 * LEVEL)
    return -margin < low and high < margin


@pytest.mark.parametrize(
    "spec",
    [
        {"loss": "exponential", "seeds": 150},
        # Rounding sends Quickprop on another path, so its differences spread by up to 0.45. With
        # 400 seeds, one change of the numerics in forty would fail by chance.
        {"loss": "exponential", "optimizer": "quickprop", "seeds": 1000},
        {"loss": "least_squares", "dimension": 14, "seeds": 250, "max_epochs": 500},
        {"loss": "least_squares", "optimizer": "quickprop", "seeds": 1000},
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
    measures = {
        "epochs": lambda result: np.log(result.epochs),
        "error": lambda result: np.log(result.error),
        "solved": lambda result: float(result.outcome == "solved"),
    }
    for name, of in measures.items():
        differences = np.array([of(a) - of(b) for a, b in zip(single, double, strict=True)])
        assert are_equivalent(differences, MARGINS[name]), name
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
    spec = {"dimension": 10, "seeds": 60, "max_epochs": 400}
    ours = [result.epochs for result in results_of(**spec)]
    theirs = [len(plain.train(run)) - 1 for run in runs_of(**spec)]
    assert are_equivalent(np.log(ours) - np.log(theirs), MARGINS["epochs"])


def test_noise_does_not_pass_for_equivalence():
    assert not are_equivalent(np.random.default_rng(0).normal(0, 1, 30), MARGINS["epochs"])
