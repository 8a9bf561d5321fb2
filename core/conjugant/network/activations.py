"""Activation functions, with derivatives written in terms of their outputs.

With AVX2, NumPy's `exp` takes half the time of its `tanh`, so both sigmoids are built on it. The
exponential is taken in the net input's precision and the rest in the output's: a single-precision
net input then gives a double-precision output that saturates no earlier than in double throughout.
"""

from abc import ABC, abstractmethod
from typing import TypeAlias

import numpy as np

from conjugant.arrays import HAS_AVX512, Array, constant

Offset: TypeAlias = Array | float  # one for each run, or one for all


class Activation(ABC):
    low = -1.0  # the target for "not this class"; the other target is 1
    gain = 1.0  # `apply` takes the net input times this, which the weights carry at no cost

    @property
    def midpoint(self) -> float:
        return (self.low + 1) / 2

    @abstractmethod
    def apply(self, gained: Array, double: bool = False) -> Array:
        """f(net) in the place of `gained`, which is `gain` × net, or as a new array of doubles."""

    @abstractmethod
    def slope(self, outputs: Array, out: Array | None = None, offset: Offset = 0.0) -> Array:
        """f′ + offset."""

    @abstractmethod
    def bend(self, outputs: Array, factor: Array, out: Array | None = None) -> Array:
        """−f″/2f′ × factor. For tanh that ratio is the output itself."""


def _operand(value: Offset, like: Array) -> Array:
    return constant(value, like.dtype) if isinstance(value, float) else value


def _sigmoid(height: float, gained: Array, double: bool) -> Array:
    """height / (1 + exp(gained))."""
    np.exp(gained, gained)
    work = gained.astype(float) if double else gained
    work += constant(1, work.dtype)
    return np.divide(constant(height, work.dtype), work, work)


class Tanh(Activation):
    gain = 2.0

    def apply(self, gained: Array, double: bool = False) -> Array:
        work = _sigmoid(2, gained, double)
        return np.subtract(constant(1, work.dtype), work, work)

    def slope(self, outputs: Array, out: Array | None = None, offset: Offset = 0.0) -> Array:
        squares = np.square(outputs, out)
        return np.subtract(_operand(1 + offset, squares), squares, squares)

    def bend(self, outputs: Array, factor: Array, out: Array | None = None) -> Array:
        return np.multiply(outputs, factor, out)


class DirectTanh(Tanh):
    """With AVX-512 NumPy's `tanh` is the quicker, so hidden units use it."""

    gain = 1.0

    def apply(self, gained: Array, double: bool = False) -> Array:
        if double:
            return super().apply(np.add(gained, gained, gained), double)
        return np.tanh(gained, gained)


class Logistic(Activation):
    low = 0.0
    gain = -1.0

    def apply(self, gained: Array, double: bool = False) -> Array:
        return _sigmoid(1, gained, double)

    def slope(self, outputs: Array, out: Array | None = None, offset: Offset = 0.0) -> Array:
        slope = np.subtract(constant(1, outputs.dtype), outputs, out)
        slope *= outputs
        return np.add(slope, _operand(offset, slope), slope)

    def bend(self, outputs: Array, factor: Array, out: Array | None = None) -> Array:
        ratio = np.subtract(outputs, constant(0.5, outputs.dtype), out)
        return np.multiply(ratio, factor, ratio)


class Linear(Activation):
    def apply(self, gained: Array, double: bool = False) -> Array:
        return gained.astype(float) if double else gained

    def slope(self, outputs: Array, out: Array | None = None, offset: Offset = 0.0) -> Array:
        slope = np.empty_like(outputs) if out is None else out
        slope[...] = 1 + offset
        return slope

    def bend(self, outputs: Array, factor: Array, out: Array | None = None) -> Array:
        return np.multiply(factor, 0.0, out)


ACTIVATIONS: dict[str, Activation] = {
    "tanh": DirectTanh() if HAS_AVX512 else Tanh(),
    "logistic": Logistic(),
    "linear": Linear(),
}
