"""`conjugant.train`, saved models, stored curves, and the checks for authors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import conjugant
from conjugant import InvalidInput, Model, testing
from conjugant.results import curves
from examples.my_methods import Ball, Huber, SignSGD
from tests.support.training import results_of

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize("labels", [["a", "b", "c", "a"], [7, 3, 3, 7], [True, False, False, True]])
def test_labels_come_back_from_a_saved_model(labels, activation, tmp_path):
    result = conjugant.train(XOR, labels, activation=activation)
    result.model.save(tmp_path / "model.npz")
    assert Model.load(tmp_path / "model.npz").predict(XOR).tolist() == labels


def test_a_matrix_of_targets_is_a_regression():
    inputs = np.random.default_rng(0).normal(size=(50, 3))
    targets = inputs @ [[1.0], [-2.0], [0.5]] + 3
    settings = {"loss": "least_squares", "hidden": 0, "activation": "linear", "max_epochs": 20}
    result = conjugant.train(inputs, targets, **settings, precision="double")
    assert result.correct_rate is None
    np.testing.assert_allclose(result.weights[0], [[1, -2, 0.5, 3]], atol=1e-8)
    np.testing.assert_allclose(result.predict(inputs), targets, atol=1e-8)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"targets": [0, 1, 1]}, "4 rows"),
        ({"targets": [0.1, 0.5, np.nan, 0.9]}, "row 2"),
        ({"targets": [1, 1, 1, 1]}, "two classes"),
        ({"inputs": [[0, np.nan]] * 4}, "row 0"),
        ({"hidden": [4, 3]}, "16x8"),
        ({"weights": [np.ones((3, 2)), np.ones((2, 4))]}, "shapes"),
        ({"validation": (XOR, [0, 1, 2, 0])}, "label that training lacks"),
        ({"seeds": 3}, "did you mean 'seed'"),
        ({"targets": [[0], [3], [2], [1]], "output": "tanh"}, "rescale them"),
        ({"max_epoch": 3}, "did you mean 'max_epochs'"),
    ],
)
def test_bad_input_names_the_cause(arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        conjugant.train(**{"inputs": XOR, "targets": [0, 1, 1, 0]} | arguments)


@given(
    st.lists(st.tuples(st.floats(), st.integers(0, 333)), min_size=1),
    st.booleans(),
    st.sampled_from([1, -1]),
)
def test_a_stored_curve_is_exact(points, is_single, direction):
    values, counts = map(np.array, zip(*points, strict=True))
    values = curves.to_single(values) if is_single else values
    epochs = np.arange(len(values))
    curve = {
        "epoch": epochs,
        "evaluations": 2 * epochs + 1,
        "loss": values,
        "error": -values[::direction],
    }
    curve["validation_correct_rate"] = counts / 333
    stored = curves.decode(curves.encode(curve, is_single, 10, 333))
    assert list(stored) == list(curve)
    assert all(np.array_equal(stored[name], curve[name], equal_nan=True) for name in curve)


def test_least_squares_adds_next_to_nothing_to_a_stored_curve():
    [result] = results_of(
        loss="least_squares", optimizer="quickprop", seeds=1, stop="budget", max_epochs=300
    )
    without = {name: column for name, column in result.curve.items() if name != "loss"}
    whole, less = (len(curves.encode(each, True, 320, 0)) for each in (result.curve, without))
    assert whole < 1.1 * less


def test_training_leaves_numpy_s_settings_as_they_were():
    before = np.getbufsize(), np.geterr()
    conjugant.train(XOR, [0, 1, 1, 0])
    assert (np.getbufsize(), np.geterr()) == before


def test_a_curve_of_the_first_format_is_still_read():
    stored = (
        "010b1d0a000000000000007801636261f8cfc5c5c0c0f09f01081afe3300c17f06106066c00600a663049a"
    )
    curve = curves.decode(bytes.fromhex(stored))
    assert {name: column.tolist() for name, column in curve.items()} == {
        "epoch": [0, 1],
        "evaluations": [1, 3],
        "loss": [1.5, 0.75],
        "correct_rate": [0.5, 1.0],
    }


def test_a_steep_loss_keeps_its_range_in_a_single_precision_curve():
    [result] = results_of(loss={"name": "exponential", "alpha": 40}, seeds=1, max_epochs=3)
    assert np.finfo(np.float32).max < result.curve["loss"][0] < np.inf


def test_the_example_plug_ins_pass_the_checks_and_train_with_scg():
    testing.check_optimizer(SignSGD, rate=[0.01, 0.1])
    testing.check_loss(Huber, delta=[0.5, 2])
    testing.check_dataset(Ball)
    assert conjugant.train(XOR, [0, 1, 1, 0], loss={"name": Huber, "delta": 2}).outcome == "solved"


class Leaky(SignSGD):
    def propose(self, here, objective):
        return here.weights - 0.1 * here.gradient / np.linalg.norm(here.gradient)


class Restless(SignSGD):
    def propose(self, here, objective):
        return here.weights - np.random.default_rng().random() * here.gradient


class Uphill(SignSGD):
    def propose(self, here, objective):
        return here.weights + 0.01 * here.gradient


class Halved(Huber):
    def evaluate(self, fit):
        value, gradient = super().evaluate(fit)
        return value, gradient / 2


class Boastful(Ball):
    def shape(self, dimension):
        return conjugant.Shape(outputs=2, train=self.points + 1)


@pytest.mark.parametrize(
    ("check", "component", "fault"),
    [
        (testing.check_optimizer, Leaky, "depends on its block"),
        (testing.check_optimizer, Restless, "another result each time"),
        (testing.check_optimizer, Uphill, "lowered the loss of no run"),
        (testing.check_loss, Halved, "the gradient is"),
        (testing.check_dataset, Boastful, "train inputs are"),
    ],
)
def test_the_checks_find_faults(check, component, fault):
    with pytest.raises((AssertionError, InvalidInput), match=fault):
        check(component)
