"""A table as it was understood, and the form in which it is stored."""

import hashlib
import io
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.tables.limits import MAX_CATEGORIES

FORMAT = 2  # the first had neither regressions nor `lines`

Role: TypeAlias = Literal[
    "numeric", "categorical", "target", "ignored", "identifier", "leak", "date", "constant", "empty"
]


def default_name(position: int) -> str:
    """What a column is called when its file gives it no name."""
    return f"column {position}"


def check_format(stored: dict[str, Any], known: int, what: str) -> None:
    if stored["format"] > known:
        raise InvalidInput(f"this {what} was stored by a newer Conjugant; upgrade to read it")


@dataclass(frozen=True)
class Column:
    """One column of the file, and what became of it."""

    name: str
    position: int
    role: Role
    reason: str
    missing: int = 0
    categories: tuple[str, ...] = ()
    percent: bool = False  # Whether its numbers were written with that sign,
    comma: bool = False  # with a decimal comma,
    unit: str = ""  # and with a unit such as "cm".

    @property
    def is_input(self) -> bool:
        return self.role in ("numeric", "categorical")

    @property
    def width(self) -> int:
        """Its network inputs: the value or its categories, and one that marks missing cells."""
        if not self.is_input:
            return 0
        values = 1 if self.role == "numeric" else min(len(self.categories), MAX_CATEGORIES)
        return values + (self.missing > 0)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows with a target each, not yet scaled, filled or encoded.

    `values` has one array for each of `inputs`: numbers with NaN for missing, or indices into the
    column's categories with -1 for missing. `labels` holds each row's index into `classes`, or
    its number in a regression, which has no classes.
    """

    columns: tuple[Column, ...]
    values: tuple[Array, ...]
    labels: Array
    notes: tuple[str, ...] = ()
    # The options of these names, which hold for the files that a model predicts on as well.
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    # Where each row is in the user's file, from 1: its "line" of text, or its "row" of a sheet or
    # a data frame. None for a table that was stored in the first format.
    lines: Array | None = None
    unit: str = "line"

    @property
    def rows(self) -> int:
        return len(self.labels)

    @property
    def inputs(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.is_input)

    @property
    def target(self) -> Column:
        return next(column for column in self.columns if column.role == "target")

    @property
    def width(self) -> int:
        """The network's inputs after encoding, the same for every split."""
        return sum(column.width for column in self.columns)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.target.categories

    @property
    def class_counts(self) -> list[int]:
        if not self.classes:
            return []
        return np.bincount(self.labels, minlength=len(self.classes)).tolist()

    @cached_property
    def digest(self) -> str:
        """A hash of all that training sees. Names, notes and unused columns are no part of it."""
        arrays = (self.labels, *self.values)
        outline = [
            (column.role, column.categories, array.dtype.str, len(array))
            for column, array in zip((self.target, *self.inputs), arrays, strict=True)
        ]
        digest = hashlib.sha256(json.dumps(outline).encode())
        for array in arrays:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def describe(self) -> dict[str, Any]:
        """What was understood, as strict JSON."""
        return {
            "rows": self.rows,
            "task": "classification" if self.classes else "regression",
            "classes": list(self.classes),
            "class_counts": dict(zip(self.classes, self.class_counts, strict=True)),
            "target": self.target.name,
            "inputs": self.width,
            "columns": [
                {
                    "name": column.name,
                    "position": column.position,
                    "role": column.role,
                    "missing": column.missing,
                    "inputs": column.width,
                    "reason": column.reason,
                }
                for column in self.columns
            ],
            "missing": sum(column.missing for column in self.inputs),
            "notes": list(self.notes),
        }

    def to_bytes(self) -> bytes:
        """A line of JSON, then the labels, each input column and the lines as .npy files."""
        outline = {
            "format": FORMAT,
            "columns": [asdict(column) for column in self.columns],
            "notes": self.notes,
            "missing": self.missing,
            "not_missing": self.not_missing,
            "unit": None if self.lines is None else self.unit,
        }
        stream = io.BytesIO()
        stream.write(json.dumps(outline).encode() + b"\n")
        for array in (self.labels, *self.values):
            np.save(stream, array, allow_pickle=False)
        if self.lines is not None:
            np.save(stream, self.lines.astype(np.uint32))
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Table":
        stream = io.BytesIO(content)
        outline = json.loads(stream.readline())
        check_format(outline, FORMAT, "data set")
        columns = tuple(
            Column(**item | {"categories": tuple(item["categories"])})
            for item in outline["columns"]
        )
        labels = np.load(stream, allow_pickle=False)
        return cls(
            columns,
            tuple(np.load(stream, allow_pickle=False) for column in columns if column.is_input),
            labels,
            tuple(outline["notes"]),
            tuple(outline["missing"]),
            tuple(outline["not_missing"]),
            np.load(stream, allow_pickle=False) if outline.get("unit") else None,
            outline.get("unit") or "line",
        )
