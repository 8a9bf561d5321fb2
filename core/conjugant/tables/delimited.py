"""Delimited text. A sample of its records settles the dialect, and Arrow parses the whole."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from conjugant.errors import InvalidInput
from conjugant.tables.grid import Grid, shown
from conjugant.tables.limits import check_shape
from conjugant.tables.numerals import is_number
from conjugant.tables.options import ReadOptions
from conjugant.tables.remarks import COMMENT, is_remark

_SAMPLE_RECORDS = 200
_SAMPLE_BYTES = 2_000_000
_BLOCK_BYTES = 1 << 24
_SPACED_IN_SINGLE_QUOTES = re.compile(
    rb"(?m)(^|[,;\t |])'[^'\n,;\t |]*[,;\t |][^'\n]*'([,;\t |]|$)"
)

Row = list[str]


class Dialect(NamedTuple):
    delimiter: str  # A space stands for any run of spaces and tabs.
    quote: str


def read_delimited(text: bytes, options: ReadOptions) -> Grid:
    skipped, delimiter, notes = options.skip_rows or 0, options.delimiter, []
    text = _after_lines(text, skipped)
    if declared := re.match(rb'"?sep=([\t -~])"?\n', text):
        delimiter = delimiter or declared[1].decode()
        text, skipped = text[declared.end() :], skipped + 1
        notes.append(f"Skipped line {skipped}, which names the delimiter.")
    head = text[: text.find(b"\n", _SAMPLE_BYTES) + 1 or None]
    quote = "'" if b'"' not in text and _SPACED_IN_SINGLE_QUOTES.search(head) else '"'
    dialect = Dialect(delimiter or _find_delimiter(head, quote), quote)
    sample = _sample(head, dialect)
    starts, rows = list(sample), list(sample.values())
    width = _usual_width(rows)
    if not width:
        raise InvalidInput("the file has no rows", "skip_rows" if skipped else "file")
    text = _without_padding(text, dialect)
    check_shape(text.count(b"\n") - 1, width)

    above, header = _find_top(rows, width, options.skip_rows is None)
    for start, row in zip(starts, rows[:above], strict=False):
        if any(row):
            line = shown(_after_lines(head, start).partition(b"\n")[0].decode())
            notes.append(f"Skipped line {skipped + start + 1}, above the table: {line}.")
    body = starts[above + bool(header)]
    grid = _parse(_after_lines(text, body), dialect, width, skipped + body, notes)
    if header:
        grid.lines = np.append(skipped + starts[above] + 1, grid.lines)
        for index, name in enumerate(header):
            grid.columns[index] = pa.chunked_array([pa.array([name]), *grid.columns[index].chunks])
        if header[1:] == rows[above]:
            grid.aside[0] = "the header has no name for it, as for R's row names"
    mark = "spaces" if dialect.delimiter == " " else repr(dialect.delimiter)
    notes.append(f"Fields are separated by {mark}.")
    return grid


def _after_lines(text: bytes, count: int) -> bytes:
    return text[sum(map(len, islice(io.BytesIO(text), count))) :]


def _records(text: bytes, dialect: Dialect, strict: bool) -> Iterator[tuple[int, Row]]:
    """Each record after the number of lines before it. A quoted line break is part of its field."""
    lines = map(bytes.decode, io.BytesIO(text))
    reader = csv.reader(lines, delimiter=dialect.delimiter, quotechar=dialect.quote, strict=strict)
    start = 0
    try:
        for row in reader:
            yield start, row
            start = reader.line_num
    except csv.Error as error:
        raise csv.Error(start, str(error)) from None


def _sample(head: bytes, dialect: Dialect) -> dict[int, Row]:
    head = head[: len(head) - len(_after_lines(head, 10 * _SAMPLE_RECORDS))]
    sample = {}
    with suppress(csv.Error):  # A field past the csv module's length limit ends the sample.
        records = _records(_without_padding(head, dialect), dialect, strict=False)
        for start, row in islice(records, _SAMPLE_RECORDS):
            sample[start] = [field.strip() for field in row]
    return sample


def _filled(rows: list[Row]) -> list[Row]:
    """The rows that tell the table's shape: not blank ones, nor comments if there are others."""
    filled = [row for row in rows if any(row)]
    return [row for row in filled if not row[0].startswith("#")] or filled


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(map(len, _filled(rows)))
    # Weighted by fields, so that a long preamble does not outvote a short table.
    return max(counts, key=lambda width: counts[width] * min(width, 3), default=0)


def _find_delimiter(head: bytes, quote: str) -> str:
    """The delimiter that splits most records evenly."""
    even: dict[str, list[Row]] = {}
    share: dict[str, float] = {}
    for mark in "\t;|, ":
        rows = _filled(list(_sample(head, Dialect(mark, quote)).values()))
        if (width := _usual_width(rows)) > 1:
            even[mark] = [row for row in rows if len(row) == width]
            share[mark] = len(even[mark]) / len(rows)
    # Spaces occur in any text, so they only win when nothing else splits it.
    marks = [mark for mark in even if mark != " " and share[mark] >= 1 / 4]
    best = max(marks or even, key=share.__getitem__, default=",")
    if best == ",":  # Commas that are all inside numbers separate nothing.
        for rival, rows in even.items():
            commas = [field for row in rows[1:] for field in row if "," in field]
            if commas and share[rival] >= 1 / 2 and all(map(is_number, commas)):
                return rival
    if best == "\t" and share.get(" ", 0) >= share[best]:  # Nor are several numbers one field.
        runs = [field.split() for field in even[best][-1] if not is_number(field)]
        if any(sum(map(is_number, run)) > max(1, 2 * len(run) / 3) for run in runs):
            return " "
    return best


