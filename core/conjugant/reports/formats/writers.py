"""The file formats, and writing any of them as a stream."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from conjugant.errors import unknown
from conjugant.reports.formats.columns import Batch, Columns
from conjugant.reports.formats.latex import latex
from conjugant.reports.formats.markdown import markdown
from conjugant.reports.text_table import TextTable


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
_MARKUP = {"markdown": markdown, "latex": latex}


def write(format: str, columns: Columns, batches: Iterable[Batch]) -> Iterator[bytes]:
    """A file's bytes, with exact numbers. A wrong format is refused before any is produced."""
    # Arrow is slow to import, and most commands write no file.
    from conjugant.reports.formats import arrow

    writers = {"csv": arrow.csv, "jsonl": arrow.jsonl, "parquet": arrow.parquet}
    if format not in writers:
        raise unknown("format", format, writers, "format")
    return writers[format](columns, batches)


def write_table(format: str, table: TextTable) -> str:
    """A readable table and its footnotes, as Markdown or LaTeX."""
    if format not in _MARKUP:
        raise unknown("format", format, _MARKUP, "format")
    return "".join(_MARKUP[format](table))
