"""Matrix products on strips: matrices of `STRIP` columns, stored row after row.

The size of a tile suits the processor's registers, and has no effect on the result.
"""

from typing import Any, TypeAlias

from numpy.typing import NDArray

from conjugant.compiled.cache import inlined, kernel, subroutine
from conjugant.compiled.lanes import (
    LANES,
    REGISTER_BYTES,
    Pointer,
    add_products,
    add_tiles,
    add_to,
    broadcast_tile,
    items_in,
    load,
    load_tile,
    scaled,
    start,
    store,
    store_tile,
    tile_totals,
    zero_tile,
)

STRIP = LANES  # so a row is one `load`
Strips: TypeAlias = tuple[Pointer, int]  # the first, and the items from each to the next
# Its first item, and the items to the next row and to the next column. Swap those to transpose it.
Matrix: TypeAlias = tuple[Pointer, int, int]
Shape: TypeAlias = tuple[int, int]

# A sum over a strip's columns is made in as many parts as fill these bytes, on every processor.
PARTIAL_SUM_BYTES = 64
OVERRUN = 3 * STRIP  # items past its operands' ends that `add_outer` may read, and then ignores


def _multiply_by(height: int) -> Any:
    @inlined
    def multiply_rows(
        row: int, out: Strips, matrix: Matrix, shape: Shape, right: Strips, count: int, adding: bool
    ) -> int:
        entries, row_step, column_step = matrix
        while row + height <= shape[0]:
            for strip in range(count):
                for column in range(0, STRIP, 2 * items_in(entries, REGISTER_BYTES)):
                    corner = out[0] + (strip * out[1] + row * STRIP + column)
                    lefts, rights = entries + row * row_step, right[0] + (strip * right[1] + column)
                    sums = load_tile(corner, height, 2) if adding else zero_tile(corner, height, 2)
                    for i in range(shape[1]):
                        left = broadcast_tile(lefts + i * column_step, row_step, height)
                        sums = add_products(sums, left, load_tile(rights + i * STRIP, 1, 2))
                    store_tile(corner, sums, 2)
            row += height
        return row

    return multiply_rows


_multiply_many = _multiply_by(8 if REGISTER_BYTES == 64 else 6)
_multiply_four, _multiply_two, _multiply_one = map(_multiply_by, (4, 2, 1))


@subroutine
def multiply(
    out: Strips, matrix: Matrix, shape: Shape, right: Strips, count: int, adding: bool
) -> None:
    """Set `count` strips of `out` to matrix × right, or add that. Sums run from first to last."""
    row = _multiply_many(0, out, matrix, shape, right, count, adding)
    row = _multiply_four(row, out, matrix, shape, right, count, adding)
    row = _multiply_two(row, out, matrix, shape, right, count, adding)
    _multiply_one(row, out, matrix, shape, right, count, adding)


def _outer_by(height: int) -> Any:
    @inlined
    def totals_of_tile(left: Strips, right: Strips, count: int) -> Any:
        sums, parts = zero_tile(left[0], height, 4), items_in(left[0], PARTIAL_SUM_BYTES)
        # Narrow registers take the parts in two turns. Adding those is the totals' first step.
        for first in range(0, parts, items_in(left[0], REGISTER_BYTES)):
            turn = zero_tile(left[0], height, 4)
            for strip in range(count):
                for i in range(first, first + STRIP, parts):
                    lefts = load_tile(left[0] + (strip * left[1] + i), height, 1)
                    rights = load_tile(right[0] + (strip * right[1] + i), 4, 1)
                    turn = add_products(turn, lefts, rights)
            sums = add_tiles(sums, turn) if first else turn
        return tile_totals(sums, 4)

    return totals_of_tile


TILE_HEIGHT = 4 if REGISTER_BYTES == 64 else 3
PANEL_HEIGHT = 120  # rows of `left` that stay in the second-level cache while `right` passes by
_tall_totals, _short_totals = _outer_by(TILE_HEIGHT), _outer_by(2)


@inlined
def _add_totals(out: Pointer, step: int, totals: Any, room: Shape, factor: float) -> None:
    for i in range(len(totals)):
        if i < room[0]:
            add_to(out + i * step, scaled(totals[i], factor), room[1])


@subroutine
def add_outer(
    out: Pointer, shape: Shape, left: Strips, right: Strips, count: int, factor: float
) -> None:
    """Add factor × Σ left × rightᵀ over `count` strips to the matrix of doubles `out`."""
    rows, columns = shape
    for panel in range(0, rows, PANEL_HEIGHT):
        for column in range(0, columns, 4):
            for row in range(panel, min(panel + PANEL_HEIGHT, rows), TILE_HEIGHT):
                corner, room = out + (row * columns + column), (rows - row, columns - column)
                lefts, rights = from_row(left, row), from_row(right, column)
                if rows - row > 2:
                    _add_totals(corner, columns, _tall_totals(lefts, rights, count), room, factor)
                else:
                    _add_totals(corner, columns, _short_totals(lefts, rights, count), room, factor)


@inlined
def from_row(strips: Strips, rows: int) -> Strips:
    """The same strips, from so many rows further down."""
    return strips[0] + rows * STRIP, strips[1]


@subroutine
def to_strips(
    strips: Strips, count: int, matrix: Pointer, shape: Shape, first: int, factor: float
) -> None:
    """Fill strips with factor × a matrix from its strip `first` on, and past its end with 0."""
    for row in range(shape[0]):
        for strip in range(count):
            column = (first + strip) * STRIP
            values = load(matrix + (row * shape[1] + column), shape[1] - column)
            store(strips[0] + (strip * strips[1] + row * STRIP), scaled(values, factor))


@subroutine
def from_strips(
    strips: Strips, count: int, matrix: Pointer, shape: Shape, first: int, factor: float
) -> None:
    """The reverse of `to_strips`."""
    for row in range(shape[0]):
        for strip in range(count):
            column = (first + strip) * STRIP
            values = scaled(load(strips[0] + (strip * strips[1] + row * STRIP)), factor)
            store(matrix + (row * shape[1] + column), values, shape[1] - column)


@kernel
def matmul(
    left: NDArray[Any], right: NDArray[Any], out: NDArray[Any], scratch: NDArray[Any]
) -> None:
    """out = left @ right for stacks of matrices. `scratch` has room for a strip of each side."""
    stack, rows, inner = left.shape
    columns = right.shape[2]
    strip, product = (start(scratch), inner * STRIP), (start(scratch) + inner * STRIP, rows * STRIP)
    for index in range(stack):
        matrix = start(left) + index * rows * inner, inner, 1
        source, target = start(right) + index * inner * columns, start(out) + index * rows * columns
        for first in range((columns + STRIP - 1) // STRIP):
            to_strips(strip, 1, source, (inner, columns), first, 1.0)
            multiply(product, matrix, (rows, inner), strip, 1, False)
            from_strips(product, 1, target, (rows, columns), first, 1.0)
