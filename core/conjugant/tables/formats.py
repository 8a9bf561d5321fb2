"""Telling file formats apart by their content."""

import re

from conjugant.errors import InvalidInput
from conjugant.tables.delimited import read_delimited
from conjugant.tables.grid import Grid
from conjugant.tables.layout import Expected, find_table
from conjugant.tables.limits import MAX_FILE_BYTES, check_limit
from conjugant.tables.options import ReadOptions
from conjugant.tables.parquet import read_parquet
from conjugant.tables.workbook import read_workbook

_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "compressed",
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
    for signature, what in _NOT_READ.items():
        if re.match(signature, content[:200]):
            raise InvalidInput(f"the file is {what}; give delimited text, .xlsx or Parquet", "file")
    # A header may well begin with PAR1, but no text goes on with Thrift's 0x15.
    if content.startswith(b"PAR1") and (content.endswith(b"PAR1") or content[4:5] == b"\x15"):
        grid = read_parquet(content)
    else:
        is_zip = content.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        grid = (read_workbook if is_zip else read_delimited)(content, options)
        find_table(grid, options, expected)
    if not grid.rows or not grid.columns:
        raise InvalidInput("the file has no rows of data", "file")
    return grid
