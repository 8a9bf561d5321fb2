"""A sweep spec, multiplied out into its distinct configurations and their seeds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.errors import InvalidInput, unknown
from conjugant.spec.axes import ComponentAxis, component_axis, listed, seed_axis, value_axis
from conjugant.spec.config import NUMERICS, Config, Size, block_key, resolve
from conjugant.spec.identity import key_of
from conjugant.spec.settings import (
    DEFAULT_COMPONENTS,
    DEFAULT_SEEDS,
    MOST_CONFIGURATIONS,
    MOST_RUNS,
    SETTINGS,
)
from conjugant.text import LONGEST_NAME, check_name

AXES = ("dataset", "dimension", "optimizer", "loss", "init", *list(SETTINGS)[1:])
MOST_ENTRIES = 1000  # in `include`, and in each `exclude`
MOST_COMPARISONS = 5_000_000  # of a configuration with an exclusion


@dataclass
class Cell:
    """One configuration with its seeds."""

    key: str
    config: Config
    seeds: Sequence[int]
    size: Size
    block_key: str


@dataclass(frozen=True)
class Plan:
    name: str
    cells: list[Cell]

    @property
    def total(self) -> int:
        return sum(len(cell.seeds) for cell in self.cells)


def expand(spec: object, catalog: Catalog) -> Plan:
    """Check a spec and list its cells. Its size is checked before anything is multiplied out."""
    spec = dict(_mapping(spec, "spec"))
    name, included = spec.pop("name", None), spec.pop("include", None)
    grids = [Grid(spec, catalog, "", ("name", "include"))]
    for index, entry in enumerate(_entries(included, "include")):
        # An added grid takes the axes that it does not name from the main one.
        inherited = {
            key: value
            for key, value in spec.items()
            if key != "exclude" and key not in entry and key.partition(".")[0] not in entry
        }
        grids.append(Grid(inherited | entry, catalog, f"include[{index}]."))
        _check_size(grids)
    _check_size(grids)

    cells: dict[str, Cell] = {}
    for grid in grids:
        for config, size in grid.configurations():
            key = key_of(config)
            if (cell := cells.get(key)) is None:
                cells[key] = Cell(key, config, grid.seeds, size, block_key(config, size, catalog))
            elif cell.seeds != grid.seeds:
                cell.seeds = tuple(sorted({*cell.seeds, *grid.seeds}))
    if not cells:
        raise InvalidInput("nothing is left to run; exclude less", "exclude")
    found = list(cells.values())
    return Plan(_default_name(found) if name is None else check_name(name, "name"), found)


class Grid:
    """One product of axes, less its exclusions."""

    def __init__(
        self, spec: dict[str, Any], catalog: Catalog, prefix: str, other_keys: Sequence[str] = ()
    ) -> None:
        self.catalog, self.prefix = catalog, prefix
        _check_keys(spec, (*AXES, "seeds", "exclude", "numerics", *other_keys), prefix)
        if spec.get("numerics", NUMERICS) != NUMERICS:
            message = f"this Conjugant has numerics {NUMERICS}; leave the key out"
            raise InvalidInput(message, prefix + "numerics")
        seeds = spec.get("seeds")
        self.seeds = seed_axis(DEFAULT_SEEDS if seeds is None else seeds, prefix + "seeds")
        self.axes = {key: self._axis(key, spec, prefix) for key in AXES}
        self.exclusions = [
            self._exclusion(entry, f"{prefix}exclude[{index}].")
            for index, entry in enumerate(_entries(spec.get("exclude"), prefix + "exclude"))
        ]
        self.size = math.prod(
            len(axis) if isinstance(axis, list) else axis.size for axis in self.axes.values()
        )

    def _axis(
        self, key: str, spec: dict[str, Any], prefix: str, partial: bool = False
    ) -> ComponentAxis | list[Any]:
        given = spec.get(key)
        if key in SETTINGS:
            return value_axis(SETTINGS[key], given, prefix + key)
        dotted = {name.partition(".")[2]: spec[name] for name in spec if name.startswith(f"{key}.")}
        if given is None and partial:  # a parameter alone matches every component that has it
            known = self.catalog.families[key]
            given = [n for n, kind in known.items() if dotted.keys() <= kind.parameters().keys()]
            given = given or list(known)
        elif given is None and key not in DEFAULT_COMPONENTS:
            # Each data set has its own, to which `resolve` applies these parameters.
            axes = {name: listed(dotted[name], f"{prefix}{key}.{name}") for name in dotted}
            return ComponentAxis([axes])
        elif given is None:
            given = DEFAULT_COMPONENTS[key]
        return component_axis(key, given, self.catalog, dotted, prefix, partial)

    def _exclusion(self, entry: dict[str, Any], prefix: str) -> dict[str, Any]:
        _check_keys(entry, AXES, prefix)
        keys = {key.partition(".")[0] for key in entry}
        return {key: self._axis(key, entry, prefix, partial=True) for key in keys}

    def configurations(self) -> Iterator[tuple[Config, Size]]:
        axes = (axis if isinstance(axis, list) else axis.values() for axis in self.axes.values())
        unused = set(range(len(self.exclusions)))
        for values in product(*axes):
            chosen = dict(zip(AXES, values, strict=True))
            # A point that cannot be resolved may still be excluded by what it names.
            problem, config, size = None, chosen, None
            try:
                config, size = resolve(chosen, self.catalog)
            except InvalidInput as error:
                problem = error
            hits = {i for i, wanted in enumerate(self.exclusions) if _matches(config, wanted)}
            unused -= hits
            if hits:
                continue
            if problem:
                raise InvalidInput(problem.message, f"{self.prefix}{problem.field or 'dataset'}")
            assert size is not None
            yield config, size
        if unused:
            field = f"{self.prefix}exclude[{min(unused)}]"
            raise InvalidInput("matches nothing in the grid; mend or remove it", field)


def _matches(config: Config, exclusion: dict[str, Any]) -> bool:
    return all(
        config[key] in axis
        if isinstance(axis, list)
        else any(
            all(config[key].get(name) in values for name, values in entry.items())
            for entry in axis.entries
        )
        for key, axis in exclusion.items()
    )


def _mapping(value: object, field: str) -> dict[str, Any]:
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        raise InvalidInput("expected a mapping such as {dimension: [8, 12], seeds: 5}", field)
    return value


def _entries(given: object, field: str) -> list[dict[str, Any]]:
    entries = listed(given, field) if given not in (None, []) else []
    if len(entries) > MOST_ENTRIES:
        raise InvalidInput(f"has {len(entries):,} entries; the limit is {MOST_ENTRIES:,}", field)
    return [_mapping(entry, f"{field}[{index}]") for index, entry in enumerate(entries)]


def _check_keys(spec: dict[str, Any], known: Sequence[str], prefix: str) -> None:
    for key in spec:
        family, _, parameter = key.partition(".")
        if key not in known and (family not in FAMILIES or parameter == "name"):
            raise unknown("key", key, known, prefix + key)


def _check_size(grids: list[Grid]) -> None:
    limits = (
        ("configurations", MOST_CONFIGURATIONS, "spec", [1] * len(grids)),
        ("runs", MOST_RUNS, "seeds", [len(grid.seeds) for grid in grids]),
        ("checks of exclusions", MOST_COMPARISONS, "exclude", [len(g.exclusions) for g in grids]),
    )
    for what, limit, field, factors in limits:
        count = sum(grid.size * factor for grid, factor in zip(grids, factors, strict=True))
        if count > limit:
            message = f"the grid has {count:,} {what}, and the limit is {limit:,}; split the sweep"
            raise InvalidInput(message, field)


def _default_name(cells: list[Cell]) -> str:
    optimizers, datasets = (
        ", ".join(dict.fromkeys(cell.config[family]["name"] for cell in cells))
        for family in ("optimizer", "dataset")
    )
    return f"{optimizers} on {datasets}"[:LONGEST_NAME]
