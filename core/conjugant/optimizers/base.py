"""The interface of an optimizer."""

from abc import ABC, abstractmethod
from typing import ClassVar

from conjugant.arrays import Array, Mask, PerRun
from conjugant.components.base import Component
from conjugant.optimizers.objective import Objective, Point


class Optimizer(Component, PerRun, ABC):
    """Proposes one trial point a step for every run of a block.

    Real parameters are (runs, 1) arrays. Keep state in attributes that are arrays with one row for
    each run, or lists and dicts of them: the trainer drops the rows of finished runs. Only
    `propose` is required.
    """

    family = "optimizer"
    # Whether it compares gradients from step to step, which mini-batches would spoil. A method
    # with its own `accept` compares values, and counts as such in any case.
    needs_whole_batch: ClassVar[bool] = False

    def start(self, here: Point) -> None:
        """Assign fresh state. It is called again for runs whose loss has changed."""

    @abstractmethod
    def propose(self, here: Point, objective: Objective) -> Array:
        """The weights to try next, as a new (runs, weights) array."""

    def accept(self, here: Point, trial: Point) -> Mask | bool:
        """Which runs move to the trial point, as (runs, 1). The others stay here."""
        return True

    def slope_offset(self) -> Array | None:
        """A term to add to every activation's derivative, in place of the exact gradient."""
        return None

    @classmethod
    def takes_batches(cls) -> bool:
        return not cls.needs_whole_batch and cls.accept is Optimizer.accept

    @classmethod
    def traits(cls) -> dict[str, bool]:
        return {"takes_batches": cls.takes_batches()}

    def memory_need(self, weights: int, residuals: int) -> int:
        """The numbers that one run holds beyond a dozen weight vectors. Blocks are sized by it.

        It is asked before training, so real parameters are plain numbers here.
        """
        return 0

    def needs_double(self) -> bool:
        """Whether single precision would spoil the method, so that it always runs in double."""
        return False
