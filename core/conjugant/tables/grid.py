"""A file's cells before anything is known of their meaning, whatever format they came in."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjugant.arrays import Array, Mask
from conjugant.errors import InvalidInput, unknown
from conjugant.tables.table import default_name

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u2060\ufeff]")
# Some writers put text in single quotes, and Python prints bytes so.
QUOTED = r"^b?'(.*)'$"
UNSAVED = "#UNSAVED!"  # Stands for a workbook's formula that has no stored value.


@dataclass
class Grid:
    """Columns of trimmed text, or of a Parquet file's own types, with each row's place in it."""

    columns: list[pa.ChunkedArray]
    lines: Array
    unit: str = "line"
    names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    # What the file itself declares: its outputs, its categories, and why a column is no input.
    targets: list[int] = field(default_factory=list)
    categorical: set[int] = field(default_factory=set)
    aside: dict[int, str] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def head(self, rows: int) -> list[tuple[str, ...]]:
        return list(zip(*(column[:rows].to_pylist() for column in self.columns), strict=True))

    def drop(self, rows: Mask, why: str) -> None:
        """Leave these rows out, and say so."""
        if not rows.any():
            return
        lines = self.lines[rows]
        listed = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
        places = f"{len(lines):,} {self.unit}s ({listed})" if len(lines) > 1 else None
        self.notes.append(f"Skipped {places or f'{self.unit} {listed}'}: {why}.")
        self.lines = self.lines[~rows]
        kept = pa.array(~rows)
        for index, column in enumerate(self.columns):
            self.columns[index] = column.filter(kept)

    def drop_like(self, row: Sequence[str], why: str) -> None:
        """Leave out the rows that equal this one."""
        same = np.ones(self.rows, bool)
        for column, cell in zip(self.columns, row, strict=True):
            same &= pc.equal(column, cell).to_numpy()
            if not same.any():
                return
        self.drop(same, why)

    def drop_empty(self) -> None:
        self.drop_like([""] * len(self.columns), "empty")

    def drop_first(self, why: str | None = None) -> None:
        if why:
            cells = " ".join(filter(None, self.head(1)[0]))
            self.notes.append(f"Skipped {self.place(0)}, {why}: {shown(cells)}.")
        self.columns = [column[1:] for column in self.columns]
        self.lines = self.lines[1:]

    def name_columns(self, names: Sequence[str]) -> None:
        """Take these names, made tidy and unique."""
        taken: dict[str, None] = {}
        for position, given in enumerate(names, 1):
            name = tidy(given) or default_name(position)
            while name in taken:
                name = f"{name} ({position})"
                self.notes.append(f"Column {position} repeats a name, and is called {shown(name)}.")
            taken[name] = None
        self.names = list(taken)

    def used_columns(self) -> int:
        """The number of columns without those that closing delimiters leave: unnamed and empty."""
        count = len(self.columns)
        while count and self.names[count - 1] == default_name(count):
            column = self.columns[count - 1]
            if not pa.types.is_string(column.type) or pc.any(pc.not_equal(column, "")).as_py():
                break
            count -= 1
        return count

    def listed(self, items: Sequence[str], option: str) -> set[int]:
        """The columns that an option lists. An item that is no name may be several, with commas."""
        return {
            find(part, self.names, "column", option)
            for item in items
            for part in (item.split(",") if match_name(item, self.names) is None else [item])
            if part.strip()
        }


def tidy(text: str) -> str:
    """Text without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def folded(text: str) -> str:
    """Text as it is compared when the exact spelling matches nothing."""
    bare = re.sub(QUOTED, r"\1", tidy(unicodedata.normalize("NFKC", text)))
    return bare.removeprefix("# ").casefold()


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "…")


def has_names(names: Sequence[str]) -> bool:
    """Whether the file named its columns. The last alone proves nothing: arrays add `label`."""
    return any(name != default_name(at) for at, name in enumerate(names[:-1] or names, 1))


def match_name(wanted: str, names: Sequence[str]) -> int | None:
    if wanted in names:
        return names.index(wanted)
    alike = [index for index, name in enumerate(names) if folded(name) == folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def find(wanted: str, names: Sequence[str], kind: str, option: str) -> int:
    """The index of the column or sheet with this name, or else at this position from 1."""
    if (index := match_name(wanted, names)) is not None:
        return index
    if not re.fullmatch(r"-?[0-9]{1,9}", wanted.strip()):
        raise unknown(kind, wanted, names, option)
    if not 1 <= int(wanted) <= len(names):
        raise InvalidInput(f"there is no {kind} {wanted}; count from 1 to {len(names)}", option)
    return int(wanted) - 1
