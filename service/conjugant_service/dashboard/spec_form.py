"""From a spec to the fields of the form, and back.

A field holds what the command line takes after `key=`. A family's field lists its ticked
components, `optimizer.quickprop.epsilon` is a parameter of one, and `more` is YAML for all that
has no field.
"""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ruamel.yaml import YAML

from conjugant.components.base import VERSION_KEYS
from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.components.parameters import Parameter
from conjugant.errors import InvalidInput
from conjugant.spec.axes import seed_axis, value_axis
from conjugant.spec.ranges import Tuning
from conjugant.spec.reading import read_assignments, read_spec
from conjugant.spec.settings import DEFAULT_COMPONENTS, SETTINGS
from conjugant.statistics.labels import value_text

Fields = dict[str, list[str]]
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


def ticks(parameter: Parameter) -> list[str]:
    """The values to tick, for a parameter that has few."""
    return ["true", "false"] if parameter.annotation is bool else list(parameter.choices)


def to_fields(spec: Spec, catalog: Catalog) -> Fields:
    fields: Fields = {}
    more = {}
    for key, given in (DEFAULT_COMPONENTS | spec).items():
        if given is None:
            continue
        own: Fields | None = None
        if key in FAMILIES:
            own = _component_fields(key, given, catalog)
        elif key in SETTINGS:
            own = _value_field(key, given, SETTINGS[key])
        elif key in ("seeds", "tune"):
            own = _value_field(key, given)
        elif key == "name" and isinstance(given, str):
            own = {key: [given]}
        if own is None:
            more[key] = given
        fields |= own or {}
    return fields | {"more": [spec_text(more)]}


def _value_field(name: str, given: Any, parameter: Parameter | None = None) -> Fields | None:
    if parameter and ticks(parameter):
        values = list(map(value_text, given if isinstance(given, list) else [given]))
        return {name: values} if values and set(values) <= set(ticks(parameter)) else None
    text = spec_text(given, one_line=True)
    return {name: [text[1:-1] if isinstance(given, list) and len(given) > 1 else text]}


def _component_fields(family: str, given: Any, catalog: Catalog) -> Fields | None:
    """None if the form cannot say it, such as one optimizer listed twice."""
    fields: Fields = {family: []}
    for entry in given if isinstance(given, list) else [given]:
        written = dict(entry) if isinstance(entry, dict) else {"name": entry}
        name = str(written.pop("name", ""))
        if name not in catalog.families[family] or name in fields[family]:
            return None
        fields[family].append(name)
        for key in VERSION_KEYS:  # the form runs a component as it is now
            written.pop(key, None)
        parameters = catalog.families[family][name].parameters()
        for key, values in written.items():
            field = f"{family}.{name}.{key}"
            if key not in parameters or not (own := _value_field(field, values, parameters[key])):
                return None
            fields |= own
    return fields


class Reading:
    """The spec that a form's fields say, and what is wrong with each of them."""

    def __init__(self, fields: Mapping[str, list[str]], catalog: Catalog) -> None:
        self._fields = fields
        self.spec: Spec = {}
        self.errors: dict[str, str] = {}
        if "spec" in fields:
            self.spec = self._mapping("spec")
            return
        if name := self._text("name"):
            self.spec["name"] = name
        for family in FAMILIES:
            if chosen := [self._component(family, n, catalog) for n in fields.get(family, [])]:
                self.spec[family] = chosen if len(chosen) > 1 else chosen[0]
        self.spec |= self._values("", {**SETTINGS, "seeds": None, "tune": None})
        more = self._mapping("more")
        for key in more.keys() & self.spec.keys():
            self.errors["more"] = f"{key} is set in the form as well; keep one of the two"
        self.spec |= more
        for family in DEFAULT_COMPONENTS.keys() - self.spec.keys():
            self.errors[family] = "tick at least one"

    def blame(self, error: InvalidInput) -> None:
        """Put an error of the whole grid beside the field that it names."""
        key = re.split(r"[.\[]", error.field or "")[0]
        if "spec" in self._fields:
            self.errors["spec"] = str(error)
        elif key in (*FAMILIES, *SETTINGS, "seeds", "tune", "name") and key not in self._mapping(
            "more"
        ):
            self.errors[key] = error.message if key == error.field else str(error)
        else:
            self.errors["more" if self._text("more") else ""] = str(error)

    def _text(self, field: str) -> str:
        return ",".join(self._fields.get(field, [])).strip()

    @contextmanager
    def _checking(self, field: str) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            self.errors[field] = error.message

    def _mapping(self, field: str) -> Spec:
        with self._checking(field):
            found = read_spec(self._text(field)) or {}
            if not isinstance(found, dict):
                raise InvalidInput("expected keys with values, such as `seeds: 20`")
            return found
        return {}

    def _values(self, prefix: str, parameters: Mapping[str, Parameter | None]) -> Spec:
        values: Spec = {}
        for key, parameter in parameters.items():
            if text := self._text(prefix + key):
                with self._checking(prefix + key):
                    values |= read_assignments([f"{key}={text}"])
                    if parameter:
                        value_axis(parameter, values[key], key)
                    else:
                        (seed_axis if key == "seeds" else Tuning.read)(values[key], key)
        return values

    def _component(self, family: str, name: str, catalog: Catalog) -> Any:
        with self._checking(family):
            parameters = catalog.find(family, name).parameters()
            if given := self._values(f"{family}.{name}.", parameters):
                return {"name": name} | given
        return name
