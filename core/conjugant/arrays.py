"""Arrays whose first axis counts the runs of a block."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Scalar: TypeAlias = bool | int | float | str | None


def dot(left: Array, right: Array) -> Array:
    """Each run's inner product over all other axes, which keep length 1 so that it broadcasts."""
    if left.ndim > 2:
        flat = (len(left), 1, -1)
        left, right = left.reshape(flat), right.reshape(flat)
    return np.vecdot(left, right)[..., None]


def total(values: Array) -> Array:
    """Each run's sum over all other axes, which keep length 1 so that it broadcasts."""
    rows = values.reshape(len(values), 1, -1) if values.ndim > 2 else values
    return np.add.reduce(rows, axis=-1, keepdims=True)


def some(marks: Mask | bool) -> bool:
    """`np.any` at a fifth of its cost, which counts where a block holds few runs."""
    return bool(np.count_nonzero(marks))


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
