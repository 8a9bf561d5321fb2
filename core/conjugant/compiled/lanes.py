"""The vector layer: pointers, short vectors and tiles of registers, for use in kernels.

Nothing here checks bounds. Sizes of tiles must be constants.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.extending import intrinsic, models, overload, register_model

from conjugant.compiled import instructions
from conjugant.compiled.cache import processor
from conjugant.compiled.expressions import Expression, record
from conjugant.compiled.instructions import SCALARS, broadcast, convert

Pointer: TypeAlias = Any  # adding a number moves it by so many items

LANES = 32  # of `load` on every processor, and from one row of a tile to the next
REGISTER_BYTES = 64 if "+avx512f" in processor() else 32


class PointerType(types.CPointer):
    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"Pointer({dtype})"


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")

    def vector(self) -> Any:
        return ir.VectorType(SCALARS[self.dtype.bitwidth], self.width)


register_model(PointerType)(models.PointerModel)
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector()))


def primitive(define: Callable[..., Any]) -> Any:
    """`define` takes the arguments' types. It gives the result's type, and a function that emits
    the instructions from a builder and the arguments' values.
    """

    def typed(_context: Any, *kinds: Any) -> Any:
        result, emit = define(*kinds)

        def generate(context: Any, builder: Any, _signature: Any, packed: Any) -> Any:
            value = emit(builder, *cgutils.unpack_tuple(builder, packed[0]))
            if isinstance(value, list):
                return context.make_tuple(builder, result, value)
            return context.get_dummy_value() if value is None else value

        return result(types.StarArgTuple.from_types(kinds)), generate

    typed.__name__ = define.__name__
    return intrinsic(prefer_literal=True)(typed)


@primitive
def start(array: Any) -> Any:
    """A pointer to a contiguous array's first item."""
    assert array.layout == "C", "kernels take contiguous arrays"
    data = default_manager[array].get_field_position("data")
    return PointerType(array.dtype), lambda builder, value: builder.extract_value(value, data)


@primitive
def _advance(pointer: Any, _items: Any) -> Any:
    return pointer, lambda builder, address, items: builder.gep(address, [items])


@overload(operator.add, jit_options={"_nrt": False})
def _add_to_pointer(pointer, items):  # type: ignore[no-untyped-def]
    if isinstance(pointer, PointerType):
        return lambda pointer, items: _advance(pointer, items)
    return None


@primitive
def load(pointer: Any, *_count: Any) -> Any:
    """`LANES` items, or if a count is given at most so many and then zeros."""
    lanes = Lanes(pointer.dtype, LANES)
    return lanes, lambda builder, at, *count: instructions.load(builder, at, lanes.vector(), *count)


@primitive
def store(pointer: Any, _lanes: Any, *_count: Any) -> Any:
    """All lanes or at most a count of them, rounded to the pointer's precision."""

    def emit(builder: Any, at: Any, value: Any, *count: Any) -> None:
        rounded = convert(builder, value, SCALARS[pointer.dtype.bitwidth])
        instructions.store(builder, at, rounded, *count)

    return types.void, emit


@primitive
def add_to(_pointer: Any, lanes: Any, _count: Any) -> Any:
    def emit(builder: Any, at: Any, value: Any, count: Any) -> None:
        before = instructions.load(builder, at, lanes.vector(), count)
        instructions.store(builder, at, builder.fadd(before, value), count)

    return types.void, emit


@primitive
def scaled(lanes: Any, _factor: Any) -> Any:
    """The lanes in double precision, times a double."""

    def emit(builder: Any, value: Any, factor: Any) -> Any:
        factors = broadcast(builder, factor, lanes.width)
        return builder.fmul(convert(builder, value, SCALARS[64]), factors)

    return Lanes(types.float64, lanes.width), emit


@primitive
def filled(_number: Any) -> Any:
    """A double in every lane."""
    return Lanes(types.float64, LANES), lambda builder, number: broadcast(builder, number, LANES)


def _reduction(combine: Callable[..., Any]) -> Any:
    def reduce(lanes: Any) -> Any:
        def emit(builder: Any, value: Any) -> Any:
            folded = instructions.fold(builder, [value], combine)
            return builder.extract_element(folded, instructions.INDEX(0))

        return lanes.dtype, emit

    return primitive(reduce)


total, largest = _reduction(ir.IRBuilder.fadd), _reduction(instructions.larger)


