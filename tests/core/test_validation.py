"""Splits, early stopping, the nearest-neighbour baseline and Baldi and Hornik's closed forms."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import conjugant
from conjugant import baldi_hornik
from conjugant.spec.built_in import BUILT_IN
from conjugant.training.blocks import data_for
from conjugant.training.nearest_neighbour import nearest_neighbour
from conjugant.training.seeding import DATA_STREAM, generator
from tests.support.training import results_of, runs_of

TWO_MINIMA = ([1, 0.01], [0.1, 0.001], [1, 0.01])


def clusters(seed=0, **parameters):
    [run] = runs_of(dataset={"name": "gaussian_clusters"} | parameters, seeds=[seed])
    return data_for(run, BUILT_IN)


def test_bit_clusters_give_equal_patterns_one_class():
    for run in runs_of(dimension=[3, 8, 20], seeds=3):
        train, dimension = data_for(run, BUILT_IN).train, run.config["dimension"]
        assert train.inputs.shape == (40 * dimension, dimension)
        labelled = np.column_stack((train.inputs, train.labels))
        assert len(np.unique(labelled, axis=0)) == len(np.unique(train.inputs, axis=0))
    groups = train.inputs.reshape(-1, 10, dimension)
    assert np.mean(groups[:, 1:] != groups[:, :1]) == pytest.approx(0.2, abs=0.015)


@pytest.mark.parametrize("overlap", [0, 0.04, 0.2])
def test_the_overlap_is_the_stated_one(overlap):
    data = clusters(classes=20, overlap=overlap)  # so that a label names its centre
    centres = 2 * generator(0, DATA_STREAM).random((20, 10)) - 1
    splits = (data.train, data.validation, data.test)
    strays = sum(np.sum(KDTree(centres).query(s.inputs)[1] != s.labels) for s in splits)
    assert (strays, [len(split.inputs) for split in splits]) == (1000 * overlap, [334, 333, 333])


def test_figures_are_taken_at_the_best_validation_epoch():
    results = results_of(dataset="gaussian_clusters", patience=20, seeds=4)
    for seed, result in enumerate(results):
        rates, errors = result.curve["validation_correct_rate"], result.curve["validation_error"]
        assert (result.outcome, result.best_epoch) == ("stopped", rates.argmax())
        assert result.epochs == max(rates.argmax(), errors.argmin()) + 20
        data = clusters(seed)
        for split, rate in ((data.validation, rates.max()), (data.test, result.test_correct_rate)):
            assert np.mean(result.predict(split.inputs) == split.labels) == rate


def test_the_test_split_steers_nothing():
    data = clusters()
    true, shuffled = (
        conjugant.train(
            data.train.inputs,
            data.train.labels,
            validation=(data.validation.inputs, data.validation.labels),
            test=(data.test.inputs, labels),
        )
        for labels in (data.test.labels, data.test.labels[::-1])
    )
    assert true.test_correct_rate > 0.7 > 0.4 > shuffled.test_correct_rate
    assert all(map(np.array_equal, true.weights, shuffled.weights))
    wrong = conjugant.Split(data.test.inputs, data.test.labels[::-1])
    assert (
        nearest_neighbour(conjugant.Data(data.train, data.validation, wrong)).k
        == nearest_neighbour(data).k
    )


def test_nearest_neighbour_agrees_with_a_search_tree():
    data = clusters(classes=2, overlap=0.2)  # two classes and odd k leave no ties

    def rate(split, k):
        near = KDTree(data.train.inputs).query(split.inputs, k=range(1, k + 1))[1]
        return np.mean(data.train.labels[near].mean(axis=1).round() == split.labels)

    k = max((1, 3, 5, 7, 9, 11, 15), key=lambda k: rate(data.validation, k))
    baseline = nearest_neighbour(data)
    assert (baseline.k, baseline.test_correct_rate) == (k, rate(data.test, k))


@pytest.mark.parametrize("initial", [0, 0.3, 1.5])
@pytest.mark.parametrize("modes", [TWO_MINIMA, ([2, 1, 0.2], [0], [0]), ([1], [0.5], [0.1])])
def test_training_meets_the_closed_form(modes, initial):
    names = ("signal", "noise", "validation_noise")
    dataset = {name: " ".join(map(str, mode)) for name, mode in zip(names, modes, strict=True)}
    [result] = results_of(
        dataset={"name": "noisy_signal"} | dataset,
        optimizer={"name": "gradient_descent", "learning_rate": 0.1, "momentum": 0},
        init={"name": "diagonal", "scale": initial},
        loss="least_squares",
        stop="budget",
        precision="double",
        seeds=[4],
    )
    epochs, size = result.curve["epoch"], len(modes[0])
    assert len(epochs) > 200
    training = baldi_hornik.training_error(epochs, *modes[:2], 0.1, initial)
    validation = baldi_hornik.validation_error(epochs, *modes, 0.1, initial)
    np.testing.assert_allclose(size * result.curve["error"], training, rtol=0, atol=1e-9)
    np.testing.assert_allclose(
        size * result.curve["validation_error"], validation, rtol=0, atol=1e-9
    )


def test_the_closed_form_has_the_worked_example_s_figures():
    errors = baldi_hornik.validation_error([7, 726], *TWO_MINIMA, 0.1)
    assert errors == pytest.approx([0.50996, 0.83971], abs=5e-6)
    assert baldi_hornik.validation_limit(*TWO_MINIMA) == pytest.approx(0.84306, abs=5e-6)
    assert baldi_hornik.training_limit(*TWO_MINIMA[:2]) == pytest.approx(0.1 / 1.1 + 1e-5 / 0.011)
    assert baldi_hornik.best_epoch(*TWO_MINIMA, 0.1) == 7
    assert np.round(baldi_hornik.stopping_bounds(*TWO_MINIMA, 0.1)).tolist() == [7, 726]
    assert baldi_hornik.best_epoch(1, 0.5, 0.1, 0.1) is None


def test_the_best_epoch_is_the_least_of_the_whole_curve():
    rng, epochs = np.random.default_rng(0), np.arange(3000)
    for _ in range(100):
        *modes, initial = rng.uniform(0.05, 1.5, (4, 3))
        errors = baldi_hornik.validation_error(epochs, *modes, 0.2, initial)
        best = baldi_hornik.best_epoch(*modes, 0.2, initial, horizon=2999)
        assert errors[-1 if best is None else best] == pytest.approx(errors.min(), rel=1e-11)
