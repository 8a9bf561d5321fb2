"""Data on stdout, as a table, JSON or CSV; remarks on stderr."""

import json
import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conjugant.reports.formats import TextTable

Row = Mapping[str, Any]


def printable(value: object) -> str:
    """Users' text with nothing in it that a terminal would obey."""
    return "".join(each if each.isprintable() else " " for each in str(value))


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


def note(text: str, indent: str = "") -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    print(textwrap.fill(printable(text), width, subsequent_indent=indent))


def show_data(format: str, whole: object, rows: Sequence[Row]) -> None:
    """`whole` as JSON, or `rows` as CSV."""
    if format == "json":
        print(json.dumps(whole, indent=2, ensure_ascii=False))
    elif rows:
        from conjugant.reports import formats

        sys.stdout.buffer.writelines(formats.write("csv", formats.infer_columns(rows), [rows]))


def show_table(table: "TextTable") -> None:
    _print_table(table.header, table.right, table.rows)
    for text in table.notes:
        note(text)


def show_rows(rows: Sequence[Row], empty: str) -> None:
    """Plain rows as a table, without the columns that hold nothing."""
    if not rows:
        remark(empty)
        return
    header = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    right = [any(type(row[name]) in (int, float) for row in rows) for name in header]
    _print_table(header, right, [[_cell(row[name]) for name in header] for row in rows])


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _print_table(header: list[str], right: list[bool], rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 0))
    for name, is_figure in zip(header, right, strict=True):
        table.add_column(
            Text(printable(name)), justify="right" if is_figure else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    # Two spaces between columns where there is room. Where there is none, text folds: a figure
    # is never cut.
    console = Console()
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) <= console.width:
        table.padding = (0, 1, 0, 0)
    for column, width in zip(table.columns, widths, strict=True):
        column.no_wrap = column.justify == "right" or width <= 10
    console.print(table)
