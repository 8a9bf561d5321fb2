"""The column to predict: classes, or numbers for a regression."""

import re

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.tables.cells import Cells
from conjugant.tables.grid import shown
from conjugant.tables.identifiers import numeric_identifier
from conjugant.tables.limits import MAX_CLASSES, check_limit
from conjugant.tables.options import Task
from conjugant.tables.preparation import varies
from conjugant.tables.roles import FEW_CATEGORIES, not_a_number, spelt_alike
from conjugant.tables.table import Column

_CLASS_NAME = re.compile(r"(?i)class|label|target|y|outcome|diagnosis|species")


def infer_task(cells: Cells) -> Task:
    """Few values that repeat are classes, and many numbers a regression. Between them, ask."""
    name, rows = shown(cells.name), len(cells.numbers)
    numbers = cells.numbers[~np.isnan(cells.numbers)]
    values, counts = np.unique(numbers if len(numbers) > rows / 2 else [], return_counts=True)
    if (values != np.rint(values)).any():
        if len(values) > min(FEW_CATEGORIES, rows / 2):
            return "regression"
    elif (task := whole_numbers_task(values, counts)) != "classification":
        if numeric_identifier(cells.name, cells.position, numbers)[0]:
            raise _like_an_identifier(cells)
        if task:
            return task
        raise InvalidInput(
            f"column {name} has {len(values):,} different whole numbers from {values[0]:g} to "
            f"{values[-1]:g}, which may be classes or amounts; set task to classification or "
            "regression, or name another target",
            "task",
        )
    if cells.distinct > max(rows / 2, 20):
        raise _like_an_identifier(cells)
    return "classification"


def whole_numbers_task(values: Array, counts: Array) -> Task | None:
    """From the distinct values and their counts, or None if they may be either."""
    if len(values) <= 20 or (len(values) <= 100 and float(np.median(counts)) >= 5):
        return "classification"
    # Classes are numbered without gaps, or else are few.
    return "regression" if len(values) > 100 and np.ptp(values) >= len(values) else None


def check_no_classes(last: str, inputs: dict[str, Array]) -> None:
    """A last column of amounts is plainly the target only if no other looks like the classes."""
    few = [
        name for name in inputs if len(np.unique(inputs[name][:5_000])) <= 30 < len(inputs[name])
    ]
    named = [name for name in few if _CLASS_NAME.fullmatch(name)]
    if named or (len(inputs) > 2 and few == list(inputs)[:1]):
        raise InvalidInput(
            f"the last column, {last}, holds amounts, and {shown((named or few)[0])} looks like "
            "classes; name the one to predict",
            "target",
        )


def _like_an_identifier(cells: Cells) -> InvalidInput:
    return InvalidInput(
        f"column {shown(cells.name)} has {cells.distinct:,} different values in "
        f"{len(cells.raw):,} rows, like an identifier; name the column to predict, "
        "or set task if it is this one",
        "target",
    )


def read_amounts(cells: Cells, lenient: bool) -> tuple[Column, Array]:
    """A regression's targets, NaN where a row has none. `lenient` takes words as missing."""
    name, present = shown(cells.name), cells.numbers[~np.isnan(cells.numbers)]
    if not len(present):
        raise InvalidInput(f"column {name} holds no numbers, which a regression needs", "task")
    if cells.words.any() and not lenient:
        raise not_a_number(cells, "list the column as numeric to skip all such rows")
    cells.one_unit()
    if not varies(present):
        raise InvalidInput(f"column {name} is {present[0]:g} in every row; name another", "target")
    if len(present) < 4:
        message = "training needs two, and validation and test one each"
        raise InvalidInput(f"{len(present)} rows are too few: {message}", "target")
    reason = f"numbers from {present.min():g} to {present.max():g}"
    return Column(cells.name, cells.position, "target", reason), cells.numbers


def read_classes(cells: Cells, as_given: bool) -> tuple[Column, Array]:
    """The classes, and each row's index into them. `as_given` waives doubts about spelling."""
    name = shown(cells.name)
    check_limit(cells.distinct, MAX_CLASSES, f"classes in {name}", "name another column", "target")
    labels, classes = cells.categories
    if len(classes) < 2:
        raise InvalidInput(
            f"column {name} has the one class {shown(classes[0])}; name the column of classes",
            "target",
        )
    if len(labels) < len(classes) + 2:
        raise InvalidInput(
            f"{len(labels)} rows are too few for the {len(classes)} classes in column {name}: "
            "training needs one of each, and validation and test one more each",
            "target",
        )
    if not as_given and (alike := spelt_alike(cells)):
        raise InvalidInput(
            f"{alike}; spell them alike, or list the column as categorical if they are two classes",
            "categorical",
        )
    if rare := [shown(classes[code]) for code in np.flatnonzero(np.bincount(labels) < 3)]:
        cells.grid.notes.append(
            f"Classes with too few rows to be in every split: {', '.join(rare[:10])}"
            f"{', …' if len(rare) > 10 else ''}. Training always has them."
        )
    reason = f"{len(classes)} classes"
    return Column(cells.name, cells.position, "target", reason, 0, classes), labels
