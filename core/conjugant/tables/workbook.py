"""Excel workbooks, read by calamine."""

import io
import re
import zipfile
import zlib
from itertools import islice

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
from conjugant.tables.grid import Grid, find, shown
from conjugant.tables.limits import MAX_CELLS, check_expansion, check_limit, check_shape
from conjugant.tables.options import ReadOptions

_BATCH_ROWS = 10_000
_CELL_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]{1,7})[0-9]""")
_CELL_ROW = re.compile(rb"""\sr=["'][A-Za-z]{0,7}([0-9]{1,10})""")


def read_workbook(content: bytes, options: ReadOptions) -> Grid:
    try:
        _check_size(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(workbook, options.sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InvalidInput(f"the workbook is damaged or locked: {error}", "file") from None
    check_shape(sheet.height - 1, sheet.width)
    skipped = options.skip_rows or 0
    rows = islice(sheet.iter_rows(preserve_errors=True), skipped, None)
    batches = []
    while batch := list(islice(rows, _BATCH_ROWS)):
        batches.append(
            [
                pa.array([_text(cell, options.decimal) for cell in column], pa.string())
                for column in zip(*batch, strict=True)
            ]
        )
    columns = [pa.chunked_array(chunks) for chunks in zip(*batches, strict=True)]
    if not columns:
        raise InvalidInput(f"sheet {shown(sheet.name)} has no rows left", "skip_rows")
    lines = np.arange(len(columns[0])) + skipped + 1
    others = ", ".join(shown(name) for name in workbook.sheet_names if name != sheet.name)
    note = f"Read sheet {shown(sheet.name)}" + (f", and not {others}." if others else ".")
    return Grid(columns, lines, "row", notes=[note])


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
    tail = b""
    with archive.open(name) as stream:
        while block := stream.read(1 << 22):
            block, tail = tail + block, block[-32:]
            rows = max([rows, *map(int, set(_CELL_ROW.findall(block)))])
            columns = max([columns, *map(_column_number, set(_CELL_COLUMN.findall(block)))])
            mend = "delete stray cells far below or to the right of the table"
            check_limit(rows * columns, MAX_CELLS, "cells in one sheet", mend)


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
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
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
