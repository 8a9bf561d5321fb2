import numpy as np

from conjugant.arrays import Array
from conjugant.components.parameters import real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


class GradientDescent(Optimizer):
    """Gradient descent with heavy-ball momentum. With a `batch_size` it is SGD."""

    name = "gradient_descent"
    learning_rate: Array = real(
        0.1, "Step for a unit of gradient.", gt=0, usual={"log": [1e-3, 30]}
    )
    momentum: Array = real(
        0.95,
        "Share of the last step that carries over.",
        ge=0,
        lt=1,
        usual={"uniform": [0.3, 0.995]},
    )

    def start(self, here: Point) -> None:
        self.step = np.zeros_like(here.weights)

    def propose(self, here: Point, objective: Objective) -> Array:
        self.step = self.momentum * self.step - self.learning_rate * here.gradient
        return here.weights + self.step
