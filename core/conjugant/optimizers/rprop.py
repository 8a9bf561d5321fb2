import numpy as np

from conjugant.arrays import Array, Column, fused
from conjugant.components.parameters import real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


@fused
def _update(
    weights: Array,
    gradient: Array,
    size: Array,
    last_sign: Array,
    increase: Column,
    decrease: Column,
    min_step: Column,
    max_step: Column,
) -> tuple[Array, Array, Array]:
    sign = np.sign(gradient)
    held, flipped = sign * last_sign > 0, sign * last_sign < 0
    factor = np.where(held, increase, np.where(flipped, decrease, 1))
    size = np.minimum(np.maximum(size * factor, min_step), max_step)
    sign = np.where(flipped, 0, sign)  # after a flip the weight rests for one epoch
    return weights - sign * size, size, sign


class Rprop(Optimizer):
    """iRprop−: each weight has a step size that grows while its gradient keeps its sign.

    C. Igel and M. Hüsken, "Improving the Rprop learning algorithm", 2000.
    """

    name = "rprop"
    needs_whole_batch = True
    initial_step: Array = real(0.01, "The first step size.", gt=0, usual={"log": [1e-4, 1]})
    increase: Array = real(
        1.2, "Factor while the sign holds.", ge=1, usual={"uniform": [1.02, 1.8]}
    )
    decrease: Array = real(0.5, "Factor when the sign flips.", gt=0, le=1)
    min_step: Array = real(1e-6, "The least step size.", ge=0)
    max_step: Array = real(1, "The greatest step size.", gt=0, usual={"log": [3e-3, 30]})

    def start(self, here: Point) -> None:
        self.size = self.initial_step * np.ones_like(here.weights)
        self.sign = np.zeros_like(here.weights)

    def propose(self, here: Point, objective: Objective) -> Array:
        state = here.weights, here.gradient, self.size, self.sign
        limits = self.increase, self.decrease, self.min_step, self.max_step
        weights, self.size, self.sign = _update(*state, *limits)
        return weights
