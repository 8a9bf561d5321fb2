"""Numbers as people write them: either decimal mark, grouped thousands, brackets, a unit."""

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


# Latin, Greek, Cyrillic and CJK. Arrow would take milliseconds a column to compile \p{L}.
_LETTER = "A-Za-z°µ\u00c0-\u04ff\u2103-\u212b\u3040-\u9fff"
_WITH_UNIT = (
    "^(?P<number>[-+−(]?[.,]?[0-9](?:[0-9., ]*[0-9])?[)]?)[ \u00a0\u202f]?"
    f"(?P<unit>[{_LETTER}][{_LETTER}/²³]*|[A-Za-z/]*[ms]\\^?[23])$"
)
_USUAL_UNITS = re.compile(
    r"[kcmµμn]?[mgsl]|m?L|in|ft|lb|oz|sec|min|hr?|day|week|month|year|[kKMG](B|Hz|W)?|°[CF]?"
)


def _pattern(mark: str, brackets: bool) -> str:
    """In the syntax that Python and Arrow share."""
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_SPACES}][0-9]{{3}})+"
    fraction = "[.][0-9]*" if mark == "." else ",[0-9]+"
    digits = f"(?:(?:[0-9]+|{grouped})(?:{fraction})?|[{mark}][0-9]+)"
    symbol = f"[{_SYMBOLS}]"
    after = f"(?:[ \u00a0]?{symbol})?"
    signed = f"^(?:[-+−]?(?:{symbol} ?)?|{symbol} ?-){digits}(?:[eE][-+]?[0-9]+)?{after}$"
    negative = f"^(?:{symbol} ?[(]|[(](?:{symbol} ?)?){digits}{after}[)]{after}$"
    return f"{signed}|{negative}" if brackets else signed


_PATTERNS = {mark: _pattern(mark, brackets=True) for mark in ".,"}
# Away from its column, (1) is more likely a heading than an accountant's negative.
_EITHER = re.compile("|".join(_pattern(mark, brackets=False) for mark in ".,"))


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
    cells = pc.replace_substring_regex(cells, f"[{_OTHER_MARK[mark]}{_SPACES}{_SYMBOLS})]", "")
    cells = pc.replace_substring(pc.replace_substring_regex(cells, "[−(]", "-"), mark, ".")
    return cells.cast(pa.float64()).to_numpy()


def split_units(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, list[str]]:
    """Measurements such as `20.3 cm` as bare numbers, and their units. Codes stay whole."""
    if not pa.types.is_string(cells.type):
        return cells, []
    head = [cell for cell in cells.drop_null()[:100].to_pylist() if re.search("[0-9]", cell)]
    if sum(bool(re.match(_WITH_UNIT, cell[:60])) for cell in head) <= len(head) / 2:
        return cells, []
    parts = pc.extract_regex(cells, _WITH_UNIT)
    numbers, spelt = (pc.struct_field(parts, name) for name in ("number", "unit"))
    found = spelt.unique().drop_null().to_pylist()
    units = sorted({re.sub(r"(?<=[a-z]{3})s$|(?<=lb|hr)s$", "", unit) for unit in found})
    bare = parse_numbers(cells.filter(parts.is_null()), ".")
    if (np.nan_to_num(bare) != 0).any():  # 900 beside 1.5k; zero is the same in any unit
        units.append("no unit")
    if len(units) > 1:
        levels = pc.count_distinct(cells).as_py() <= min(10, len(cells) / 2)  # 1 day, 1 week
        measured = any(map(_USUAL_UNITS.fullmatch, units)) or _matches(numbers, "[.,]").any()
        if levels or len(units) > 5 or not measured:  # 12A, 3rd
            return cells, []
    return pc.coalesce(numbers, cells), units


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
        cells = split_units(grid.columns[index].take(sampled))[0]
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
