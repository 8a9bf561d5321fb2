"""Numbers as people write them: either decimal mark, grouped thousands, a currency or per cent."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjugant.arrays import Array, Mask
from conjugant.errors import InvalidInput
from conjugant.tables.grid import Grid, shown

_SAMPLE_ROWS = 5_000
_SPACES = " \u00a0\u202f'’"
_SYMBOLS = "$€£¥₹%"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    """In the syntax that Python and Arrow share."""
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACES}][0-9]{{3}})+"
    fraction = "[.][0-9]*" if mark == "." else ",[0-9]+"
    digits = f"(?:(?:[0-9]+|{grouped})(?:{fraction})?|[{mark}][0-9]+)"
    symbol = f"[{_SYMBOLS}]"
    return (
        f"^(?:[-+−]?(?:{symbol} ?)?|{symbol} ?-){digits}(?:[eE][-+]?[0-9]+)?"
        f"(?:[ \u00a0]?{symbol})?$"
    )


_PATTERNS = {mark: _pattern(mark) for mark in ".,"}
_EITHER = re.compile("|".join(_PATTERNS.values()))


def is_number(text: str) -> bool:
    return _EITHER.match(text) is not None


def _matches(cells: pa.ChunkedArray, pattern: str) -> Mask:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy()


def parse_numbers(cells: pa.ChunkedArray, mark: str) -> Array:
    """Each cell's value with this decimal mark, or NaN if it is null or not a number."""
    if not pa.types.is_string(cells.type):
        return cells.cast(pa.float64(), safe=False).to_numpy()
    if mark == ".":
        try:
            cells[:100].cast(pa.float64())  # Arrow is slow to fail on a whole column of words.
            return cells.cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            pass
    cells = pc.if_else(pc.match_substring_regex(cells, _PATTERNS[mark]), cells, None)
    cells = pc.replace_substring_regex(cells, f"[{_OTHER_MARK[mark]}{_SPACES}{_SYMBOLS}]", "")
    cells = pc.replace_substring(pc.replace_substring(cells, "−", "-"), mark, ".")
    return cells.cast(pa.float64()).to_numpy()


def symbols_in(cells: pa.ChunkedArray) -> list[str]:
    """The currency and per cent signs that `parse_numbers` passes over in these cells."""
    if not pa.types.is_string(cells.type):
        return []
    whole = pa.ListArray.from_arrays(
        [0, len(cells) - cells.null_count], cells.drop_null().combine_chunks()
    )
    text = pc.binary_join(whole, "")[0].as_py()  # one search is far quicker than one a cell
    return [sign for sign in _SYMBOLS if sign in text]


def decimal_marks(
    grid: Grid, indices: Sequence[int], given: str | None, commas_likely: bool = False
) -> dict[int, str]:
    """Each column's decimal mark: by its own cells, or else by those of the other columns."""
    if given:
        return dict.fromkeys(indices, given)
    sampled = np.arange(0, grid.rows, max(grid.rows // _SAMPLE_ROWS, 1))
    marks: dict[int, str] = {}
    doubtful: dict[int, int] = {}
    for index in indices:
        if not pa.types.is_string(grid.columns[index].type):
            continue
        cells = grid.columns[index].take(sampled)
        point, comma = (_matches(cells, _PATTERNS[mark]) for mark in ".,")
        if (point | comma).sum() < _matches(cells, "[0-9]").sum() / 2:
            continue
        if (point != comma).any():
            marks[index] = "," if comma.sum() > point.sum() else "."
        elif (either := point & _matches(cells, "[.,]")).any():
            doubtful[index] = sampled[either.argmax()]
    seen = set(marks.values())
    for index, row in doubtful.items():
        value = grid.columns[index][row].as_py()
        # With no sign of decimal commas anywhere, 1.234 is what it seems.
        plain = not seen and "." in value and grid.delimiter != ";" and not commas_likely
        if len(seen) != 1 and not plain:
            raise InvalidInput(
                f"{shown(value)} in {grid.place(row)}, column {shown(grid.names[index])}, may "
                "have a decimal mark or a thousands separator; set decimal to '.' or ','",
                "decimal",
            )
    if "," in seen:
        grid.notes.append("Numbers have a decimal comma.")
    return dict.fromkeys(indices, "," if seen == {","} else ".") | marks
