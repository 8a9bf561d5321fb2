"""Initial weights. They follow the seed alone, so that methods are compared from the same start."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from conjugant.arrays import Array
from conjugant.components.base import Component
from conjugant.components.parameters import real
from conjugant.network.layers import layer_shapes


def _uniform(rng: np.random.Generator, scale: float, shape: tuple[int, int]) -> Array:
    """`rng.uniform` rounds once or twice, depending on how NumPy was built."""
    return rng.random(shape) * (2 * scale) - scale


class Init(Component, ABC):
    family = "init"

    @abstractmethod
    def layer(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        """One row a unit: its incoming weights and then its bias."""

    def weights(self, rng: np.random.Generator, layers: Sequence[int]) -> Array:
        return np.concatenate([self.layer(rng, shape).ravel() for shape in layer_shapes(layers)])


class Uniform(Init):
    """Every weight and bias uniform in ±scale."""

    name = "uniform"
    scale: float = real(0.5, "Half the width of the range.", ge=0, le=1e6)

    def layer(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return _uniform(rng, self.scale, shape)


class FanIn(Init):
    """Uniform in ±scale/√(fan-in), which keeps wide layers out of saturation."""

    name = "fan_in"
    scale: float = real(1, "Half the width of the range for a unit with one input.", ge=0, le=1e6)

    def layer(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        return _uniform(rng, self.scale, shape) / np.sqrt(shape[1])


class He(Init):
    """Uniform with variance 2 scale²/fan-in and no bias, which suits relu and gelu units.

    K. He, X. Zhang, S. Ren and J. Sun, "Delving deep into rectifiers", 2015.
    """

    name = "he"
    scale: float = real(1, "A factor on the weights.", ge=0, le=1e6)

    def layer(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        matrix = _uniform(rng, self.scale, shape) * np.sqrt(6 / (shape[1] - 1))
        matrix[:, -1] = 0
        return matrix


class Diagonal(Init):
    """The identity times scale and no bias, as Baldi and Hornik's closed forms assume."""

    name = "diagonal"
    scale: float = real(0, "The value on the diagonal.", ge=-1e6, le=1e6)

    def layer(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        matrix = np.zeros(shape)
        np.fill_diagonal(matrix[:, :-1], self.scale)
        return matrix


INITS = (Uniform, FanIn, He, Diagonal)
