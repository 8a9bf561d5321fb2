"""Telling file formats apart by their content."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from typing import Any

from conjugant.errors import InvalidInput, TooLarge
from conjugant.tables.declared import read_declared, take_orange_header
from conjugant.tables.delimited import read_delimited
from conjugant.tables.grid import Grid
from conjugant.tables.layout import Expected, find_table
from conjugant.tables.limits import MAX_FILE_BYTES, check_limit
from conjugant.tables.options import ReadOptions
from conjugant.tables.parquet import read_parquet
from conjugant.tables.text import decode
from conjugant.tables.workbook import read_workbook

_COMPRESSED: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"|".join(_COMPRESSED): "compressed twice",
    rb"(?s)\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar(\x00| +\x00)": "a zstd, 7z or tar archive",
    rb"%PDF-": "a PDF document",
    rb"\x89PNG|\xff\xd8\xff": "an image",
    rb"\x93NUMPY|\x80[\x02-\x05]|\x89HDF|ARROW1\0|SQLite format": "in a binary format",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer, not the data itself",
}


def read_grid(content: bytes, options: ReadOptions, expected: Expected) -> Grid:
    """The file's data rows, of which there is at least one, in named columns."""
    check_limit(len(content), MAX_FILE_BYTES, "bytes", "use fewer rows or columns")
    content = _unpacked(content)
    for signature, what in _NOT_READ.items():
        if re.match(signature, content[:300]):
            remedy = "give delimited text, .xlsx, Parquet, ARFF or LIBSVM"
            raise InvalidInput(f"the file is {what}; {remedy}", "file")
    # A header may well begin with PAR1, but no text goes on with Thrift's 0x15.
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or content[4:5] == b"\x15"):
        grid = read_parquet(content)
    elif content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        grid = read_workbook(content, options)
    else:
        text = _as_text(content, options.encoding)
        grid = read_declared(text, options, expected.names) or read_delimited(text, options)
    if not grid.names and grid.columns:
        grid.drop_empty()
        if not take_orange_header(grid):
            find_table(grid, options, expected)
    if not grid.rows or not grid.columns:
        raise InvalidInput("the file has no rows of data", "file")
    return grid


def _unpacked(content: bytes) -> bytes:
    opener = next((each for sign, each in _COMPRESSED.items() if re.match(sign, content)), None)
    if not opener:
        return content
    try:
        with opener(io.BytesIO(content)) as stream:
            # Seeking unpacks without keeping, so a file past the limit takes no memory.
            if stream.seek(MAX_FILE_BYTES + 1) > MAX_FILE_BYTES:
                message = f"it unpacks to more than the limit of {MAX_FILE_BYTES:,} bytes"
                raise TooLarge(f"{message}; use fewer rows or columns", "file")
            stream.seek(0)
            return stream.read()
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InvalidInput(f"the compressed file is damaged: {error}", "file") from None


def _as_text(content: bytes, encoding: str | None) -> bytes:
    """UTF-8, with plain line feeds."""
    text = decode(content, encoding).encode(errors="replace")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if text[:200].count(b"\0") > len(text[:200]) / 4:
        raise InvalidInput(
            "the file is full of NUL bytes; if it is UTF-16 text, give utf-16-le", "encoding"
        )
    return content if text == content else text  # not held twice
