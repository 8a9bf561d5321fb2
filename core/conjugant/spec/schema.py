"""The JSON schema of a spec, from the same declarations that check it."""

from typing import Any

from conjugant.components.base import Component
from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.components.parameters import Parameter
from conjugant.spec import labels
from conjugant.spec.ranges import SCALES
from conjugant.spec.settings import DEFAULT_COMPONENTS, DEFAULT_SEEDS, MOST_RUNS, SEED, SETTINGS

Schema = dict[str, Any]


def _axis(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "array", "items": schema, "minItems": 1}]}


def _values(parameter: Parameter) -> Schema:
    schema = parameter.schema()
    if parameter.choices or parameter.annotation is bool:
        return _axis(schema)
    ends = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
    ranges = (_mapping({scale: ends}, required=[scale]) for scale in SCALES)
    return _axis({"anyOf": [schema, *ranges]})


def _mapping(properties: Schema, **more: Any) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def _component(component: type[Component]) -> Schema:
    parameters = {key: _values(each) for key, each in component.parameters().items()}
    return _mapping(
        {"name": {"const": component.name}} | parameters,
        required=["name"],
        title=component.name,
        description=component.about(),
    )


def spec_schema(catalog: Catalog) -> Schema:
    axes = {key: _values(parameter) for key, parameter in SETTINGS.items()}
    for family in FAMILIES:
        known = catalog.families[family]
        # Uploaded data sets come and go, so their names cannot be listed here.
        names = {"examples" if family == "dataset" else "enum": list(known)}
        axes[family] = _axis(
            {"anyOf": [{"type": "string"} | names, *map(_component, known.values())]}
        )
        if family in DEFAULT_COMPONENTS:
            axes[family]["default"] = DEFAULT_COMPONENTS[family]
    count = {"type": "integer", "minimum": 1, "maximum": MOST_RUNS}
    seeds = [
        count,
        {"type": "array", "items": SEED.schema(), "minItems": 1},
        _mapping({"start": SEED.schema(), "count": count}, required=["count"]),
    ]
    grids = {"type": "array", "items": {"type": "object"}}
    return _mapping(
        labels.SCHEMA
        | axes
        | {
            "seeds": {"anyOf": seeds, "default": DEFAULT_SEEDS},
            "tune": {
                "anyOf": [count, _mapping({"trials": count, "seeds": count}, required=["trials"])],
                "description": "Trials for each method on each problem.",
            },
            "exclude": grids | {"description": "Partial matches to drop."},
            "include": grids | {"description": "Further grids, which inherit the other axes."},
        },
        patternProperties={rf"^({'|'.join(FAMILIES)})\.": {}},
        examples=[{"dimension": [8, 12], "optimizer": ["scg", "quickprop"], "seeds": 5}],
    )
