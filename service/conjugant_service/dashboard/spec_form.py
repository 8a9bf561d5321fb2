"""From a spec to the fields of the form, and back.

A field holds what the command line takes after `key=`. A family's field lists its ticked
components, `optimizer.quickprop.epsilon` is a parameter of one, and `more` is YAML for all that
has no field.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from conjugant.components.base import VERSION_KEYS
from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.components.parameters import Parameter
from conjugant.errors import InvalidInput
from conjugant.spec.axes import seed_axis, value_axis
from conjugant.spec.labels import LABELS
from conjugant.spec.ranges import Tuning
from conjugant.spec.reading import read_assignments
from conjugant.spec.settings import DEFAULT_COMPONENTS, SETTINGS
from conjugant.statistics.labels import value_text
from conjugant_service.dashboard.spec_text import Spec, read_mapping, spec_text

Fields = dict[str, list[str]]
_VALUES: dict[str, Parameter | None] = {**SETTINGS, "seeds": None, "tune": None}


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
        elif key in _VALUES:
            own = _value_field(key, given, _VALUES[key])
        elif key in LABELS:
            own = {key: [", ".join(map(str, given if isinstance(given, list) else [given]))]}
        if own is None:
            more[key] = given
        fields |= own or {}
    for key in list(more):
        if own := _dotted_fields(key, more[key], fields, catalog):
            fields |= own
            del more[key]
    return fields | {"more": [spec_text(more)]}


def _dotted_fields(key: str, given: Any, fields: Fields, catalog: Catalog) -> Fields | None:
    """A key such as `optimizer.epsilon` fills that field of every ticked component with one."""
    family, _, parameter = key.partition(".")
    filled: Fields = {}
    for name in fields.get(family, []) if family in FAMILIES else []:
        if declared := catalog.families[family][name].parameters().get(parameter):
            if not (own := _value_field(f"{family}.{name}.{parameter}", given, declared)):
                return None
            filled |= own
    return filled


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
        for key, check in LABELS.items():
            if text := self._text(key):
                with self._checking(key):
                    self.spec[key] = check(text, key)
        for family in FAMILIES:
            if chosen := [self._component(family, n, catalog) for n in fields.get(family, [])]:
                self.spec[family] = chosen if len(chosen) > 1 else chosen[0]
        self.spec |= self._values("", _VALUES)
        more = self._mapping("more")
        for key in filter(self._has, more):
            self.errors["more"] = f"{key} is set in the form as well; keep one of the two"
        self.spec |= more
        for family in DEFAULT_COMPONENTS.keys() - self.spec.keys():
            self.errors[family] = "tick at least one"

    def blame(self, error: InvalidInput) -> None:
        """Put an error of the whole grid beside the field that it names."""
        key = re.split(r"[.\[]", error.field or "")[0]
        if "spec" in self._fields:
            self.errors["spec"] = str(error)
        elif key in {*FAMILIES, *_VALUES, *LABELS} - self._mapping("more").keys():
            self.errors[key] = error.message if key == error.field else str(error)
        else:
            self.errors["more" if self._text("more") else ""] = str(error)

    def _has(self, key: str) -> bool:
        """Whether the fields give it. A dotted key would silently win over them."""
        family, _, parameter = key.partition(".")
        ticked = self._fields.get(family, [])
        return key in self.spec or any(self._text(f"{family}.{n}.{parameter}") for n in ticked)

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
            return read_mapping("".join(self._fields.get(field, [])))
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
