"""Outputs, decay, class weights, mini-batches, schedules and budgets."""

import numpy as np
import pytest
from sklearn import datasets, metrics
from sklearn.linear_model import LogisticRegression, Ridge

import conjugant
from conjugant import InvalidInput, Model, testing
from conjugant.losses import LOSSES
from conjugant.optimizers.gradient_descent import GradientDescent
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from tests.support.training import results_of

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(150, 4))
SKEWED = np.digitize(INPUTS[:, 0] + RNG.normal(size=150), [0.5, 1.5])
EXACT = {"precision": "double", "stop": "budget", "hidden": 0, "max_epochs": 300}


def config_of(**spec):
    [cell] = expand(spec, BUILT_IN).cells
    return cell.config


@pytest.mark.parametrize("activation", ["relu", "gelu", "tanh"])
@pytest.mark.parametrize("output", ["softmax", "logistic", "linear"])
@pytest.mark.parametrize("loss", ["least_squares", "cross_entropy"])
def test_exact_derivatives_with_decay_and_class_weights(activation, output, loss):
    spec = {"dataset": "wine", "hidden": "5x4", "activation": activation, "output": output}
    spec |= {"loss": loss, "weight_decay": [0, 0.3], "class_weight": ["none", "balanced"]}
    if (loss, output) == ("cross_entropy", "linear"):
        with pytest.raises(InvalidInput, match="probabilities"):
            testing.check_derivatives(spec)
    else:
        testing.check_derivatives(spec | {"seeds": 2})


@pytest.mark.parametrize("class_weight", ["none", "balanced"])
def test_softmax_with_decay_is_logistic_regression(class_weight):
    ours = conjugant.train(
        INPUTS, SKEWED, output="softmax", weight_decay=0.1, class_weight=class_weight, **EXACT
    )
    theirs = LogisticRegression(
        C=1 / (0.1 * 150), tol=1e-10, class_weight={"none": None}.get(class_weight, class_weight)
    ).fit(INPUTS, SKEWED)
    assert np.allclose(ours.model.predict_proba(INPUTS), theirs.predict_proba(INPUTS), atol=1e-5)


def test_a_regression_is_in_the_users_units_and_scores_its_test_split(tmp_path):
    inputs, targets = datasets.load_diabetes(return_X_y=True)
    train, test = (inputs[:300] * 20, targets[:300]), (inputs[300:] * 20, targets[300:])
    result = conjugant.train(*train, test=test, weight_decay=0.1, **EXACT)
    result.model.save(tmp_path / "model.npz")
    predicted = Model.load(tmp_path / "model.npz").predict(test[0])
    assert np.allclose(predicted, Ridge(alpha=0.1 * 300).fit(*train).predict(test[0]), atol=1e-3)
    assert result.test_r2 == pytest.approx(metrics.r2_score(test[1], predicted))
    assert result.test_error == pytest.approx(metrics.mean_squared_error(test[1], predicted))
    assert result.error == pytest.approx(np.mean((result.predict(train[0]) - train[1]) ** 2))
    with pytest.raises(InvalidInput, match="no probabilities"):
        result.model.predict_proba(test[0])


def test_a_regression_has_hidden_units_that_bend():
    inputs = np.linspace(-2, 2, 80)[:, None]
    wanted = 1000 + 50 * inputs[:, 0] ** 2
    assert conjugant.train(inputs, wanted, test=(inputs, wanted), max_epochs=200).test_r2 > 0.99


def test_whole_numbers_that_may_be_classes_or_amounts_are_asked_about():
    with pytest.raises(InvalidInput, match='task="regression"'):
        conjugant.train(INPUTS[:60], np.arange(60))
    result = conjugant.train(INPUTS, SKEWED, task="regression", max_epochs=1)
    assert result.correct_rate is None


@pytest.mark.parametrize("labels", [SKEWED, SKEWED > 0], ids=["three classes", "two"])
@pytest.mark.parametrize("output", ["softmax", "tanh", "logistic", "linear"])
def test_metrics_are_scikit_learns(labels, output):
    splits = {"validation": slice(70, 110), "test": slice(110, 150)}
    held_out = {name: (INPUTS[rows], labels[rows]) for name, rows in splits.items()}
    result = conjugant.train(
        INPUTS[:70], labels[:70], output=output, precision="double", max_epochs=8, **held_out
    )
    for name, (inputs, wanted) in held_out.items():
        shares = result.model.predict_proba(inputs)
        scores = shares[:, 1] if shares.shape[1] == 2 else shares
        assert [result.metrics[f"{name}_{m}"] for m in ("balanced_rate", "auc", "log_loss")] == (
            pytest.approx(
                [
                    metrics.balanced_accuracy_score(wanted, result.predict(inputs)),
                    metrics.roc_auc_score(wanted, scores, multi_class="ovr"),
                    metrics.log_loss(wanted, shares),
                ]
            )
        )


def test_softmax_keeps_a_finite_loss_where_a_probability_underflows():
    weights = [[[2000.0, 0], [-2000.0, 0]]]
    result = conjugant.train([[1], [-1]], [1, 0], output="softmax", weights=weights, max_epochs=0)
    assert result.curve["loss"].tolist() == [4000]


