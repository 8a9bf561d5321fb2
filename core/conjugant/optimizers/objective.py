"""What an optimizer sees: a function of weights for each run of a block."""

from dataclasses import dataclass
from typing import Protocol

from conjugant.arrays import Array, Mask, PerRun


@dataclass
class Point(PerRun):
    """The objective at one weight vector for each run. Treat the arrays as read-only."""

    weights: Array  # (runs, weights)
    value: Array  # (runs, 1)
    gradient: Array  # (runs, weights)
    measures: Array  # what the learning curve records here; no business of an optimizer


class Objective(Protocol):
    """Each call is a pass over the data, counted in `evaluations` for the runs in `needed`."""

    fan_in: Array  # for each weight, the inputs of its unit, bias included

    def evaluate(self, weights: Array, needed: Mask | bool = True) -> Point: ...

    def curvature(self, at: Point, direction: Array, needed: Mask | bool = True) -> Array:
        """pᵀHp as (runs, 1). It is valid for the runs in `needed` alone."""
        ...
