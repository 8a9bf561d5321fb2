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
from conjugant.tables.table import default_name


def read_parquet(content: bytes) -> Grid:
    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        check_shape(metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        check_expansion(sum(group.total_byte_size for group in groups))
        leaves = range(metadata.num_columns)
        # Lists hold any number of values in a row.
        values = sum(group.column(leaf).num_values for group in groups for leaf in leaves)
        check_shape(values // max(len(leaves), 1), len(leaves))
        # As dictionaries, so that repeated text is measured before it is written out.
        paths = [metadata.schema.column(leaf).path for leaf in leaves]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=paths).read(
            use_threads=False
        )
        check_expansion(sum(map(_text_bytes, table.columns)))
        columns = [_plain(column) for column in table.columns]
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InvalidInput(f"the Parquet file is damaged: {str(error)[:200]}", "file") from None
    # Pandas writes its index after the columns, where it would pass for the target.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    order = sorted(range(len(names)), key=lambda at: names[at] not in index)
    grid = Grid([columns[at] for at in order], np.arange(table.num_rows) + 1, "row")
    grid.name_columns([names[at] for at in order])
    if any(name in index for name in names):
        grid.notes.append("The data frame's index counts as the first column.")
    return grid


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    return sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices), min_count=0).as_py()
        for chunk in column.chunks
    )


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers as they are and the rest as text. Lists and raw bytes stay, to be refused if used."""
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
    names = [str(name) for name in frame.columns]
    if names == [str(index) for index in range(len(names))]:
        names = [default_name(position) for position in range(1, len(names) + 1)]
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


def _to_arrow(column: pd.Series) -> pa.Array:
    try:
        array = pa.array(column)
    except (pa.ArrowException, OverflowError):  # Mixed types, such as numbers and "?".
        return pa.array(column.astype("string"))
    if isinstance(column.dtype, pd.CategoricalDtype):
        # The bins of pandas.cut are intervals, which are worth more as their text.
        return pa.array(column.astype("string"))
    return array
