"""Checking a statistic's arguments, and turning its arrays into strict JSON."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput, unknown
from conjugant.results.answers import Row


def check_choice(field: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise unknown(field, value, choices, field)


def check_at_least(field: str, value: int | None, least: int) -> None:
    if value is not None and value < least:
        raise InvalidInput(f"must be at least {least}, not {value}", field)


def plain(values: Array) -> list[Any]:
    """Python scalars, with None for what is not finite."""
    if values.dtype.kind != "f":
        return values.tolist()
    scalars = values.astype(object)
    scalars[~np.isfinite(values)] = None
    return scalars.tolist()


def records(keys: Sequence[Mapping[str, Any]], columns: Mapping[str, Array]) -> list[Row]:
    """One flat item for each key, with its entry of every column."""
    rows = zip(*map(plain, columns.values()), strict=True)
    return [
        {**key, **dict(zip(columns, row, strict=True))} for key, row in zip(keys, rows, strict=True)
    ]
