"""The state of a block as bytes, exactly, and in a form whose reading runs no foreign code.

It is a pickle that names nothing to import. All that it may call is listed here, and anything else
is refused both in writing and in reading.
"""

import inspect
import io
import pickle
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from conjugant.arrays import Array

CONTAINERS = (list, dict, set, tuple, deque, OrderedDict, defaultdict, Counter, range, slice)


class Unsavable(Exception):
    """The state holds something that is not data, such as a function or an open file."""


def dumps(state: object, owners: Iterable[type]) -> bytes:
    """`state` may hold instances of the classes that the methods of its `owners` define and use."""
    stream = io.BytesIO()
    try:
        _Writer(stream, _callables(owners)).dump(state)
    except (pickle.PicklingError, TypeError) as error:
        raise Unsavable(str(error)) from None
    return stream.getvalue()


def loads(content: bytes, owners: Iterable[type]) -> Any:
    return _Reader(io.BytesIO(content), _callables(owners)).load()


def _array(memory: bytearray, dtype: str, shape: Any, offset: int, strides: Any) -> Array:
    if np.dtype(dtype).hasobject:  # its bytes would be taken for pointers
        raise pickle.UnpicklingError("an array of objects")
    return np.ndarray(shape, dtype, memory, offset, strides)


def _scalar(array: Array) -> Any:
    return array[()]


def _generator(state: dict[str, Any]) -> np.random.Generator:
    generator = np.random.default_rng(0)
    generator.bit_generator.state = state
    return generator


def _callables(owners: Iterable[type]) -> dict[str, Callable[..., Any]]:
    # A plug-in travels by value, so its module is known only through its functions.
    own = (
        item
        for owner in owners
        for _, method in inspect.getmembers(owner, inspect.isfunction)
        for item in method.__globals__.values()
        if isinstance(item, type) and item.__module__ == owner.__module__
    )
    known: list[Callable[..., Any]] = [*own, *CONTAINERS, int, float, _array, _scalar, _generator]
    return {f"{each.__module__}.{each.__qualname__}": each for each in known}


class _Writer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, callables: dict[str, Callable[..., Any]]) -> None:
        super().__init__(stream, protocol=5)
        self.names = {each: name for name, each in callables.items()}
        self.memories: dict[int, tuple[Array, bytearray]] = {}

    def persistent_id(self, item: Any) -> str | None:
        if not isinstance(item, type | FunctionType | BuiltinFunctionType):
            return None
        if item not in self.names:
            raise Unsavable(f"its state refers to {item.__module__}.{item.__qualname__}")
        return self.names[item]

    def reducer_override(self, item: Any) -> Any:
        if type(item) is np.ndarray and item.dtype.kind in "biufc":
            return _array, self._place(item)
        if isinstance(item, np.generic):
            return _scalar, (np.asarray(item),)
        if isinstance(item, np.random.Generator) and type(item.bit_generator) is np.random.PCG64:
            return _generator, (item.bit_generator.state,)
        return NotImplemented

    def _place(self, array: Array) -> tuple[Any, ...]:
        """Views stay views of one memory, and keep their strides, which can decide a last bit."""
        whole = array
        while isinstance(whole.base, np.ndarray):
            whole = whole.base
        flat = whole.ravel("K")
        if not np.may_share_memory(flat, array):  # it is empty, or lies in no solid block
            return self._place(array.copy()) if array.size else (bytearray(), *_layout(array, 0))
        if id(whole) not in self.memories:
            self.memories[id(whole)] = whole, bytearray(flat.view(np.uint8).data)
        return self.memories[id(whole)][1], *_layout(array, array.ctypes.data - flat.ctypes.data)


def _layout(array: Array, offset: int) -> tuple[Any, ...]:
    return array.dtype.str, array.shape, offset, array.strides if array.size else None


class _Reader(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, callables: dict[str, Callable[..., Any]]) -> None:
        super().__init__(stream)
        self.callables = callables

    def persistent_load(self, name: str) -> Callable[..., Any]:
        return self.callables[name]

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(f"a checkpoint may not import {module}.{name}")
