"""Delimited text: finding the delimiter and the first row, then parsing with Arrow."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.tables.grid import Grid, shown
from conjugant.tables.limits import check_shape
from conjugant.tables.numerals import is_number
from conjugant.tables.options import ReadOptions
from conjugant.tables.text import decode

_SAMPLE_LINES = 200
_SAMPLE_BYTES = 2_000_000
_BLOCK_BYTES = 1 << 24


def read_delimited(content: bytes, options: ReadOptions) -> Grid:
    text = decode(content, options.encoding).encode(errors="replace")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if text[:200].count(b"\0") > len(text[:200]) / 4:
        raise InvalidInput(
            "the file is full of NUL bytes; if it is UTF-16 text, give utf-16-le", "encoding"
        )
    skipped = options.skip_rows or 0
    text = _after_lines(text, skipped)
    delimiter = options.delimiter
    notes = []
    if declared := re.match(rb'"?sep=([\t -~])"?\n', text):
        delimiter = delimiter or declared[1].decode()
        text, skipped = text[declared.end() :], skipped + 1
        notes.append(f"Skipped line {skipped}, which names the delimiter.")
    delimiter = delimiter or _find_delimiter(_sample(text))
    text = _without_padding(text, delimiter)

    sample = _sample(text)
    rows = [_fields(line, delimiter) for line in sample]
    width = _usual_width(rows)
    if not width:
        raise InvalidInput("the file has no rows", "skip_rows" if skipped else "file")
    check_shape(text.count(b"\n") - 1, width)
    above = _lines_above(rows, width) if options.skip_rows is None else 0
    notes += [
        f"Skipped line {number}, above the table: {shown(line)}."
        for number, line in enumerate(sample[:above], skipped + 1)
        if line.strip()
    ]
    text = _with_even_header(_after_lines(text, above), rows[above:], width, delimiter)
    columns, lines = _parse(text, delimiter, width, skipped + above, notes)
    del text
    for index, column in enumerate(columns):
        columns[index] = pc.utf8_trim_whitespace(column)
    notes.append(f"Fields are separated by {'spaces' if delimiter == ' ' else repr(delimiter)}.")
    return Grid(columns, lines, notes=notes, delimiter=delimiter)


def _after_lines(text: bytes, count: int) -> bytes:
    return text[sum(map(len, islice(io.BytesIO(text), count))) :]


def _sample(text: bytes) -> list[str]:
    end = text.find(b"\n", _SAMPLE_BYTES)
    lines = islice(io.BytesIO(text[:end] if end > 0 else text), _SAMPLE_LINES)
    return [line.decode().rstrip("\n") for line in lines]


def _fields(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # A field past the csv module's length limit.
        return [line]
    return [field.strip() for field in fields]


def _usual_width(rows: list[list[str]]) -> int:
    counts = Counter(len(row) for row in rows if any(row))
    # Weighted by fields, so that a long preamble does not outvote a short table.
    return max(counts, key=lambda width: counts[width] * min(width, 3), default=0)


def _find_delimiter(sample: list[str]) -> str:
    """The delimiter that splits most lines evenly."""
    lines = [line for line in sample if line.strip() and not line.startswith("#")]
    even: dict[str, list[list[str]]] = {}
    for candidate in "\t;|, ":
        rows = [_fields(line, candidate) for line in lines]
        if (width := _usual_width(rows)) > 1:
            even[candidate] = [row for row in rows if len(row) == width]
    # Spaces occur in any text, so they only win when nothing else splits it.
    marks = [mark for mark in even if mark != " " and len(even[mark]) >= len(lines) / 4]
    best = max(marks or even, key=lambda mark: len(even[mark]), default=",")
    if best == ",":
        for rival, rows in even.items():
            commas = [field for row in rows[1:] for field in row if "," in field]
            if commas and len(rows) >= len(lines) / 2 and all(map(is_number, commas)):
                return rival
    return best


def _without_padding(text: bytes, delimiter: str) -> bytes:
    """Arrow knows neither runs of spaces as one delimiter, nor spaces before an opening quote."""
    if delimiter == " ":
        return b"\n".join([b" ".join(line.split()) for line in io.BytesIO(text)])
    mark = re.escape(delimiter.encode())
    if re.search(mark + rb' +"[^"\n]*" *(' + mark + rb"|\n)", text[:_SAMPLE_BYTES]):
        return re.sub(b"(" + mark + rb') +"', rb'\1"', text)
    return text


def _lines_above(rows: list[list[str]], width: int) -> int:
    """The leading lines that are too unlike the table to be a damaged row of it."""
    first = next(index for index, row in enumerate(rows) if len(row) == width and any(row))
    if not any(map(is_number, rows[first])) and any(map(is_number, rows[-1])):
        return first  # A header follows them.
    for index, row in enumerate(rows[:first]):
        is_title = sum(map(bool, row)) <= 1 and not any(map(is_number, row))
        if not is_title and not row[0].startswith("#"):
            return index
    return first


def _with_even_header(text: bytes, rows: list[list[str]], width: int, delimiter: str) -> bytes:
    """Give the first line the closing delimiter that every other line has."""
    closed = all(not row[-1] for row in rows[1:] if len(row) == width)
    if closed and len(rows[0]) == width - 1 and rows[0]:
        return text.replace(b"\n", delimiter.encode() + b"\n", 1)
    return text


def _parse(
    text: bytes, delimiter: str, width: int, skipped: int, notes: list[str]
) -> tuple[list[pa.ChunkedArray], Array]:
    """Every column as text, and the line on which each row starts."""
    names = [str(index) for index in range(width)]
    text = text if text.endswith(b"\n") else text + b"\n"

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(f'{delimiter} \t"\x1a') else "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        _row_lines(text, delimiter, width, skipped, notes)
        raise InvalidInput(f"the text is not a table: {str(error)[:200]}", "delimiter") from None
    if table.num_rows == text.count(b"\n"):
        return table.columns, np.arange(table.num_rows) + skipped + 1
    lines = _row_lines(text, delimiter, width, skipped, notes)
    if len(lines) != table.num_rows:
        raise InvalidInput("the quotes in the file do not pair up", "file")
    return table.columns, np.array(lines)


def _row_lines(
    text: bytes, delimiter: str, width: int, skipped: int, notes: list[str]
) -> list[int]:
    """The slow, exact pass for a file whose rows and lines differ. It finds the line at fault."""
    lines = []
    for line, row in _records(text, delimiter, skipped):
        if len(row) in (0, width):
            lines.append(line)
        elif "".join(row).strip(" \t\x1a"):
            raise InvalidInput(
                f"line {line} does not have the usual {width} fields separated by {delimiter!r}, "
                f"but {len(row)}: {shown(delimiter.join(row))}; mend or remove it, "
                "give the delimiter, or give skip_rows if it is above the table",
                "delimiter" if lines else "skip_rows",
            )
        elif not notes or not notes[-1].endswith("blank."):
            notes.append(f"Skipped line {line} and any like it: blank.")
    return lines


def _records(text: bytes, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(map(bytes.decode, io.BytesIO(text)), delimiter=delimiter, strict=True)
    line = skipped + 1
    try:
        for row in reader:
            yield line, row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(
            f"line {line} has a quote that does not close its field ({error}); "
            'close it, or write a quote inside a field as ""',
            "file",
        ) from None
