"""The modern optimizers against outside implementations, and the traps of SCG."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import LbfgsInvHessProduct, minimize, rosen, rosen_der

from conjugant import Point
from conjugant.spec.built_in import BUILT_IN
from tests.support.training import results_of

TORCH = json.loads(Path(__file__).with_name("torch_steps.json").read_text())


class Rosenbrock:
    def evaluate(self, weights, needed=True):
        value, gradient = rosen(weights[0]), rosen_der(weights[0])
        return Point(weights, np.array([[value]]), gradient[None], np.empty((1, 0)))


def walk(settings, start, epochs):
    """Each epoch's starting point, trial weights, and whether they were accepted."""
    optimizer = BUILT_IN.find("optimizer", settings["name"]).for_block([settings], 2)
    here = Rosenbrock().evaluate(np.array([start], float))
    optimizer.start(here)
    for _ in range(epochs):
        with np.errstate(all="ignore"):
            trial = Rosenbrock().evaluate(optimizer.propose(here, Rosenbrock()))
            accepted = np.all(optimizer.accept(here, trial))
        yield here, trial, accepted
        here = trial if accepted else here


@pytest.mark.parametrize("case", TORCH["cases"], ids=lambda case: case["optimizer"]["name"])
def test_steps_equal_pytorchs(case):
    steps = list(walk(case["optimizer"], TORCH["start"], max(map(int, case["weights_after"]))))
    for epoch, wanted in case["weights_after"].items():
        np.testing.assert_allclose(steps[int(epoch) - 1][1].weights[0], wanted, rtol=1e-9)


def test_lbfgs_takes_scipys_direction():
    moves, changes, fresh = [], [], False
    for here, trial, accepted in walk({"name": "lbfgs", "memory": 3}, TORCH["start"], 30):
        if fresh:  # SciPy's product starts from the identity, so scale the problem by γ.
            s, y = np.array(moves[-3:]), np.array(changes[-3:])
            gamma = s[-1] @ y[-1] / (y[-1] @ y[-1])
            step = -LbfgsInvHessProduct(s, gamma * y).matvec(gamma * here.gradient[0])
            np.testing.assert_allclose(trial.weights[0] - here.weights[0], step, rtol=1e-7)
        if fresh := accepted:
            moves.append(trial.weights[0] - here.weights[0])
            changes.append(trial.gradient[0] - here.gradient[0])
    assert len(moves) > 15


def test_lbfgs_needs_about_as_many_evaluations_as_scipy():
    theirs = minimize(rosen, TORCH["start"], jac=rosen_der, method="L-BFGS-B", tol=1e-14)
    values = [
        here.value.item() for here, _, _ in walk({"name": "lbfgs"}, TORCH["start"], 2 * theirs.nfev)
    ]
    assert theirs.fun < 1e-12
    assert values[-1] < 1e-12


def test_evaluations_count_every_pass():
    for name in ("quickprop", "adam", "lbfgs"):
        [result] = results_of(optimizer=name, seeds=1, max_epochs=20)
        assert result.curve["evaluations"].tolist() == list(range(1, 22))
    # SCG measures no curvature after a refused step, which shows as an unchanged loss.
    for result in results_of(loss="least_squares", seeds=5, max_epochs=40):
        refused = np.diff(result.curve["loss"]) == 0
        assert np.diff(result.curve["evaluations"]).tolist() == [2, *(2 - refused[:-1])]


def test_scg_survives_trial_points_whose_loss_overflows():
    spec = {"activation": "linear", "loss": {"name": "exponential", "alpha": 3}, "init.scale": 0.3}
    for result in results_of(**spec, hidden="8x8", seeds=10, max_epochs=150):
        assert result.outcome != "diverged"
        assert (np.diff(result.curve["loss"]) <= 0).all()
        assert result.error < 1


def test_a_run_that_cannot_move_stalls():
    [result] = results_of(dataset="parity", init={"name": "uniform", "scale": 0}, seeds=1)
    assert (result.outcome, result.epochs) == ("stalled", 10)


@pytest.mark.parametrize("optimizer", ["scg", "lbfgs", "quickprop"])
def test_a_schedule_drives_the_errors_down_and_renews_the_value(optimizer):
    spec = {"dataset": "encoder", "dimension": 4, "stop": "budget", "max_epochs": 150}
    for result in results_of(**spec, optimizer=optimizer, seeds=2, precision="double"):
        # With β halved towards 0, the loss tends to ½ for each output from below, then above.
        assert result.error < 1e-2
        assert result.curve["loss"].min() < 1.9 < result.curve["loss"][-1]
