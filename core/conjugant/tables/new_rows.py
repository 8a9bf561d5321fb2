"""Reading raw rows for a trained model, with the preparation that it was trained with."""

import warnings
from collections.abc import Sequence

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.tables.cells import Cells, category, plain_number
from conjugant.tables.formats import read_grid
from conjugant.tables.grid import Grid, folded, has_names, match_name, shown
from conjugant.tables.layout import Expected
from conjugant.tables.limits import check_encoded
from conjugant.tables.numerals import decimal_marks
from conjugant.tables.options import ReadOptions
from conjugant.tables.preparation import Preparation
from conjugant.tables.roles import not_a_number


def read_inputs(
    content: bytes, preparation: Preparation, options: ReadOptions | None = None
) -> Array:
    """A file of raw rows as a trained network's inputs, one row for each of its data rows.

    Columns are matched by name if both files name them, and otherwise by position. The columns'
    roles are those of training, so of the options that list columns only `numeric` applies.
    """
    options = options or ReadOptions()
    encoders = preparation.encoders
    known = {folded(text) for encoder in encoders for text in encoder.categories or ()}
    known |= set(map(folded, preparation.classes))
    grid = read_grid(content, options, Expected(set(map(folded, preparation.names)), known, True))
    check_encoded(grid.rows, preparation.width)
    indices = _locate_inputs(grid, preparation)
    pairs = list(zip(indices, encoders, strict=True))
    numeric = [index for index, each in pairs if each.categories is None]
    marks = decimal_marks(grid, numeric, options.decimal, any(each.comma for each in encoders))
    lenient = grid.listed(options.numeric, "numeric")
    missing = [*preparation.missing, *options.missing]
    not_missing = [*preparation.not_missing, *options.not_missing]

    values: list[Array] = []
    categories: list[list[str]] = []
    doubts = [note for note in grid.notes if note.startswith("Skipped")]
    for index, encoder in pairs:
        cells = Cells(grid, index, missing, not_missing, marks.get(index, "."))
        if encoder.categories is not None:
            codes, found = cells.categories
            values.append(codes)
            categories.append(_respelt(found, encoder.categories))
            if unseen := sorted(set(categories[-1]) - set(encoder.categories)):
                examples = ", ".join(map(shown, unseen[:5]))
                doubts.append(
                    f"The model has no input for {examples} in column {shown(cells.name)}."
                )
            continue
        if cells.words.any() and index not in lenient:
            raise not_a_number(cells, "list the column as numeric to take all such as missing")
        if "%" in cells.symbols and not encoder.percent:
            message = f"column {shown(cells.name)} has per cent signs, and training's had none"
            raise InvalidInput(f"{message}; write its numbers as they were there", "file")
        if cells.units not in ([], [encoder.unit]):
            raise InvalidInput(
                f"column {shown(cells.name)} has {' and '.join(cells.units)}, and training's had "
                f"{encoder.unit or 'no unit'}; write its numbers as they were there",
                "file",
            )
        # Rounded as in training, so that a training row gives the very same inputs.
        largest = np.finfo(encoder.dtype).max
        values.append(cells.numbers.clip(-largest, largest).astype(encoder.dtype))
        categories.append([])
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return preparation.encode(values, categories, np.arange(grid.rows))


def _locate_inputs(grid: Grid, preparation: Preparation) -> list[int]:
    """For each of the model's input columns, its index in this file."""
    names, target = preparation.names, preparation.target - 1
    inputs = [encoder.position - 1 for encoder in preparation.encoders]
    if has_names(grid.names) and has_names(names):
        found = {names[index]: match_name(names[index], grid.names) for index in inputs}
        if lacking := [shown(name) for name, index in found.items() if index is None]:
            raise InvalidInput(
                f"the model needs columns that the file lacks: {', '.join(lacking[:10])}"
                f"{', …' if len(lacking) > 10 else ''}; name them as in training",
                "file",
            )
        return [index for index in found.values() if index is not None]
    layouts = {
        len(inputs): list(range(len(inputs))),
        len(names) - 1: [index - (index > target) for index in inputs],
        len(names): inputs,
    }
    # Empty columns at the end are closing delimiters, or inputs that are missing in every row.
    fitting = [
        layouts[count]
        for count in range(grid.used_columns(), len(grid.columns) + 1)
        if count in layouts
    ]
    if fitting and all(layout == fitting[0] for layout in fitting):
        return fitting[0]
    if fitting:
        raise InvalidInput(
            "the rows end in an empty field, so it is unclear which columns they hold; "
            "add a header, write ? for a missing value, or remove the closing delimiter",
            "file",
        )
    raise InvalidInput(
        f"the file has {len(grid.columns)} columns, which go by position; give all {len(names)} "
        f"of the training file, the {len(names) - 1} without the target, "
        f"or the {len(inputs)} inputs alone",
        "file",
    )


def _respelt(found: Sequence[str], known: Sequence[str]) -> list[str]:
    """Categories in training's spelling, since spreadsheets turn true into TRUE and 01 into 1."""

    def key(text: str) -> str | float:
        number = plain_number(category(folded(text)))
        return folded(text) if number is None else number

    exact, alike = set(known), {key(text): text for text in known}
    return [text if text in exact else alike.get(key(text), text) for text in found]
