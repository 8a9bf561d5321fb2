"""The interface of an optimizer."""

from abc import ABC, abstractmethod
from typing import ClassVar

from conjugant.arrays import Array, Mask, PerRun
from conjugant.components.base import Component
from conjugant.optimizers.objective import Objective, Point


class Optimizer(Component, PerRun, ABC):
    """The base of an optimizer, which proposes one trial point a step for every run of a block.

    Define `name` and `propose`. Real parameters are (runs, 1) arrays. Keep state on `self`, in
    arrays with one row for each run or in lists and dicts of them: the trainer drops the rows of
    finished runs, and saves those of long ones.

    Example:
        >>> class Descent(conjugant.Optimizer):
        ...     name = "descent"
        ...     rate = conjugant.real(0.1, "The size of a step.", gt=0)
        ...
        ...     def propose(self, here, objective):
        ...         return here.weights - self.rate * here.gradient
        >>> conjugant.testing.check_optimizer(Descent)
    """

    family = "optimizer"
    # Whether it compares gradients from step to step, which mini-batches would spoil. A method
    # with its own `accept` compares values, and counts as such in any case.
    needs_whole_batch: ClassVar[bool] = False

    def start(self, here: Point) -> None:
        """Assign fresh state. It is called again for runs whose loss has changed.

        Args:
            here: The first point, with its gradient.

        Example:
            >>> optimizer.start(here)
        """

    @abstractmethod
    def propose(self, here: Point, objective: Objective) -> Array:
        """The weights to try next, as a new (runs, weights) array.

        Args:
            here: The point that the runs have reached.
            objective: For whatever the method needs beyond that point's gradient.

        Example:
            >>> optimizer.propose(here, objective).shape
            (3, 30)
        """

    def accept(self, here: Point, trial: Point) -> Mask | bool:
        """Which runs move to the trial point, as (runs, 1). By default all do.

        Args:
            here: The point where the others stay.
            trial: The objective at the proposed weights.

        Example:
            >>> trial = objective.evaluate(optimizer.propose(here, objective))
            >>> optimizer.accept(here, trial).shape
            (3, 1)
        """
        return True

    def slope_offset(self) -> Array | None:
        """A term, (runs, 1), to add to every activation's derivative, or None for the exact one.

        Example:
            >>> optimizer.slope_offset() is None
            True
        """
        return None

    @classmethod
    def takes_batches(cls) -> bool:
        """Whether a spec may give it a `batch_size` or a `schedule`.

        :meta private:
        """
        return not cls.needs_whole_batch and cls.accept is Optimizer.accept

    @classmethod
    def traits(cls) -> dict[str, bool]:
        """What the catalog says of it beside its parameters.

        :meta private:
        """
        return {"takes_batches": cls.takes_batches()}

    def memory_need(self, weights: int, residuals: int) -> int:
        """The numbers that one run holds beyond a dozen weight vectors. Blocks are sized by it.

        It is asked before training, so real parameters are plain numbers here.

        Args:
            weights: The network's number of weights.
            residuals: Outputs × patterns, in one step.

        Example:
            >>> optimizer.memory_need(weights=30, residuals=160)
            0
        """
        return 0

    def needs_double(self) -> bool:
        """Whether single precision would spoil the method, so that it always runs in double.

        Example:
            >>> optimizer.needs_double()
            False
        """
        return False
