import numpy as np

from conjugant.arrays import Array, Column, fused
from conjugant.components.parameters import flag, real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


@fused
def _update(
    weights: Array,
    gradient: Array,
    last_step: Array,
    last_slope: Array,
    divisor: Array,
    epsilon: Column,
    mu: Column,
    decay: Column,
) -> tuple[Array, Array, Array]:
    slope, heading = -gradient - decay * weights, np.sign(last_step)
    now, before = heading * slope, heading * last_slope  # slopes along the last step

    # Two equal slopes have no parabola, and one that keeps over μ/(1 + μ) would outgrow μ.
    parabola = np.where(now == before, 0, now / (before - now))
    growth = np.where(now > before * (mu / (1 + mu)), mu, parabola)

    # With no last step `now` is 0, so this is then a plain gradient step.
    step = growth * last_step + epsilon / divisor * slope * (now >= 0)
    return weights + step, step, slope


class Quickprop(Optimizer):
    """Fahlman's Quickprop: each weight jumps to the minimum of a parabola through two slopes.

    S. Fahlman, "An empirical study of learning speed in back-propagation networks", 1988.
    """

    name = "quickprop"
    needs_whole_batch = True
    epsilon: Array = real(2, "Rate of the gradient term.", gt=0, usual={"log": [0.01, 30]})
    mu: Array = real(
        1.75, "The most that a step may grow over the one before.", gt=0, usual={"log": [1.05, 4]}
    )
    decay: Array = real(0, "Weight decay.", ge=0)
    prime_offset: Array = real(0.1, "Added to the activation's derivative.", ge=0)
    split_epsilon: bool = flag(True, "Divide ε by the unit's fan-in, bias included.")

    def slope_offset(self) -> Array:
        return self.prime_offset

    def start(self, here: Point) -> None:
        self.step = self.slope = np.zeros(here.weights.shape)

    def propose(self, here: Point, objective: Objective) -> Array:
        divisor = objective.fan_in if self.split_epsilon else np.ones(here.weights.shape[1])
        state = here.weights, here.gradient, self.step, self.slope
        weights, self.step, self.slope = _update(*state, divisor, self.epsilon, self.mu, self.decay)
        return weights
