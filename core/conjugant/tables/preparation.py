"""Splitting a table, and turning its rows into a network's inputs."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.tables.limits import MAX_CATEGORIES
from conjugant.tables.table import Column, Table, check_format

FORMAT = 2  # the first had no units
# Rows encoded at a time, so that the scratch space stays in the cache.
_CHUNK_ROWS = 4096
# In standard deviations. A wild value in a new row must not overflow single precision.
_FARTHEST = 1e6


def split_sizes(
    class_counts: Sequence[int], validation: float, test: float
) -> tuple[int, int, int]:
    """The number of training, validation and test rows, which no seed changes."""
    train_rows, validation_rows, test_rows = _allot(class_counts, validation, test).sum(axis=1)
    return int(train_rows), int(validation_rows), int(test_rows)


def split_rows(
    table: Table, rng: np.random.Generator, validation: float, test: float
) -> tuple[Array, Array, Array]:
    """Training, validation and test rows, each in the file's order. Classes are stratified."""
    counts = table.class_counts or [table.rows]
    allotted = _allot(counts, validation, test)
    order = rng.permutation(table.rows)
    if table.classes:
        order = order[np.argsort(table.labels[order], kind="stable")]
    split = np.empty(table.rows, np.int8)
    split[order] = np.repeat(np.tile([0, 1, 2], len(counts)), allotted.T.ravel())
    return np.flatnonzero(split == 0), np.flatnonzero(split == 1), np.flatnonzero(split == 2)


def _allot(class_counts: Sequence[int], validation: float, test: float) -> Array:
    """Rows for each split and class, by largest remainder. Training keeps one of every class."""
    if not (validation >= 0 and test >= 0 and validation + test < 1):
        raise InvalidInput(
            "the validation and test shares must be 0 or more and add up to less than 1",
            "validation",
        )
    counts = np.asarray(class_counts, np.int64)
    spare = np.maximum(counts - 1, 0)
    if spare.sum() < (validation > 0) + (test > 0):
        raise InvalidInput("too few rows to hold any out from training", "validation")
    held = []
    for share, reserved in ((test, validation > 0), (validation, False)):
        size = min(max(round(share * counts.sum()), share > 0), spare.sum() - reserved)
        due = share * counts
        taken = np.minimum(due.astype(np.int64), spare)
        while excess := taken.sum() - size:
            if excess > 0:
                taken[np.argmax(taken)] -= 1
            else:
                taken[np.argmax(np.where(taken < spare, due - taken, -np.inf))] += 1
        spare = spare - taken
        held.append(taken)
    return np.stack([counts - held[0] - held[1], held[1], held[0]])


def varies(numbers: Array) -> bool:
    """Whether they differ by more than rounding, which standardising would blow up."""
    size, spread = float(np.abs(numbers).max()), float(np.ptp(numbers))
    if size < 1e-13:  # What is left of 0.1 + 0.2 - 0.3 is a few whole steps of a double near 1.
        return spread > 0 and bool((numbers * 2.0**60 % 1).any())
    if spread > 3e-7 * size or (numbers == np.rint(numbers)).all():
        return spread > 0
    # Single precision's rounding leaves few values; measurements that close together have many.
    return spread > 1e-13 * size and (size > 1e4 or len(np.unique(numbers)) > 3)


