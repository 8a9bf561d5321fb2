"""From a grid to a table: its target, then its inputs, less those that give the answer away."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.tables import leaks
from conjugant.tables.cells import Cells
from conjugant.tables.choices import Choices
from conjugant.tables.grid import Grid, shown
from conjugant.tables.limits import check_encoded
from conjugant.tables.numerals import decimal_marks
from conjugant.tables.options import ReadOptions
from conjugant.tables.roles import Asked, left_out, read_input
from conjugant.tables.table import Column, Table
from conjugant.tables.target import check_no_classes, infer_task, read_amounts, read_classes


def understand(grid: Grid, options: ReadOptions) -> Table:
    chosen = Choices(grid, options)
    target, name = chosen.target, shown(grid.names[chosen.target])
    marks: dict[int, str] = {}

    def cells(index: int) -> Cells:
        return Cells(grid, index, options.missing, options.not_missing, marks.get(index, "."))

    spellings = cells(target).missing_spellings(as_numbers=False)
    grid.drop(cells(target).absent, f"no value in column {name}")
    if not grid.rows:
        raise InvalidInput(f"column {name} is empty", "target")
    numeric = [index for index in chosen.wanted if index not in chosen.categorical]
    marks |= decimal_marks(grid, numeric, options.decimal)

    answers = _other_targets(grid, chosen, cells, bool(options.target))
    columns: dict[int, Column] = {}
    source = cells(target)
    if (chosen.task or infer_task(source)) == "regression":
        columns[target], labels = read_amounts(source, target in chosen.numeric)
        grid.drop(np.isnan(labels), f"no number in column {name}")
        labels = labels[~np.isnan(labels)]
    else:
        columns[target], labels = read_classes(source, target in chosen.categorical)
        if len(columns[target].categories) > 4 and not source.words.any() and not chosen.task:
            grid.notes.append(
                f"The numbers in column {name} are read as classes; "
                "if they are amounts, set task to regression."
            )

    values: dict[int, Array] = {}
    for index in range(len(grid.columns)):
        if index in chosen.ignore:
            columns[index] = Column(grid.names[index], index + 1, "ignored", "listed in ignore")
        elif index in answers and index not in chosen.keep:
            columns[index] = left_out(cells(index), "leak", answers[index])
        elif index in grid.aside and index not in chosen.used and index != target:
            columns[index] = left_out(cells(index), "identifier", grid.aside[index])
        elif index != target:
            source = cells(index)
            asked = Asked(
                *(index in each for each in (chosen.keep, chosen.categorical, chosen.numeric))
            )
            columns[index], array = read_input(source, asked)
            spellings |= source.missing_spellings(as_numbers=columns[index].role == "numeric")
            if array is not None:
                values[index] = array
    copies = leaks.class_copies if columns[target].categories else leaks.amount_copies
    for index, reason in copies(labels, values).items():
        if index not in chosen.keep:
            columns[index] = left_out(cells(index), "leak", reason)
            del values[index]
    ordered = tuple(columns[index] for index in sorted(columns))
    if not values:
        reasons = [
            f"{shown(each.name)}: {each.reason}" for each in ordered if each.role != "target"
        ]
        raise InvalidInput(f"no column is left as an input ({'; '.join(reasons[:5])})", "keep")

    if not (options.target or chosen.task or grid.targets or columns[target].categories):
        check_no_classes(name, {grid.names[index]: array for index, array in values.items()})
    if spellings:
        grid.notes.append(f"Read as missing: {', '.join(map(shown, sorted(spellings)))}.")
    if duplicates := leaks.count_duplicates(labels, list(values.values())):
        grid.notes.append(
            f"Exact duplicates of an earlier row: {duplicates:,} of {len(labels):,}. "
            "They stay, so a test row may also be a training row."
        )
    missing = tuple(options.missing), tuple(options.not_missing)
    arrays = tuple(values.values())
    table = Table(ordered, arrays, labels, tuple(grid.notes), *missing, grid.lines, grid.unit)
    check_encoded(table.rows, table.width)
    return table


def _other_targets(
    grid: Grid, chosen: Choices, cells: Callable[[int], Cells], is_named: bool
) -> dict[int, str]:
    """The other columns of a target that has several. One-hot ones become one column of classes."""
    target = chosen.target
    declared = grid.targets if target in grid.targets else []
    group: list[int] = []
    if chosen.task != "regression" and leaks.indicator(cells(target)) is not None:
        marks = {}
        for index in declared or range(len(grid.columns)):
            # An unreadable column is refused later, unless it is ignored.
            with suppress(InvalidInput):
                if (mark := leaks.indicator(cells(index))) is not None:
                    marks[index] = mark
        group = leaks.one_hot_group(target, marks)
    # Beside a column of 0 and 1, its opposite is a mere copy, and the classes keep their labels.
    if len(group) > (1 if declared else 2):
        if not set(group) & (chosen.ignore | chosen.keep - {target}):
            names = [grid.names[index] for index in group]
            classes = np.argmax([marks[index] for index in group], axis=0)
            grid.columns[target] = pa.chunked_array([pa.array(names).take(classes)])
            grid.notes.append(
                f"The {len(group)} one-hot columns from {shown(names[0])} to {shown(names[-1])} "
                "are one target, and name its classes. To predict one alone, ignore the others."
            )
        return dict.fromkeys({*group, *declared} - {target}, "it is part of the one-hot target")
    if len(set(declared) - chosen.ignore) > 1 and not is_named:
        outputs = ", ".join(shown(grid.names[index]) for index in declared[:10])
        raise InvalidInput(f"the file has several outputs ({outputs}); name one", "target")
    return {index: "it is another of the file's outputs" for index in declared if index != target}
