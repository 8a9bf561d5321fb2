"""Matching text in any case, with the same answer on both databases.

SQLite's LIKE folds ASCII alone, and Postgres's ILIKE whatever its locale knows. So every spelling
of each letter is written out in a regular expression, which both read alike.
"""

import re
import string
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement

from conjugant.errors import InvalidInput
from conjugant.text import LONGEST_NAME

CASED_CHARACTERS = 0x20000  # no later character has a case


def contains(column: ColumnElement[Any], text: str, field: str) -> ColumnElement[bool]:
    return _matches(column, _pattern(text, field))


def lists(column: ColumnElement[Any], items: list[str], field: str) -> ColumnElement[bool]:
    """Whether a text of items with commas between holds one of these, whole."""
    _check_length("".join(items), field)
    either = "|".join(_pattern(" ".join(item.split()), field) for item in items)
    return _matches(column, f"(?:^|,)(?:{either})(?:,|$)")


def _matches(column: ColumnElement[Any], pattern: str) -> ColumnElement[bool]:
    # SQLite calls Python for each match, which the first test spares the rows without a text.
    return column.is_not(None) & column.regexp_match(pattern)


def _check_length(text: str, field: str) -> None:
    if len(text) > LONGEST_NAME:
        raise InvalidInput(f"may have {LONGEST_NAME} characters", field)


def _pattern(text: str, field: str) -> str:
    _check_length(text, field)
    several = sorted((each for each in _spellings() if len(each) > 1), key=len, reverse=True)
    folded = unicodedata.normalize("NFC", text).casefold()
    return "".join(map(_any_spelling, re.findall("|".join([*several, "."]), folded)))


def _any_spelling(folded: str) -> str:
    """Of one letter, or of the several that one folds to, as ß does to ss."""
    letters = [folded] * (len(folded) == 1) + _spellings().get(folded, [])
    forms = {unicodedata.normalize(form, each) for each in letters for form in ("NFC", "NFD")}
    spelt = [f"\\{each}" if each in string.punctuation else each for each in {*letters, *forms}]
    if len(folded) > 1:
        spelt.append("".join(map(_any_spelling, folded)))
    return f"(?:{'|'.join(sorted(spelt))})"


@cache
def _spellings() -> dict[str, list[str]]:
    """The characters that fold to each text."""
    found = defaultdict(list)
    for character in map(chr, range(CASED_CHARACTERS)):
        if character.casefold() != character:
            found[character.casefold()].append(character)
    return dict(found)
