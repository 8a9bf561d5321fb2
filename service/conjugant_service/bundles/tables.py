"""Uploaded tables as Parquet files with their own column names and texts, and back."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from conjugant.arrays import Array
from conjugant.tables.limits import MAX_CLASSES, check_encoded, check_shape
from conjugant.tables.table import Column, Table
from conjugant_service.bundles.layout import TableEntry, require
from conjugant_service.bundles.parquet import GROUP_ROWS, Rows, codes, writing

LINES = ""  # the column that says where each row was in the user's file; no other lacks a name


def _schema(used: list[Column], dtypes: list[str], has_lines: bool) -> pa.Schema:
    fields = [
        (column.name, pa.string() if column.categories else pa.from_numpy_dtype(dtype))
        for column, dtype in zip(used, dtypes, strict=True)
    ]
    return pa.schema(fields + [(LINES, pa.uint32())] * has_lines)


def write(table: Table, path: Path) -> dict[str, Any]:
    """Write the inputs and then the target. Returns the rest, for the table's entry."""
    used, arrays = [*table.inputs, table.target], [*table.values, table.labels]
    dtypes, has_lines = [each.dtype.name for each in arrays], table.lines is not None
    categories = [pa.array(column.categories, pa.string()) for column in used]
    with writing(path, _schema(used, dtypes, has_lines)) as add:
        for start in range(0, table.rows, GROUP_ROWS):
            rows = slice(start, start + GROUP_ROWS)
            columns = [
                texts.take(pa.array(values[rows], mask=values[rows] < 0)) if texts else values[rows]
                for values, texts in zip(arrays, categories, strict=True)
            ]
            add(columns if table.lines is None else [*columns, table.lines[rows]])
    kept = {name: getattr(table, name) for name in ("columns", "notes", "missing", "not_missing")}
    return kept | {"dtypes": dtypes, "unit": table.unit if has_lines else None}


def read(entry: TableEntry, path: Path) -> Table:
    """The table, if uploading a file could have given it."""
    positions = [column.position for column in entry.columns]
    require(positions == list(range(1, len(positions) + 1)), "its columns are out of order")
    inputs = [column for column in entry.columns if column.is_input]
    used = [*inputs, *(column for column in entry.columns if column.role == "target")]
    is_whole = inputs and len(used) == len(inputs) + 1 == len(entry.dtypes)
    require(is_whole, "should have inputs and one target, each with a type")
    file = Rows(path).expect(_schema(used, entry.dtypes, bool(entry.unit)))
    check_shape(file.count, len(used))
    rows = file.take(file.count)
    *values, labels = (_values(rows, *each) for each in zip(used, entry.dtypes, strict=True))
    lines = rows[LINES].fill_null(0).to_numpy() if entry.unit else None
    words = entry.notes, entry.missing, entry.not_missing
    table = Table(entry.columns, tuple(values), labels, *words, lines, entry.unit or "line")
    check_encoded(table.rows, table.width)
    has_classes = 2 <= len(table.classes) <= MAX_CLASSES and min(table.class_counts) > 0
    require(has_classes or not table.classes, "its classes are too few, too many or empty")
    return table


def _values(rows: pa.Table, column: Column, dtype: str) -> Array:
    name, kind = f"column {column.name:.100}", np.dtype(dtype).kind
    if categories := column.categories:
        is_sound = column.role != "numeric" and len(set(categories)) == len(categories)
        require(is_sound and kind != "f", f"{name} has unsound categories")
        found = codes(rows, column.name, categories)
        values, missing = found.astype(dtype), found < 0
        require((values == found).all(), f"{name} has too small a type")
    else:
        require(column.role != "categorical" and kind == "f", f"{name} should hold floats")
        values = rows[column.name].to_numpy()
        missing = np.isnan(values)
        require(not np.isinf(values).any(), f"{name} holds an infinite value")
    is_counted = missing.sum() == (column.missing if column.is_input else 0)
    require(is_counted, f"{name} has another number of missing cells than it says")
    return values
