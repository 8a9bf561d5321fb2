"""Figures as Markdown tables, ready for the performance page."""

import statistics
import time

from conjugant.reports.formats import TextTable, write_table


def show(title, header, rows):
    right = [column > 0 for column in range(len(header))]
    table = TextTable(header, right, [[str(cell) for cell in row] for row in rows], [])
    print(f"\n{title}\n\n{write_table('markdown', table)}", flush=True)


def show_columns(title, **columns):
    """Each column has a figure for each row's name."""
    names = next(iter(columns.values()))
    rows = [[name, *(column[name] for column in columns.values())] for name in names]
    show(title, ["", *columns], rows)


def median_seconds(action, repeats=5):
    def once():
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(repeats))
