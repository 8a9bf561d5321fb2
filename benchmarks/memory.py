"""`scale` on SQLite alone, which is enough for the bound on memory."""

from benchmarks.report import show_columns
from benchmarks.scale import measure


def main():
    show_columns("A million short runs", SQLite=measure(None))
