"""Input that could train to a wrong number with no error."""

import numpy as np
import pytest

import conjugant
from conjugant import Data, InvalidInput, Model, Split, testing
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.spec.plain import plain
from conjugant.training.blocks import Run, train_runs
from examples.my_methods import Ball, Huber, SignSGD
from tests.support.training import results_of

LABELS = np.arange(90) % 3
INPUTS = np.random.default_rng(0).normal(np.eye(3)[LABELS] * 3, 0.7)


@pytest.mark.parametrize("loss", ["cross_entropy", "makram_ebeid"])
@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-1, 1), (0.1, 0.9)])
def test_one_hot_targets_train_as_their_labels_do(loss, activation, low, high):
    settings = {"loss": loss, "activation": activation, "max_epochs": 60}
    targets = np.where(np.eye(3)[LABELS], high, low)
    coded, labelled = (conjugant.train(INPUTS, each, **settings) for each in (targets, LABELS))
    assert np.array_equal(coded.curve["loss"], labelled.curve["loss"])
    outputs = Model.load(coded.model.to_bytes()).predict(INPUTS)
    assert np.array_equal(outputs.argmax(axis=1), labelled.predict(INPUTS))
    least = -1 if activation == "tanh" else 0
    wanted = np.interp(labelled.model.outputs(INPUTS), [least, 1], [low, high])
    np.testing.assert_allclose(outputs, wanted, atol=1e-12)


def test_cross_entropy_agrees_with_its_gradient_on_targets_short_of_the_ends():
    class Smoothed(Ball):
        name = "smoothed"

        def generate(self, dimension, rng):
            train = super().generate(dimension, rng).train
            return Data(Split(train.inputs, train.labels, 0.8 * np.eye(2)[train.labels]))

    for activation in ("tanh", "logistic"):
        spec = {"dataset": "smoothed", "loss": "cross_entropy", "activation": activation}
        testing.check_derivatives(spec, BUILT_IN.extended([Smoothed]))


@pytest.mark.parametrize("only", [0, 1])
def test_a_held_out_split_of_one_class_is_scored_by_the_training_threshold(only):
    inputs, targets = np.array([[-2.0], [-1], [1], [2]]), np.array([[0], [0], [1], [1]])
    held_out = inputs[targets[:, 0] == only], targets[targets[:, 0] == only]
    result = conjugant.train(
        inputs, targets, loss="least_squares", validation=held_out, test=held_out, stop="solved"
    )
    assert (result.predict(held_out[0]) > 0.5).ravel().tolist() == [only, only]
    assert (result.validation_correct_rate, result.test_correct_rate) == (1, 1)


def test_a_held_out_split_in_another_coding_is_refused():
    with pytest.raises(InvalidInput, match="should be 0 and 1, as the training"):
        conjugant.train([[0], [1]], [[0], [1]], test=([[0], [1]], [[-1], [1]]))


def summed(self, fit):
    return (fit.errors**2).sum() / 2, fit.errors


def unfinished(self, dimension, rng):
    return Data(Split(np.full((self.points, dimension), np.nan), np.zeros(self.points, int)))


@pytest.mark.parametrize("seeds", [1, 3])
@pytest.mark.parametrize(
    ("base", "method", "function", "cause"),
    [
        (Huber, "evaluate", summed, "`evaluate` must return one value for each"),
        (Huber, "evaluate", lambda _, fit: (fit.squares, fit.errors[0]), "an array of shape"),
        (Huber, "curvature", lambda _, fit, move: (move**2).sum(), "`curvature` must"),
        (Huber, "adapt", lambda _, epoch, largest: (largest < 1).any(), "`adapt` must"),
        (SignSGD, "propose", lambda _, here, __: here.weights[0] * 2, "`propose` must"),
        (SignSGD, "accept", lambda _, here, trial: (trial.value < 9).all(), "`accept` must"),
        (SignSGD, "accept", lambda _, here, trial: None, "not NoneType"),
        (SignSGD, "slope_offset", lambda _: np.zeros((7, 1)), "`slope_offset` must"),
        (Ball, "generate", unfinished, "missing or infinite"),
    ],
)
def test_what_a_plug_in_returns_is_checked(base, method, function, cause, seeds):
    faulty = type("Faulty", (base,), {"name": "faulty", "version": "1", method: function})
    catalog = BUILT_IN.extended([faulty])
    [cell] = expand({base.family: "faulty", "max_epochs": 3}, catalog).cells
    with pytest.raises(ValueError, match=cause):
        list(train_runs([Run(cell.config, seed) for seed in range(seeds)], catalog))


def test_state_without_a_row_for_each_run_is_refused_before_rows_are_dropped():
    class Scaled(SignSGD):
        def start(self, here):
            super().start(here)
            self.scales = np.ones(here.weights.shape[1])

    catalog = BUILT_IN.extended([Scaled])
    [cell] = expand({"optimizer": "sign_sgd", "dimension": 3}, catalog).cells
    with pytest.raises(ValueError, match="`scales` has shape"):
        list(train_runs([Run(cell.config, seed) for seed in range(8)], catalog))


def test_a_range_of_floats_holds_the_decimals_that_were_meant():
    def keys(rates):
        spec = plain({"optimizer": {"name": "adam", "learning_rate": rates}})
        return [cell.key for cell in expand(spec, BUILT_IN).cells]

    assert keys(np.arange(0.1, 0.35, 0.1)) == keys([0.1, 0.2, 0.3])
    assert keys(np.arange(1, 2, 0.01)) == keys([each / 100 for each in range(100, 200)])
    assert len({*keys([1 / 3, 0.3333333333, 0.333333333333])}) == 3


def test_held_out_metrics_are_those_of_the_chosen_weights():
    splits = [(INPUTS[at::4], LABELS[at::4]) for at in (1, 2)]
    train = np.flatnonzero((LABELS == 2) | (np.arange(90) < 30))
    result = conjugant.train(INPUTS[train], LABELS[train], validation=splits[0], test=splits[1])
    for name, (inputs, labels) in zip(("validation_error", "test_error"), splits, strict=True):
        errors = result.model.outputs(inputs) - (2 * np.eye(3)[labels] - 1)
        assert result.metrics[name] == pytest.approx(np.mean(errors**2), rel=1e-4)
    assert result.trivial_correct_rate == np.mean(splits[1][1] == 2)
    assert results_of(seeds=1, max_epochs=1)[0].trivial_correct_rate is None
