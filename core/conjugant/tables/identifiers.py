"""Telling identifiers from measurements.

A row number in a file sorted by class gives the answer away, and a measurement left out loses
information. So a column is left out only on firm signs; on weak ones it is used, with a warning.
"""

import re

import numpy as np

from conjugant.arrays import Array
from conjugant.tables.table import default_name

_ID_WORDS = {"id", "ids", "uuid", "guid", "identifier"}
# These name measurements too ("body mass index", "number of rooms"), so values must agree.
_LAST_WORDS = {"no", "nr", "num", "number", "code", "key", "serial", "idx"}
_WHOLE_NAMES = re.compile(r"index|row|rownames?|#|unnamed: \d+|__index_level_\d+__")
_FEW_VALUES = 20
_NEARLY_ALL = 0.85


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def _by_name(name: str, distinct: int, filled: int) -> str | None:
    words = _words(name)
    if _ID_WORDS & {words[0], words[-1]} and (distinct > _FEW_VALUES or distinct > filled / 2):
        return "its name says that it is an identifier"
    hinted = words[-1] in _LAST_WORDS or _WHOLE_NAMES.fullmatch(name.lower())
    if hinted and distinct >= _NEARLY_ALL * filled:
        return "it is named like an identifier, and nearly every row has its own value"
    return None


def text_identifier(name: str, distinct: int, filled: int) -> str | None:
    """Why this column of text is an identifier, if it is one."""
    if reason := _by_name(name, distinct, filled):
        return reason
    if (filled >= 8 and distinct >= _NEARLY_ALL * filled) or distinct > max(filled / 2, 50):
        return f"{distinct:,} different texts in {filled:,} rows, as identifiers or free text have"
    return None


def numeric_identifier(name: str, position: int, numbers: Array) -> tuple[str | None, str | None]:
    """Why these numbers are an identifier; or else, why they might be one."""
    if (numbers != np.rint(numbers)).any():
        return None, None
    count, distinct = len(numbers), len(np.unique(numbers))
    if reason := _by_name(name, distinct, count):
        return reason, None
    if _words(name)[-1] in _ID_WORDS:
        return None, "it is named like an identifier, though it has few values"
    if count < 5 or distinct < _NEARLY_ALL * count:
        return None, None

    unnamed = name == default_name(position)
    steps = np.diff(numbers)
    # Measurements drawn from so narrow a range would repeat.
    if np.ptp(numbers) < 1.1 * count and (count >= 20 or (steps == 1).all()):
        if unnamed or numbers.min() in (0, 1) or count > 100:
            return "it numbers the rows", None
        return None, "its values are consecutive, as row numbers are"
    ordered = count >= 20 and max((steps > 0).mean(), (steps < 0).mean()) > 0.75
    # Prices and the like are large too, but tend to be round.
    code_like = np.median(numbers) >= 1e5 and (numbers % 10 == 0).mean() < 0.4
    if unnamed and position == 1 and count >= 20 and (ordered or code_like):
        return "it comes first, with a whole number of its own in nearly every row", None
    if ordered or code_like or (position == 1 and count >= 20):
        return None, "nearly every row has its own whole number, as with an identifier"
    return None, None
