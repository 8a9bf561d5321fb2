"""A loss on a block of networks, as the objective that optimizers see."""

import numpy as np

from conjugant.arrays import Array, Column, Mask, Survivors, dense, dot, fused, some, total
from conjugant.losses.base import Fit, Loss
from conjugant.network.layers import layer_shapes
from conjugant.optimizers.objective import Point
from conjugant.training.returned import one_a_run, shaped
from conjugant.training.scoring import Scorer

# The columns of `Point.measures`. All but the last are the curve's, times `curve_scales`.
EVALUATIONS, LOSS, SQUARES, CORRECT, VALIDATION_SQUARES, VALIDATION_CORRECT = range(6)
LARGEST_ERROR = 6


@fused
def _differs(weights: Array, others: Array, needed: Mask) -> Mask:
    return needed & (total(weights != others) > 0)


class NetworkObjective:
    # Of the last pass. `derivative` is the loss's, by the outputs or by their net inputs.
    weights: Array
    fit: Fit
    derivative: Array

    def __init__(
        self, loss: Loss, train: Scorer, validation: Scorer | None, slope_offset: Column | None
    ) -> None:
        self.loss, self.train, self.validation = loss, train, validation
        self.network, self.output = train.network, train.output
        shapes = layer_shapes(self.network.layers)
        self.fan_in = np.concatenate([np.full(rows * fan, float(fan)) for rows, fan in shapes])
        self.curve_scales = np.ones(LARGEST_ERROR)
        for column, scorer in ((SQUARES, train), (VALIDATION_SQUARES, validation)):
            if scorer:
                self.curve_scales[column] = scorer.targets[0].size
                self.curve_scales[column + 1] = scorer.network.patterns
        self.evaluations = np.zeros((self.network.runs, 1))
        self.offsets = self.evaluations + (0 if slope_offset is None else slope_offset)

    def keep(self, survivors: Survivors) -> None:
        rows = survivors.rows
        self.loss.keep_rows(rows)
        self.evaluations, self.offsets = self.evaluations[rows], self.offsets[rows]
        self.weights, self.derivative = self.weights[rows], self.derivative[rows]
        for part in (self.train, self.validation, self.fit):
            if part:
                part.keep(survivors)

    def evaluate(self, weights: Array, needed: Mask | bool = True) -> Point:
        self.weights, runs, loss = dense(weights), len(weights), self.loss
        self.evaluations = self.evaluations + (1.0 if needed is True else self._marks(needed))
        self.fit, correct, largest_error = self.train.score(self.weights, loss.on_net_input)
        value, derivative = loss.evaluate(self.fit)
        value = dense(one_a_run(value, runs, loss, "evaluate")) / self.network.patterns
        self.derivative = delta = dense(
            shaped(derivative, self.fit.outputs.shape, loss, "evaluate")
        )
        if not loss.on_net_input:
            delta = self.output.backward(self.fit.outputs, delta, self.offsets)
        gradient = self.network.backward(self.weights, delta, self.offsets)

        measures = np.zeros((LARGEST_ERROR + 1, runs, 1, 1))
        measures[LOSS, :, 0], measures[SQUARES] = value, self.fit.squares
        measures[CORRECT], measures[LARGEST_ERROR] = correct, largest_error
        if self.validation:
            held_out, measures[VALIDATION_CORRECT], _ = self.validation.score(self.weights)
            measures[VALIDATION_SQUARES] = held_out.squares
        return Point(self.weights, value, gradient, measures[:, :, 0, 0].T)

    def curvature(self, at: Point, direction: Array, needed: Mask | bool = True) -> Column:
        needed = self._marks(needed)
        # The activities kept from the last pass must be those of `at`.
        if at.weights is not self.weights and some(
            stale := _differs(dense(at.weights), self.weights, needed)
        ):
            self.evaluate(at.weights, stale)
        self.evaluations = self.evaluations + needed

        # For a loss L of y, the second derivative is that of L along y′, plus ∇L · y″.
        changes = self.network.derivatives(self.weights, direction, needed)
        move, second = changes[0], changes[1]
        if self.loss.on_net_input:
            of_network = dot(self.derivative, second)
        else:
            move, of_network = self.output.along(self.fit.outputs, self.derivative, move, second)
        of_loss = one_a_run(self.loss.curvature(self.fit, move), len(move), self.loss, "curvature")
        return (of_loss + of_network[:, 0]) / self.network.patterns

    def _marks(self, needed: Mask | bool) -> Mask:
        """One for each run, as (runs, 1)."""
        marks = np.empty(self.evaluations.shape, bool)
        marks[...] = needed
        return marks
