"""What holds for every optimizer, loss and data set."""

import numpy as np
import pytest

from conjugant import InvalidInput, testing
from conjugant.datasets import DATASETS
from conjugant.losses import LOSSES
from conjugant.optimizers import OPTIMIZERS
from conjugant.spec.settings import SETTINGS
from tests.support.training import results_of

REGRESSIONS = ("noisy_signal", "diabetes")


def each(components):
    return pytest.mark.parametrize(components[0].family, components, ids=lambda kind: kind.name)


@each(OPTIMIZERS)
def test_optimizer(optimizer):
    testing.check_optimizer(optimizer)


@each(LOSSES)
def test_loss(loss):
    testing.check_loss(loss)


@each(DATASETS)
def test_dataset(dataset):
    testing.check_dataset(dataset)


@pytest.mark.parametrize("hidden", [0, 5, "5x3", "4x2x3"])
@pytest.mark.parametrize("activation", SETTINGS["activation"].choices)
@pytest.mark.parametrize(
    "loss",
    [
        *(loss.name for loss in LOSSES),
        {"name": "exponential", "alpha": 5},
        {"name": "yu_simmons", "continuous": True},
        {"name": "makram_ebeid", "gamma": 0.3},
    ],
    ids=str,
)
def test_gradient_and_curvature_match_differences(loss, activation, hidden):
    dataset = {"name": "gaussian_clusters", "distortions": 3}
    spec = {"dataset": dataset, "loss": loss, "activation": activation, "hidden": hidden}
    if (loss, activation) == ("cross_entropy", "linear"):
        with pytest.raises(InvalidInput, match="probabilities"):
            testing.check_derivatives(spec)
    else:
        testing.check_derivatives(spec)


@each(OPTIMIZERS)
@each(LOSSES)
@each(DATASETS)
def test_every_pairing_trains_or_is_refused_with_a_reason(optimizer, loss, dataset):
    spec = {"optimizer": optimizer.name, "loss": loss.name, "dataset": dataset.name}
    if loss.needs_classes and dataset.name in REGRESSIONS:
        with pytest.raises(InvalidInput, match="needs classes"):
            results_of(**spec)
        return
    results = results_of(**spec, seeds=3, max_epochs=25)
    for result in results:
        assert (np.diff(result.curve["evaluations"]) >= 1).all()
        assert {len(column) for column in result.curve.values()} == {result.epochs + 1}
    # A step size that suits bounded outputs may be too long for linear ones.
    # A loss that adapts may rise as the error falls.
    curves = (each.curve[column] for each in results for column in ("loss", "error"))
    learnt = any(curve.min() < curve[0] for curve in curves)
    assert learnt or (dataset.name in REGRESSIONS and results[0].outcome == "diverged")


def test_a_run_is_bit_identical_beside_one_that_diverges():
    optimizer = {"name": "gradient_descent", "learning_rate": [0.01, 1e6, 0.02]}
    spec = {"optimizer": optimizer, "activation": "linear", "loss": "least_squares"}
    results = testing.check_independence(spec | {"seeds": 2, "max_epochs": 50})
    assert [each.outcome for each in results] == ["budget"] * 2 + ["diverged"] * 2 + ["budget"] * 2


@pytest.mark.parametrize(
    "spec",
    [
        {"optimizer": {"name": "quickprop", "prime_offset": [0, 0.1], "epsilon": [1, 2]}},
        {"optimizer": "quickprop", "activation": "logistic", "optimizer.prime_offset": [0, 0.3]},
        {"loss": {"name": "exponential", "alpha": [1, 20]}, "hidden": "7x5", "dimension": 11},
        {"optimizer.curvature": "difference", "data_seed": [1, None]},
        {"dataset": "gaussian_clusters", "patience": 5, "init.scale": [0.1, 1]},
        {"dimension": 18, "precision": "double"},
        {"dimension": 1, "hidden": 1, "dataset.copies": 0, "dataset.centres_per_bit": 1},
    ],
    ids=str,
)
def test_results_do_not_depend_on_the_block(spec):
    assert testing.check_independence({"seeds": 5, "max_epochs": 80} | spec)


def test_a_seed_starts_every_method_from_the_same_place():
    starts = {
        results_of(optimizer=optimizer.name, loss=loss.name, seeds=[3], max_epochs=0)[0].error
        for optimizer in OPTIMIZERS
        for loss in LOSSES
    }
    assert len(starts) == 1
