"""Activation functions and their derivatives.

Each is written once, in NumPy. The kernels compile these formulas, and a trained model runs them
as they stand.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from conjugant.arrays import Array


class Activation(ABC):
    # Whether the derivatives take the net inputs, which must then be kept, or the outputs.
    needs_net = False

    @abstractmethod
    def apply(self, net: Array) -> Array: ...

    @abstractmethod
    def slope(self, kept: Array) -> Array | float:
        """The first derivative by the net input."""

    def second_derivative(self, kept: Array) -> Array | float:
        return 0.0


class Tanh(Activation):
    def apply(self, net: Array) -> Array:
        return np.tanh(net)

    def slope(self, outputs: Array) -> Array:
        return 1 - outputs * outputs

    def second_derivative(self, outputs: Array) -> Array:
        return -2 * outputs * self.slope(outputs)


class Logistic(Activation):
    def apply(self, net: Array) -> Array:
        return 1 / (1 + np.exp(-net))

    def slope(self, outputs: Array) -> Array:
        return outputs * (1 - outputs)

    def second_derivative(self, outputs: Array) -> Array:
        return (1 - 2 * outputs) * self.slope(outputs)


class Linear(Activation):
    def apply(self, net: Array) -> Array:
        return net

    def slope(self, outputs: Array) -> float:
        return 1.0


class ReLU(Activation):
    def apply(self, net: Array) -> Array:
        return np.maximum(net, 0)

    def slope(self, outputs: Array) -> Array:
        return np.where(outputs > 0, 1.0, 0.0)


class GELU(Activation):
    """x (1 + tanh u)/2 with u = √(2/π)(x + 0.044715 x³).

    D. Hendrycks and K. Gimpel, "Gaussian error linear units", 2016: their form with tanh.
    """

    needs_net = True
    LINEAR = math.sqrt(2 / math.pi)
    CUBIC = 0.044715 * LINEAR

    def _gate(self, net: Array) -> tuple[Array, Array]:
        """tanh u, and u′."""
        square = net * net
        gate = np.tanh(net * (self.LINEAR + self.CUBIC * square))
        return gate, self.LINEAR + 3 * self.CUBIC * square

    def apply(self, net: Array) -> Array:
        return 0.5 * net * (1 + self._gate(net)[0])

    def slope(self, net: Array) -> Array:
        gate, rate = self._gate(net)
        return 0.5 * (1 + gate + (1 - gate * gate) * net * rate)

    def second_derivative(self, net: Array) -> Array:
        gate, rate = self._gate(net)
        gate_slope = 1 - gate * gate
        return (
            gate_slope * (rate + 3 * self.CUBIC * net * net) - gate_slope * gate * net * rate * rate
        )


ACTIVATIONS: dict[str, Activation] = {
    "tanh": Tanh(),
    "logistic": Logistic(),
    "linear": Linear(),
    "relu": ReLU(),
    "gelu": GELU(),
}
