"""The file formats, and writing any of them as a stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from conjugant.errors import unknown
from conjugant.formats import markup
from conjugant.formats.columns import Batch, Columns, as_text
from conjugant.formats.readable import TextTable


@dataclass(frozen=True)
class Format:
    media_type: str
    extension: str


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", ".csv"),
    "jsonl": Format("application/x-ndjson", ".jsonl"),
    "parquet": Format("application/vnd.apache.parquet", ".parquet"),
    "markdown": Format("text/markdown; charset=utf-8", ".md"),
    "latex": Format("application/x-latex", ".tex"),
}
_MARKUP = {"markdown": markup.markdown, "latex": markup.latex}


def find_format(name: str) -> Format:
    if name not in FORMATS:
        raise unknown("format", name, FORMATS, "format")
    return FORMATS[name]


def write(format: str, columns: Columns, batches: Iterable[Batch]) -> Iterator[bytes]:
    """A file's bytes, with exact numbers. A wrong format is refused before any is produced."""
    find_format(format)
    # Arrow is slow to import, and most commands write no file.
    from conjugant.formats import arrow

    if format not in _MARKUP:
        writers = {"csv": arrow.csv, "jsonl": arrow.jsonl, "parquet": arrow.parquet}
        return writers[format](columns, batches)
    rows = (
        [as_text(value) or "" for value in row.values()]
        for table in arrow.tables(columns, batches)
        for row in table.to_pylist()
    )
    right = [kind in (int, float) for kind in columns.values()]
    return map(str.encode, _MARKUP[format](list(columns), right, rows, ()))


def write_table(format: str, table: TextTable) -> str:
    """A readable table and its footnotes, as Markdown or LaTeX."""
    if format not in _MARKUP:
        raise unknown("format", format, _MARKUP, "format")
    return "".join(_MARKUP[format](table.header, table.right, table.rows, table.notes))
