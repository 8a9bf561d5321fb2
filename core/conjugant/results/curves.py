"""Learning curves, and their stored form.

A curve is columns of equal length, from epoch 0. It is stored without loss: each column becomes
integers (a rate its count, a float its bits), whose differences are split by byte and deflated.
A loss that moves with the error, as least squares does, is stored as its distance from it.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from conjugant.arrays import Array

Curve: TypeAlias = dict[str, Array]

COLUMNS: tuple[str, ...] = ("evaluations", "loss", "error", "correct_rate")
COLUMNS += ("validation_error", "validation_correct_rate")
FORMAT = 1
LOSS_FROM_ERROR = 1 << 7  # among the bits for the columns
# Format, a bit for each column present, unused low bits of the floats, patterns in both splits.
HEADER = struct.Struct("<BBBII")
LONG_CURVE_BYTES, PIECE_BYTES = 2**20, 2**10  # deflated
SPARE_BITS = 52 - 23  # of a double's mantissa, where a single's is enough


def to_single(values: Array) -> Array:
    """Round to float32's digits but keep the range of a double, which a steep loss needs."""
    bits = values.view(np.int64)
    return ((bits + (1 << SPARE_BITS - 1)) >> SPARE_BITS << SPARE_BITS).view(np.float64)


def _scales(patterns: int, validation_patterns: int) -> dict[str, int]:
    """What makes a whole number of each column that counts something."""
    return {
        "evaluations": 1,
        "correct_rate": patterns,
        "validation_correct_rate": validation_patterns,
    }


def encode(curve: Curve, single: bool, patterns: int, validation_patterns: int) -> bytes:
    return encode_all([curve], single, patterns, validation_patterns)[0]


def encode_all(
    curves: Sequence[Curve], single: bool, patterns: int, validation_patterns: int
) -> list[bytes]:
    """Curves with the same columns. Short ones cost only their calls, which they share here."""
    names = [name for name in COLUMNS if name in curves[0]]
    scales, spare = _scales(patterns, validation_patterns), SPARE_BITS if single else 0
    lengths = np.array([len(curve["epoch"]) for curve in curves])
    starts = lengths.cumsum() - lengths
    whole = np.empty((len(names), lengths.sum()), "<i8")  # the curves end to end
    for row, name in zip(whole, names, strict=True):
        column = np.concatenate([curve[name] for curve in curves])
        row[:] = np.rint(column * scales[name]) if name in scales else column.view("i8") >> spare
    steps = np.diff(whole, prepend=0)
    steps[:, starts] = whole[:, starts]

    present = np.full(len(curves), sum(1 << COLUMNS.index(name) for name in names))
    if names[1:3] == ["loss", "error"]:
        first_few = starts[:, None] + np.minimum(np.arange(1, 6), lengths[:, None] - 1)
        losses, errors = steps[1:3, first_few].astype(float)
        follows = 16 * np.abs(losses - errors).sum(axis=1) < np.abs(losses).sum(axis=1)
        steps[1] -= steps[2] * follows.repeat(lengths)
        present[follows] |= LOSS_FROM_ERROR
    unsigned = (steps << 1) ^ (steps >> 63)  # small steps of either sign have empty high bytes
    planes = unsigned.view(np.uint8).reshape(len(names), -1, 8).transpose(2, 0, 1).copy()
    return [
        HEADER.pack(FORMAT, columns, spare, patterns, validation_patterns)
        + _deflate(planes[..., start : start + length].tobytes())
        for columns, start, length in np.transpose([present, starts, lengths]).tolist()
    ]


def _deflate(content: bytes) -> bytes:
    # Runs of equal bytes need no more than the smallest window, which is the quickest to set up.
    deflater = zlib.compressobj(wbits=9, memLevel=3, strategy=zlib.Z_RLE)
    return deflater.compress(content) + deflater.flush()


def _inflate(deflated: memoryview) -> Array:
    """(numbers, 8) bytes. A long curve is inflated twice, first to measure it, and never copied."""
    if len(deflated) <= LONG_CURVE_BYTES:
        return np.frombuffer(zlib.decompress(deflated), np.uint8).reshape(8, -1).T.copy()
    numbers, at = np.empty((sum(map(len, _inflated_pieces(deflated))) // 8, 8), np.uint8), 0
    for piece in _inflated_pieces(deflated):
        while len(piece):
            plane, start = divmod(at, len(numbers))
            part, piece = np.split(piece, [len(numbers) - start])
            numbers[start : start + len(part), plane] = part
            at += len(part)
    return numbers


def _inflated_pieces(deflated: memoryview) -> Iterator[Array]:
    inflater = zlib.decompressobj()
    for start in range(0, len(deflated), PIECE_BYTES):
        yield np.frombuffer(inflater.decompress(deflated[start : start + PIECE_BYTES]), np.uint8)
    if not inflater.eof:
        raise zlib.error("the curve is cut short")


def decode(stored: bytes) -> Curve:
    version, present, spare, patterns, validation_patterns = HEADER.unpack_from(stored)
    if version != FORMAT:
        raise ValueError(f"curve format {version} is from a newer Conjugant")
    names = [name for bit, name in enumerate(COLUMNS) if present >> bit & 1]
    # In place where it can be, since a copy of a million epochs is 50 MB.
    numbers = _inflate(memoryview(stored)[HEADER.size :])
    unsigned = numbers.view("<u8").reshape(len(names), -1)
    signs = -(numbers[:, 0] & 1).view(np.int8).reshape(unsigned.shape)
    unsigned >>= 1
    whole = unsigned.view(np.int64)
    whole ^= signs
    whole.cumsum(axis=1, out=whole)
    if present & LOSS_FROM_ERROR:
        whole[1] += whole[2]
    scales = _scales(patterns, validation_patterns)
    curve = {"epoch": np.arange(whole.shape[1]), "evaluations": whole[0]}
    for name, row in zip(names[1:], whole[1:], strict=True):
        curve[name] = row.view(np.float64)
        if name in scales:
            curve[name][:] = row / scales[name]
        else:
            row <<= spare
    return curve
