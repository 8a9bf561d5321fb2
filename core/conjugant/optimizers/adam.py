import numpy as np

from conjugant.arrays import Array, Column, fused
from conjugant.components.parameters import real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


@fused
def _update(
    weights: Array,
    gradient: Array,
    mean: Array,
    mean_square: Array,
    beta_1: Column,
    beta_2: Column,
    bias_1: Column,
    bias_2: Column,
    learning_rate: Column,
    eps: Column,
) -> tuple[Array, Array, Array]:
    mean = beta_1 * mean + (1 - beta_1) * gradient
    mean_square = beta_2 * mean_square + (1 - beta_2) * gradient * gradient
    scale = np.sqrt(mean_square * (1 / (1 - bias_2))) + eps
    return weights - learning_rate / (1 - bias_1) * mean / scale, mean, mean_square


class Adam(Optimizer):
    """The running mean of the gradient over its running root mean square.

    D. Kingma and J. Ba, "Adam: a method for stochastic optimization", 2015.
    """

    name = "adam"
    learning_rate: Array = real(0.05, "The size of a step.", gt=0, usual={"log": [1e-4, 3]})
    beta_1: Array = real(0.9, "Decay of the mean.", ge=0, lt=1, usual={"uniform": [0.5, 0.99]})
    beta_2: Array = real(0.999, "Decay of the mean square.", ge=0, lt=1)
    eps: Array = real(1e-8, "Added to the divisor.", gt=0)

    def start(self, here: Point) -> None:
        self.mean = np.zeros_like(here.weights)
        self.mean_square = np.zeros_like(here.weights)
        # βᵗ: the share of each running mean that is still its zero start.
        self.bias_1 = self.bias_2 = np.ones_like(here.value)

    def propose(self, here: Point, objective: Objective) -> Array:
        self.bias_1, self.bias_2 = self.bias_1 * self.beta_1, self.bias_2 * self.beta_2
        state = here.weights, here.gradient, self.mean, self.mean_square
        decays = self.beta_1, self.beta_2, self.bias_1, self.bias_2
        weights, self.mean, self.mean_square = _update(
            *state, *decays, self.learning_rate, self.eps
        )
        return weights
