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
    """The patterns of one split.

    Args:
        inputs: (patterns, inputs).
        labels: (patterns,) class numbers from 0. None for a regression.
        targets: (patterns, outputs), in place of those that the labels imply.

    Example:
        >>> split = conjugant.Split(np.array([[0, 0], [0, 1], [1, 1]]), np.array([0, 1, 0]))
    """

    inputs: Array
    labels: Array | None = None
    targets: Array | None = None


@dataclass(frozen=True)
class Data:
    """What a data set makes for one seed. A plug-in gives the splits alone.

    Args:
        train: The patterns to learn from.
        validation: Those that choose the best epoch, and when to stop.
        test: Those that the chosen weights are judged on.

    Example:
        >>> data = conjugant.Data(train=conjugant.Split(np.eye(2), labels=np.array([0, 1])))
    """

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
    """The size of the data, known before any is made.

    Args:
        outputs: The network's output units. Two classes may share one.
        train: The number of training patterns.
        validation: That of validation patterns.
        test: That of test patterns.
        classified: Whether the splits have labels.

    Example:
        >>> shape = conjugant.Shape(outputs=3, train=90, validation=30, test=30)
    """

    outputs: int
    train: int
    validation: int = 0
    test: int = 0
    classified: bool = True


def standard_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Rounded to float32's digits, as the tails' last bits depend on the system's logarithm."""
    return rng.standard_normal(shape).astype(np.float32).astype(float)


class Dataset(Component, ABC):
    """The base of a data set, which makes the same data from the same generator.

    Define `name`, `shape` and `generate`. Its parameters are plain values.

    Example:
        >>> class Halves(conjugant.Dataset):
        ...     name = "halves"
        ...
        ...     def shape(self, dimension):
        ...         return conjugant.Shape(outputs=2, train=50)
        ...
        ...     def generate(self, dimension, rng):
        ...         inputs = rng.uniform(-1, 1, (50, dimension))
        ...         return conjugant.Data(conjugant.Split(inputs, (inputs[:, 0] > 0).astype(int)))
        >>> conjugant.testing.check_dataset(Halves)
    """

    family = "dataset"

    def default_dimension(self) -> int:
        """The number of inputs where a spec gives no `dimension`.

        Example:
            >>> dataset.default_dimension()
            8
        """
        return 8

    def defaults(self, dimension: int) -> dict[str, Any]:
        """The data set's own choice of `hidden`, and of any other setting, `loss` or `init`.

        Args:
            dimension: The number of inputs.

        Example:
            >>> dataset.defaults(12)["hidden"]
            12
        """
        return {"hidden": dimension}

    @abstractmethod
    def shape(self, dimension: int) -> Shape:
        """The size of the data. Raise `InvalidInput` for a dimension that cannot be had.

        Args:
            dimension: The number of inputs.

        Example:
            >>> dataset.shape(8).train
            320
        """

    @abstractmethod
    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        """Make the data of one seed, in the size that `shape` gave.

        Args:
            dimension: The number of inputs.
            rng: The only source of chance that it may use.

        Example:
            >>> dataset.generate(8, np.random.default_rng(0)).train.inputs.shape
            (320, 8)
        """
