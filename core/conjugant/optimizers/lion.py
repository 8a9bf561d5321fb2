import numpy as np

from conjugant.arrays import Array
from conjugant.components.parameters import real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


class Lion(Optimizer):
    """Each weight takes a step of one size, against the sign of its gradient's running mean.

    X. Chen and others, "Symbolic discovery of optimization algorithms", 2023.
    """

    name = "lion"
    learning_rate: Array = real(0.003, "The size of a step.", gt=0, usual={"log": [3e-5, 0.5]})
    beta_1: Array = real(0.9, "The mean's share in the sign.", ge=0, lt=1)
    beta_2: Array = real(0.99, "Decay of the mean.", ge=0, lt=1, usual={"uniform": [0.5, 0.995]})
    decay: Array = real(0, "Shrinkage for a unit of rate.", ge=0)

    def start(self, here: Point) -> None:
        self.mean = np.zeros_like(here.weights)

    def propose(self, here: Point, objective: Objective) -> Array:
        heading = np.sign(self.beta_1 * self.mean + (1 - self.beta_1) * here.gradient)
        self.mean = self.beta_2 * self.mean + (1 - self.beta_2) * here.gradient
        return here.weights - self.learning_rate * (heading + self.decay * here.weights)
