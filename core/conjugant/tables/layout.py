"""Finding the table among a sheet's cells: its titles and its header."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow.compute as pc

from conjugant.errors import InvalidInput
from conjugant.tables.cells import MISSING
from conjugant.tables.grid import QUOTED, Grid, folded, shown
from conjugant.tables.numerals import is_number
from conjugant.tables.options import ReadOptions
from conjugant.tables.remarks import drop_remarks

_SAMPLE_CELLS = 50_000
_MOST_TITLE_ROWS = 30
_MOST_HEADER_ROWS = 4

Row = Sequence[str]


@dataclass(frozen=True)
class Expected:
    """Folded column names and categories that are known beforehand, and so settle the header."""

    names: set[str] = field(default_factory=set)
    categories: set[str] = field(default_factory=set)
    # Rows to predict on may be too few to judge by, and then count as data.
    new_rows: bool = False

    def is_data(self, row: Row) -> bool:
        """A row to predict on is never skipped if it holds a category that training saw."""
        known = self.categories - self.names
        return self.new_rows and any(folded(cell) in known for cell in row if not is_number(cell))


def find_table(grid: Grid, options: ReadOptions, expected: Expected) -> None:
    """Reduce the grid to its data rows, and name its columns."""
    _unquote(grid)
    if not grid.rows:
        raise InvalidInput("the file has no rows", "file")
    absent = {*MISSING, *options.missing} - set(options.not_missing)
    head = grid.head(max(_SAMPLE_CELLS // len(grid.columns), 50))
    rows = [["" if cell in absent else cell for cell in row] for row in head]
    titles = _count_titles(head, rows) if options.skip_rows is None else 0
    titles = next((at for at in range(titles) if expected.is_data(head[at])), titles)
    for _ in range(titles):
        grid.drop_first("above the table")
    first, rows = head[titles], rows[titles:]
    if not any(map(is_number, first)) and any(map(is_number, rows[-1])):
        rows[1:] = [row for row in rows[1:] if row != rows[0]]  # Joined files repeat the header.

    header = options.header if options.header is not None else _is_header(rows, expected)
    if header is None:
        raise InvalidInput(
            f"{grid.place(0)} could be column names or data: {shown(', '.join(first))}; "
            "set header to true or false",
            "header",
        )
    if header:
        grid.notes.append(f"{grid.place(0).capitalize()} names the columns.")
        grid.drop_first()
        for at in range(1, min(len(rows) - 1, _MOST_HEADER_ROWS)):
            if not _is_wordy(rows[at], rows[at + 1 :]) or expected.is_data(rows[at]):
                break
            if names := (set(map(folded, rows[at])) - set(map(folded, first))) & expected.names:
                raise InvalidInput(
                    f"{shown(min(names))} is in {grid.place(0)}, below another row of names; "
                    f"set skip_rows to {grid.lines[0] - 1} to take the names from there",
                    "skip_rows",
                )
            grid.drop_first("a second header row" if at == 1 else "another header row")
        if not all(is_number(cell) for cell in first if cell) and len(first) > 1:
            grid.drop_like(first, "the header again")
    else:
        grid.notes.append("There is no header: columns go by their position.")
    grid.name_columns(first if header else [""] * len(first))
    drop_remarks(grid, absent, expected.is_data, expected.new_rows)


def _unquote(grid: Grid) -> None:
    for index, column in enumerate(grid.columns):
        if pc.any(pc.ends_with(column, "'")).as_py():
            grid.columns[index] = pc.replace_substring_regex(column, QUOTED, r"\1")


def _count_titles(head: Sequence[Row], rows: Sequence[Row]) -> int:
    """Leading rows that fill few cells, or that group the names in the row below."""
    width = sum(map(any, zip(*head, strict=True)))
    lone = 0
    for index, row in enumerate(head[: min(_MOST_TITLE_ROWS, len(head) - 1)]):
        cells = [cell for cell in row if cell]
        sparse = len(cells) <= max(width / 2, min(2, width - 2), 1) and len(cells) < width
        wordy = _is_wordy(rows[index], rows[index + 1 :])
        if not sparse and not (wordy and len(set(cells)) <= width / 2 and index == lone):
            return index if wordy else lone
        if index == lone and len(cells) == 1 and not is_number(cells[0]):
            # In rows of data with one cell filled, the value comes again further down.
            lone += all(cells[0] not in other for other in head[index + 1 :])
    return lone


def _over_numbers(row: Row, body: Sequence[Row]) -> list[str]:
    """The row's filled cells in columns that hold numbers."""
    return [
        cell
        for cell, *below in zip(row, *body[:60], strict=True)
        if cell and sum(map(is_number, below)) > sum(map(bool, below)) / 2
    ]


def _is_wordy(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row has words, and no numbers, where the rows below have numbers."""
    cells = _over_numbers(row, body)
    repeats = (cell and cell in below for cell, *below in zip(row, *body, strict=True))
    return bool(cells) and not any(map(is_number, row)) and not any(repeats)


def _is_header(rows: Sequence[Row], expected: Expected) -> bool | None:
    """Whether the first row names the columns, or None if the file does not tell."""
    first, body = rows[0], rows[1:]
    cells = {folded(cell) for cell in first if cell}
    if any(not is_number(cell) for cell in (cells & expected.names) - expected.categories):
        return True
    if len(cells) > 1 and cells <= expected.names - expected.categories:
        return True
    if any(not is_number(cell) for cell in cells & expected.categories):
        return False
    if not body:
        return not expected.new_rows and not any(map(is_number, first))

    # A name does not come again in its column; a value does, if the column has few of them.
    recurs = [
        cell in below
        for cell, *below in zip(*rows, strict=True)
        if cell and not is_number(cell) and len(set(below)) <= len(below) / 2
    ]
    numbers = [is_number(cell) for cell in _over_numbers(first, body)]
    if not numbers:
        if not recurs:
            return not expected.new_rows
        share = sum(recurs) / len(recurs)
        return None if 1 / 3 <= share <= 1 / 2 else share < 1 / 3
    if not any(numbers):
        return None if any(recurs) else True
    if not all(numbers):
        return not any(recurs) if recurs else None
    if _counts_columns(first):
        return True if len(numbers) < len(cells) else None  # Numbers above words are names.
    # Years above the numbers and a word above the classes, or else a row of a rare class.
    return None if recurs and not any(recurs) and len(body) >= 10 else False


def _counts_columns(row: Row) -> bool:
    """Whether the row is the 0, 1, 2, … that pandas writes above unnamed columns."""
    cells = [cell for cell in row if cell]
    return len(cells) > 2 and cells == [str(index) for index in range(len(cells))]
