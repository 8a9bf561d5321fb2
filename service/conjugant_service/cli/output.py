"""Data on stdout, as a table, JSON or CSV; remarks on stderr."""

import json
import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from conjugant.reports.text_table import TextTable

Row = Mapping[str, Any]

FOLDED_WIDTH = 16  # longer text may fold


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


def show_table(table: TextTable) -> None:
    _print_table(table)
    for text in table.notes:
        note(text)


def show_rows(rows: Sequence[Row], empty: str) -> None:
    """Plain rows as a table, without the columns that hold nothing."""
    if not rows:
        remark(empty)
        return
    header = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    numeric = [any(type(row[name]) in (int, float) for row in rows) for name in header]
    _print_table(
        TextTable(header, numeric, [[_cell(r[name]) for name in header] for r in rows], [])
    )


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _print_table(content: TextTable) -> None:
    """No number is ever cut: text folds, and columns that do not fit go into a table below."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console, header, numeric, rows = Console(), content.header, content.numeric, content.rows
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    least = [
        w if is_number else min(w, FOLDED_WIDTH)
        for w, is_number in zip(widths, numeric, strict=True)
    ]
    for number, columns in enumerate(content.parts(least, 1, console.width)):
        roomy = sum(widths[at] + 2 for at in columns) - 2 <= console.width
        table = Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, int(roomy), 0, 0)
        )
        for at in columns:
            table.add_column(
                Text(printable(header[at])),
                justify="right" if numeric[at] else "left",
                overflow="fold",
                no_wrap=widths[at] == least[at],
            )
        for row in rows:
            styles = ("bold" * content.is_best(at, row[at]) for at in columns)
            table.add_row(*map(Text, (printable(row[at]) for at in columns), styles))
        console.print(*[""] * (number > 0), table)
