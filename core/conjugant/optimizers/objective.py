"""What an optimizer sees: a function of weights for each run of a block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from conjugant.arrays import Array, Mask, PerRun
from conjugant.network.layers import split_layers


@dataclass
class Point(PerRun):
    """The objective at one weight vector for each run. Treat the arrays as read-only."""

    weights: Array  # (runs, weights)
    value: Array  # (runs, 1)
    gradient: Array  # (runs, weights)
    measures: Array  # what the learning curve records here; no business of an optimizer
    widths: Sequence[int] = ()  # the inputs, and then each layer's units

    def layers(self, vectors: Array) -> list[Array]:
        """Views of (runs, weights) vectors, for each layer (runs, units, inputs + 1).

        The last column is the bias. Writing to a view changes the vectors.
        """
        return split_layers(vectors, self.widths)


class Objective(Protocol):
    """The mean loss on the training split, or on this step's mini-batch, with any weight decay.

    Work is counted in `evaluations` for the runs in `needed`, and is valid for those alone. Each
    cost below is in passes over the patterns of this step.
    """

    fan_in: Array  # for each weight, the inputs of its unit, bias included
    step: int  # the number of this proposal, from 1

    def evaluate(self, weights: Array, needed: Mask | bool = True) -> Point:
        """Value and gradient, for one pass."""
        ...

    def curvature(self, at: Point, direction: Array, needed: Mask | bool = True) -> Array:
        """pᵀHp as (runs, 1), for one pass."""
        ...

    def gauss_newton_product(self, at: Point, vector: Array, needed: Mask | bool = True) -> Array:
        """The Hessian without the network's second derivatives, times a vector, for one pass."""
        ...

    def residuals(self, at: Point) -> Array:
        """Output − target as (runs, outputs × patterns), at no cost."""
        ...

    def jacobian_product(self, at: Point, vector: Array, needed: Mask | bool = True) -> Array:
        """Jv, the residuals' change along a vector, for half a pass."""
        ...

    def transposed_product(self, at: Point, change: Array, needed: Mask | bool = True) -> Array:
        """Jᵀu for a u shaped like the residuals, for half a pass."""
        ...

    def jacobian(self, at: Point, needed: Mask | bool = True) -> Array:
        """J as (runs, residuals, weights), for half a pass a weight."""
        ...

    def charge(self, passes: Array | float) -> None:
        """Count work of the optimizer's own: one number for all runs, or (runs, 1)."""
        ...

    def draw(self, sample: Callable[[np.random.Generator], Any]) -> Array:
        """`sample(rng)` from each run's own generator, stacked with one row for each run."""
        ...
