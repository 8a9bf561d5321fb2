import numpy as np

from conjugant.arrays import ZERO, Array, some
from conjugant.components.parameters import flag, real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


class Quickprop(Optimizer):
    """Fahlman's Quickprop: each weight jumps to the minimum of a parabola through two slopes.

    S. Fahlman, "An empirical study of learning speed in back-propagation networks", 1988.
    """

    name = "quickprop"
    epsilon: Array = real(2, "Rate of the gradient term.", gt=0)
    mu: Array = real(1.75, "The most that a step may grow over the one before.", gt=0)
    decay: Array = real(0, "Weight decay.", ge=0)
    prime_offset: Array = real(0.1, "Added to the activation's derivative.", ge=0)
    split_epsilon: bool = flag(True, "Divide ε by the unit's fan-in, bias included.")

    rate: Array | None = None  # ε for each weight

    def slope_offset(self) -> Array:
        return self.prime_offset

    def start(self, here: Point) -> None:
        self.step = self.slope = np.zeros(here.weights.shape)
        self.steep = self.mu / (1 + self.mu)  # a slope that keeps more would outgrow μ

    def propose(self, here: Point, objective: Objective) -> Array:
        if self.rate is None:
            self.rate = self.epsilon / objective.fan_in if self.split_epsilon else self.epsilon
        slope = -here.gradient
        if some(self.decay):
            slope -= self.decay * here.weights
        heading = np.sign(self.step)
        now, before = heading * slope, heading * self.slope  # slopes along the last step

        # Two equal slopes have no parabola: the infinite divisor leaves that term out.
        drop = before - now
        np.putmask(drop, now == before, np.inf)
        growth = np.where(now > before * self.steep, self.mu, now / drop)

        # With no last step `now` is 0, so this is then a plain gradient step.
        self.step = growth * self.step + self.rate * slope * (now >= ZERO).astype(float)
        self.slope = slope
        return here.weights + self.step
