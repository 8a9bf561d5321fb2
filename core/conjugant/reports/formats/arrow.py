"""CSV, JSON Lines and Parquet, written a batch at a time by Arrow."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from conjugant.reports.formats.columns import Batch, Columns, Picked, as_text, rows_at_once

ROW_GROUP, ROW_GROUP_CELLS = 65_536, 1_500_000
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def csv(columns: Columns, batches: Iterable[Batch]) -> Iterator[bytes]:
    names = _defuse(pa.array(list(columns), pa.string())).to_pylist()
    yield _csv_bytes(_table(columns, []).rename_columns(names), header=True)
    for table in tables(columns, batches):
        safe = [_defuse(column) if column.type == pa.string() else column for column in table]
        yield _csv_bytes(pa.table(safe, names=names), header=False)


def jsonl(columns: Columns, batches: Iterable[Batch]) -> Iterator[bytes]:
    for table in tables(columns, batches):
        pieces: list[Any] = []
        for name, column in zip(columns, table, strict=True):
            pieces += [("," if pieces else "{") + json.dumps(name) + ":", _json_values(column)]
        lines = pc.binary_join_element_wise(*pieces, "}\n", "")
        yield b"".join(lines.cast(pa.binary()).to_pylist())


def parquet(columns: Columns, batches: Iterable[Batch]) -> Iterator[bytes]:
    sink, held, rows = io.BytesIO(), [], 0
    with pyarrow.parquet.ParquetWriter(sink, _table(columns, []).schema) as writer:
        for table in tables(columns, batches):
            held.append(table)
            rows += len(table)
            # The footer keeps every row group's metadata, so small batches are joined.
            if rows >= min(ROW_GROUP, rows_at_once(columns, ROW_GROUP_CELLS)):
                writer.write_table(pa.concat_tables(held))
                held, rows = [], 0
                yield sink.getvalue()
                sink.seek(0)
                sink.truncate()
        if held:
            writer.write_table(pa.concat_tables(held))
    yield sink.getvalue()


def tables(columns: Columns, batches: Iterable[Batch]) -> Iterator[pa.Table]:
    """The batches that have rows, with the declared types and null for what is not finite."""
    return filter(len, (_table(columns, batch) for batch in batches))


def _table(columns: Columns, batch: Batch) -> pa.Table:
    if isinstance(batch, Mapping):
        length = len(next(iter(batch.values()), ()))
        given = dict(batch)
    else:
        length = len(batch)
        given = {name: [row.get(name) for row in batch] for name in columns}
    return pa.table(
        {
            name: _array(given[name], kind) if name in given else pa.nulls(length, _TYPES[kind])
            for name, kind in columns.items()
        }
    )


def _array(values: Any, kind: type) -> pa.Array:
    if isinstance(values, Picked):
        return _array(values.values, kind).take(values.positions)
    if kind is float:
        numbers = np.asarray(values, dtype=float)
        return pa.array(numbers, mask=~np.isfinite(numbers))
    if kind is str:
        values = list(map(as_text, values))
    return pa.array(values, _TYPES[kind], from_pandas=True)


def _defuse(texts: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return pc.replace_substring_regex(texts, r"^(\s*[=+\-@]|[\t\r])", r"'\1", max_replacements=1)


def _csv_bytes(table: pa.Table, header: bool) -> bytes:
    sink = io.BytesIO()
    pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=header))
    return sink.getvalue()


def _json_values(column: pa.ChunkedArray) -> Any:
    if column.type != pa.string():
        return column.cast(pa.string()).fill_null("null")
    distinct = column.unique()
    quoted = pa.array([json.dumps(text, ensure_ascii=False) for text in distinct.to_pylist()])
    return quoted.take(pc.index_in(column, distinct))
