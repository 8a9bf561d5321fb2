"""Arrays whose first axis counts the runs of a block.

`dot`, `total`, `exp`, `log` and `matmul` give the same bits on every processor, as NumPy's
+ − × ÷ and `sqrt` do. NumPy's own `@`, `vecdot`, `exp`, `log` and `tanh` do not.
"""

import inspect
import math
from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from conjugant.compiled.clock import WORK_CLOCK
from conjugant.compiled.expressions import Expression

Array: TypeAlias = NDArray[Any]
Column: TypeAlias = Annotated[Array, "one number for each run"]
Mask: TypeAlias = NDArray[np.bool_]
Scalar: TypeAlias = bool | int | float | str | None
Formula = TypeVar("Formula", bound=Callable[..., Any])

CACHE_LINE = 64


def fused(formula: Formula) -> Formula:
    """Compile a NumPy formula into one loop, at its first call.

    Annotate each argument as an `Array` of doubles, a `Column`, or a `Mask` with one mark for each
    run. They must be contiguous. The first gives the shape; others may have one row for all runs.
    The formula may use arithmetic, comparisons, `np.where`, the functions in
    `expressions.COMPOSED`, and `dot`, `total` and `largest`. It returns new arrays.
    """
    compiled: Callable[..., Any] | None = None

    @wraps(formula)
    def call(*arrays: Any) -> Any:
        nonlocal compiled
        if type(arrays[0]) is Expression:  # it is part of a larger formula
            return formula(*arrays)
        if compiled is None:
            with WORK_CLOCK.paused():
                compiled = _compile(formula)
        return compiled(*arrays)

    return cast(Formula, call)


def _compile(formula: Callable[..., Any]) -> Callable[..., Any]:
    from conjugant.compiled.fusion import fuse

    kinds = [each.annotation for each in inspect.signature(formula).parameters.values()]
    arguments = [
        Expression("mask" if kind == Mask else "number", is_column=kind in (Column, Mask))
        for kind in kinds
    ]
    return fuse(formula, arguments)


def dense(values: Any) -> Array:
    """As kernels take an array. Each other kind, even a read-only one, would be compiled anew."""
    if type(values) is Expression:
        return cast(Array, values)
    array = np.ascontiguousarray(values, float)
    return array if array.flags.writeable else array.copy()


@fused
def _total(values: Array) -> Column:
    return cast(Any, values).apply("total")


@fused
def largest(values: Array) -> Column:
    """Each run's largest value."""
    return cast(Any, values).apply("largest")


@fused
def _dot(left: Array, right: Array) -> Column:
    return _total(left * right)


@fused
def _exp(values: Array) -> Array:
    return np.exp(values)


@fused
def _log(values: Array) -> Array:
    return np.log(values)


def dot(left: Any, right: Any) -> Array:
    """Each run's inner product over all other axes, which keep length 1 so that it broadcasts.

    Args:
        left: An array with one row for each run.
        right: Another, of the same shape or one that broadcasts to it.

    Example:
        >>> conjugant.dot(np.array([[1, 2], [3, 4]]), np.array([[1, 1], [2, 0]])).tolist()
        [[3.0], [6.0]]
    """
    left, right = dense(left), dense(right)
    if type(left) is not Expression and (left.shape != right.shape or left.ndim != 2):
        if left.ndim > 2 and left.size == right.size and len(left) == len(right):
            return _dot(left, right.reshape(left.shape))
        return total(left * right)
    return _dot(left, right)


def total(values: Any) -> Array:
    """Each run's sum over all other axes, which keep length 1 so that it broadcasts.

    Args:
        values: An array with one row for each run.

    Example:
        >>> conjugant.total(np.ones((2, 3, 4))).tolist()
        [[[12.0]], [[12.0]]]
    """
    values = dense(values)
    if type(values) is Expression or 2 <= values.ndim <= 3:
        return _total(values)
    if values.ndim == 1:
        return _total(values[None])[0]
    return _total(values.reshape(len(values), 1, -1))


def exp(values: Any) -> Array:
    """`np.exp` in double precision, with the same bits on every processor.

    Args:
        values: Numbers in any shape.

    Example:
        >>> conjugant.exp([0, -np.inf]).tolist()
        [1.0, 0.0]
    """
    return _elementwise(_exp, values)


def log(values: Any) -> Array:
    """`np.log` in double precision, with the same bits on every processor.

    Args:
        values: Numbers in any shape.

    Example:
        >>> conjugant.log([1, 0]).tolist()
        [0.0, -inf]
    """
    return _elementwise(_log, values)


def _elementwise(function: Callable[[Array], Array], values: Any) -> Array:
    if type(values) is Expression:
        return function(cast(Array, values))
    return function(dense(values).reshape(1, -1)).reshape(np.shape(values))


def matmul(left: Array, right: Array) -> Array:
    """`left @ right` in double precision, with the same bits on every processor.

    Args:
        left: A matrix, or a stack of them.
        right: A matrix, or an equally long stack.

    Example:
        >>> conjugant.matmul(np.array([[1, 2]]), np.array([[3], [4]])).tolist()
        [[11.0]]
    """
    from conjugant.compiled import products

    *stack, rows, inner = left.shape
    if list(right.shape[:-1]) != [*stack, inner]:
        raise ValueError(f"cannot multiply shapes {left.shape} and {right.shape}")
    out = np.empty((*stack, rows, right.shape[-1]))
    left, right = (dense(each).reshape(-1, *each.shape[-2:]) for each in (left, right))
    scratch = aligned(((inner + rows) * products.STRIP,), float)
    products.matmul(left, right, out.reshape(-1, *out.shape[-2:]), scratch)
    return out


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """`np.empty`, but starting on a cache line, so that no vector load has to span two."""
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room.data, -room.ctypes.data % CACHE_LINE)


def some(marks: Array | bool) -> bool:
    """`np.any`, in a third of its time, which counts in a block of few runs."""
    return bool(np.count_nonzero(marks))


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


def each_array(change: Callable[..., Any], state: Any, *others: Any) -> Any:
    """`state` with each array changed, at any depth in lists, tuples and dicts.

    `change` also gets the arrays that stand at the same place in `others`.
    """
    if isinstance(state, np.ndarray):
        return change(state, *others)
    if isinstance(state, dict):
        changed = copy(state)
        for key, item in state.items():
            changed[key] = each_array(change, item, *(other[key] for other in others))
        return changed
    if isinstance(state, list | tuple):
        items = [each_array(change, *parts) for parts in zip(state, *others, strict=True)]
        return getattr(state, "_make", type(state))(items)
    return state


class PerRun:
    """An object whose arrays, alone or in lists and dicts, have one row for each run of a block."""

    def keep_rows(self, rows: Array) -> None:
        """Keep these runs alone, in this order."""
        self.__dict__ = each_array(lambda array: array[rows], vars(self))

    def take_rows(self, other: "PerRun", marks: Mask) -> None:
        """Take `other`'s values for the marked runs."""

        def merge(array: Array, taken: Array) -> Array:
            merged = array.astype(np.result_type(array, taken), "C")
            np.copyto(merged, taken, where=marks.reshape((-1,) + (1,) * (array.ndim - 1)))
            return merged

        self.__dict__ = each_array(merge, vars(self), vars(other))
