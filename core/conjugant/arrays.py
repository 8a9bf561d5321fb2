"""Arrays whose first axis counts the runs of a block."""

import math
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Scalar: TypeAlias = bool | int | float | str | None

_SIMD = np.show_config("dicts").get("SIMD Extensions", {})
VECTOR_EXTENSIONS = [*_SIMD.get("baseline", []), *_SIMD.get("found", [])]
HAS_AVX512 = "X86_V4" in VECTOR_EXTENSIONS  # decides which of two equivalent calls is the quicker
CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """`np.empty`, but starting on a cache line, so that no vector load has to span two."""
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room.data, -room.ctypes.data % CACHE_LINE)


def dot(left: Array, right: Array) -> Array:
    """Each run's inner product over all other axes, which keep length 1 so that it broadcasts."""
    if left.ndim > 2:
        runs = len(left)
        return np.vecdot(left.reshape(runs, -1), right.reshape(runs, -1))[:, None, None]
    return np.vecdot(left, right)[..., None]


def total(values: Array) -> Array:
    """Each run's sum over all other axes, which keep length 1 so that it broadcasts."""
    rows = values.reshape(len(values), 1, -1) if values.ndim > 2 else values
    return np.add.reduce(rows, -1)[..., None]


# In a block of few runs an epoch costs what its calls cost. These take a fifth of NumPy's own.
def some(marks: Mask | bool) -> bool:
    return 1 in np.asarray(marks, bool).tobytes()


def every(marks: Mask | bool) -> bool:
    return 0 not in np.asarray(marks, bool).tobytes()


def where(marks: Mask, marked: Array, unmarked: Array) -> Array:
    """`np.where` of two arrays of one shape. If the runs agree, it is one of them, not a copy."""
    flags = marks.tobytes()
    if 0 not in flags:
        return marked
    return np.where(marks, marked, unmarked) if 1 in flags else unmarked


@lru_cache
def constant(value: float, dtype: DTypeLike = float) -> Array:
    """A number as an operand. NumPy would convert a Python number anew in every call."""
    return np.broadcast_to(np.array(value, dtype), ())  # which makes it read-only


ZERO, HALF, ONE, TWO = map(constant, (0, 0.5, 1, 2))


class Survivors:
    """The runs that stay in a block. The last ones move into the gaps, so that few are copied."""

    def __init__(self, ended: Mask) -> None:
        kept = np.flatnonzero(~ended)
        self.rows, self.gaps = np.arange(len(kept)), np.flatnonzero(ended[: len(kept)])
        self.rows[self.gaps] = self.fillers = kept[len(kept) - len(self.gaps) :]

    def compact(self, array: Array) -> Array:
        """`array[self.rows]`, made in place. One row that all runs share stays as it is."""
        if len(array) > 1:
            array[self.gaps] = array[self.fillers]
        return array[: len(self.rows)]


class PerRun:
    """An object whose array attributes all have one row for each run of a block."""

    def _arrays(self) -> list[tuple[str, Array]]:
        return [(name, item) for name, item in vars(self).items() if isinstance(item, np.ndarray)]

    def keep_rows(self, rows: Array) -> None:
        """Keep these runs alone, in this order."""
        for name, array in self._arrays():
            setattr(self, name, array[rows])

    def take_rows(self, other: "PerRun", marks: Mask) -> None:
        """Take `other`'s values for the marked runs."""
        for name, array in self._arrays():
            mask = marks.reshape((-1,) + (1,) * (array.ndim - 1))
            setattr(self, name, np.where(mask, getattr(other, name), array))
