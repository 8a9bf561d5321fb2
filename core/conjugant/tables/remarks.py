"""Rows among and below the data that are no data: comments, headings, summaries and footnotes."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjugant.tables.cells import MISSING_NUMBERS
from conjugant.tables.grid import UNSAVED, Grid, shown
from conjugant.tables.numerals import is_number

_MOST_FOOTER_ROWS = 30
COMMENT = r"^#+( |$)"
_SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|average|avg|mean|mittelwert|median|variance|var"
    r"|s\.?[de]|sem|std?\.? ?(dev|err(or)?)?|standard (deviation|error)|(min|max)(imum)?|count|n)"
    r"\.?( \(.*\))?:?"
)
_SUBTOTAL = r"(?i)^(?:(.+) (?:total|average|count|ergebnis)|sub-?total:?)$"

Row = Sequence[str]


def drop_remarks(
    grid: Grid, absent: set[str], is_data: Callable[[Row], bool], new_rows: bool
) -> None:
    """Of `new_rows`, each of which is owed a prediction, only the plainest are dropped."""
    if not grid.rows:
        return
    _drop_comments(grid, absent)
    _drop_footer(grid, absent | MISSING_NUMBERS | {UNSAVED}, is_data, new_rows)
    if not new_rows:
        _drop_subtotals(grid)
        _drop_headings(grid)


def is_remark(row: Row) -> bool:
    """Whether a row outside the table is words about it, and no damaged row of it."""
    label = next((cell.strip() for cell in row if cell.strip()), "")
    labelled = re.match(r"[^\W\d][^\d:]*:( |$)", label) or _SUMMARY.fullmatch(label)
    return bool(labelled) or not any(is_number(cell.strip()) for cell in row)


def _drop_comments(grid: Grid, absent: set[str]) -> None:
    """Comments that chance to have a row's fields, and rows of numbers that are commented out."""
    column = grid.columns[0]
    marked = pc.starts_with(column, "#").to_numpy()
    if 0 < marked.sum() < grid.rows / 2:
        among_numbers = all(map(is_number, set(column.filter(~marked)[:60].to_pylist()) - absent))
        marked &= pc.match_substring_regex(column, "^#" if among_numbers else COMMENT).to_numpy()
        marked &= ~pc.is_in(column, pa.array([*absent, UNSAVED])).to_numpy()
        grid.drop(marked, "a comment")


def _drop_footer(
    grid: Grid, absent: set[str], is_data: Callable[[Row], bool], new_rows: bool
) -> None:
    """The last rows, for as long as they are summaries or footnotes, whose words come only once."""
    body = grid.head(60)
    has_numbers = any(map(is_number, body[0]))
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
            stands_out = len(filled) == 1 < len(row) - 1 or (
                has_numbers and not label[:1].isdigit()
            )
            is_footer = stands_out and is_remark(row) and (" " in label or not new_rows)
        if not is_footer or is_data(row):
            break
        labels.insert(0, label)
    why = f"{', '.join(map(shown, labels))} below the table, which is no data"
    grid.drop(np.arange(grid.rows) >= grid.rows - len(labels), why)


def _is_a_name(label: str, above: str, body: Sequence[Row], index: int) -> bool:
    """In a column of names Max or SD is one of them, unless another summary stands above it."""
    names = len({row[index] for row in body}) == len(body) and above.isalpha()
    return (
        names and label.lower() in ("max", "min", "sd", "se", "n") and not _SUMMARY.fullmatch(above)
    )


def _drop_subtotals(grid: Grid) -> None:
    """Such as the `elm Total` that a spreadsheet puts below the rows of `elm`."""
    for index, cell in enumerate(grid.head(1)[0]):
        if index and is_number(cell):
            continue
        column = grid.columns[index]
        found = column.filter(pc.match_substring_regex(column, _SUBTOTAL)).unique().to_pylist()
        groups = {text: re.sub(_SUBTOTAL, r"\1", text) for text in found[:1000]}
        labels = [
            text
            for text, group in groups.items()
            if not group or pc.index(column, text).as_py() > pc.index(column, group).as_py() >= 0
        ]
        rows = pc.is_in(column, pa.array(labels, pa.string())).to_numpy()
        # A group has one subtotal. A label that comes more often is a category.
        if rows.sum() == len(labels) or not any(groups[text] for text in labels):
            grid.drop(rows & (rows.sum() < grid.rows / 3), "a subtotal")


def _drop_headings(grid: Grid) -> None:
    """Rows with words in their first cell alone, which no fuller row has."""
    alone = np.full(grid.rows, len(grid.columns) > 2)
    for column in grid.columns[1:]:
        alone &= pc.equal(column, "").to_numpy()
        if not alone.any():
            return
    if 0 < alone.sum() < grid.rows / 2:
        first = grid.columns[0]
        alone &= pc.match_substring_regex(first, r"\pL").to_numpy()
        grid.drop(alone & ~pc.is_in(first, first.filter(~alone).unique()).to_numpy(), "a heading")
