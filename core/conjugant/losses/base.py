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
    """How a block's outputs meet their targets, as read-only (runs, outputs, patterns) arrays."""

    outputs: Array
    errors: Array  # output − target
    activation: Output
    net: Array | None = None  # the output units' net inputs, for a loss that is `on_net_input`
    squares: Any = None  # each run's Σ e², which is worked out unless it is given
    weights: Array | None = None  # (runs or 1, 1, patterns), for a loss that `weighs_patterns`

    def __post_init__(self) -> None:
        if self.squares is None:
            self.squares = dot(self.errors, self.errors)

    @property
    def targets(self) -> Array:
        return self.outputs - self.errors

    def weighed(self, values: Array) -> Array:
        """Each pattern's values times its class's weight."""
        return values if self.weights is None else values * self.weights

    def keep(self, survivors: Survivors) -> None:
        self.outputs, self.errors, self.squares = map(
            survivors.compact, (self.outputs, self.errors, self.squares)
        )
        if self.net is not None:
            self.net = survivors.compact(self.net)
        if self.weights is not None and len(self.weights) > 1:
            self.weights = self.weights[survivors.rows]


class Loss(Component, PerRun, ABC):
    """A sum over outputs and patterns. The trainer divides it by the number of patterns.

    Real parameters are (runs, 1, 1) arrays. Only `evaluate` is required.
    """

    family = "loss"
    needs_classes: ClassVar[bool] = False
    # Whether gradient and curvature are taken by the net inputs rather than by the outputs.
    on_net_input: ClassVar[bool] = False
    weighs_patterns: ClassVar[bool] = False  # whether it follows `class_weight`, by `Fit.weighed`

    @abstractmethod
    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        """Each run's sum (see `total`), and its exact derivative by each output."""

    def curvature(self, fit: Fit, move: Array) -> Array:
        """Each run's second derivative as the outputs change by `move`."""
        return dot(self.hessian_product(fit, move), move)

    def hessian_product(self, fit: Fit, move: Array) -> Array:
        """How the derivative changes as the outputs change by `move`; here, by a difference."""
        step = 1e-6 / np.maximum(np.abs(move).max(axis=(1, 2), keepdims=True), 1e-300)
        ahead, behind = (
            self.evaluate(
                replace(fit, outputs=fit.outputs + shift, errors=fit.errors + shift, squares=None)
            )[1]
            for shift in (step * move, -step * move)
        )
        return (ahead - behind) / (2 * step)

    def adapt(self, epoch: int, largest_error: Array) -> Mask | bool:
        """Follow a schedule, and mark the runs whose loss changed. Their optimizers restart."""
        return False

    def settled(self) -> Mask | bool:
        """The runs whose loss will not change while their weights stand still."""
        return True
