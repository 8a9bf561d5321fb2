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
    """The diagonal α(k) at each epoch k, as (epochs, modes).

    Args:
        epochs: The epochs k to work it out for.
        signal: λ, the signal's variance in each mode, or one for all.
        noise: ν, the training noise's variances.
        rate: Gradient descent's learning rate.
        initial: α(0), the initial weights on the diagonal.

    Example:
        >>> baldi_hornik.weights([0, 1], signal=1, noise=1, rate=0.25).tolist()
        [[0.0], [0.25]]
    """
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
    """The error on validation data at each epoch.

    Args:
        epochs: The epochs k to work it out for.
        signal: λ, the signal's variance in each mode, or one for all.
        noise: ν, the training noise's variances.
        validation_noise: ν̃, the validation noise's variances.
        rate: Gradient descent's learning rate.
        initial: α(0), the initial weights on the diagonal.

    Example:
        >>> baldi_hornik.validation_error([0, 1], 1, 1, validation_noise=3, rate=0.25).tolist()
        [1.0, 0.75]
    """
    signal, noise, validation_noise, initial = _modes(signal, noise, validation_noise, initial)
    return _error(weights(epochs, signal, noise, rate, initial), signal, validation_noise)


def training_error(
    epochs: ArrayLike, signal: ArrayLike, noise: ArrayLike, rate: float, initial: ArrayLike = 0
) -> Array:
    """The error on the training data at each epoch.

    Args:
        epochs: The epochs k to work it out for.
        signal: λ, the signal's variance in each mode, or one for all.
        noise: ν, the training noise's variances.
        rate: Gradient descent's learning rate.
        initial: α(0), the initial weights on the diagonal.

    Example:
        >>> baldi_hornik.training_error([0, 1], signal=1, noise=1, rate=0.25).tolist()
        [1.0, 0.625]
    """
    return validation_error(epochs, signal, noise, noise, rate, initial)


def validation_limit(signal: ArrayLike, noise: ArrayLike, validation_noise: ArrayLike) -> float:
    """The validation error that endless training tends to.

    Args:
        signal: λ, the signal's variance in each mode, or one for all.
        noise: ν, the training noise's variances.
        validation_noise: ν̃, the validation noise's variances.

    Example:
        >>> baldi_hornik.validation_limit(signal=1, noise=1, validation_noise=3)
        1.0
    """
    signal, noise, validation_noise = _modes(signal, noise, validation_noise)
    return float(_error(_optimum(signal, noise), signal, validation_noise))


def training_limit(signal: ArrayLike, noise: ArrayLike) -> float:
    """The training error that endless training tends to.

    Args:
        signal: λ, the signal's variance in each mode, or one for all.
        noise: ν, the training noise's variances.

    Example:
        >>> baldi_hornik.training_limit(signal=1, noise=1)
        0.5
    """
    return validation_limit(signal, noise, noise)


def mode_minima(
    signal: ArrayLike,
    noise: ArrayLike,
    validation_noise: ArrayLike,
    rate: float,
    initial: ArrayLike = 0,
) -> Array:
    """Each mode's epoch of least validation error: 0 if it only rises, inf if it only falls.

    Args:
        signal: λ, the signal's variance in each mode, or one for all.
        noise: ν, the training noise's variances.
        validation_noise: ν̃, the validation noise's variances.
        rate: Gradient descent's learning rate.
        initial: α(0), the initial weights on the diagonal.

    Example:
        >>> baldi_hornik.mode_minima(1, 1, validation_noise=[3, 0.5], rate=0.25).tolist()
        [1.0, inf]
    """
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
    """The epochs between which every minimum of the validation error lies.

    Args:
        signal: λ, the signal's variance in each mode, or one for all.
        noise: ν, the training noise's variances.
        validation_noise: ν̃, the validation noise's variances.
        rate: Gradient descent's learning rate.
        initial: α(0), the initial weights on the diagonal.

    Example:
        >>> baldi_hornik.stopping_bounds(1, 1, validation_noise=[3, 0.5], rate=0.25)
        (1.0, inf)
    """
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
    """The epoch of least validation error, or None if the limit is as low.

    Args:
        signal: λ, the signal's variance in each mode, or one for all.
        noise: ν, the training noise's variances.
        validation_noise: ν̃, the validation noise's variances.
        rate: Gradient descent's learning rate.
        initial: α(0), the initial weights on the diagonal.
        horizon: The last epoch to look at.

    Example:
        >>> baldi_hornik.best_epoch(signal=1, noise=1, validation_noise=3, rate=0.25)
        1
    """
    first, last = stopping_bounds(signal, noise, validation_noise, rate, initial)
    if math.isinf(first):
        return None
    epochs = np.arange(min(math.floor(first), horizon), math.ceil(min(last, horizon)) + 1)
    errors = validation_error(epochs, signal, noise, validation_noise, rate, initial)
    limit = validation_limit(signal, noise, validation_noise)
    if math.isinf(last) and errors.min() >= limit * (1 - 1e-12):
        return None
    return int(epochs[errors.argmin()])
