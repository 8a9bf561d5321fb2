"""Names that users give to things."""

import unicodedata

from conjugant.errors import InvalidInput

LONGEST_NAME = 200


def is_plain(text: str) -> bool:
    """Whether it is free of what a database refuses or a terminal obeys."""
    return not any(unicodedata.category(character) in ("Cc", "Cs") for character in text)


def is_mark(character: str) -> bool:
    """Whether it is written onto the letter before it, as accents and Indic vowels are."""
    return unicodedata.category(character).startswith("M")


def check_name(name: object, field: str) -> str:
    if not isinstance(name, str):
        raise InvalidInput("should be text; put it in quotes", field)
    if not 0 < len(name) <= LONGEST_NAME or not is_plain(name):
        raise InvalidInput(f"should be one line of 1 to {LONGEST_NAME} printable characters", field)
    return name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
