"""Parquet files, which also carry data frames and arrays to the service."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from conjugant.errors import InvalidInput
from conjugant.tables.grid import Grid
from conjugant.tables.limits import check_expansion, check_shape
from conjugant.tables.options import COLUMN_OPTIONS
from conjugant.tables.table import default_name


def read_parquet(content: bytes) -> Grid:
    try:
        schema, columns = _read_columns(pa.BufferReader(content))
        names = schema.names
        index = (schema.pandas_metadata or {}).get("index_columns", [])
    except InvalidInput:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InvalidInput(f"the Parquet file is damaged: {str(error)[:200]}", "file") from None
    # Pandas writes its index after the columns, where it would pass for the target.
    order = sorted(range(len(names)), key=lambda at: names[at] not in index)
    rows = max(map(len, columns), default=0)
    grid = Grid([columns[at] for at in order], np.arange(rows) + 1, "row")
    grid.name_columns([names[at] for at in order])
    if any(name in index for name in names):
        grid.notes.append("The data frame's index counts as the first column.")
    return grid


def _read_columns(source: pa.BufferReader) -> tuple[pa.Schema, list[pa.ChunkedArray]]:
    # Leave each column chunk's own metadata alone: if it is damaged, Arrow aborts the process.
    metadata = pq.read_metadata(source)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_shape(sum(group.num_rows for group in groups), metadata.num_columns)
    check_expansion(sum(group.total_byte_size for group in groups))
    # As dictionaries, so that repeated text is measured before it is written out.
    paths = [metadata.schema.column(leaf).path for leaf in range(metadata.num_columns)]
    file = pq.ParquetFile(source, read_dictionary=paths)
    schema = file.schema_arrow
    # Lists can be of any size and are no inputs, so they are not unpacked.
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    table = file.read(flat if len(flat) < len(schema) else None, use_threads=False)
    table.validate(full=True)
    check_expansion(sum(map(_text_bytes, table.columns)))
    unread = pa.chunked_array([pa.nulls(table.num_rows, pa.binary())])
    read = map(_plain, table.columns)
    return schema, [unread if pa.types.is_nested(field.type) else next(read) for field in schema]


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    return sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
        for chunk in column.chunks
    )


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers as they are and the rest as text. Raw bytes stay, to be refused if they are used."""
    if pa.types.is_float16(column.type):  # Arrow computes little in half precision.
        return column.cast(pa.float32())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "True", "False")
    try:
        return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return column


def frame_to_bytes(data: Any, labels: Any = None) -> bytes:
    """A data frame or a matrix of inputs as a Parquet file, with `labels` as its last column.

    Labels pair with rows by position. A data frame's index is not part of its data.
    """
    try:
        frame = pd.DataFrame(data)
    except (ValueError, TypeError) as error:
        raise InvalidInput(f"give a data frame, or a matrix of rows: {error}", "data") from None
    names = _column_names(frame)
    columns = [_to_arrow(column) for _, column in frame.items()]
    if labels is not None:
        shape = np.shape(np.asarray(labels, dtype=object))
        if shape not in ((len(frame),), (len(frame), 1)):
            raise InvalidInput(
                f"give one label for each of the {len(frame):,} rows, not shape {shape}", "labels"
            )
        columns.append(_to_arrow(pd.DataFrame(labels).iloc[:, 0]))
        name = getattr(labels, "name", None)
        names.append(name if isinstance(name, str) else "label")
        if names[-1] in names[:-1]:
            raise InvalidInput(
                f"the inputs hold a column {names[-1]!r} too, which would give the labels away; "
                "drop it, or name it as the target and pass no labels",
                "labels",
            )
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_arrays(columns, names), sink)
    return sink.getvalue().to_pybytes()


def _column_names(frame: pd.DataFrame) -> list[str]:
    names = [str(name) for name in frame.columns]
    if names == [str(index) for index in range(len(names))]:
        return [default_name(position) for position in range(1, len(names) + 1)]
    return names


def by_column_labels(data: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Reading options, with a data frame's own labels as the names that its file gives them."""
    if not isinstance(data, pd.DataFrame):
        return options
    names = dict(zip(map(str, data.columns), _column_names(data), strict=True))

    def named(given: Any) -> Any:
        return (
            list(map(named, given))
            if np.iterable(given) and not isinstance(given, str)
            else names.get(str(given), given)
        )

    return options | {key: named(options[key]) for key in COLUMN_OPTIONS if key in options}


def _to_arrow(column: pd.Series) -> pa.Array:
    try:
        array = pa.array(column)
    except (pa.ArrowException, OverflowError):  # Mixed types, such as numbers and "?".
        return pa.array(column.astype("string"))
    if isinstance(column.dtype, pd.CategoricalDtype):
        # The bins of pandas.cut are intervals, which are worth more as their text.
        return pa.array(column.astype("string"))
    return array
