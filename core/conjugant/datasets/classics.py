"""Small fixed problems from the early literature. The seed changes only the initial weights."""

from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.components.parameters import integer
from conjugant.datasets.base import Data, Dataset, Shape, Split
from conjugant.errors import InvalidInput


class Parity(Dataset):
    """Is the number of set bits odd? All bit strings of the dimension; XOR at 2."""

    name = "parity"

    def default_dimension(self) -> int:
        return 4

    def defaults(self, dimension: int) -> dict[str, Any]:
        return {"hidden": 2 * dimension}

    def shape(self, dimension: int) -> Shape:
        if dimension > 24:
            raise InvalidInput("parity has 2^dimension patterns; use at most 24", "dimension")
        return Shape(outputs=1, train=2**dimension)

    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        numbers = np.arange(2**dimension, dtype=np.int32)
        bits = ((numbers[:, None] >> np.arange(dimension, dtype=np.int32)) & 1).astype(np.int8)
        return Data(Split(2 * bits - 1, bits.sum(axis=1) % 2))


class Encoder(Dataset):
    """Pass one-of-n patterns through a layer of log₂ n units."""

    name = "encoder"

    def defaults(self, dimension: int) -> dict[str, Any]:
        return {"hidden": max(1, (dimension - 1).bit_length())}

    def shape(self, dimension: int) -> Shape:
        if dimension < 2:
            raise InvalidInput("an encoder needs a dimension of at least 2", "dimension")
        return Shape(outputs=dimension, train=dimension)

    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        return Data(Split(np.eye(dimension, dtype=np.int8), np.arange(dimension)))


class TwoSpirals(Dataset):
    """Tell apart two spirals that wind three times around each other (Lang and Witbrock)."""

    name = "two_spirals"
    points: int = integer(97, "Points on each spiral.", ge=2)

    def default_dimension(self) -> int:
        return 2

    def defaults(self, dimension: int) -> dict[str, Any]:
        return {"hidden": "16x16"}

    def shape(self, dimension: int) -> Shape:
        if dimension != 2:
            raise InvalidInput("two_spirals lies in the plane; leave it out or use 2", "dimension")
        return Shape(outputs=1, train=2 * self.points)

    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        turns, radius = np.linspace(0, 3, self.points), np.linspace(6.5, 0.5, self.points)
        spiral = np.column_stack((radius * _sine(turns), radius * _sine(turns + 0.25)))
        return Data(Split(np.vstack((spiral, -spiral)), np.arange(2).repeat(self.points)))


def _sine(turns: Array) -> Array:
    """By its Taylor series, since the last bit of `np.sin` depends on the processor."""
    angle, series = 2 * np.pi * (turns - np.rint(turns)), np.ones_like(turns)
    for power in range(29, 1, -2):
        series = 1 - series * angle * angle / (power * (power - 1))
    return angle * series