def lanewise(formulas: list[Callable[..., Any]]) -> Any:
    """NumPy formulas as one function of lanes and doubles. Its first argument picks the formula."""

    def chosen(_choice: Any, lanes: Any, *others: Any) -> Any:
        arguments = [Expression("number", bits=lanes.dtype.bitwidth) for _ in (lanes, *others)]
        recorded = [record(formula, arguments) for formula in formulas]

        def emit(builder: Any, choice: Any, *values: Any) -> Any:
            known = {}
            for argument, kind, value in zip(arguments, (lanes, *others), values, strict=True):
                spread = value if kind == lanes else broadcast(builder, value, lanes.width)
                known[id(argument)] = convert(builder, spread, lanes.vector().element)
            slots = [cgutils.alloca_once(builder, lanes.vector()) for _ in recorded[0]]
            end = builder.append_basic_block()
            switch = builder.switch(choice, end)
            for number, results in enumerate(recorded):
                switch.add_case(number, case := builder.append_basic_block())
                builder.position_at_end(case)
                found = instructions.evaluate(builder, results, dict(known), lanes.width)
                for value, slot in zip(found, slots, strict=True):
                    builder.store(value, slot)
                builder.branch(end)
            builder.position_at_end(end)
            return [builder.load(slot) for slot in slots] if slots[1:] else builder.load(slots[0])

        return (types.UniTuple(lanes, len(recorded[0])) if recorded[0][1:] else lanes), emit

    return primitive(chosen)


# A tile is a tuple of the processor's own registers, row after row.


def _register(pointer: Any) -> Lanes:
    return Lanes(pointer.dtype, 8 * REGISTER_BYTES // pointer.dtype.bitwidth)


def _tile(pointer: Any, *sizes: Any) -> Any:
    rows, columns = (size.literal_value for size in sizes)
    return types.UniTuple(_register(pointer), rows * columns)


def _places(builder: Any, at: Any, tile: Any, columns: int) -> list[Any]:
    offsets = (i // columns * LANES + i % columns * tile.dtype.width for i in range(tile.count))
    return [builder.gep(at, [cgutils.intp_t(offset)]) for offset in offsets]


@primitive
def items_in(pointer: Any, size: Any) -> Any:
    """How many of the pointer's items fill so many bytes."""
    return types.intp, lambda *_: cgutils.intp_t(8 * size.literal_value // pointer.dtype.bitwidth)


@primitive
def zero_tile(pointer: Any, rows: Any, columns: Any) -> Any:
    tile = _tile(pointer, rows, columns)
    return tile, lambda *_: [tile.dtype.vector()(None)] * tile.count


@primitive
def load_tile(pointer: Any, rows: Any, columns: Any) -> Any:
    tile = _tile(pointer, rows, columns)

    def emit(builder: Any, at: Any, *_: Any) -> Any:
        places = _places(builder, at, tile, columns.literal_value)
        return [instructions.load(builder, place, tile.dtype.vector()) for place in places]

    return tile, emit


@primitive
def store_tile(_pointer: Any, tile: Any, columns: Any) -> Any:
    def emit(builder: Any, at: Any, values: Any, _: Any) -> None:
        for index, place in enumerate(_places(builder, at, tile, columns.literal_value)):
            instructions.store(builder, place, builder.extract_value(values, index))

    return types.void, emit


@primitive
def broadcast_tile(pointer: Any, _step: Any, rows: Any) -> Any:
    """One column of registers, each filled with one item. The items lie `step` apart."""
    tile = types.UniTuple(_register(pointer), rows.literal_value)

    def emit(builder: Any, at: Any, step: Any, _: Any) -> Any:
        places = (builder.gep(at, [builder.mul(step, step.type(i))]) for i in range(tile.count))
        return [broadcast(builder, builder.load(place), tile.dtype.width) for place in places]

    return tile, emit


@primitive
def add_products(tile: Any, _left: Any, _right: Any) -> Any:
    """tile[i, j] + left[i] × right[j], each rounded once."""

    def emit(builder: Any, *tiles: Any) -> Any:
        sums, left, right = (cgutils.unpack_tuple(builder, each) for each in tiles)
        pairs = [(i, j) for i in range(len(left)) for j in range(len(right))]
        # The shorter operand is held in registers while the longer one is read.
        for i, j in sorted(pairs, key=lambda pair: pair[len(left) < len(right)]):
            at = i * len(right) + j
            sums[at] = instructions.call(builder, "fma", sums[at].type, left[i], right[j], sums[at])
        return sums

    return tile, emit


@primitive
def add_tiles(tile: Any, _other: Any) -> Any:
    def emit(builder: Any, *tiles: Any) -> Any:
        return list(map(builder.fadd, *(cgutils.unpack_tuple(builder, each) for each in tiles)))

    return tile, emit


@primitive
def tile_totals(tile: Any, columns: Any) -> Any:
    """For each row, lanes that hold the sum of each of its registers."""
    width = columns.literal_value

    def emit(builder: Any, values: Any, _: Any) -> Any:
        registers = cgutils.unpack_tuple(builder, values)
        rows = (registers[first : first + width] for first in range(0, tile.count, width))
        return [instructions.fold(builder, row, ir.IRBuilder.fadd) for row in rows]

    return types.UniTuple(Lanes(tile.dtype.dtype, width), tile.count // width), emit
