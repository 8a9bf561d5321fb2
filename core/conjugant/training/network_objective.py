"""A loss on a block of networks, as the objective that optimizers see.

In single precision the products and hidden layers are float32. Outputs, the loss, sums and weights
stay double: a float32 output saturates to a derivative of exactly 0, which changes conclusions.
"""

import numpy as np

from conjugant.arrays import ONE, TWO, Array, Mask, Survivors, constant, dot, every, some
from conjugant.losses.base import Fit, Loss
from conjugant.network.activations import Offset
from conjugant.network.passes import layer_shapes
from conjugant.optimizers.objective import Point
from conjugant.training.returned import one_a_run, shaped
from conjugant.training.scoring import Scorer

# The columns of `Point.measures`. All but the last are the curve's, times `curve_scales`.
EVALUATIONS, LOSS, SQUARES, RIGHT, VALIDATION_SQUARES, VALIDATION_RIGHT, LARGEST_ERROR = range(7)
TINY = constant(1e-300)


class NetworkObjective:
    # Of the last pass: the weights, the fit, and by the output net inputs the derivatives of the
    # outputs and of the loss.
    weights: Array
    fit: Fit
    slope: Array | None = None
    delta: Array

    def __init__(
        self, loss: Loss, train: Scorer, validation: Scorer | None, slope_offset: Array | None
    ) -> None:
        self.loss, self.train, self.validation = loss, train, validation
        self.network = train.network
        shapes = layer_shapes(self.network.layers)
        self.fan_in = np.concatenate([np.full(rows * fan, float(fan)) for rows, fan in shapes])
        self.patterns = constant(self.network.patterns)
        self.curve_scales = np.ones(LARGEST_ERROR)
        for column, scorer in ((SQUARES, train), (VALIDATION_SQUARES, validation)):
            if scorer:
                self.curve_scales[column : column + 2] = (
                    scorer.targets[0].size,
                    scorer.network.patterns,
                )
        self.evaluations = np.zeros((self.network.runs, 1))
        # Rounded as the hidden units need it, and a plain number where all runs have the same.
        offsets = np.zeros(1) if slope_offset is None else slope_offset.reshape(-1, 1, 1)
        self.offsets: Offset = offsets.astype(self.network.dtype)
        if (offsets == offsets[0]).all():
            self.offsets = float(self.offsets.flat[0])

    def keep(self, survivors: Survivors) -> None:
        rows = survivors.rows
        self.loss.keep_rows(rows)
        for part in (self.train, self.validation, self.fit):
            if part:
                part.keep(survivors)
        self.evaluations, self.weights = self.evaluations[rows], self.weights[rows]
        if self.slope is None:
            self.delta = self.delta[rows]  # the loss's own array
        else:
            self.slope, self.delta = survivors.compact(self.slope), survivors.compact(self.delta)
        if not isinstance(self.offsets, float):
            self.offsets = self.offsets[rows]

    def evaluate(self, weights: Array, needed: Mask | bool = True) -> Point:
        self._count(needed)
        self.weights, measures = weights, np.zeros((len(weights), LARGEST_ERROR + 1))
        self.fit = fit = self.train.score(weights, measures[:, RIGHT], self.loss.on_net_input)
        measures[:, SQUARES] = fit.squares[:, 0, 0]
        if self.validation:
            held_out = self.validation.score(weights, measures[:, VALIDATION_RIGHT])
            measures[:, VALIDATION_SQUARES] = held_out.squares[:, 0, 0]
        if self.loss.watches_errors:
            sizes = np.abs(fit.errors).reshape(len(weights), -1)
            measures[:, LARGEST_ERROR] = np.maximum.reduce(sizes, 1)

        value, derivative = self.loss.evaluate(fit)
        value = one_a_run(value, len(weights), self.loss, "evaluate") / self.patterns
        self.delta = shaped(derivative, fit.outputs.shape, self.loss, "evaluate")
        measures[:, LOSS, None] = value
        if not self.loss.on_net_input:
            offset = self.offsets if isinstance(self.offsets, float) else self.offsets.astype(float)
            self.slope = fit.activation.slope(fit.outputs, offset=offset)
            self.delta = self.slope * self.delta
        # A steep loss's derivative leaves float32's range, so it goes back at unit length.
        delta = self.delta.reshape(len(weights), -1)
        length = _length(delta)
        gradient = self.network.backward(delta / length, self.offsets).astype(float)
        gradient *= length / self.patterns
        return Point(weights, value, gradient, measures)

    def curvature(self, at: Point, direction: Array, needed: Mask | bool = True) -> Array:
        if at.weights is not self.weights:
            # The activities kept from the last pass must be those of `at`.
            stale = needed & (at.weights != self.weights).any(axis=1, keepdims=True)
            if some(stale):
                self.evaluate(at.weights, stale)
        self._count(needed)
        length = _length(direction)
        moves = self.network.derivatives(direction / length).astype(float)
        move, second = moves[0], moves[1]
        if self.slope is not None:
            bent = self.fit.activation.bend(self.fit.outputs, move)
            bent *= move
            second += bent
            move *= self.slope
        of_loss = one_a_run(self.loss.curvature(self.fit, move), len(move), self.loss, "curvature")
        along_unit = of_loss - TWO * dot(self.delta, second)[:, 0]
        return along_unit * (length * length / self.patterns)

    def _count(self, needed: Mask | bool) -> None:
        self.evaluations = self.evaluations + (ONE if needed is True or every(needed) else needed)


def _length(rows: Array) -> Array:
    return np.sqrt(np.vecdot(rows, rows) + TINY)[:, None]