@pytest.mark.parametrize(
    ("spec", "wanted"),
    [
        ({}, ("tanh", "exponential", "uniform")),
        ({"activation": "relu"}, ("softmax", "cross_entropy", "he")),
        ({"output": "linear"}, ("linear", "least_squares", "uniform")),
        ({"dataset": "iris"}, ("softmax", "cross_entropy", "he")),
        ({"dataset": "iris", "activation": "linear"}, ("linear", "least_squares", "he")),
        ({"dataset": "diabetes", "activation": "tanh"}, ("linear", "least_squares", "he")),
        ({"dataset": "noisy_signal", "activation": "gelu"}, ("linear", "least_squares", "he")),
    ],
)
def test_defaults_follow_the_units_and_the_task(spec, wanted):
    config = config_of(**spec)
    assert (config["output"], config["loss"]["name"], config["init"]["name"]) == wanted


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"dataset": "diabetes", "output": "softmax"}, "needs classes"),
        ({"dataset": "diabetes", "output": "tanh"}, "bounded"),
        ({"dataset": "diabetes", "class_weight": "balanced"}, "needs classes"),
        ({"class_weight": "balanced"}, "exponential cannot weigh"),
        *(
            ({"optimizer": name, "batch_size": 8}, "needs the whole batch")
            for name in ("scg", "lbfgs", "quickprop", "rprop", "levenberg_marquardt")
        ),
        ({"schedule": "cosine"}, "size of its own steps"),
    ],
)
def test_a_senseless_pairing_is_refused_with_the_reason(spec, reason):
    with pytest.raises(InvalidInput, match=reason):
        expand(spec, BUILT_IN)


@pytest.mark.parametrize(
    "spec",
    [
        {"dataset": "wine", "class_weight": "balanced", "patience": 2, "weight_decay": [0, 0.1]},
        {"dataset": "diabetes", "data_seed": 3, "patience": 2, "optimizer": "muon"},
        {"dataset": "iris", "optimizer": "gradient_descent", "optimizer.learning_rate": [0.1, 1e9]},
        {"schedule": {"name": "cosine", "warmup": [0, 0.2, 3]}, "max_evaluations": 15},
        *({"loss": loss.name, "dimension": 4} for loss in LOSSES),
        {"loss": {"name": "yu_simmons", "epsilon": [1.2, 3]}, "stop": "budget"},
    ],
    ids=str,
)
@pytest.mark.parametrize("batch_size", [1, 33])
def test_mini_batches_do_not_depend_on_the_block(spec, batch_size):
    usual = {"optimizer": "adam", "batch_size": batch_size, "seeds": 3, "max_epochs": 8}
    for result in testing.check_independence(usual | spec):
        assert np.array_equal(result.curve["evaluations"], result.curve["epoch"])


def test_an_epoch_is_one_shuffled_pass_in_the_seeds_order():
    seen = []

    class Watching(conjugant.Optimizer):
        name = "watching"

        def propose(self, here, objective):
            seen.append((objective.step, -objective.residuals(here)[0]))
            return here.weights + 0

    def passes(seed):
        seen.clear()
        conjugant.train(
            np.zeros((10, 1)), np.arange(10.0) + 0.5, optimizer=Watching, weights=[[[0, 0]]],
            batch_size=4, max_epochs=2, seed=seed,
        )  # fmt: skip
        assert [(step, len(rows)) for step, rows in seen] == list(enumerate([4, 4, 2] * 2, 1))
        return np.concatenate([rows for _, rows in seen]).reshape(2, 10) - 0.5

    first = passes(1)
    assert np.array_equal(np.sort(first), [range(10)] * 2)
    assert not np.array_equal(*first)
    assert np.array_equal(first, passes(1))
    assert not np.array_equal(first, passes(2))


def test_one_batch_of_all_patterns_is_the_whole_batch():
    spec = {"dataset": "wine", "optimizer": "adam", "precision": "double", "max_epochs": 10}
    spec |= {"class_weight": "balanced", "seeds": 1}
    [whole], [batched] = results_of(**spec), results_of(**spec, batch_size=10_000)
    for column in ("loss", "validation_error"):
        assert np.allclose(whole.curve[column], batched.curve[column], rtol=1e-9)


@pytest.mark.parametrize("budget", [{"max_epochs": 10}, {"max_evaluations": 10}])
@pytest.mark.parametrize("warmup", [0.2, 2])
def test_cosine_scales_each_step(budget, warmup):
    positions = []

    class Walking(GradientDescent):
        name = "walking"

        def propose(self, here, objective):
            positions.append(here.weights[0, 0])
            return here.weights + 1

    schedule = {"name": "cosine", "warmup": warmup}
    conjugant.train(
        INPUTS, SKEWED, optimizer=Walking, schedule=schedule, batch_size=75, stop="budget", **budget
    )
    wanted = [step / 4 for step in range(4)] + list((1 + np.cos(np.pi * np.arange(15) / 16)) / 2)
    assert np.allclose(np.diff(positions), wanted, atol=1e-6)


@pytest.mark.parametrize("optimizer", ["scg", "adam", "lbfgs", "levenberg_marquardt"])
def test_max_evaluations_is_never_passed_and_what_it_cuts_short_gains_nothing(optimizer):
    spec = {"optimizer": optimizer, "stop": "budget", "loss": "least_squares", "seeds": 4}
    assert testing.check_independence(spec | {"max_evaluations": 30})
    pairs = results_of(**spec, max_evaluations=30), results_of(**spec, max_epochs=30)
    for cut, free in zip(*pairs, strict=True):
        assert (cut.outcome, cut.evaluations) == ("budget", 30)
        assert cut.error == free.curve["error"][free.curve["evaluations"] <= 30][-1]


def test_the_best_epoch_is_by_error_or_by_rate():
    spec = {"dataset": "breast_cancer", "seeds": 3, "max_epochs": 30}
    for result in results_of(**spec):
        assert result.best_epoch == result.curve["validation_error"].argmin()
    for result in results_of(**spec, best_epoch_by="rate"):
        assert result.best_epoch == result.curve["validation_correct_rate"].argmax()