def _without_padding(text: bytes, dialect: Dialect) -> bytes:
    """Arrow knows neither runs of spaces as one delimiter, nor spaces before an opening quote."""
    if dialect.delimiter == " ":
        return b"\n".join([b" ".join(line.split()) for line in io.BytesIO(text)])
    mark, quote = re.escape(dialect.delimiter.encode()), dialect.quote.encode()
    field = b"%b +%b[^%b\n]*%b *(%b|\n)" % (mark, quote, quote, quote, mark)
    if re.search(field, text[:_SAMPLE_BYTES]):
        return re.sub(b"(%b) +%b" % (mark, quote), rb"\1" + quote, text)
    return text


def _find_top(rows: list[Row], width: int, skip_titles: bool) -> tuple[int, Row | None]:
    """How many records are above the table, and its header if that has to be made to fit."""
    whole = [at for at, row in enumerate(rows) if len(row) == width and any(row)]
    first = next((at for at in whole if not re.match(COMMENT, " ".join(rows[at]))), whole[0])
    body = [rows[at] for at in whole if at >= first]
    is_header = not any(map(is_number, body[0])) and any(any(map(is_number, row)) for row in body)
    last = max((at for at in range(first) if any(rows[at])), default=None)
    header = None if is_header or last is None else _fitted(rows[last], body)
    top = last if header and last is not None else first
    if skip_titles and (is_header or header):
        return top, header
    # Without a header to mark the top, a record is skipped only if it is no damaged row.
    for at, row in enumerate(rows[:top]):
        is_title = skip_titles and sum(map(bool, row)) <= 1 and not any(map(is_number, row))
        if any(row) and not is_title and not row[0].startswith("#"):
            return at, None
    return top, header


def _fitted(names: Row, body: list[Row]) -> Row | None:
    """A record as the header of the rows below it, if it differs only as writers' headers do."""
    width, firsts = len(body[0]), [row[0] for row in body]
    if names[0] == "#" and len(names) == width + 1:  # NumPy writes its header as a comment.
        return names[1:]
    if len(names) == width:
        return [
            names[0].removeprefix("# ") if all(map(is_number, body[0])) else names[0],
            *names[1:],
        ]
    if len(names) > width and not any(names[width:]):
        return names[:width]
    if len(names) != width - 1 or names[0].startswith("#"):
        return None
    if not any(row[-1] for row in body):
        return [*names, ""]
    row_names = len(set(firsts)) == len(firsts) and all(
        name.isdigit() or not is_number(name) for name in firsts
    )
    return ["", *names] if row_names and width > 2 and not all(map(is_number, names)) else None


def _parse(text: bytes, dialect: Dialect, width: int, skipped: int, notes: list[str]) -> Grid:
    """Every column as text, and the line on which each row starts."""
    names = [str(index) for index in range(width)]
    text = text if text.endswith(b"\n") else text + b"\n"
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=lambda _row: "skip",  # `_row_lines` judges these.
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        _row_lines(text, dialect, width, skipped, notes)
        raise InvalidInput(f"the text is not a table: {str(error)[:200]}", "delimiter") from None
    lines = np.arange(table.num_rows) + skipped + 1
    if table.num_rows != text.count(b"\n"):
        lines = np.array(_row_lines(text, dialect, width, skipped, notes), int)
    if len(lines) != table.num_rows:
        raise InvalidInput("the quotes in the file do not pair up", "file")
    grid = Grid(table.columns, lines, notes=notes, delimiter=dialect.delimiter)
    del table, text  # so that each column is freed as it is replaced
    for index, column in enumerate(grid.columns):
        grid.columns[index] = pc.utf8_trim_whitespace(column)
    return grid


def _row_lines(
    text: bytes, dialect: Dialect, width: int, skipped: int, notes: list[str]
) -> list[int]:
    """The slow, exact pass for a file whose rows and lines differ. It finds the line at fault."""
    lines: list[int] = []
    passed: dict[str, int] = {}  # The first line of each kind that is no row.
    stray: tuple[int, Row] | None = None  # A remark, which is at fault only if rows follow it.
    try:
        for start, row in _records(text, dialect, strict=True):
            line, is_blank = skipped + start + 1, not "".join(row).strip(" \t\x1a")
            if len(row) in (0, width):
                if stray and not is_blank and not is_remark(row):
                    break
                lines.append(line)
            elif is_blank or row[0].lstrip().startswith("#"):
                passed.setdefault("blank" if is_blank else "a comment", line)
            else:
                stray = stray or (line, row)
                passed.setdefault("below the table", line)
                if not is_remark(row):
                    break
        else:
            notes += [f"Skipped line {at} and any like it: {why}." for why, at in passed.items()]
            return lines
    except csv.Error as error:
        raise InvalidInput(
            f"line {skipped + error.args[0] + 1} has a quote that does not close its field "
            f'({error.args[1]}); close it, or write a quote inside a field as ""',
            "file",
        ) from None
    assert stray
    line, row = stray
    raise InvalidInput(
        f"line {line} does not have the usual {width} fields separated by {dialect.delimiter!r}, "
        f"but {len(row)}: {shown(dialect.delimiter.join(row))}; mend or remove it, "
        "give the delimiter, or give skip_rows if it is above the table",
        "delimiter" if lines else "skip_rows",
    )
