import numpy as np

from conjugant.arrays import Array
from conjugant.components.parameters import real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


class Adam(Optimizer):
    """Full-batch Adam: the running mean of the gradient over its running root mean square.

    D. Kingma and J. Ba, "Adam: a method for stochastic optimization", 2015.
    """

    name = "adam"
    learning_rate: Array = real(0.05, "The size of a step.", gt=0)
    beta_1: Array = real(0.9, "Decay of the mean.", ge=0, lt=1)
    beta_2: Array = real(0.999, "Decay of the mean square.", ge=0, lt=1)
    eps: Array = real(1e-8, "Added to the divisor.", gt=0)

    def start(self, here: Point) -> None:
        self.mean = np.zeros_like(here.weights)
        self.mean_square = np.zeros_like(here.weights)
        # βᵗ: the share of each running mean that is still its zero start.
        self.bias_1 = self.bias_2 = np.ones_like(here.value)

    def propose(self, here: Point, objective: Objective) -> Array:
        self.mean = self.beta_1 * self.mean + (1 - self.beta_1) * here.gradient
        self.mean_square = self.beta_2 * self.mean_square + (1 - self.beta_2) * here.gradient**2
        self.bias_1, self.bias_2 = self.bias_1 * self.beta_1, self.bias_2 * self.beta_2
        scale = np.sqrt(self.mean_square / (1 - self.bias_2)) + self.eps
        return here.weights - self.learning_rate / (1 - self.bias_1) * self.mean / scale
