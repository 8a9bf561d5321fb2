"""Excel workbooks, read by calamine."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from conjugant.errors import InvalidInput
from conjugant.tables.grid import UNSAVED, Grid, find, shown
from conjugant.tables.limits import MAX_CELLS, check_expansion, check_limit, check_shape
from conjugant.tables.numerals import is_number
from conjugant.tables.options import ReadOptions

_BATCH_ROWS = 10_000
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    SyntaxError,
    KeyError,
)
_CELL_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]{1,7})[0-9]""")
_CELL_ROW = re.compile(rb"""\sr=["'][A-Za-z]{0,7}([0-9]{1,10})""")
# A text result (t="str") may truly be empty.
_UNSAVED_FORMULA = re.compile(
    rb"""<c r="([A-Z]{1,3})([0-9]{1,7})"(?![^>]*t="str")[^>]*>\s*<f(?:[^>]*/>|[^>]*>[^<]*</f>)\s*"""
    rb"(?:<v ?/>|<v></v>)?\s*</c>"
)


def read_workbook(content: bytes, options: ReadOptions) -> Grid:
    try:
        _check_size(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(workbook, options.sheet)
        unsaved = _unsaved_formulas(content, sheet.name)
    except _DAMAGE as error:
        raise InvalidInput(f"the workbook is damaged or locked: {error}", "file") from None
    check_shape(sheet.height - 1, sheet.width)
    rows = sheet.iter_rows(preserve_errors=True)
    batches = []
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(
            [
                pa.array([_text(cell, options.decimal) for cell in column], pa.string())
                for column in zip(*batch, strict=True)
            ]
        )
    columns = [pa.chunked_array(chunks) for chunks in zip(*batches, strict=True)]
    others = ", ".join(shown(name) for name in workbook.sheet_names if name != sheet.name)
    note = f"Read sheet {shown(sheet.name)}" + (f", and not {others}." if others else ".")
    grid = Grid(columns, np.arange(len(columns[0])) + 1, "row", notes=[note])
    # Calamine's rows begin at the sheet's first row, but at its first filled column.
    _fill_in(grid, sheet, unsaved, (sheet.start or (0, 0))[1])
    skipped = options.skip_rows or 0
    if skipped >= grid.rows:
        raise InvalidInput(f"sheet {shown(sheet.name)} has no rows left", "skip_rows")
    grid.columns, grid.lines = [column[skipped:] for column in grid.columns], grid.lines[skipped:]
    return grid


def _fill_in(grid: Grid, sheet: CalamineSheet, unsaved: set[tuple[int, int]], left: int) -> None:
    """Cells that look empty and are not: formulas never computed, and parts of merged cells."""
    spans: dict[int, list[tuple[int, int, str]]] = defaultdict(list)  # by column: rows and text
    for row, column in unsaved:
        spans[column - left].append((row, row + 1, UNSAVED))

    def has_numbers(row: int) -> bool:
        return row < grid.rows and any(is_number(column[row].as_py()) for column in grid.columns)

    merged = []
    for (top, first), (bottom, last) in sheet.merged_cell_ranges or ():
        if top >= grid.rows or not 0 <= first - left < len(grid.columns):
            continue
        text = grid.columns[first - left][top].as_py()
        # Titles and headings are merged for looks. Copies of them would pass for data.
        is_heading = not has_numbers(top) and (top == bottom or has_numbers(bottom + 1))
        if text and not is_heading:
            merged.append(top + 1)
            for index in range(first - left, min(last - left + 1, len(grid.columns))):
                spans[index].append((top, bottom + 1, text))
    for index in spans.keys() & range(len(grid.columns)):
        cells = grid.columns[index].to_numpy()
        for start, stop, text in spans[index]:
            cells[start:stop] = text
        grid.columns[index] = pa.chunked_array([cells], pa.string())
    if merged:
        grid.notes.append(
            f"Merged cells, from row {min(merged)} on, count in every cell they cover."
        )


def _blocks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A member's bytes in pieces, which overlap by more than the longest formula."""
    tail = b""
    with archive.open(name) as stream:
        while block := stream.read(1 << 22):
            yield tail + block
            tail = block[-(1 << 16) :]


def _unsaved_formulas(content: bytes, sheet: str) -> set[tuple[int, int]]:
    """Rows and columns from 0. Calamine gives such cells as empty, so the XML is searched."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        book, links = (
            ElementTree.fromstring(archive.read(f"xl/{name}"))
            for name in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        own = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in own.items() if key.endswith("}id"))
        path = {each.get("Id"): each.get("Target", "") for each in links}[link]
        return {
            (int(row) - 1, _column_number(letters) - 1)
            for block in _blocks(archive, path[1:] if path.startswith("/") else f"xl/{path}")
            if b"<f" in block
            for letters, row in _UNSAVED_FORMULA.findall(block)
        }


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InvalidInput(
                "this zip file is not an .xlsx workbook; unpack it, or save it as .xlsx or CSV",
                "file",
            )
        check_expansion(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                _check_span(archive, name)


def _check_span(archive: zipfile.ZipFile, name: str) -> None:
    """Calamine allocates the whole rectangle, which one stray cell can make enormous."""
    rows = columns = 0
    for block in _blocks(archive, name):
        rows = max([rows, *map(int, set(_CELL_ROW.findall(block)))])
        columns = max([columns, *map(_column_number, set(_CELL_COLUMN.findall(block)))])
        remedy = "delete stray cells far below or to the right of the table"
        check_limit(rows * columns, MAX_CELLS, "cells in one sheet", remedy)


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    if wanted is not None:
        names = [workbook.sheet_names[find(wanted, workbook.sheet_names, "sheet", "sheet")]]
    else:
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=True) for name in names]
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise InvalidInput("the sheet has no rows", "sheet")
    # A sheet of remarks is too small to train on, so it leaves no doubt.
    tables = [sheet for sheet in filled if sheet.width > 1 and sheet.height > 3] or filled
    if len(tables) > 1:
        listed = ", ".join(f"{shown(sheet.name)} ({sheet.height:,} rows)" for sheet in tables)
        raise InvalidInput(f"several sheets hold data: {listed}; name one", "sheet")
    return tables[0]


def _text(cell: object, decimal: str | None) -> str:
    if not isinstance(cell, float):
        return cell.value if isinstance(cell, CellError) else str(cell).strip()
    text = repr(cell).removesuffix(".0")
    if text[-4:-3] == "." and text[-3:].isdigit():
        text += "0"  # The workbook knows that 1.234 is not a thousand: keep that certain.
    return text.replace(".", decimal or ".")
