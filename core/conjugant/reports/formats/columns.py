"""The declared columns of a file, and the batches that fill them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from conjugant.arrays import Array

Columns: TypeAlias = Mapping[str, type]
"""Each column's name and its type: bool, int, float or str."""

Row: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Picked:
    """A column of few distinct values, and each row's position among them."""

    values: Sequence[Any]
    positions: Array

    def __len__(self) -> int:
        return len(self.positions)


Batch: TypeAlias = Sequence[Row] | Mapping[str, Array | Sequence[Any] | Picked]
"""Some rows, or some columns of equal length. What a batch lacks is null."""


def rows_at_once(columns: Columns, cells: int = 120_000) -> int:
    """The rows of a batch, which as text may take a hundred bytes a cell while it is written."""
    return max(cells // len(columns), 1)


def infer_columns(rows: Iterable[Row]) -> dict[str, type]:
    """Every column that any row has, with the narrowest type that holds all its values."""
    seen: dict[str, set[type]] = {}
    for row in rows:
        for name, value in row.items():
            seen.setdefault(name, set()).add(float if isinstance(value, float) else type(value))
    return {name: _common_type(types - {type(None)}) for name, types in seen.items()}


def _common_type(types: set[type]) -> type:
    if types in ({bool}, {int}):
        return next(iter(types))
    return float if types <= {int, float} else str


def as_text(value: Any) -> str | None:
    """A value of a text column, which may mix kinds as `hidden` does with 12 and "16x8"."""
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value) if isinstance(value, bool | dict | list) else str(value)
