"""What an optimizer can ask for, and the built-in ones that need it against outside code."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy

import conjugant
from conjugant import InvalidInput, Optimizer, choice, testing
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.training.blocks import Run, assemble, data_for, initial_weights
from tests.core import optax_steps


def block(**spec):
    spec = {"dataset": "iris", "hidden": 3, "activation": "tanh", "precision": "double"} | spec
    [cell] = expand(spec, BUILT_IN).cells
    runs = [Run(cell.config, seed) for seed in (0, 1)]
    objective = assemble(runs, [data_for(r, BUILT_IN) for r in runs], cell.size, BUILT_IN).objective
    weights = np.array([initial_weights(run, cell.size, BUILT_IN) for run in runs])
    return objective, weights, np.random.default_rng(0).normal(size=weights.shape)


def passes(objective):
    return (objective.work[:, 0] / objective.network.patterns).tolist()


@pytest.mark.parametrize("output", ["tanh", "softmax", "linear"])
def test_jacobian_products_match_differences_and_are_charged(output):
    objective, weights, vector = block(output=output, loss="least_squares", weight_decay=0)
    ahead, behind = (
        objective.residuals(objective.evaluate(weights + step * vector)) for step in (1e-6, -1e-6)
    )
    here = objective.evaluate(weights)
    change = objective.jacobian_product(here, vector)
    assert np.allclose(change, (ahead - behind) / 2e-6, atol=1e-7)
    patterns, residuals = objective.network.patterns, objective.residuals(here)
    assert np.allclose(objective.transposed_product(here, residuals) / patterns, here.gradient)
    assert passes(objective) == [4, 4]

    jacobian = objective.jacobian(here)
    assert np.allclose(jacobian @ vector[..., None], change[..., None])
    assert passes(objective) == [4 + weights.shape[1] / 2] * 2
    product = objective.gauss_newton_product(here, vector, np.array([[True], [False]]))
    assert np.allclose(product[0], jacobian[0].T @ change[0] / patterns)
    assert np.diff(passes(objective)) == -1


@pytest.mark.parametrize(
    ("output", "loss"),
    [
        ("softmax", "cross_entropy"),
        ("tanh", "cross_entropy"),
        *(("linear", loss) for loss in ("exponential", "min_variance", "yu_simmons")),
    ],
)
def test_without_hidden_units_gauss_newton_is_the_hessian(output, loss):
    objective, weights, vector = block(hidden=0, output=output, loss=loss, weight_decay=0.2)
    ahead, behind = (objective.evaluate(weights + s * vector).gradient for s in (1e-7, -1e-7))
    product = objective.gauss_newton_product(objective.evaluate(weights), vector)
    assert np.allclose(product, (ahead - behind) / 2e-7, rtol=1e-5, atol=1e-6)


class Noisy(Optimizer):
    """It uses all that must stay with its run: layers, nested state, draws and charges."""

    name = "noisy"
    memory: str = choice("long", "A name that L-BFGS has too.", ("long", "short"))

    def start(self, here):
        self.state = {"means": [np.zeros_like(each) for each in here.layers(here.weights)]}

    def propose(self, here, objective):
        step = 1e-3 * objective.draw(lambda rng: rng.normal(size=here.weights.shape[1]))
        layers = zip(
            self.state["means"], here.layers(here.gradient), here.layers(step), strict=True
        )
        for mean, gradient, own in layers:
            mean += 0.5 * (gradient - mean)
            own -= mean / np.sqrt(objective.step)
        objective.charge(np.where(here.value > 0.5, 0.25, 0))
        return here.weights + step


def test_nested_state_and_random_numbers_stay_with_their_runs():
    testing.check_optimizer(Noisy, memory="short")
    spec = {"optimizer": "noisy", "dataset": "iris", "batch_size": 16, "patience": 2, "seeds": 4}
    results = testing.check_independence(spec, BUILT_IN.extended([Noisy]))
    assert len({result.epochs for result in results}) > 1


def test_a_charge_counts_and_a_part_of_a_pass_is_rounded_up():
    class Costly(Optimizer):
        name = "costly"

        def propose(self, here, objective):
            objective.charge(2.5)
            return here.weights - here.gradient

    result = conjugant.train([[0], [1]], [0, 1], optimizer=Costly, stop="budget", max_epochs=2)
    assert result.curve["evaluations"].tolist() == [1, 5, 8]


def test_state_that_grows_is_refused_when_some_runs_restart():
    class Growing(Optimizer):
        name = "growing"

        def start(self, here):
            self.past = []

        def propose(self, here, objective):
            self.past.append(here.gradient)
            return here.weights - 0.1 * here.gradient

    with pytest.raises(ValueError, match="must keep the lengths"):
        testing.check_optimizer(Growing)


def test_a_declared_memory_need_is_checked_at_submission():
    class Dense(Noisy):
        name = "dense"

        def memory_need(self, weights, residuals):
            return weights * (weights + residuals)

    catalog, spec = BUILT_IN.extended([Dense]), {"dataset": "digits", "hidden": 500}
    assert expand(spec, catalog).cells
    with pytest.raises(InvalidInput, match=r"with dense needs about \d+ GiB"):
        expand(spec | {"optimizer": "dense"}, catalog)


@pytest.mark.parametrize("name", optax_steps.OPTIMIZERS)
def test_steps_are_those_of_optax(name):
    wanted = json.loads(Path(optax_steps.FILE).read_text())[name]
    inputs, labels, weights = optax_steps.problem()
    result = conjugant.train(
        inputs, labels, optimizer={"name": name, **optax_steps.OPTIMIZERS[name]}, weights=weights,
        output="softmax", precision="double", stop="budget", max_epochs=optax_steps.STEPS,
    )  # fmt: skip
    for ours, theirs in zip(result.weights, wanted, strict=True):
        assert np.allclose(ours, theirs, atol=1e-6)


def test_levenberg_marquardt_takes_lsqrs_step_and_ends_at_minpacks_minimum():
    rng = np.random.default_rng(0)
    inputs, start = rng.normal(size=(40, 2)), [[[0.5, 0.2, 0.1]], [[1.0, 0.0]]]
    targets = 2 * np.tanh(inputs @ [1, -0.5] + 0.3) + 0.1 * rng.normal(size=40)

    def residuals(w):
        return w[3] * np.tanh(inputs @ w[:2] + w[2]) + w[4] - targets

    def ours(epochs):
        optimizer = {"name": "levenberg_marquardt", "damping": 0.5, "tolerance": 1e-10}
        result = conjugant.train(
            inputs,
            targets,
            optimizer=optimizer,
            weights=start,
            precision="double",
            max_epochs=epochs,
        )
        return np.concatenate(result.weights, axis=None)

    first = ours(0)
    jacobian = scipy.optimize.approx_fprime(first, residuals)
    step = scipy.sparse.linalg.lsqr(jacobian, -residuals(first), np.sqrt(0.5 * 40), 0, 0)[0]
    assert np.allclose(ours(1), first + step, atol=1e-6)
    minimum = scipy.optimize.least_squares(residuals, first, method="lm", xtol=1e-14, ftol=1e-14)
    assert np.allclose(ours(40), minimum.x, atol=1e-6)
