"""Deciding what each input column is, and saying why."""

import re
from dataclasses import dataclass

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.tables.cells import Cells
from conjugant.tables.grid import folded, shown
from conjugant.tables.identifiers import numeric_identifier, text_identifier
from conjugant.tables.limits import MAX_CATEGORIES
from conjugant.tables.numerals import is_number
from conjugant.tables.preparation import varies
from conjugant.tables.table import Column, Role

_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|\d\d?\.?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}|[^\W\d]{3,9}\.? \d\d?, \d{4})([ T].*)?"
    r"|\d\d?:\d\d:\d\d(\.\d+)?"
)
FEW_CATEGORIES = 10


@dataclass(frozen=True)
class Asked:
    """Which of the options of these names list a column."""

    keep: bool
    categorical: bool
    numeric: bool


def spelt_alike(cells: Cells) -> str | None:
    """Cite two categories that differ only in case, letter width or a full stop."""
    codes, categories = cells.categories
    seen: dict[str, int] = {}
    for code, category in enumerate(categories):
        key = folded(category).rstrip(".")
        # Single letters in two cases are codes, not slips.
        if len(key) > 1 and (twin := seen.setdefault(key, code)) != code:
            rare, usual = sorted((code, twin), key=lambda each: (codes == each).sum())
            return f"{cells.cite(int((codes == rare).argmax()))}, beside {shown(categories[usual])}"
    return None


def read_input(cells: Cells, asked: Asked) -> tuple[Column, Array | None]:
    """A column's role, and its values if it is an input."""
    if cells.absent.all():
        return left_out(cells, "empty", "it has no values"), None
    if asked.numeric or (not asked.categorical and _holds_numbers(cells)):
        return _read_numbers(cells, asked)
    return _read_categories(cells, asked)


def _holds_numbers(cells: Cells) -> bool:
    """Whether the column is numeric. A few words among numbers are refused, not guessed at."""
    words, numbers = cells.words.sum(), (~np.isnan(cells.numbers)).sum()
    if not words or (numbers < words and cells.is_text):
        return bool(numbers and not words)
    different = len(cells.raw.filter(cells.words).unique())
    levels = cells.distinct <= FEW_CATEGORIES and words >= 3 * different  # 2, 3, 4, "5more"
    codes = different > 20 and words > numbers / 10  # "113803", "PC 17599"
    first = int(cells.words.argmax())
    if cells.is_text and (levels or codes) and not is_number(cells.raw[first].as_py()):
        cells.grid.notes.append(f"Read as text, not as numbers, because {cells.cite(first)}.")
        return False
    raise not_a_number(cells, "list the column as numeric, categorical or in ignore")


def not_a_number(cells: Cells, other_mend: str) -> InvalidInput:
    row = int(cells.words.argmax())
    value = str(cells.raw[row].as_py())
    if is_number(value) and "e" not in value.lower():
        return InvalidInput(
            f"{cells.cite(row)}, which does not fit the decimal mark in use; "
            "write all numbers alike, or set decimal",
            "decimal",
        )
    return InvalidInput(
        f"{cells.cite(row)}, which is not a finite number; mend it, list it as missing, "
        f"or {other_mend}",
        "missing",
    )


def _read_numbers(cells: Cells, asked: Asked) -> tuple[Column, Array | None]:
    notes, name = cells.grid.notes, shown(cells.name)
    present = cells.numbers[~np.isnan(cells.numbers)]
    missing = len(cells.numbers) - len(present)
    if not len(present):
        raise InvalidInput(f"column {name} holds no numbers", "numeric")
    if cells.words.any():
        first = cells.cite(int(cells.words.argmax()))
        notes.append(f"{cells.words.sum():,} cells that are no numbers count as missing; {first}.")
    unit = cells.one_unit()
    if not missing and not varies(present):
        rounding = ", but for rounding" if np.ptp(present) else ""
        return left_out(cells, "constant", f"every row has the same value{rounding}"), None
    if not (asked.keep or asked.numeric):
        reason, doubt = numeric_identifier(cells.name, cells.position, present)
        if reason:
            return left_out(cells, "identifier", reason), None
        if doubt:
            notes.append(f"Column {name} is an input, but {doubt}; if it is one, use ignore.")
    # Single precision halves the table, but would blur small changes of a large value.
    size = np.abs(present).max()
    single = 1e-30 < size < 1e30 and size <= 1e3 * present.std()
    reason = f"numbers from {present.min():g} to {present.max():g}"
    spelling = unit == "%", cells.decimal == ",", "".join(cells.units)
    column = Column(cells.name, cells.position, "numeric", reason, missing, (), *spelling)
    return column, cells.numbers.astype(np.float32) if single else cells.numbers


def _read_categories(cells: Cells, asked: Asked) -> tuple[Column, Array | None]:
    notes, absent = cells.grid.notes, cells.absent
    missing = int(absent.sum())
    if not (asked.keep or asked.categorical):
        sample = cells.raw.filter(~absent)[:200].to_pylist()
        if sum(bool(_DATE.fullmatch(text)) for text in sample) > 0.9 * len(sample):
            return left_out(cells, "date", "it holds dates or times"), None
        if reason := text_identifier(cells.name, cells.distinct, len(absent) - missing):
            return left_out(cells, "identifier", reason), None
    codes, categories = cells.categories
    if len(categories) == 1 and not missing:
        return left_out(cells, "constant", "every row has the same value"), None
    if alike := spelt_alike(cells):
        notes.append(f"Kept as two categories: {alike}.")
    if len(categories) > MAX_CATEGORIES:
        notes.append(
            f"Column {shown(cells.name)} has {len(categories):,} categories; only the "
            f"{MAX_CATEGORIES} commonest in a run's training rows get an input."
        )
    reason = f"{len(categories):,} categories"
    return Column(cells.name, cells.position, "categorical", reason, missing, categories), codes


def left_out(cells: Cells, role: Role, reason: str) -> Column:
    remedy = " To use it, list it in keep." if role in ("identifier", "date", "leak") else ""
    cells.grid.notes.append(f"Left out column {shown(cells.name)}: {reason}.{remedy}")
    return Column(cells.name, cells.position, role, reason, int(cells.absent.sum()))
