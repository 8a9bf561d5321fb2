"""A bundle's Parquet files, written and read a bounded number of rows at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from conjugant.arrays import Array
from conjugant.errors import TooLarge
from conjugant.tables.limits import check_expansion
from conjugant_service.bundles.layout import require

GROUP_ROWS = 65_536
# A group's own metadata keeps even constant columns below this.
FREE_VALUES, MOST_VALUES_A_BYTE = 10**6, 2000


@contextmanager
def writing(path: Path, schema: pa.Schema) -> Iterator[Callable[[Any], None]]:
    """Gives a function that takes columns. Whole numbers mostly rise, and floats change slowly."""
    texts = [field.name for field in schema if field.type == pa.string()]
    encodings = {
        field.name: "BYTE_STREAM_SPLIT"
        if pa.types.is_floating(field.type)
        else "DELTA_BINARY_PACKED"
        for field in schema
        if field.name not in texts
    }
    options = {"use_dictionary": texts, "column_encoding": encodings, "write_statistics": False}
    with pq.ParquetWriter(path, schema, compression="zstd", **options) as writer:
        yield lambda columns: writer.write_table(pa.table(columns, schema=schema), GROUP_ROWS)


class Rows:
    """A Parquet file that nobody vouches for. Its texts come as dictionaries, to be measured."""

    def __init__(self, path: Path, batch_rows: int = GROUP_ROWS) -> None:
        # Leave each column chunk's own metadata alone: if it is damaged, Arrow aborts the process.
        metadata = pq.read_metadata(path)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        self.count = self.left = sum(group.num_rows for group in groups)
        check_expansion(max((group.total_byte_size for group in groups), default=0))
        most = FREE_VALUES + MOST_VALUES_A_BYTE * path.stat().st_size
        if (values := self.count * metadata.num_columns) > most:
            raise TooLarge(f"unpacks to {values:,} values, and one of its size may have {most:,}")
        self.schema = metadata.schema.to_arrow_schema()
        names = self.schema.names
        require(len(set(names)) == len(names), "names a column twice")
        file = pq.ParquetFile(path, read_dictionary=names, pre_buffer=False, buffer_size=2**20)
        self._batches = file.iter_batches(batch_rows, use_threads=False)
        self._held: Any = None

    def expect(self, schema: pa.Schema) -> "Rows":
        for field in schema:
            is_there = field.name in self.schema.names and self.schema.field(field.name) == field
            require(is_there, f"should have a column {field.name} of {field.type}")
        require(len(self.schema) == len(schema), "has columns that do not belong there")
        return self

    def take(self, count: int) -> pa.Table:
        """The next rows, of which there must be that many."""
        require(0 < count <= self.left, "has fewer rows than the rest of the bundle calls for")
        self.left -= count
        parts = []
        while count:
            if not self._held:
                self._held = next(self._batches, None)
                require(self._held, "has fewer rows than it says")
                self._held.validate(full=True)
            parts.append(self._held[:count])
            self._held, count = self._held[count:], count - len(parts[-1])
        return pa.Table.from_batches(parts)

    def batches(self, size: int) -> Iterator[pa.Table]:
        while self.left:
            yield self.take(min(size, self.left))

    def finish(self) -> None:
        require(not self.left, "has more rows than the rest of the bundle calls for")


def filled(rows: pa.Table, name: str) -> Array:
    """A column of numbers that may lack none."""
    require(not rows[name].null_count, f"{name} is missing in a row")
    return rows[name].to_numpy()


def codes(rows: pa.Table, name: str, choices: Any) -> Array:
    """Each text's place among the choices, or -1 where it is missing."""
    known = choices if isinstance(choices, pa.Array) else pa.array(choices, pa.string())
    parts = [pc.index_in(each.dictionary, known).take(each.indices) for each in rows[name].chunks]
    found = pa.chunked_array(parts, pa.int32())
    require(found.null_count == rows[name].null_count, f"{name:.100} holds an unknown value")
    return np.asarray(found.fill_null(-1))


def texts(rows: pa.Table, name: str, longest: int) -> Any:
    """A column of texts, with nothing left in them that a database refuses or a terminal obeys."""
    for chunk in rows[name].chunks:
        length = pc.max(pc.utf8_length(chunk.dictionary)).as_py() or 0
        require(length <= longest, f"{name} may have {longest:,} characters")
    return pc.replace_substring_regex(rows[name].cast(pa.string()), r"\p{Cc}", " ")
