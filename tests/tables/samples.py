"""A small clean table, and ways to write and read it."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import openpyxl  # type: ignore[import-untyped]
import pytest

from conjugant.errors import InvalidInput
from conjugant.tables.options import ReadOptions
from conjugant.tables.reader import read_table
from conjugant.tables.table import Table

Rows = Iterable[Sequence[object]]

HEADER = ["size", "weight", "city", "kind"]
CITIES = ["Zürich", "São Paulo", "Oslo"]
ROWS: list[list[Any]] = [
    [row * 7 % 11 + 0.25, row * 37 % 13 * 200 + 500.5, CITIES[row % 3], ["cat", "dog"][row % 2]]
    for row in range(30)
]


def text(rows: Rows = (HEADER, *ROWS), delimiter: str = ",") -> str:
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def changed(row: int, column: int, value: object) -> list[list[Any]]:
    """The table with one cell replaced. Row 0 is on line 2."""
    rows = [list(each) for each in ROWS]
    rows[row][column] = value
    return [HEADER, *rows]


def workbook(**sheets: Rows) -> bytes:
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def read(content: str | bytes, **options: Any) -> Table:
    encoded = content.encode() if isinstance(content, str) else content
    return read_table(encoded, ReadOptions(**options))


def refusal(content: str | bytes, **options: Any) -> str:
    """The error as it is shown: the field, a colon and the message."""
    with pytest.raises(InvalidInput) as caught:
        read(content, **options)
    return str(caught.value)


def notes(table: Table) -> str:
    return " ".join(table.notes)
