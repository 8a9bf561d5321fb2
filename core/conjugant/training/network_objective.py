"""A loss on a block of networks, as the objective that optimizers see.

In single precision the products and hidden layers are float32. Outputs, the loss, sums and weights
stay double: a float32 output saturates to a derivative of exactly 0, which changes conclusions.
"""

import numpy as np

from conjugant.arrays import Array, Mask, dot, some
from conjugant.losses.base import Fit, Loss
from conjugant.network import layer_shapes
from conjugant.objective import Point
from conjugant.training.scoring import Scorer

# The columns of `Point.measures`. All but the last are the curve's, in its order.
EVALUATIONS, LOSS, ERROR, RATE, VALIDATION_ERROR, VALIDATION_RATE, LARGEST_ERROR = range(7)


class NetworkObjective:
    # Of the last pass: the weights, the fit, and the loss's derivative by the output net inputs.
    weights: Array
    fit: Fit
    delta: Array

    def __init__(
        self, loss: Loss, train: Scorer, validation: Scorer | None, slope_offset: Array | None
    ) -> None:
        self.loss, self.train, self.validation = loss, train, validation
        self.network = train.network
        shapes = layer_shapes(self.network.layers)
        self.fan_in = np.concatenate([np.full(rows * fan, float(fan)) for rows, fan in shapes])
        self.evaluations = np.zeros((self.network.runs, 1))
        # Rounded as the hidden units need it, and a plain number where all runs have the same.
        offsets = np.zeros(1) if slope_offset is None else slope_offset.reshape(-1, 1, 1)
        self.offsets: Array | float = offsets.astype(self.network.dtype)
        if (offsets == offsets[0]).all():
            self.offsets = float(self.offsets.flat[0])

    def keep_rows(self, rows: Array) -> None:
        for part in (self.loss, self.train, self.validation, self.fit):
            if part is not None:
                part.keep_rows(rows)
        self.evaluations, self.weights = self.evaluations[rows], self.weights[rows]
        self.delta = self.delta[rows]
        if not isinstance(self.offsets, float):
            self.offsets = self.offsets[rows]

    def evaluate(self, weights: Array, needed: Mask | bool = True) -> Point:
        self.evaluations += needed
        self.weights, patterns = weights, self.network.patterns
        measures = np.zeros((len(weights), LARGEST_ERROR + 1))
        self.fit = fit = self.train.score(weights, measures[:, ERROR:], self.loss.on_net_input)
        if self.validation:
            self.validation.score(weights, measures[:, VALIDATION_ERROR:])
        if self.loss.watches_errors:
            sizes = np.abs(fit.errors).reshape(len(weights), -1)
            np.maximum.reduce(sizes, axis=1, out=measures[:, LARGEST_ERROR])

        value, self.delta = self.loss.evaluate(fit)
        measures[:, LOSS : LOSS + 1] = value = value.reshape(-1, 1) / patterns
        if not self.loss.on_net_input:
            offset = self.offsets if isinstance(self.offsets, float) else self.offsets.astype(float)
            slope = fit.activation.slope(fit.outputs, offset, np.empty(fit.outputs.shape))
            self.delta = np.multiply(slope, self.delta, out=slope)
        # A steep loss's derivative leaves float32's range, so it goes back at unit length.
        shrink = _inverse_length(self.delta)
        gradient = self.network.backward(self.delta * shrink, self.offsets).astype(float)
        gradient /= shrink[:, 0] * patterns
        return Point(weights, value, gradient, measures)

    def curvature(self, at: Point, direction: Array, needed: Mask | bool = True) -> Array:
        if at.weights is not self.weights:
            # The activities kept from the last pass must be those of `at`.
            stale = needed & (at.weights != self.weights).any(axis=1, keepdims=True)
            if some(stale):
                self.evaluate(at.weights, stale)
        self.evaluations += needed
        shrink = _inverse_length(direction)
        first, second = self.network.derivatives(direction * shrink)
        move, second = first.astype(float), second.astype(float)
        if not self.loss.on_net_input:
            activation, outputs, work = self.fit.activation, self.fit.outputs, np.empty(move.shape)
            second += np.multiply(activation.bend(outputs, move, work), move, out=work)
            move *= activation.slope(outputs, 0.0, work)
        along_unit = self.loss.curvature(self.fit, move) - 2 * dot(self.delta, second)
        return along_unit[:, 0] / (shrink * shrink * self.network.patterns)


def _inverse_length(vectors: Array) -> Array:
    return np.reciprocal(np.sqrt(dot(vectors, vectors) + 1e-300))
