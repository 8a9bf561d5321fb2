import numpy as np

from conjugant.arrays import Array
from conjugant.components.parameters import real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


class Rprop(Optimizer):
    """iRprop−: each weight has a step size that grows while its gradient keeps its sign.

    C. Igel and M. Hüsken, "Improving the Rprop learning algorithm", 2000.
    """

    name = "rprop"
    initial_step: Array = real(0.01, "The first step size.", gt=0)
    increase: Array = real(1.2, "Factor while the sign holds.", ge=1)
    decrease: Array = real(0.5, "Factor when the sign flips.", gt=0, le=1)
    min_step: Array = real(1e-6, "The least step size.", ge=0)
    max_step: Array = real(1, "The greatest step size.", gt=0)

    def start(self, here: Point) -> None:
        self.size = self.initial_step * np.ones_like(here.weights)
        self.sign = np.zeros_like(here.weights)

    def propose(self, here: Point, objective: Objective) -> Array:
        sign = np.sign(here.gradient)
        held, flipped = sign * self.sign > 0, sign * self.sign < 0
        factor = 1 + held * (self.increase - 1) + flipped * (self.decrease - 1)
        self.size = np.minimum(np.maximum(self.size * factor, self.min_step), self.max_step)
        self.sign = sign * ~flipped  # after a flip the weight rests for one epoch
        return here.weights - self.sign * self.size
