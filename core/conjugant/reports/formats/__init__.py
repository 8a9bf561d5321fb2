"""Files streamed from rows, and answers laid out for people to read."""

from conjugant.reports.formats.columns import Batch, Columns, Picked, infer_columns
from conjugant.reports.formats.ranked import (
    problems_table,
    ranking_table,
    settings_table,
    tuning_table,
)
from conjugant.reports.formats.readable import comparison_table, summary_table
from conjugant.reports.formats.run_list import RunColumn, run_columns
from conjugant.reports.formats.writers import FORMATS, Format, write, write_table
from conjugant.reports.text_table import TextTable

__all__ = [
    "FORMATS",
    "Batch",
    "Columns",
    "Format",
    "Picked",
    "RunColumn",
    "TextTable",
    "comparison_table",
    "infer_columns",
    "problems_table",
    "ranking_table",
    "run_columns",
    "settings_table",
    "summary_table",
    "tuning_table",
    "write",
    "write_table",
]
