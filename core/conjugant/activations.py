"""Activation functions, with derivatives written in terms of their outputs.

NumPy's `exp` takes half the time of its `tanh`, so both sigmoids are built on it. The exponential
is taken in the net input's precision and the rest in the output's: a single-precision net input
then gives a double-precision output that saturates no earlier than in double throughout.
"""

from abc import ABC, abstractmethod

import numpy as np

from conjugant.arrays import Array

# NumPy converts a Python number anew in every call.
ONE, TWO = np.array(1, np.float32), np.array(2, np.float32)


class Activation(ABC):
    low = -1.0  # the target for "not this class"; the other target is 1
    gain = 1.0  # `apply` takes the net input times this, which the weights carry at no cost

    @property
    def midpoint(self) -> float:
        return (self.low + 1) / 2

    @abstractmethod
    def apply(self, gained: Array, out: Array) -> None:
        """Write f(net) to `out`, given `gain` × net, which is overwritten."""

    @abstractmethod
    def slope(self, outputs: Array, offset: Array | float, out: Array) -> Array:
        """f′ + offset."""

    @abstractmethod
    def bend(self, outputs: Array, factor: Array, out: Array) -> Array:
        """−f″/2f′ × factor. For tanh that ratio is the output itself."""


def _one_plus_exp(gained: Array, like: Array) -> Array:
    np.exp(gained, out=gained)
    result = gained.astype(like.dtype, copy=False)
    return np.add(result, ONE, out=result)


class Tanh(Activation):
    gain = 2.0

    def apply(self, gained: Array, out: Array) -> None:
        work = _one_plus_exp(gained, out)
        np.subtract(ONE, np.divide(TWO, work, out=work), out=out)

    def slope(self, outputs: Array, offset: Array | float, out: Array) -> Array:
        return np.subtract(1 + offset, np.square(outputs, out=out), out=out)

    def bend(self, outputs: Array, factor: Array, out: Array) -> Array:
        return np.multiply(outputs, factor, out=out)


class Logistic(Activation):
    low = 0.0
    gain = -1.0

    def apply(self, gained: Array, out: Array) -> None:
        np.divide(ONE, _one_plus_exp(gained, out), out=out)

    def slope(self, outputs: Array, offset: Array | float, out: Array) -> Array:
        np.multiply(np.subtract(ONE, outputs, out=out), outputs, out=out)
        return np.add(out, offset, out=out)

    def bend(self, outputs: Array, factor: Array, out: Array) -> Array:
        return np.multiply(np.subtract(outputs, 0.5, out=out), factor, out=out)


class Linear(Activation):
    def apply(self, gained: Array, out: Array) -> None:
        out[...] = gained

    def slope(self, outputs: Array, offset: Array | float, out: Array) -> Array:
        out[...] = 1 + offset
        return out

    def bend(self, outputs: Array, factor: Array, out: Array) -> Array:
        out[...] = 0
        return out


ACTIVATIONS: dict[str, Activation] = {"tanh": Tanh(), "logistic": Logistic(), "linear": Linear()}
