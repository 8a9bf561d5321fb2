import numpy as np

from conjugant.arrays import Array, dot, matmul
from conjugant.components.parameters import integer, real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point

QUINTIC = 3.4445, -4.7750, 2.0315  # sends every singular value close to 1 in five steps


class Muon(Optimizer):
    """Nesterov momentum whose matrix for each layer, bias included, is made nearly orthogonal.

    K. Jordan and others, "Muon: an optimizer for hidden layers in neural networks", 2024.
    """

    name = "muon"
    learning_rate: Array = real(0.02, "The size of a step.", gt=0, usual={"log": [1e-3, 3]})
    momentum: Array = real(0.95, "Decay of the mean.", ge=0, lt=1, usual={"uniform": [0.5, 0.99]})
    decay: Array = real(0, "Shrinkage for a unit of rate.", ge=0)
    iterations: int = integer(5, "Of Newton and Schulz, for each matrix.", ge=1, le=50)

    def start(self, here: Point) -> None:
        self.mean = np.zeros_like(here.weights)

    def propose(self, here: Point, objective: Objective) -> Array:
        self.mean = self.momentum * self.mean + here.gradient
        step = self.momentum * self.mean + here.gradient
        for matrix in here.layers(step):
            _, units, inputs = matrix.shape
            wide = matrix.swapaxes(1, 2) if units > inputs else matrix
            wide[...] = self._orthogonal(wide) * np.sqrt(max(1, units / inputs))
        return here.weights - self.learning_rate * (step + self.decay * here.weights)

    def _orthogonal(self, matrix: Array) -> Array:
        (a, b, c), matrix = QUINTIC, matrix / (np.sqrt(dot(matrix, matrix)) + 1e-30)
        for _ in range(self.iterations):
            gram = matmul(matrix, matrix.swapaxes(1, 2))
            matrix = a * matrix + matmul(b * gram + c * matmul(gram, gram), matrix)
        return matrix
