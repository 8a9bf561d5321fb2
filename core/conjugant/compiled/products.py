"""Matrix products on strips: matrices of `STRIP` columns, stored row after row.

The size of a tile suits the processor's registers, and has no effect on the result.
"""

from typing import Any

from numpy.typing import NDArray

from conjugant.compiled.cache import inlined, kernel, subroutine
from conjugant.compiled.lanes import (
    LANES,
    REGISTER_BYTES,
    STRIP,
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

# A sum over a strip's columns is made in as many parts as fill these bytes, on every processor.
PARTIAL_SUM_BYTES = 64
OVERRUN = 3 * STRIP  # items past its operands' ends that `add_outer` may read, and then ignores


def _multiply_by(height: int) -> Any:
    @inlined
    def multiply_rows(
        row: int,
        out: Pointer,
        matrix: Pointer,
        steps: tuple[int, int],
        shape: tuple[int, int],
        strip: Pointer,
        adding: bool,
    ) -> int:
        while row + height <= shape[0]:
            for column in range(0, STRIP, 2 * items_in(out, REGISTER_BYTES)):
                corner = out + (row * STRIP + column)
                sums = load_tile(corner, height, 2) if adding else zero_tile(out, height, 2)
                for i in range(shape[1]):
                    left = broadcast_tile(
                        matrix + (row * steps[0] + i * steps[1]), steps[0], height
                    )
                    sums = add_products(sums, left, load_tile(strip + (i * STRIP + column), 1, 2))
                store_tile(corner, sums, 2)
            row += height
        return row

    return multiply_rows


_multiply_many = _multiply_by(8 if REGISTER_BYTES == 64 else 6)
_multiply_four, _multiply_two, _multiply_one = map(_multiply_by, (4, 2, 1))


@subroutine
def multiply(
    out: Pointer,
    matrix: Pointer,
    steps: tuple[int, int],
    shape: tuple[int, int],
    strip: Pointer,
    adding: bool,
) -> None:
    """Set the strip `out` to matrix × strip, or add that. Each sum runs from first term to last.

    `steps` lead to the matrix's next row and to its next column, so swapping them transposes it.
    """
    row = _multiply_many(0, out, matrix, steps, shape, strip, adding)
    row = _multiply_four(row, out, matrix, steps, shape, strip, adding)
    row = _multiply_two(row, out, matrix, steps, shape, strip, adding)
    _multiply_one(row, out, matrix, steps, shape, strip, adding)


def _outer_by(height: int) -> Any:
    @inlined
    def add_outer_tile(
        out: Pointer,
        shape: tuple[int, int],
        row: int,
        column: int,
        left: Pointer,
        right: Pointer,
        steps: tuple[int, int],
        strips: int,
        factor: float,
    ) -> None:
        sums = zero_tile(left, height, 4)
        parts = items_in(left, PARTIAL_SUM_BYTES)
        # Narrow registers take the parts in two turns. Adding those is the totals' first step.
        for first in range(0, parts, items_in(left, REGISTER_BYTES)):
            turn = zero_tile(left, height, 4)
            for strip in range(strips):
                lefts = left + (strip * steps[0] + row * STRIP + first)
                rights = right + (strip * steps[1] + column * STRIP + first)
                for i in range(0, STRIP, parts):
                    tiles = load_tile(lefts + i, height, 1), load_tile(rights + i, 4, 1)
                    turn = add_products(turn, tiles[0], tiles[1])
            sums = add_tiles(sums, turn) if first else turn
        totals = tile_totals(sums, 4)
        for i in range(height):
            if row + i < shape[0]:
                corner = out + ((row + i) * shape[1] + column)
                add_to(corner, scaled(totals[i], factor), shape[1] - column)

    return add_outer_tile


OUTER_HEIGHT = 4 if REGISTER_BYTES == 64 else 3
_outer_many, _outer_two = _outer_by(OUTER_HEIGHT), _outer_by(2)


@subroutine
def add_outer(
    out: Pointer,
    shape: tuple[int, int],
    left: Pointer,
    right: Pointer,
    steps: tuple[int, int],
    strips: int,
    factor: float,
) -> None:
    """Add factor × Σ left × rightᵀ over some strips to the matrix of doubles `out`.

    `steps` lead to the next strip of `left` and of `right`.
    """
    for column in range(0, shape[1], 4):
        for row in range(0, shape[0], OUTER_HEIGHT):
            if shape[0] - row > 2:
                _outer_many(out, shape, row, column, left, right, steps, strips, factor)
            else:
                _outer_two(out, shape, row, column, left, right, steps, strips, factor)


@subroutine
def to_strip(
    strip: Pointer, matrix: Pointer, shape: tuple[int, int], first: int, factor: float
) -> None:
    """Fill a strip with factor × a matrix's columns from `first` on, and past the last with 0."""
    for row in range(shape[0]):
        for i in range(0, STRIP, LANES):
            values = load(matrix + (row * shape[1] + first + i), shape[1] - first - i)
            store(strip + (row * STRIP + i), scaled(values, factor))


@subroutine
def from_strip(
    strip: Pointer, matrix: Pointer, shape: tuple[int, int], first: int, factor: float
) -> None:
    """The reverse of `to_strip`."""
    for row in range(shape[0]):
        for i in range(0, STRIP, LANES):
            values = scaled(load(strip + (row * STRIP + i)), factor)
            store(matrix + (row * shape[1] + first + i), values, shape[1] - first - i)


@kernel
def matmul(
    left: NDArray[Any], right: NDArray[Any], out: NDArray[Any], scratch: NDArray[Any]
) -> None:
    """out = left @ right for stacks of matrices. `scratch` has room for two strips."""
    stack, rows, inner = left.shape
    columns = right.shape[2]
    strip, product = start(scratch), start(scratch) + inner * STRIP
    for index in range(stack):
        matrix = start(left) + index * rows * inner
        for first in range(0, columns, STRIP):
            to_strip(strip, start(right) + index * inner * columns, (inner, columns), first, 1.0)
            multiply(product, matrix, (inner, 1), (rows, inner), strip, False)
            from_strip(product, start(out) + index * rows * columns, (rows, columns), first, 1.0)
