"""The way in: a table to train on, new rows to predict on, and data frames as files."""

import numpy as np
import pyarrow as pa

from conjugant.errors import InvalidInput
from conjugant.tables.cells import Cells
from conjugant.tables.formats import read_grid
from conjugant.tables.grid import Grid, find, folded, shown
from conjugant.tables.layout import Expected
from conjugant.tables.limits import check_encoded
from conjugant.tables.new_rows import read_inputs
from conjugant.tables.numerals import decimal_marks
from conjugant.tables.options import ReadOptions
from conjugant.tables.parquet import frame_to_bytes
from conjugant.tables.roles import Asked, read_input
from conjugant.tables.table import Column, Table
from conjugant.tables.target import infer_task, read_amounts, read_classes

__all__ = ["frame_to_bytes", "read_inputs", "read_table"]


def read_table(content: bytes, options: ReadOptions | None = None) -> Table:
    """Understand delimited text, an .xlsx workbook or a Parquet file.

    Raises InvalidInput or TooLarge, whose field is the option that settles the matter, or `file`.
    """
    options = options or ReadOptions()
    try:
        return _understand(read_grid(content, options, _named_in(options)), options)
    finally:
        pa.default_memory_pool().release_unused()  # A server would keep the peak for good.


def _named_in(options: ReadOptions) -> Expected:
    named = [options.target or "", *options.ignore, *options.categorical, *options.numeric]
    return Expected({folded(name) for name in named if name and not name.isdigit()})


def _understand(grid: Grid, options: ReadOptions) -> Table:
    used = grid.used_columns()
    if used < len(grid.columns):
        grid.notes.append(f"Skipped the empty columns after column {used}.")
        del grid.columns[used:], grid.names[used:]
    ignore, keep, categorical, numeric = (
        grid.listed(getattr(options, option), option)
        for option in ("ignore", "keep", "categorical", "numeric")
    )
    wanted = [index for index in range(used) if index not in ignore]
    if len(wanted) < 2:
        raise InvalidInput(
            f"a table needs inputs and a target, but there is {'one' if wanted else 'no'} column",
            "ignore" if ignore else "delimiter",
        )
    target = find(options.target, grid.names, "column", "target") if options.target else wanted[-1]
    for option, clash in (
        ("ignore", ignore & (keep | categorical | numeric | {target})),
        ("numeric", numeric & categorical),
    ):
        if clash:
            name = shown(grid.names[min(clash)])
            raise InvalidInput(f"column {name} is given another role too; choose one", option)

    def cells(index: int, decimal: str = ".") -> Cells:
        return Cells(grid, index, options.missing, options.not_missing, decimal)

    spellings = cells(target).missing_spellings(as_numbers=False)
    grid.drop(cells(target).absent, f"no value in column {shown(grid.names[target])}")
    if not grid.rows:
        raise InvalidInput(f"column {shown(grid.names[target])} is empty", "target")
    marks = decimal_marks(
        grid, [index for index in wanted if index not in categorical], options.decimal
    )
    source = cells(target, marks.get(target, "."))
    listed = (
        "regression" if target in numeric else "classification" if target in categorical else ""
    )
    if listed and options.task not in (None, listed):
        role = "numeric" if target in numeric else "categorical"
        message = f"column {shown(source.name)} is listed as {role}, which means {listed}"
        raise InvalidInput(f"{message}; choose one", "task")
    if (options.task or listed or infer_task(source)) == "regression":
        target_column, labels = read_amounts(source, target in numeric)
        grid.drop(np.isnan(labels), f"no number in column {shown(source.name)}")
        labels = labels[~np.isnan(labels)]
    else:
        target_column, labels = read_classes(source, target in categorical)
        graded = len(target_column.categories) > 4 and not source.words.any()
        if graded and not (options.task or listed):
            grid.notes.append(
                f"The numbers in column {shown(source.name)} are read as classes; "
                "if they are amounts, set task to regression."
            )

    columns, values = [], []
    for index, name in enumerate(grid.names):
        if index == target:
            columns.append(target_column)
        elif index in ignore:
            columns.append(Column(name, index + 1, "ignored", "listed in ignore"))
        else:
            source = cells(index, marks.get(index, "."))
            asked = Asked(index in keep, index in categorical, index in numeric)
            column, array = read_input(source, asked)
            columns.append(column)
            spellings |= source.missing_spellings(as_numbers=column.role == "numeric")
            if array is not None:
                values.append(array)
    if not values:
        reasons = [
            f"{shown(each.name)}: {each.reason}" for each in columns if each.role != "target"
        ]
        raise InvalidInput(f"no column is left as an input ({'; '.join(reasons[:5])})", "keep")
    if spellings:
        grid.notes.append(f"Read as missing: {', '.join(map(shown, sorted(spellings)))}.")
    table = Table(
        tuple(columns),
        tuple(values),
        labels,
        tuple(grid.notes),
        tuple(options.missing),
        tuple(options.not_missing),
        grid.lines,
        grid.unit,
    )
    check_encoded(table.rows, table.width)
    return table
