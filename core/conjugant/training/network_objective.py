"""A loss on a block of networks, as the objective that optimizers see.

In single precision the products and hidden layers are float32. Outputs, the loss, sums and weights
stay double: a float32 output saturates to a derivative of exactly 0, which changes conclusions.
"""

import numpy as np

from conjugant.arrays import Array, Mask, dot
from conjugant.losses.base import Fit, Loss
from conjugant.network import layer_shapes
from conjugant.objective import Point
from conjugant.training.scoring import Scorer

# The columns of `Point.measures`. All but the last go into the curve, in its order.
ERROR, RATE, VALIDATION_ERROR, VALIDATION_RATE, LARGEST_ERROR = range(5)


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
        self.offsets = slope_offset
        if slope_offset is not None and not slope_offset.any():
            self.offsets = None

    def keep_rows(self, rows: Array) -> None:
        for part in (self.loss, self.train, self.validation, self.fit):
            if part is not None:
                part.keep_rows(rows)
        self.evaluations, self.weights = self.evaluations[rows], self.weights[rows]
        self.delta = self.delta[rows]
        if self.offsets is not None:
            self.offsets = self.offsets[rows]

    def evaluate(self, weights: Array, needed: Mask | bool = True) -> Point:
        self.evaluations += needed
        self.weights = weights
        measures = np.full((len(weights), 5), np.nan)
        self.fit, measures[:, ERROR], measures[:, RATE] = self.train.score(
            weights, self.loss.on_net_input
        )
        if self.validation:
            _, error, rate = self.validation.score(weights)
            measures[:, VALIDATION_ERROR], measures[:, VALIDATION_RATE] = error, rate
        if self.loss.watches_errors:
            errors = self.fit.errors.reshape(len(weights), -1)
            measures[:, LARGEST_ERROR] = np.maximum(errors.max(axis=1), -errors.min(axis=1))

        value, self.delta = self.loss.evaluate(self.fit)
        offset = 0.0 if self.offsets is None else self.offsets[:, :, None]
        if not self.loss.on_net_input:
            outputs = self.fit.outputs
            slope = self.fit.activation.slope(outputs, offset, np.empty_like(outputs))
            self.delta = np.multiply(slope, self.delta, out=slope)
        # A steep loss's derivative leaves float32's range, so it goes back at unit length.
        length = _length(self.delta)
        unit_delta = (self.delta * (1 / length)).astype(self.network.dtype, copy=False)
        patterns = self.network.patterns
        gradient = self.network.backward(unit_delta, offset) * (length[:, 0] / patterns)
        return Point(weights, np.reshape(value, (-1, 1)) / patterns, gradient, measures)

    def curvature(self, at: Point, direction: Array, needed: Mask | bool = True) -> Array:
        if at.weights is not self.weights:
            # The activities kept from the last pass must be those of `at`.
            stale = needed & (at.weights != self.weights).any(axis=1, keepdims=True)
            if stale.any():
                self.evaluate(at.weights, stale)
        self.evaluations += needed
        length = _length(direction)
        derivatives = self.network.derivatives(direction / length)
        move, second = (each.astype(float, copy=False) for each in derivatives)
        if not self.loss.on_net_input:
            activation, outputs, work = self.fit.activation, self.fit.outputs, np.empty_like(move)
            second += np.multiply(activation.bend(outputs, move, work), move, out=work)
            move *= activation.slope(outputs, 0.0, work)
        along_unit = dot(self.delta, second) + self.loss.curvature(self.fit, move)
        return along_unit[:, 0] * (length**2 / self.network.patterns)


def _length(vectors: Array) -> Array:
    return np.maximum(np.sqrt(dot(vectors, vectors)), 1e-150)
