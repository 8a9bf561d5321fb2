"""Specs as text: JSON, YAML 1.2 and `key=value` words."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from conjugant.errors import InvalidInput, TooLarge
from conjugant.spec.advice import thousands
from conjugant.spec.labels import LABELS
from conjugant.tables.text import decode

MOST_SPEC_BYTES = 2**20
MOST_DEPTH = 20
MOST_YAML_VALUES = 50_000  # with aliases written out
# Text from a web page or a word processor has spaces that neither format takes for such.
_ODD_SPACE = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|[\xa0\u2000-\u200a\u202f\u3000]')
# Budgets of under ten are rare beside hundreds, so in these 2,500 is more likely one number.
_COUNTS = ("max_epochs", "max_evaluations", "patience", "seeds")


def read_spec(text: str, is_json: bool = False) -> Any:
    text = _ODD_SPACE.sub(lambda found: found[1] or " ", text)
    try:
        if is_json:
            return json.loads(text, object_pairs_hook=_without_repeats)
        _check_events(text)
        # Through JSON, so that dates and other YAML types stay the text that they were.
        return json.loads(json.dumps(YAML(typ="safe", pure=True).load(text), default=str))
    except InvalidInput:
        raise
    except (YAMLError, ValueError, TypeError, RecursionError, LookupError, AssertionError) as error:
        reason = getattr(error, "problem", None) or str(error)
        if isinstance(error, json.JSONDecodeError):
            reason = _json_habit(error) or reason
        elif mark := getattr(error, "problem_mark", None):
            reason = f"line {mark.line + 1}, column {mark.column + 1}: {reason}"
        raise InvalidInput(
            f"not valid {'JSON' if is_json else 'YAML'}: {reason:.300}", "spec"
        ) from None


def _json_habit(error: json.JSONDecodeError) -> str | None:
    """A comment or a trailing comma, of which Python says only that it expected something else."""
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return f"line {error.lineno} has a comment; remove it, or write YAML, whose comments are #"
    # Python points at the bracket or, from 3.13, at the comma.
    at = len(error.doc[: error.pos + 1].removesuffix("]").removesuffix("}").rstrip()) - 1
    if comma := re.match(r",\s*([\]}])", error.doc[at:]):
        line = error.doc.count("\n", 0, at) + 1
        return f"line {line} has a comma before {comma[1]}; remove it"
    return None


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


def _check_events(text: str) -> None:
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
            _check_scalar(text, event)
        elif isinstance(event, AliasEvent):
            values += anchored.get(event.anchor, 1)
        if len(open_collections) > MOST_DEPTH:
            raise InvalidInput(f"is nested more than {MOST_DEPTH} deep", "spec")
        if values > MOST_YAML_VALUES:
            message = f"has more than {MOST_YAML_VALUES:,} values, aliases written out; use JSON"
            raise InvalidInput(message, "spec")


def _check_scalar(text: str, event: ScalarEvent) -> None:
    """Refuse what YAML would read, but not as it was meant."""
    start, line = event.start_mark.index, event.start_mark.line + 1
    if event.style:  # quoted
        return
    if re.match(r"//|/\*", event.value) and text.lstrip().startswith(("{", "/")):
        raise InvalidInput(
            f"line {line} has a {event.value[:2]} comment; YAML's begin with #", "spec"
        )
    lead = re.search(r"[0-9][0-9,]*,$", text[max(start - 20, 0) : start])
    if lead and re.fullmatch("0[0-9]+", event.value):
        typed = lead[0] + re.split("[^0-9,]", text[start : start + 20])[0].rstrip(",")
        grouped = re.search(r"(?<![0-9])[1-9][0-9]{0,2}(,[0-9]{3})*,0[0-9]{2}(,[0-9]{3})*\b", typed)
        remedy = thousands(grouped[0]) if grouped else "a decimal point"
        raise InvalidInput(f"{typed} would be several values; write {remedy}", "spec")


def read_assignments(words: Iterable[str]) -> dict[str, Any]:
    """`dimension=8,12 seeds=20` as a spec. Commas make a list, and each value is YAML."""
    pairs = []
    for word in words:
        key, equals, value = word.partition("=")
        if not equals or not value.strip():
            raise InvalidInput("expected key=value, such as dimension=8,12", word)
        if key in _COUNTS and re.fullmatch("[1-9](,[0-9]{3})+", value.strip()):
            raise InvalidInput(f"{value} would be several values; write {thousands(value)}", key)
        try:
            is_whole = key in LABELS or value.rstrip().endswith(")")  # as in range(8,12,2)
            values = [value] if is_whole else read_spec(f"[{value}]")
        except InvalidInput as error:
            raise InvalidInput(error.message, key) from None
        pairs.append((key, values[0] if len(values) == 1 else values))
    return _without_repeats(pairs)