@dataclass(frozen=True)
class Encoder:
    """How one column becomes `width` inputs, the last of which marks missing cells if `flagged`.

    Numbers are filled and standardised. Categories get one input each; a category that training
    did not see sets none.
    """

    position: int
    width: int
    flagged: bool
    categories: list[str] | None = None
    dtype: str = "float64"
    fill: float = 0.0
    mean: float = 0.0
    scale: float = 1.0
    percent: bool = False
    comma: bool = False
    unit: str = ""

    @classmethod
    def fit(cls, column: Column, values: Array) -> "Encoder":
        shape = column.position, column.width, column.missing > 0
        if column.role == "categorical":
            counts = np.bincount(values[values >= 0], minlength=len(column.categories))
            commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])
            return cls(*shape, [column.categories[code] for code in commonest if counts[code]])
        numbers = values.astype(np.float64)
        absent = np.isnan(numbers)
        fill = 0.0 if absent.all() else float(np.median(numbers[~absent]))
        numbers[absent] = fill
        # What never varied in training taught the network nothing, so it stays at 0.
        scale = 1 / max(float(numbers.std()), 1e-300) if varies(numbers) else 0.0
        mean, spelling = float(numbers.mean()), (column.percent, column.comma, column.unit)
        return cls(*shape, None, values.dtype.name, fill, mean, scale, *spelling)

    def slots(self, categories: Sequence[str]) -> Array:
        """The input that each of these categories sets, or -1; then that of a missing cell."""
        known = {category: slot for slot, category in enumerate(self.categories or ())}
        missing = self.width - 1 if self.flagged else -1
        return np.array([*(known.get(category, -1) for category in categories), missing])

    def write(self, values: Array, slots: Array, inputs: Array) -> None:
        """Fill zeroed `inputs`, which has one row for each input and one column for each value."""
        if self.categories is not None:
            chosen = slots[values]
            known = np.flatnonzero(chosen >= 0)
            inputs[chosen[known], known] = 1
            return
        absent = np.isnan(values)
        numbers = values.astype(np.float64)
        numbers[absent] = self.fill
        inputs[0] = ((numbers - self.mean) * self.scale).clip(-_FARTHEST, _FARTHEST)
        if self.flagged:
            inputs[1] = absent


@dataclass(frozen=True)
class Preparation:
    """All that is needed to turn raw rows into inputs, and outputs into the original labels."""

    encoders: list[Encoder]
    classes: list[str]
    names: list[str]  # Of all the training file's columns.
    target: int  # Its position from 1.
    missing: list[str]
    not_missing: list[str]

    @property
    def width(self) -> int:
        return sum(encoder.width for encoder in self.encoders)

    @property
    def labels(self) -> tuple[str | float | bool, ...]:
        """The classes as numbers or truth values, where all of them are spelt as Python would."""
        if self.classes == ["False", "True"]:
            return False, True
        for kind in (int, float):
            with suppress(ValueError):
                if all(
                    str(kind(text)) == text and math.isfinite(float(text)) for text in self.classes
                ):
                    return tuple(map(kind, self.classes))
        return tuple(self.classes)

    @classmethod
    def fit(cls, table: Table, train_rows: Array) -> "Preparation":
        """Learn the scaling, filling and encoding from these rows alone."""
        return cls(
            [
                Encoder.fit(column, values[train_rows])
                for column, values in zip(table.inputs, table.values, strict=True)
            ],
            list(table.classes),
            [column.name for column in table.columns],
            table.target.position,
            list(table.missing),
            list(table.not_missing),
        )

    def transform(self, table: Table, rows: Array) -> Array:
        """The network's inputs for these rows, in single precision, one row each."""
        return self.encode(table.values, [column.categories for column in table.inputs], rows)

    def encode(
        self, values: Sequence[Array], categories: Sequence[Sequence[str]], rows: Array
    ) -> Array:
        """The same for loose input columns, held as a table holds them."""
        slots = [each.slots(names) for each, names in zip(self.encoders, categories, strict=True)]
        inputs = np.empty((len(rows), self.width), np.float32)
        for start in range(0, len(rows), _CHUNK_ROWS):
            chunk = rows[start : start + _CHUNK_ROWS]
            scratch = np.zeros((inputs.shape[1], len(chunk)), np.float32)
            first = 0
            for encoder, column, lookup in zip(self.encoders, values, slots, strict=True):
                encoder.write(column[chunk], lookup, scratch[first : first + encoder.width])
                first += encoder.width
            inputs[start : start + _CHUNK_ROWS] = scratch.T
        return inputs

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT} | asdict(self), allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> "Preparation":
        stored = json.loads(text)
        check_format(stored, FORMAT, "model")
        del stored["format"]
        return cls(**stored | {"encoders": [Encoder(**item) for item in stored["encoders"]]})
