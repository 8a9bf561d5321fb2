"""The plain trainer: float64 NumPy, one run at a time, as a competent user would write it.

It shares no training code with Conjugant, so it is both the speed baseline and the tests' oracle.
It takes the same data and initial weights, and stops by the same rules.
"""

import numpy as np

from conjugant.network.layers import split_layers
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.size import size_of
from conjugant.training.blocks import data_for, initial_weights


class Problem:
    """A tanh network with its loss. `evaluate` gives value, gradient, error and correct rate."""

    def __init__(self, layers, inputs, labels, loss, offset=0.0):
        self.layers, self.loss, self.offset = layers, loss, offset
        self.inputs, self.labels = inputs.astype(float), labels
        self.targets = 2 * (np.eye(layers[-1])[labels] if layers[-1] > 1 else labels[:, None]) - 1.0

    def forward(self, weights):
        activities = [self.inputs]
        for matrix in split_layers(weights, self.layers):
            activities.append(np.tanh(activities[-1] @ matrix[:, :-1].T + matrix[:, -1]))
        return activities

    def rate(self, outputs):
        chosen = outputs.argmax(axis=1) if outputs.shape[1] > 1 else outputs[:, 0] > 0
        return np.count_nonzero(chosen == self.labels) / len(outputs)

    def evaluate(self, weights):
        activities = self.forward(weights)
        errors = activities[-1] - self.targets
        squares = errors * errors
        error = squares.sum() / squares.size
        if self.loss["name"] == "exponential":
            terms = np.exp(self.loss["alpha"] * (squares - self.loss["beta"] ** 2))
            value, delta = terms.sum() / 2, self.loss["alpha"] * errors * terms
        elif self.loss["name"] == "min_variance":
            spread = squares - error
            value = (error * squares.size + self.loss["eta"] * np.vdot(spread, spread)) / 2
            delta = errors * (1 + 2 * self.loss["eta"] * spread)
        else:
            value, delta = error * squares.size / 2, errors

        gradient = np.empty_like(weights)
        matrices, parts = split_layers(weights, self.layers), split_layers(gradient, self.layers)
        for layer in reversed(range(len(matrices))):
            delta = delta * (1 + self.offset - activities[layer + 1] ** 2)
            parts[layer][:, :-1] = delta.T @ activities[layer]
            parts[layer][:, -1] = delta.sum(axis=0)
            if layer:
                delta = delta @ matrices[layer][:, :-1]
        return value / len(errors), gradient / len(errors), error, self.rate(activities[-1])


def scg(problem, w, settings):
    """Yields the weights tried, the weights kept, and their error and correct rate."""
    value, gradient, error, rate = problem.evaluate(w)
    yield w, w, error, rate
    r = p = -gradient
    lam, lam_bar, success, k = settings["lambda_1"], 0.0, True, 0
    while True:
        k += 1
        p_squared = p @ p
        if success:
            sigma = settings["sigma"] / np.sqrt(p_squared)
            delta = p @ (problem.evaluate(w + sigma * p)[1] + r) / sigma
        delta += (lam - lam_bar) * p_squared
        if delta <= 0:
            lam, delta = 2 * (lam - delta / p_squared), -delta + lam * p_squared
        mu = p @ r
        tried = w + mu / delta * p
        trial = problem.evaluate(tried)
        comparison = np.fmax(2 * delta * (value - trial[0]) / mu**2, -1e3)
        success = comparison >= 0
        if success:
            w, (value, gradient, error, rate), lam_bar = tried, trial, 0.0
            beta = 0 if k % len(w) == 0 else (gradient @ gradient + gradient @ r) / mu
            r, p = -gradient, beta * p - gradient
            if comparison >= 0.75:
                lam /= 4
        else:
            lam_bar = lam
        if comparison < 0.25:
            lam += delta * (1 - comparison) / p_squared
        yield tried, w, error, rate


def quickprop(problem, w, settings):
    matrices = split_layers(w, problem.layers)
    fan_in = np.concatenate([np.full(matrix.size, matrix.shape[1]) for matrix in matrices])
    epsilon, mu = settings["epsilon"] / fan_in, settings["mu"]
    step, before = np.zeros_like(w), np.zeros_like(w)
    while True:
        _, gradient, error, rate = problem.evaluate(w)
        yield w, w, error, rate
        slope, sign = -gradient, np.sign(step)
        parabola = np.where(before == slope, 0, step * slope / (before - slope))
        step = np.where(sign * slope > sign * before * mu / (1 + mu), mu * step, parabola)
        step += np.where(sign * slope >= 0, epsilon * slope, 0)
        w, before = w + step, slope


def train(run, catalog=BUILT_IN):
    """The run's curve, as a list of (error, correct rate) from epoch 0."""
    config = run.config
    size, data, settings = size_of(config, catalog), data_for(run, catalog), config["optimizer"]
    offset = settings.get("prime_offset", 0.0)
    problem = Problem(size.layers, data.train.inputs, data.train.labels, config["loss"], offset)
    validation = data.validation and Problem(
        size.layers, data.validation.inputs, data.validation.labels, config["loss"]
    )
    method = {"scg": scg, "quickprop": quickprop}[settings["name"]]
    curve, last, still, best_rate, best_error, last_gain = [], None, 0, -1, np.inf, 0
    with np.errstate(all="ignore"):
        steps = method(problem, initial_weights(run, size, catalog), settings)
        for epoch, (tried, kept, error, rate) in enumerate(steps):
            curve.append((error, rate))
            still = still + 1 if last is not None and (tried == last).all() else 0
            last = kept
            if validation:
                outputs = validation.forward(kept)[-1]
                now = validation.rate(outputs), np.mean((outputs - validation.targets) ** 2)
                if now[0] > best_rate or now[1] < best_error:
                    best_rate, best_error = max(now[0], best_rate), min(now[1], best_error)
                    last_gain = epoch
            if (
                epoch == config["max_epochs"]
                or (config["stop"] == "solved" and rate == 1)
                or (config["stop"] == "validation" and epoch - last_gain >= config["patience"])
                or still >= 10
                or not (tried @ tried <= 1e60 or kept is not tried)
                or np.isnan(tried[0])
            ):
                break
    return curve
