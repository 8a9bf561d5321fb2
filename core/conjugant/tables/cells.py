"""One column's cells, read as numbers or as categories."""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjugant.arrays import Array, Mask
from conjugant.errors import InvalidInput
from conjugant.tables.grid import UNSAVED, Grid, shown, tidy
from conjugant.tables.numerals import is_number, parse_numbers, split_units, symbols_in

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
# Among words these may be real values, such as the class "-"; among numbers they are not.
MISSING_NUMBERS = frozenset({"-", "--", "–", "—", ".", "None", "none", "na", "NAN", "n.a."})
_LARGEST = 1e150  # Its square is finite, so a standard deviation is too.
_WHOLE_WITH_POINT = re.compile(r"(-?[0-9]+)[.,](0{1,2}|0{4,})")  # Three may be thousands.
_WITH_EXPONENT = re.compile(r"-?[0-9]\.[0-9]+[eE][-+][0-9]{2}")


class Cells:
    """A column of a grid, with the spellings of "missing" and the decimal mark that apply."""

    def __init__(
        self,
        grid: Grid,
        index: int,
        missing: Collection[str],
        not_missing: Collection[str],
        decimal: str = ".",
    ) -> None:
        self.grid = grid
        self.name = grid.names[index]
        self.position = index + 1
        self.raw = grid.columns[index]
        self.is_text = pa.types.is_string(self.raw.type)
        self.decimal = decimal
        self._missing = {*MISSING, *missing} - set(not_missing) | {""}
        self._missing_numbers = self._missing | (MISSING_NUMBERS - set(not_missing))
        kind = self.raw.type
        if not (self.is_text or pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            raise InvalidInput(
                f"column {shown(self.name)} holds neither numbers nor text; leave it out", "ignore"
            )
        if self.is_text and (row := pc.index(self.raw, UNSAVED).as_py()) >= 0:
            raise InvalidInput(
                f"{grid.place(row)} has a formula with no stored value in column {shown(self.name)}"
                "; open the workbook in a spreadsheet and save it, or leave the column out",
                "ignore",
            )

    def cite(self, row: int) -> str:
        value = shown(str(self.raw[row].as_py()))
        return f"{self.grid.place(row)} has {value} in column {shown(self.name)}"

    def _without(self, spellings: set[str]) -> pa.ChunkedArray:
        """The cells, null where they are missing."""
        # A marker such as -999 is matched by value, so that -999.0 is missing too.
        written = pa.chunked_array([list(filter(is_number, spellings))], "str")
        markers = parse_numbers(written, self.decimal)
        markers = np.where(np.isnan(markers), parse_numbers(written, "."), markers)
        absent = np.zeros(len(self.raw), bool)
        if self.is_text:
            absent |= pc.is_in(self.raw, pa.array(list(spellings))).to_numpy()
        else:
            absent |= pc.is_null(self.raw, nan_is_null=True).to_numpy()
        if len(markers):
            absent |= np.isin(parse_numbers(self.raw, self.decimal), markers)
        return pc.if_else(absent, None, self.raw) if absent.any() else self.raw

    @cached_property
    def _as_values(self) -> pa.ChunkedArray:
        return self._without(self._missing)

    @cached_property
    def _as_numbers(self) -> pa.ChunkedArray:
        return self._without(self._missing_numbers)

    @property
    def absent(self) -> Mask:
        return self._as_values.is_null().to_numpy()

    def missing_spellings(self, as_numbers: bool) -> set[str]:
        cells = self._as_numbers if as_numbers else self._as_values
        if not cells.null_count:
            return set()
        found = self.raw.filter(cells.is_null()).unique().drop_null().to_pylist()
        return {str(value) for value in found if value == value} - {""}

    @cached_property
    def _measured(self) -> tuple[pa.ChunkedArray, list[str]]:
        return split_units(self._as_numbers)

    @property
    def units(self) -> list[str]:
        return self._measured[1]

    @cached_property
    def numbers(self) -> Array:
        """NaN where a cell is missing or is no number."""
        parsed = parse_numbers(self._measured[0], self.decimal)
        # Adding 0 turns -0 into 0, and there is one NaN: equal tables must hash alike.
        return np.where(np.abs(parsed) <= _LARGEST, parsed + 0.0, np.nan)

    @cached_property
    def words(self) -> Mask:
        """The cells that are neither missing nor a usable number."""
        return np.isnan(self.numbers) & self._as_numbers.is_valid().to_numpy()

    @property
    def symbols(self) -> list[str]:
        return symbols_in(self._as_numbers.filter(~self.words))

    def one_unit(self) -> str:
        """The sign or unit that the numbers are written with, if any. Several are refused."""
        if len(units := [*self.symbols, *self.units]) > 1:
            raise InvalidInput(
                f"column {shown(self.name)} mixes {' and '.join(units)}; write it in one unit, "
                "or list it as categorical or in ignore",
                "ignore",
            )
        if units:
            self.grid.notes.append(
                f"Column {shown(self.name)} is read as numbers, without its {units[0]} "
                f"{'unit' if self.units else 'sign'}."
            )
        return "".join(units)

    @cached_property
    def distinct(self) -> int:
        return pc.count_distinct(self._as_values).as_py()

    @cached_property
    def categories(self) -> tuple[Array, tuple[str, ...]]:
        """Each cell's index into the sorted categories, -1 if missing; and those categories."""
        cells = self._as_values
        distinct = cells.unique().drop_null()
        spelt = [category(text) for text in distinct.cast(pa.string()).to_pylist()]
        ordered = sorted(set(spelt), key=_natural_order)
        code_of = {text: code for code, text in enumerate(ordered)}
        codes = np.array([*(code_of[text] for text in spelt), -1])
        codes = codes.astype(np.min_scalar_type(-len(ordered) - 1))
        return codes[pc.index_in(cells, distinct).fill_null(-1).to_numpy()], tuple(ordered)


def category(text: str) -> str:
    """2.0 and 2.00e+00 are the category 2, as pandas and NumPy write it."""
    if _WITH_EXPONENT.fullmatch(text):
        return repr(float(text) + 0.0).removesuffix(".0")
    whole = _WHOLE_WITH_POINT.fullmatch(text)
    return whole[1] if whole else tidy(text)


def plain_number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", text) else None


def _natural_order(text: str) -> tuple[bool, float, str]:
    number = plain_number(text)
    return number is None, number or 0.0, text
