"""Closed forms for a linear network that learns to remove noise by gradient descent.

P. Baldi and K. Hornik, "Learning in linear neural networks: a survey", 1995. Each argument but the
rate holds one value for all modes or one for each: the variances λ of the signal, ν of the training
noise and ν̃ of the validation noise, and the initial weights α(0) on the diagonal. Errors are sums
over the modes, so a run's mean squared `error` is theirs divided by the dimension.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from conjugant.arrays import Array
from conjugant.errors import InvalidInput


def _modes(*values: ArrayLike) -> tuple[Array, ...]:
    return np.broadcast_arrays(*(np.atleast_1d(np.asarray(each, float)) for each in values))


def _optimum(signal: Array, noise: Array) -> Array:
    """λ/(λ + ν), and 0 for a mode with no variance at all."""
    return signal / np.where(signal + noise > 0, signal + noise, 1)


def _error(weights: Array, signal: Array, noise: Array) -> Array:
    return np.sum(signal * (1 - weights) ** 2 + noise * weights**2, axis=-1)


def weights(
    epochs: ArrayLike, signal: ArrayLike, noise: ArrayLike, rate: float, initial: ArrayLike = 0
) -> Array:
    """The diagonal α(k) at each epoch k, as (epochs, modes)."""
    signal, noise, initial = _modes(signal, noise, initial)
    optimum, decay = _optimum(signal, noise), 1 - rate * (signal + noise)
    return optimum + (initial - optimum) * decay ** np.asarray(epochs)[..., None]


def validation_error(
    epochs: ArrayLike,
    signal: ArrayLike,
    noise: ArrayLike,
    validation_noise: ArrayLike,
    rate: float,
    initial: ArrayLike = 0,
) -> Array:
    signal, noise, validation_noise, initial = _modes(signal, noise, validation_noise, initial)
    return _error(weights(epochs, signal, noise, rate, initial), signal, validation_noise)


def training_error(
    epochs: ArrayLike, signal: ArrayLike, noise: ArrayLike, rate: float, initial: ArrayLike = 0
) -> Array:
    return validation_error(epochs, signal, noise, noise, rate, initial)


def validation_limit(signal: ArrayLike, noise: ArrayLike, validation_noise: ArrayLike) -> float:
    signal, noise, validation_noise = _modes(signal, noise, validation_noise)
    return float(_error(_optimum(signal, noise), signal, validation_noise))


def training_limit(signal: ArrayLike, noise: ArrayLike) -> float:
    return validation_limit(signal, noise, noise)


def mode_minima(
    signal: ArrayLike,
    noise: ArrayLike,
    validation_noise: ArrayLike,
    rate: float,
    initial: ArrayLike = 0,
) -> Array:
    """Each mode's epoch of least validation error: 0 if it only rises, inf if it only falls."""
    signal, noise, validation_noise, initial = _modes(signal, noise, validation_noise, initial)
    if not 0 < rate * np.max(signal + noise) < 1:
        raise InvalidInput("must lie between 0 and the least 1/(λ + ν)", "rate")
    # The weight goes from α(0) to its optimum; the minimum is where it passes validation's own.
    optimum = _optimum(signal, noise)
    with np.errstate(divide="ignore", invalid="ignore"):
        left = (_optimum(signal, validation_noise) - optimum) / (initial - optimum)
        passing = np.log(left) / np.log(1 - rate * (signal + noise))
    moves = (initial != optimum) & (signal + noise > 0)
    return np.where(moves, np.where(left > 0, np.maximum(passing, 0), np.inf), 0)


def stopping_bounds(
    signal: ArrayLike,
    noise: ArrayLike,
    validation_noise: ArrayLike,
    rate: float,
    initial: ArrayLike = 0,
) -> tuple[float, float]:
    """The epochs between which every minimum of the validation error lies."""
    minima = mode_minima(signal, noise, validation_noise, rate, initial)
    return float(minima.min()), float(minima.max())


def best_epoch(
    signal: ArrayLike,
    noise: ArrayLike,
    validation_noise: ArrayLike,
    rate: float,
    initial: ArrayLike = 0,
    horizon: int = 1_000_000,
) -> int | None:
    """The epoch of least validation error up to `horizon`, or None if the limit is as low."""
    first, last = stopping_bounds(signal, noise, validation_noise, rate, initial)
    if math.isinf(first):
        return None
    epochs = np.arange(min(math.floor(first), horizon), math.ceil(min(last, horizon)) + 1)
    errors = validation_error(epochs, signal, noise, validation_noise, rate, initial)
    limit = validation_limit(signal, noise, validation_noise)
    if math.isinf(last) and errors.min() >= limit * (1 - 1e-12):
        return None
    return int(epochs[errors.argmin()])
