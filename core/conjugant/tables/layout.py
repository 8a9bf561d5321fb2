"""Finding the table among a sheet's cells: its header, and the rows that are no data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjugant.errors import InvalidInput
from conjugant.tables.cells import MISSING, MISSING_NUMBERS
from conjugant.tables.grid import QUOTED, UNSAVED, Grid, folded, shown
from conjugant.tables.numerals import is_number
from conjugant.tables.options import ReadOptions

_SAMPLE_CELLS = 50_000
_MOST_TITLE_ROWS = 30
_MOST_HEADER_ROWS = 4
_MOST_FOOTER_ROWS = 30
COMMENT = r"^#+( |$)"
_SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|average|avg|mean|mittelwert|median|variance|var"
    r"|s\.?[de]|sem|std?\.? ?(dev|err(or)?)?|standard (deviation|error)|(min|max)(imum)?|count|n)"
    r"\.?( \(.*\))?:?"
)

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
    _drop_comments(grid, absent)
    _drop_footer(grid, absent | MISSING_NUMBERS | {UNSAVED}, expected)


def is_remark(row: Row) -> bool:
    """Whether a row outside the table is words about it, and no damaged row of it."""
    label = next((cell.strip() for cell in row if cell.strip()), "")
    labelled = re.match(r"[^\W\d][^\d:]*:( |$)", label) or _SUMMARY.fullmatch(label)
    return bool(labelled) or not any(is_number(cell.strip()) for cell in row)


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


def _drop_comments(grid: Grid, absent: set[str]) -> None:
    """Comments that chance to have a row's fields, and rows of numbers that are commented out."""
    column = grid.columns[0]
    marked = pc.starts_with(column, "#").to_numpy()
    if 0 < marked.sum() < grid.rows / 2:
        among_numbers = all(map(is_number, set(column.filter(~marked)[:60].to_pylist()) - absent))
        marked &= pc.match_substring_regex(column, "^#" if among_numbers else COMMENT).to_numpy()
        marked &= ~pc.is_in(column, pa.array([*absent, UNSAVED])).to_numpy()
        grid.drop(marked, "a comment")


def _drop_footer(grid: Grid, absent: set[str], expected: Expected) -> None:
    """The last rows, for as long as they are summaries or footnotes, whose words come only once."""
    body = grid.head(60)
    has_numbers = bool(_over_numbers(grid.names, body))
    labels: list[str] = []
    while len(labels) < min(_MOST_FOOTER_ROWS, grid.rows - 1) and len(grid.columns) > 1:
        at = grid.rows - len(labels) - 1
        row = [column[at].as_py() for column in grid.columns]
        filled = [(index, cell) for index, cell in enumerate(row) if cell not in absent]
        words = (each for each in filled if not is_number(each[1]))
        if any(pc.index(grid.columns[index], word).as_py() < at for index, word in words):
            break
        index, label = filled[0] if filled else (0, "")
        if _SUMMARY.fullmatch(label):
            is_footer = not _is_a_name(label, grid.columns[index][at - 1].as_py(), body, index)
        elif label in ("25%", "50%", "75%"):  # as pandas describes a table
            is_footer = "max" in labels
        elif set(row) & absent - {"", UNSAVED}:  # Only data has marks for missing values.
            is_footer = False
        else:
            stands_out = has_numbers or len(filled) == 1 < len(row) - 1
            is_prose = not label[:1].isdigit() and (" " in label or not expected.new_rows)
            is_footer = stands_out and is_prose and is_remark(row)
        if not is_footer or expected.is_data(row):
            break
        labels.insert(0, label)
    why = f"{', '.join(map(shown, labels))} below the table, which is no data"
    grid.drop(np.arange(grid.rows) >= grid.rows - len(labels), why)


def _is_a_name(label: str, above: str, body: Sequence[Row], index: int) -> bool:
    """In a column of names Max is one of them, unless another summary stands above it."""
    names = len({row[index] for row in body}) == len(body) and above.isalpha()
    return names and label.lower() in ("max", "min") and not _SUMMARY.fullmatch(above)
