"""The axes of a grid: checked values, whose number is known before they are multiplied out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from conjugant.components.base import VERSION_KEYS
from conjugant.components.catalog import Catalog
from conjugant.components.parameters import LARGEST_INTEGER, Parameter
from conjugant.errors import InvalidInput, unknown
from conjugant.spec.advice import advising
from conjugant.spec.ranges import read_range
from conjugant.spec.settings import MOST_RUNS, SEED


def listed(given: object, field: str) -> list[Any]:
    if given == []:
        raise InvalidInput("an empty list leaves no runs; give a value or leave the key out", field)
    return given if isinstance(given, list) else [given]


def value_axis(parameter: Parameter, given: object, field: str) -> list[Any]:
    """The distinct values and ranges, in order. None stands for the default."""

    def checked(value: object) -> Any:
        if isinstance(value, dict):
            return read_range(value, parameter, field)
        with advising(value, field):
            return parameter.default if value is None else parameter.check(value, field)

    return list(dict.fromkeys(map(checked, listed(given, field))))


@dataclass
class ComponentAxis:
    """Components, each with axes of its own that multiply it alone."""

    entries: list[dict[str, list[Any]]]

    @property
    def size(self) -> int:
        return sum(math.prod(map(len, entry.values())) for entry in self.entries)

    def values(self) -> list[dict[str, Any]]:
        return [
            dict(zip(entry, values, strict=True))
            for entry in self.entries
            for values in product(*entry.values())
        ]


def component_axis(
    family: str,
    given: object,
    catalog: Catalog,
    dotted: Mapping[str, object] | None = None,
    prefix: str = "",
    partial: bool = False,
    tuned: bool = False,
) -> ComponentAxis:
    """`dotted` parameters go to every component that has them.

    Those that are not written are left out if it is `partial`, and take their usual ranges if it
    is `tuned`.
    """
    field, entries, offered = prefix + family, [], set()
    for item in listed(given, field):
        written = dict(item) if isinstance(item, dict) else {"name": item}
        if "name" not in written:
            raise InvalidInput("a component needs a `name` beside its parameters", field)
        with advising(written["name"], field):
            component = catalog.find(family, written.pop("name"), field)
        parameters = component.parameters()
        for key in VERSION_KEYS:
            if written.pop(key, getattr(component, key)) != getattr(component, key):
                message = f"{component.name} has changed since; leave `{key}` out to use it as is"
                raise InvalidInput(message, f"{field}.{key}")
        for key in written.keys() - parameters.keys():
            raise unknown(f"{component.name} parameter", key, parameters, f"{field}.{key}")
        written |= {key: value for key, value in (dotted or {}).items() if key in parameters}
        offered |= parameters.keys()

        entry = {"name": [component.name]}
        for key, parameter in parameters.items():
            if key in written or not partial:
                given = written.get(key, parameter.usual if tuned else None)
                entry[key] = value_axis(parameter, given, f"{field}.{key}")
        entries.append(entry | {key: [value] for key, value in component.versions().items()})
    for key in (dotted or {}).keys() - offered:
        raise unknown(f"{family} parameter", key, offered, f"{field}.{key}")
    return ComponentAxis(entries)


def seed_axis(given: object, field: str) -> Sequence[int]:
    """Rising seeds from a count, a list, or a mapping with `start` and `count`."""
    if isinstance(given, list):
        return tuple(sorted({_whole(seed, field) for seed in listed(given, field)}))
    span = given if isinstance(given, dict) else {"count": given}
    for key in span.keys() - {"start", "count"}:
        raise unknown("key", key, ("start", "count"), f"{field}.{key}")
    start, count = _whole(span.get("start", 0), field), _whole(span.get("count"), field)
    if not 1 <= count <= MOST_RUNS:
        message = (
            f"a count must be from 1 to {MOST_RUNS:,}; for the one seed {count}, write [{count}]"
        )
        raise InvalidInput(message, field)
    if start + count - 1 > LARGEST_INTEGER:
        raise InvalidInput(f"the largest seed is {LARGEST_INTEGER}", field)
    return range(start, start + count)


def _whole(value: object, field: str) -> int:
    if isinstance(value, float) and abs(value) > 2**53:
        raise InvalidInput(f"{value} is too large to be exact; write it without a point", field)
    with advising(value, field):
        return int(SEED.check(value, field) or 0)
