"""The interface of a loss."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from conjugant.arrays import Array, Mask, PerRun, Survivors, dot
from conjugant.components.base import Component
from conjugant.network.outputs import Output


@dataclass
class Fit:
    """How a block's outputs meet their targets, as read-only (runs, outputs, patterns) arrays.

    Attributes:
        outputs: The network's.
        errors: Output − target.

    Example:
        >>> fit.errors.shape
        (3, 2, 160)
    """

    outputs: Array
    errors: Array
    activation: Output
    net: Array | None = None  # the output units' net inputs, for a loss that is `on_net_input`
    squares: Any = None  # each run's Σ e², which is worked out unless it is given
    weights: Array | None = None  # (runs or 1, 1, patterns), for a loss that `weighs_patterns`

    def __post_init__(self) -> None:
        if self.squares is None:
            self.squares = dot(self.errors, self.errors)

    @property
    def targets(self) -> Array:
        """What the outputs should be."""
        return self.outputs - self.errors

    def weighed(self, values: Array) -> Array:
        """Each pattern's values times its class's weight, for a loss that `weighs_patterns`.

        Args:
            values: (runs, outputs, patterns).

        Example:
            >>> sums = conjugant.total(fit.weighed(fit.errors**2))
        """
        return values if self.weights is None else values * self.weights

    def keep(self, survivors: Survivors) -> None:
        """Drop the rows of finished runs.

        :meta private:
        """
        self.outputs, self.errors, self.squares = map(
            survivors.compact, (self.outputs, self.errors, self.squares)
        )
        if self.net is not None:
            self.net = survivors.compact(self.net)
        if self.weights is not None and len(self.weights) > 1:
            self.weights = self.weights[survivors.rows]


class Loss(Component, PerRun, ABC):
    """The base of a loss: a sum over outputs and patterns, which the trainer turns into a mean.

    Define `name` and `evaluate`. Real parameters are (runs, 1, 1) arrays.

    Example:
        >>> class Quartic(conjugant.Loss):
        ...     name = "quartic"
        ...
        ...     def evaluate(self, fit):
        ...         cubes = fit.errors * fit.errors * fit.errors
        ...         return conjugant.dot(cubes, fit.errors) / 4, cubes
        >>> conjugant.testing.check_loss(Quartic)
    """

    family = "loss"
    needs_classes: ClassVar[bool] = False
    # Whether gradient and curvature are taken by the net inputs rather than by the outputs.
    on_net_input: ClassVar[bool] = False
    weighs_patterns: ClassVar[bool] = False  # whether it follows `class_weight`, by `Fit.weighed`

    @abstractmethod
    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        """Each run's sum, as `total` gives it, and its exact derivative by each output.

        Args:
            fit: The outputs and their targets.

        Example:
            >>> [each.shape for each in loss.evaluate(fit)]
            [(3, 1, 1), (3, 2, 160)]
        """

    def curvature(self, fit: Fit, move: Array) -> Array:
        """Each run's second derivative along a change of the outputs.

        Args:
            fit: The outputs and their targets.
            move: The change, shaped like them.

        Example:
            >>> loss.curvature(fit, fit.errors).shape
            (3, 1, 1)
        """
        return dot(self.hessian_product(fit, move), move)

    def hessian_product(self, fit: Fit, move: Array) -> Array:
        """How the derivative changes along a change of the outputs. By default, by a difference.

        Args:
            fit: The outputs and their targets.
            move: The change, shaped like them.

        Example:
            >>> loss.hessian_product(fit, fit.errors).shape
            (3, 2, 160)
        """
        step = 1e-6 / np.maximum(np.abs(move).max(axis=(1, 2), keepdims=True), 1e-300)
        ahead, behind = (
            self.evaluate(
                replace(fit, outputs=fit.outputs + shift, errors=fit.errors + shift, squares=None)
            )[1]
            for shift in (step * move, -step * move)
        )
        return (ahead - behind) / (2 * step)

    def adapt(self, epoch: int, largest_error: Array) -> Mask | bool:
        """Follow a schedule, and mark the runs whose loss changed. Their optimizers restart.

        Args:
            epoch: The one that has just ended, from 0.
            largest_error: Each run's largest |output − target|, (runs, 1, 1).

        Example:
            >>> loss.adapt(0, np.ones((3, 1, 1)))
            False
        """
        return False

    def settled(self) -> Mask | bool:
        """The runs whose loss will not change while their weights stand still. Only they can stall.

        Example:
            >>> loss.settled()
            True
        """
        return True
