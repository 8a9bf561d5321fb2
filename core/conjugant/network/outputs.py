"""The output stage: from the output units' net inputs to what a loss sees, and back.

It works in double precision, on (runs, outputs, patterns) arrays. A float32 output would saturate
to a derivative of exactly 0, which changes conclusions.
"""

from abc import ABC, abstractmethod

import numpy as np

from conjugant.arrays import Array, Column, dot, fused, largest
from conjugant.network.activations import ACTIVATIONS, Activation

# Outputs, errors, and each run's sum of squared errors and largest error.
Scores = tuple[Array, Array, Column, Column]


class Output(ABC):
    low: float  # the target for "not this class"; the other target is 1

    @property
    def midpoint(self) -> float:
        return (self.low + 1) / 2

    def probabilities(self, outputs: Array) -> Array:
        """(classes, patterns): each output's way from `low` to 1, as a share of all outputs'."""
        ways = np.clip((outputs - self.low) / (1 - self.low), 1e-300, 1)
        return _shares(ways) if len(ways) > 1 else np.concatenate((1 - ways, ways))

    @abstractmethod
    def apply(self, net: Array) -> Array:
        """The outputs by NumPy alone, for a trained model."""

    @abstractmethod
    def score(self, net: Array, targets: Array) -> Scores: ...

    @abstractmethod
    def backward(self, outputs: Array, derivative: Array, offsets: Column) -> Array:
        """A derivative by the outputs as one by the net inputs. `offsets` add to the slopes."""

    @abstractmethod
    def along(
        self, outputs: Array, derivative: Array, first: Array, second: Array
    ) -> tuple[Array, Column]:
        """y′ and Σ derivative × y″ for the outputs y, from the net inputs' z′ and z″."""


@fused
def _compare(outputs: Array, targets: Array) -> tuple[Array, Column, Column]:
    errors = outputs - targets
    return errors, dot(errors, errors), largest(np.abs(errors))


class Elementwise(Output):
    """Each output is an activation of its own net input."""

    def __init__(self, activation: Activation, low: float) -> None:
        self.activation, self.low, self.slope = activation, low, activation.slope
        for name in ("score", "backward", "along"):
            setattr(self, name, fused(getattr(self, name)))

    def apply(self, net: Array) -> Array:
        return self.activation.apply(net)

    def score(self, net: Array, targets: Array) -> Scores:
        outputs = self.apply(net)
        return outputs, *_compare(outputs, targets)

    def backward(self, outputs: Array, derivative: Array, offsets: Column) -> Array:
        return derivative * (self.slope(outputs) + offsets)

    def along(
        self, outputs: Array, derivative: Array, first: Array, second: Array
    ) -> tuple[Array, Column]:
        slope, curve = self.slope(outputs), self.activation.second_derivative(outputs)
        return slope * first, dot(derivative, curve * first * first + slope * second)


class Softmax(Output):
    """Probabilities in proportion to the exponentials of the net inputs."""

    low = 0.0

    def apply(self, net: Array) -> Array:
        return _shares(np.exp(net - net.max(axis=-2, keepdims=True)))

    def score(self, net: Array, targets: Array) -> Scores:
        """It shifts `net` to the probabilities' logarithms, which cannot underflow as they can."""
        from conjugant.network.kernels import softmax  # a trained model needs no Numba

        softmax(net, outputs := np.empty_like(net))
        return outputs, *_compare(outputs, targets)

    def backward(self, outputs: Array, derivative: Array, offsets: Column) -> Array:
        return outputs * _centred(derivative, outputs) + offsets[..., None] * derivative

    def along(
        self, outputs: Array, derivative: Array, first: Array, second: Array
    ) -> tuple[Array, Column]:
        # With c as z′ centred, y′ = yc, and y″ is y times z″ + c² centred.
        change = _centred(first, outputs)
        return outputs * change, dot(outputs * derivative, _centred(second + change**2, outputs))


def predicted(net: Array, outputs: Array, threshold: float) -> Array:
    """Each pattern's class. Outputs that have saturated alike still differ in their net inputs."""
    return net.argmax(axis=0) if len(net) > 1 else (outputs[0] > threshold).astype(int)


def _shares(values: Array) -> Array:
    return values / values.sum(axis=-2, keepdims=True)


def _centred(values: Array, probabilities: Array) -> Array:
    return values - (probabilities * values).sum(axis=-2, keepdims=True)


OUTPUTS: dict[str, Output] = {
    "tanh": Elementwise(ACTIVATIONS["tanh"], -1.0),
    "logistic": Elementwise(ACTIVATIONS["logistic"], 0.0),
    "linear": Elementwise(ACTIVATIONS["linear"], -1.0),
    "softmax": Softmax(),
}
