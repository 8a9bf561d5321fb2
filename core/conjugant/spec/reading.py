"""Specs as text: JSON, YAML 1.2 and `key=value` words."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from conjugant.errors import InvalidInput, TooLarge
from conjugant.tables.text import decode

MOST_SPEC_BYTES = 2**20
MOST_DEPTH = 20
MOST_YAML_VALUES = 50_000  # with aliases written out


def read_spec(text: str, is_json: bool = False) -> Any:
    try:
        if is_json:
            return json.loads(text, object_pairs_hook=_without_repeats)
        _check_expansion(text)
        # Through JSON, so that dates and other YAML types stay the text that they were.
        return json.loads(json.dumps(YAML(typ="safe", pure=True).load(text), default=str))
    except InvalidInput:
        raise
    except (YAMLError, ValueError, TypeError, RecursionError, LookupError, AssertionError) as error:
        reason = getattr(error, "problem", None) or str(error)
        if mark := getattr(error, "problem_mark", None):
            reason = f"line {mark.line + 1}, column {mark.column + 1}: {reason}"
        raise InvalidInput(
            f"not valid {'JSON' if is_json else 'YAML'}: {reason:.300}", "spec"
        ) from None


def read_spec_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        text = decode_spec(file.read(MOST_SPEC_BYTES + 1))
    if not isinstance(spec := read_spec(text, path.suffix.lower() == ".json"), dict):
        raise InvalidInput("should hold a mapping, such as `dimension: [8, 12]`", str(path))
    return spec


def decode_spec(content: bytes) -> str:
    if len(content) > MOST_SPEC_BYTES:
        raise TooLarge(f"may have {MOST_SPEC_BYTES:,} bytes", "spec")
    try:
        return decode(content)
    except InvalidInput as error:  # a spec has no option to name another encoding
        raise InvalidInput(error.message.partition(", or name")[0], "spec") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise InvalidInput("duplicate key; put all its values in one list", key)
        mapping[key] = value
    return mapping


def _check_expansion(text: str) -> None:
    """Refuse deep nesting and swelling aliases from the parser's events, before they are built."""
    values, open_collections = 0, []
    anchored: dict[str | None, int] = {}
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, CollectionStartEvent):
            open_collections.append((event.anchor, values))
            values += 1
        elif isinstance(event, CollectionEndEvent):
            anchor, before = open_collections.pop()
            anchored[anchor] = values - before
        elif isinstance(event, ScalarEvent):
            anchored[event.anchor] = weight = 1 + len(event.value) // 100
            values += weight
        elif isinstance(event, AliasEvent):
            values += anchored.get(event.anchor, 1)
        if len(open_collections) > MOST_DEPTH:
            raise InvalidInput(f"is nested more than {MOST_DEPTH} deep", "spec")
        if values > MOST_YAML_VALUES:
            message = f"has more than {MOST_YAML_VALUES:,} values, aliases written out; use JSON"
            raise InvalidInput(message, "spec")


def read_assignments(words: Iterable[str]) -> dict[str, Any]:
    """`dimension=8,12 seeds=20` as a spec. Commas make a list, and each value is YAML."""
    pairs = []
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or not value.strip():
            raise InvalidInput("expected key=value, such as dimension=8,12", word)
        try:
            values = [value] if key == "name" else read_spec(f"[{value}]")
        except InvalidInput as error:
            raise InvalidInput(error.message, key) from None
        pairs.append((key, values[0] if len(values) == 1 else values))
    return _without_repeats(pairs)
