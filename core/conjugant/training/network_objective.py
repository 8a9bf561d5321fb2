"""A loss on a block of networks, as the objective that optimizers see."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from conjugant.arrays import Array, Column, Mask, Survivors, dense, dot, fused, some, total
from conjugant.losses.base import Fit, Loss
from conjugant.network.layers import layer_shapes, split_layers
from conjugant.optimizers.objective import Point
from conjugant.training.returned import one_a_run, shaped
from conjugant.training.scoring import Scorer
from conjugant.training.seeding import OPTIMIZER_STREAM, generator

# The columns of `Point.measures`. Those before `LARGEST_ERROR` are the curve's, as sums.
EVALUATIONS, LOSS, SQUARES, CORRECT, VALIDATION_SQUARES, VALIDATION_CORRECT = range(6)
LARGEST_ERROR, WEIGHED_VALIDATION_SQUARES, MEASURES = 6, 7, 8


@fused
def _differs(weights: Array, others: Array, needed: Mask) -> Mask:
    return needed & (total(weights != others) > 0)


@fused
def _decay_terms(vector: Array, is_weight: Array, decay: Column) -> tuple[Array, Column]:
    """λw and λ Σ w², biases aside."""
    part = decay * is_weight * vector
    return part, dot(part, vector)


class NetworkObjective:
    """See `Objective`. `train` holds the whole training split, or one mini-batch at a time."""

    # Of the last pass. `derivative` is the loss's, by the outputs or by their net inputs.
    weights: Array
    fit: Fit
    derivative: Array
    # Where each run last paid for a pass. One that it shared for free must not lower its count.
    paid_at: Array

    def __init__(
        self,
        loss: Loss,
        train: Scorer,
        validation: Scorer | None,
        seeds: Sequence[int],
        decay: Column,
        slope_offset: Column | None = None,
    ) -> None:
        self.loss, self.train, self.validation = loss, train, validation
        self.network, self.output = train.network, train.output
        shapes = layer_shapes(self.network.layers)
        self.fan_in = np.concatenate([np.full(rows * fan, float(fan)) for rows, fan in shapes])
        self.is_weight = np.ones(self.network.size)
        for matrix in split_layers(self.is_weight, self.network.layers):
            matrix[:, -1] = 0
        self.decay, self.decays = decay, some(decay)
        self.step = 0
        self.work = np.zeros((self.network.runs, 1))  # patterns gone through
        self.offsets = self.work + (0 if slope_offset is None else slope_offset)
        self.seeds, self.generators = list(seeds), dict[int, np.random.Generator]()
        self.index = np.arange(self.network.runs)

    def keep(self, survivors: Survivors) -> None:
        """All but the loss and `train`'s data, which other parts of the block may share."""
        rows = survivors.rows
        self.work, self.offsets, self.decay = self.work[rows], self.offsets[rows], self.decay[rows]
        self.index = self.index[rows]
        if hasattr(self, "fit"):
            self.weights, self.derivative = self.weights[rows], self.derivative[rows]
            self.paid_at = self.paid_at[rows]
            self.fit.keep(survivors)

    def state(self) -> dict[str, Any]:
        kept = {name: getattr(self, name) for name in ("step", "work", "weights", "paid_at")}
        drawing = self.generators and [self.generators[index] for index in self.index.tolist()]
        return kept | {"generators": drawing}

    def restore(self, state: dict[str, Any], rows: list[int], repeat_pass: bool) -> None:
        """The last pass is quicker to repeat than to save, and leaves the loss as it finds it."""
        if repeat_pass:
            loss, self.loss = self.loss, deepcopy(self.loss)
            self.evaluate(state["weights"])
            self.loss = loss
        self.step, self.work, self.paid_at = state["step"], state["work"], state["paid_at"]
        if generators := state["generators"]:
            self.generators = {index: generators[row] for index, row in enumerate(rows)}

    def evaluate(self, weights: Array, needed: Mask | bool = True) -> Point:
        self.weights, runs, loss = dense(weights), len(weights), self.loss
        self._count(1.0 if needed is True else (needed := self._marks(needed)))
        self.paid_at = self.weights if needed is True else np.where(needed, weights, self.paid_at)
        self.fit, correct, largest_error = self.train.score(self.weights, loss.on_net_input)
        value, derivative = loss.evaluate(self.fit)
        value = dense(one_a_run(value, runs, loss, "evaluate")) / self.network.patterns
        self.derivative = dense(shaped(derivative, self.fit.outputs.shape, loss, "evaluate"))
        gradient, squares = self._decay(self.weights)
        if gradient is not None:
            value = value + squares / 2
        if self.network.forward_only:
            gradient = np.empty((runs, 0))
        else:
            delta = self._through_output(self.derivative, self.offsets)
            gradient = self.network.backward(self.weights, delta, self.offsets, gradient)

        measures = np.zeros((MEASURES, runs, 1, 1))
        measures[LOSS, :, 0], measures[SQUARES] = value, self.fit.squares
        measures[CORRECT], measures[LARGEST_ERROR] = correct, largest_error
        if self.validation:
            fit, measures[VALIDATION_CORRECT], _ = self.validation.score(self.weights)
            measures[VALIDATION_SQUARES] = measures[WEIGHED_VALIDATION_SQUARES] = fit.squares
            if fit.weights is not None:
                measures[WEIGHED_VALIDATION_SQUARES] = dot(fit.weighed(fit.errors), fit.errors)
        return Point(self.weights, value, gradient, measures[:, :, 0, 0].T, self.network.layers)

    def curvature(self, at: Point, direction: Array, needed: Mask | bool = True) -> Column:
        # For a loss L of y, the second derivative is that of L along y′, plus ∇L · y″.
        needed = self._prepare(at, needed, 1)
        changes = self.network.derivatives(self.weights, direction, needed)
        move, second = changes[0], changes[1]
        if self.loss.on_net_input:
            of_network = dot(self.derivative, second)
        else:
            move, of_network = self.output.along(self.fit.outputs, self.derivative, move, second)
        of_loss = one_a_run(self.loss.curvature(self.fit, move), len(move), self.loss, "curvature")
        return (of_loss + of_network[:, 0]) / self.network.patterns + self._decay(direction)[1]

    def gauss_newton_product(self, at: Point, vector: Array, needed: Mask | bool = True) -> Array:
        needed, exact = self._prepare(at, needed, 1), np.zeros_like(self.work)
        [move] = self.network.derivatives(self.weights, vector, needed, 1)
        change = self.loss.hessian_product(self.fit, self._through_output(move, exact))
        change = dense(shaped(change, move.shape, self.loss, "hessian_product"))
        delta = self._through_output(change, exact)
        return self.network.backward(self.weights, delta, exact, self._decay(vector)[0])

    def residuals(self, at: Point) -> Array:
        self._prepare(at, True, 0)
        return self.fit.errors.reshape(len(self.work), -1).copy()

    def jacobian_product(self, at: Point, vector: Array, needed: Mask | bool = True) -> Array:
        needed, exact = self._prepare(at, needed, 0.5), np.zeros_like(self.work)
        [move] = self.network.derivatives(self.weights, vector, needed, 1)
        return self.output.backward(self.fit.outputs, move, exact).reshape(len(move), -1)

    def transposed_product(self, at: Point, change: Array, needed: Mask | bool = True) -> Array:
        self._prepare(at, needed, 0.5)
        outputs, exact = self.fit.outputs, np.zeros_like(self.work)
        delta = self.output.backward(outputs, dense(change).reshape(outputs.shape), exact)
        return self.network.backward(self.weights, delta, exact) * self.network.patterns

    def jacobian(self, at: Point, needed: Mask | bool = True) -> Array:
        columns = np.empty((self.network.size, *self.residuals(at).shape))
        for weight, column in enumerate(columns):
            unit = np.zeros_like(at.weights)
            unit[:, weight] = 1
            column[...] = self.jacobian_product(at, unit, needed)
        return columns.transpose(1, 2, 0)

    def charge(self, passes: Array | float) -> None:
        amounts = np.asarray(passes, float)
        if amounts.shape not in ((), self.work.shape) or not (amounts >= 0).all():
            raise ValueError(f"`charge` takes passes ≥ 0, as one number or {self.work.shape}")
        self._count(amounts)

    def draw(self, sample: Callable[[np.random.Generator], Any]) -> Array:
        if not self.generators:
            self.generators = {i: generator(s, OPTIMIZER_STREAM) for i, s in enumerate(self.seeds)}
        return np.array([sample(self.generators[index]) for index in self.index.tolist()])

    def _decay(self, vector: Array) -> tuple[Array | None, Column | float]:
        return _decay_terms(dense(vector), self.is_weight, self.decay) if self.decays else (None, 0)

    def _count(self, passes: Array | float) -> None:
        self.work = self.work + passes * self.network.patterns

    def _prepare(self, at: Point, needed: Mask | bool, passes: float) -> Mask:
        """Count the work, and see that the activities kept from the last pass are those of `at`."""
        needed = self._marks(needed)
        if not (at.weights is self.weights is self.paid_at):
            unpaid = _differs(weights := dense(at.weights), self.paid_at, needed)
            if some(unpaid) or some(_differs(weights, self.weights, needed)):
                self.evaluate(weights, unpaid)
        self._count(needed * passes)
        return needed

    def _through_output(self, values: Array, offsets: Column) -> Array:
        """Times the output stage's Jacobian, which is symmetric, unless the loss skips it."""
        if self.loss.on_net_input:
            return values
        return self.output.backward(self.fit.outputs, values, offsets)

    def _marks(self, needed: Mask | bool) -> Mask:
        """One for each run, as (runs, 1)."""
        marks = np.empty(self.work.shape, bool)
        marks[...] = needed
        return marks
