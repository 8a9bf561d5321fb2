"""The way in: a table to train on, new rows to predict on, and data frames as files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from conjugant.errors import InvalidInput
from conjugant.tables.choices import by_name
from conjugant.tables.formats import read_grid
from conjugant.tables.grid import Grid, folded
from conjugant.tables.layout import Expected
from conjugant.tables.new_rows import read_inputs
from conjugant.tables.options import ReadOptions
from conjugant.tables.parquet import frame_to_bytes
from conjugant.tables.table import Table
from conjugant.tables.understanding import understand

__all__ = ["Attempt", "attempt", "frame_to_bytes", "read_inputs", "read_table"]

_SAMPLE_ROWS = 3


@dataclass
class Attempt:
    """As much of a file as could be read."""

    options: ReadOptions  # Those in force, with columns by name once these are known.
    samples: dict[str, list[str]] = field(default_factory=dict)  # Each column's first cells.
    outcome: Table | InvalidInput = field(init=False)

    @property
    def table(self) -> Table:
        if isinstance(self.outcome, InvalidInput):
            raise self.outcome
        return self.outcome


def read_table(content: bytes, options: ReadOptions | None = None) -> Table:
    """Understand a file of any format that is read.

    Raises InvalidInput or TooLarge, whose field is the option that settles the matter, or `file`.
    """
    return attempt(content, options or ReadOptions(), {}).table


def attempt(content: bytes, given: ReadOptions, earlier: Mapping[str, Any]) -> Attempt:
    """Read a file that replaces one whose options were `earlier`. They hold unless given anew."""
    recalled = {key: value for key, value in earlier.items() if key not in given.stated()}
    result = Attempt(ReadOptions(**recalled, **given.stated()))
    try:
        grid = _read_grid(content, result.options, "encoding" in recalled)
        if (used := grid.used_columns()) < len(grid.columns):
            grid.notes.append(f"Skipped the empty columns after column {used}.")
            del grid.columns[used:], grid.names[used:]
        for name, cells in zip(grid.names, zip(*grid.head(_SAMPLE_ROWS), strict=True), strict=True):
            result.samples[name] = ["" if cell is None else str(cell)[:40] for cell in cells]
        result.options = result.options.model_copy(update=by_name(grid, given, earlier))
        if kept := [key for key in recalled if key in result.options.stated()]:
            grid.notes.append(f"Options kept from the last upload: {', '.join(kept)}.")
        result.outcome = understand(grid, result.options)
        if result.options.task:  # It is remembered for this column, and no other.
            result.options = result.options.model_copy(update={"target": result.table.target.name})
    except InvalidInput as error:
        kept_too = f" (kept from the last upload: {', '.join(recalled)}; forget drops them)"
        result.outcome = type(error)(error.message + kept_too * bool(recalled), error.field)
    finally:
        pa.default_memory_pool().release_unused()  # A server would keep the peak for good.
    return result


def _read_grid(content: bytes, options: ReadOptions, encoding_is_recalled: bool) -> Grid:
    named = [options.target or "", *options.ignore, *options.categorical, *options.numeric]
    expected = Expected({folded(name) for name in named if name and not name.isdigit()})
    if encoding_is_recalled:  # It was another file's, and would garble one saved as UTF-8 since.
        try:
            return read_grid(content, options.model_copy(update={"encoding": None}), expected)
        except InvalidInput as error:
            if error.field != "encoding":
                raise
    return read_grid(content, options, expected)
