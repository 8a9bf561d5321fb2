"""Arrays whose first axis counts the runs of a block."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Scalar: TypeAlias = bool | int | float | str | None


def dot(left: Array, right: Array) -> Array:
    """Each run's inner product over all other axes, which keep length 1 so that it broadcasts."""
    runs = len(left)
    products = np.vecdot(left.reshape(runs, -1), right.reshape(runs, -1))
    return products.reshape((runs,) + (1,) * (left.ndim - 1))


def total(values: Array) -> Array:
    """Each run's sum over all other axes, which keep length 1 so that it broadcasts."""
    runs = len(values)
    sums = np.add.reduce(values.reshape(runs, -1), axis=1)
    return sums.reshape((runs,) + (1,) * (values.ndim - 1))


class PerRun:
    """An object whose array attributes all have one row for each run of a block."""

    def _arrays(self) -> list[tuple[str, Array]]:
        return [(name, item) for name, item in vars(self).items() if isinstance(item, np.ndarray)]

    def keep_rows(self, rows: Array) -> None:
        """Keep these runs alone, in this order."""
        for name, array in self._arrays():
            setattr(self, name, array[rows])

    def take_rows(self, other: "PerRun", where: Mask) -> None:
        """Take `other`'s values for the runs that `where` marks."""
        for name, array in self._arrays():
            mask = where.reshape((-1,) + (1,) * (array.ndim - 1))
            setattr(self, name, np.where(mask, getattr(other, name), array))
