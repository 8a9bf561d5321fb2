"""A spec as the text that a reader types and sees."""

import io
import json
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from conjugant.errors import InvalidInput
from conjugant.spec.reading import read_spec

Spec = dict[str, Any]


def spec_text(spec: object, one_line: bool = False) -> str:
    """YAML as a person would write it: a key a line, with its values beside it."""
    if isinstance(spec, dict) and not one_line:
        return "".join(
            f"{spec_text({key: value}, one_line=True)[1:-1]}\n" for key, value in spec.items()
        )
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style, writer.width = True, 2**30
    writer.representer.sort_base_mapping_type_on_output = False
    if not isinstance(spec, dict | list):  # alone, a scalar would be followed by an end mark
        return spec_text([spec], one_line=True)[1:-1]
    writer.dump(spec, text := io.StringIO())
    return text.getvalue().strip()


def is_json(text: str) -> bool:
    """JSON is nearly always YAML too, but its own reader takes far larger specs."""
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def read_mapping(text: str) -> Spec:
    found = read_spec(text, is_json(text)) or {}
    if not isinstance(found, dict):
        raise InvalidInput("expected keys with values, such as `seeds: 20`", "spec")
    return found


def rewritten(source: str, spec: Spec) -> str:
    """`spec` as YAML, with the comments of the text `source` that it started from."""
    # A layout that does not survive the edit, or has no key to hang comments on, is given up.
    with suppress(YAMLError, InvalidInput):
        if "#" in source and (before := read_mapping(source)):
            text = source if before == spec else _edited(source, before, spec)
            if read_mapping(text) == spec:
                return text
    return spec_text(spec)


def _edited(source: str, before: Spec, spec: Spec) -> str:
    editor = YAML(pure=True)
    editor.width, editor.preserve_quotes = 2**30, True
    document = editor.load(source)
    for key in before.keys() - spec.keys():
        document.pop(key, None)
    for key, value in spec.items():
        if before.get(key) != value:
            [document[key]] = editor.load(spec_text([value], one_line=True))
    editor.dump(document, text := io.StringIO())
    return text.getvalue()
