"""What an optimizer sees: a function of weights for each run of a block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from conjugant.arrays import Array, Mask, PerRun
from conjugant.network.layers import split_layers


@dataclass
class Point(PerRun):
    """The objective at one weight vector for each run. Treat the arrays as read-only.

    Attributes:
        weights: (runs, weights).
        value: The mean loss, (runs, 1).
        gradient: (runs, weights).

    Example:
        >>> here.weights.shape, here.value.shape
        ((3, 30), (3, 1))
    """

    weights: Array
    value: Array
    gradient: Array
    measures: Array  # what the learning curve records here; no business of an optimizer
    widths: Sequence[int] = ()  # the inputs, and then each layer's units

    def layers(self, vectors: Array) -> list[Array]:
        """Views of vectors as matrices, for each layer (runs, units, inputs + 1).

        The last column is the bias. Writing to a view changes the vectors.

        Args:
            vectors: (runs, weights), such as the gradient.

        Example:
            >>> [layer.shape for layer in here.layers(here.gradient)]
            [(3, 4, 5), (3, 2, 5)]
        """
        return split_layers(vectors, self.widths)


class Objective(Protocol):
    """The mean loss on the training split, or on this step's mini-batch, with any weight decay.

    Work is counted in `evaluations` for the runs in `needed`, and is valid for those alone. Each
    cost below is in passes over the patterns of this step.

    Attributes:
        fan_in: For each weight, the inputs of its unit, bias included.
        step: The number of this proposal, from 1.

    Example:
        >>> objective.fan_in.shape
        (30,)
    """

    fan_in: Array
    step: int

    def evaluate(self, weights: Array, needed: Mask | bool = True) -> Point:
        """Value and gradient, for one pass.

        Args:
            weights: (runs, weights).
            needed: The runs that need it and pay for it, (runs, 1). By default all.

        Example:
            >>> ahead = objective.evaluate(here.weights - 0.01 * here.gradient)
            >>> bool((ahead.value < here.value).all())
            True
        """
        ...

    def curvature(self, at: Point, direction: Array, needed: Mask | bool = True) -> Array:
        """The second derivative along a direction, pᵀHp, as (runs, 1), for one pass.

        Args:
            at: The point to take it at, as a rule `here`.
            direction: p, (runs, weights).
            needed: The runs that need it and pay for it, (runs, 1). By default all.

        Example:
            >>> objective.curvature(here, here.gradient).shape
            (3, 1)
        """
        ...

    def gauss_newton_product(self, at: Point, vector: Array, needed: Mask | bool = True) -> Array:
        """The Hessian without the network's second derivatives, times a vector, for one pass.

        Args:
            at: The point to take it at, as a rule `here`.
            vector: (runs, weights).
            needed: The runs that need it and pay for it, (runs, 1). By default all.

        Example:
            >>> objective.gauss_newton_product(here, here.gradient).shape
            (3, 30)
        """
        ...

    def residuals(self, at: Point) -> Array:
        """Output − target as (runs, outputs × patterns), at no cost.

        Args:
            at: The point to take it at, as a rule `here`.

        Example:
            >>> objective.residuals(here).shape
            (3, 320)
        """
        ...

    def jacobian_product(self, at: Point, vector: Array, needed: Mask | bool = True) -> Array:
        """Jv, the residuals' change along a vector, for half a pass.

        Args:
            at: The point to take it at, as a rule `here`.
            vector: v, (runs, weights).
            needed: The runs that need it and pay for it, (runs, 1). By default all.

        Example:
            >>> objective.jacobian_product(here, here.gradient).shape
            (3, 320)
        """
        ...

    def transposed_product(self, at: Point, change: Array, needed: Mask | bool = True) -> Array:
        """Jᵀu, for half a pass.

        Args:
            at: The point to take it at, as a rule `here`.
            change: u, shaped like the residuals.
            needed: The runs that need it and pay for it, (runs, 1). By default all.

        Example:
            >>> objective.transposed_product(here, objective.residuals(here)).shape
            (3, 30)
        """
        ...

    def jacobian(self, at: Point, needed: Mask | bool = True) -> Array:
        """The residuals' Jacobian J as (runs, residuals, weights), for half a pass a weight.

        Args:
            at: The point to take it at, as a rule `here`.
            needed: The runs that need it and pay for it, (runs, 1). By default all.

        Example:
            >>> objective.jacobian(here).shape
            (3, 320, 30)
        """
        ...

    def charge(self, passes: Array | float) -> None:
        """Count work of the optimizer's own, such as a factorisation, as evaluations.

        Args:
            passes: One number for all runs, or (runs, 1).

        Example:
            >>> objective.charge(0.5)
        """
        ...

    def draw(self, sample: Callable[[np.random.Generator], Any]) -> Array:
        """Random numbers from each run's own generator, stacked with one row for each run.

        Args:
            sample: Draws one run's numbers from the generator that it is given.

        Example:
            >>> objective.draw(lambda rng: rng.normal(size=30)).shape
            (3, 30)
        """
        ...
