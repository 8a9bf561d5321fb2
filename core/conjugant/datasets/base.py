"""The interface of a data set."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from conjugant.arrays import Array
from conjugant.components.base import Component


@dataclass(frozen=True)
class Split:
    inputs: Array  # (patterns, inputs)
    labels: Array | None = None  # (patterns,) class numbers from 0
    targets: Array | None = None  # (patterns, outputs), in place of those that labels imply


@dataclass(frozen=True)
class Data:
    train: Split
    validation: Split | None = None
    test: Split | None = None
    # What a trained model needs to read raw rows and to name their classes.
    preparation: Any = None
    classes: tuple[Any, ...] | None = None
    # A regression's output × scale + shift is in the units of the user's own targets.
    scale: float = 1.0
    shift: float | tuple[float, ...] = 0.0
    # Of a table: its rows, from 0, in "train", "validation" and "test". See `Table.lines`.
    rows: Mapping[str, Array] | None = None


class Shape(NamedTuple):
    """The size of the data, known before any is made. Two classes may share one output."""

    outputs: int
    train: int
    validation: int = 0
    test: int = 0
    classified: bool = True


def standard_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Rounded to float32's digits, as the tails' last bits depend on the system's logarithm."""
    return rng.standard_normal(shape).astype(np.float32).astype(float)


class Dataset(Component, ABC):
    """Makes the same data from the same generator. Its parameters are plain values."""

    family = "dataset"

    def default_dimension(self) -> int:
        return 8

    def defaults(self, dimension: int) -> dict[str, Any]:
        """The data set's own choice of `hidden`, and of any other setting, `loss` or `init`."""
        return {"hidden": dimension}

    @abstractmethod
    def shape(self, dimension: int) -> Shape:
        """The size of the data. Raise `InvalidInput` for a dimension that cannot be had."""

    @abstractmethod
    def generate(self, dimension: int, rng: np.random.Generator) -> Data: ...
