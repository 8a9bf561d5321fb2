"""A sweep's name, note and tags. They can be edited, and are no part of any run's identity."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from conjugant.errors import InvalidInput
from conjugant.text import LONGEST_NAME, check_name, is_plain

LONGEST_NOTE, LONGEST_TAG, MOST_TAGS = 10_000, 50, 50
SCHEMA: dict[str, Any] = {
    "name": {"type": "string", "minLength": 1, "maxLength": LONGEST_NAME},
    "note": {"type": "string", "maxLength": LONGEST_NOTE},
    "tags": {
        "type": "array",
        "items": {"type": "string", "maxLength": LONGEST_TAG},
        "maxItems": MOST_TAGS,
    },
}


def check_note(note: object, field: str) -> str:
    if not isinstance(note, str):
        raise InvalidInput("should be text; put it in quotes", field)
    note = re.sub(r"\r\n?", "\n", note).strip()
    if len(note) > LONGEST_NOTE or not is_plain(re.sub(r"[\n\t]", "", note)):
        raise InvalidInput(f"may have {LONGEST_NOTE:,} printable characters", field)
    return note


def check_tags(given: object, field: str) -> list[str]:
    """In the order given. Commas part tags, and one that repeats in another case is dropped."""
    tags: dict[str, str] = {}
    for item in given if isinstance(given, list) else [given]:
        if type(item) not in (str, int):  # YAML would make 1.1 of the tag 1.10
            raise InvalidInput("should be a list of texts; put each in quotes", field)
        for tag in filter(None, (" ".join(part.split()) for part in str(item).split(","))):
            if len(tag) > LONGEST_TAG or not is_plain(tag):
                raise InvalidInput(f"a tag may have {LONGEST_TAG} printable characters", field)
            tags.setdefault(tag.casefold(), tag)
    if len(tags) > MOST_TAGS:
        raise InvalidInput(f"a sweep may have {MOST_TAGS} tags", field)
    return list(tags.values())


LABELS: dict[str, Callable[[object, str], Any]] = {
    "name": check_name,
    "note": check_note,
    "tags": check_tags,
}


def read_labels(given: Mapping[str, object]) -> dict[str, Any]:
    """Those that the mapping sets, checked."""
    return {
        key: check(given[key], key) for key, check in LABELS.items() if given.get(key) is not None
    }
