"""A sweep spec, multiplied out into its distinct configurations and their seeds."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import product
from typing import Any

from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.components.parameters import LARGEST_INTEGER, real
from conjugant.errors import InvalidInput, unknown
from conjugant.spec.axes import ComponentAxis, component_axis, listed, seed_axis, value_axis
from conjugant.spec.config import NUMERICS, Config, block_key, flatten, resolve
from conjugant.spec.identity import key_of
from conjugant.spec.labels import LABELS, read_labels
from conjugant.spec.ranges import FIRST_TRIAL_SEED, Range, Tuning, read_range, sobol
from conjugant.spec.settings import (
    DEFAULT_COMPONENTS,
    DEFAULT_SEEDS,
    MOST_CONFIGURATIONS,
    MOST_RUNS,
    SETTINGS,
)
from conjugant.spec.size import Size
from conjugant.text import LONGEST_NAME

AXES = ("dataset", "dimension", "optimizer", "loss", "init", "schedule", *list(SETTINGS)[1:])
MOST_ENTRIES = 1000  # in `include`, and in each `exclude`
MOST_COMPARISONS = 5_000_000  # of a configuration with an exclusion
OF_THE_PROBLEM = ("dataset", "dimension", "data_seed")
ANY_REAL = real(0, "A number.")


@dataclass
class Cell:
    """One configuration with its seeds."""

    key: str
    config: Config
    seeds: Sequence[int]
    size: Size
    block_key: str


@dataclass
class Search:
    """One point of a grid that has ranges. The best of its trials trains on `seeds`."""

    ranges: dict[str, Range]  # by flat field
    trials: list[Cell]  # in the order drawn; whole numbers may repeat one
    seeds: Sequence[int]


@dataclass(frozen=True)
class Plan:
    labels: dict[str, Any]  # its name, and any note and tags
    cells: list[Cell]  # with nothing to tune
    searches: list[Search]

    @property
    def trials(self) -> list[Cell]:
        return list({cell.key: cell for each in self.searches for cell in each.trials}.values())

    @property
    def total(self) -> int:
        """The runs of both stages."""
        parts: list[Cell | Search] = [*self.cells, *self.searches, *self.trials]
        return sum(len(each.seeds) for each in parts)


def expand(spec: object, catalog: Catalog) -> Plan:
    """Check a spec and list its cells. Its size is checked before anything is multiplied out."""
    whole = _mapping(spec, "spec")
    labels, included, others = read_labels(whole), whole.get("include"), (*LABELS, "include")
    spec = {key: value for key, value in whole.items() if key not in others}
    grids = [Grid(spec, catalog, "", others)]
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
    trials: dict[str, Cell] = {}
    searches: dict[tuple[str, ...], Search] = {}
    first_trial_seed = _first_free_seed(grids)

    def cell_in(known: dict[str, Cell], config: Config, size: Size, seeds: Sequence[int]) -> Cell:
        if (key := key_of(config)) not in known:
            known[key] = Cell(key, config, seeds, size, block_key(config, size, catalog))
        known[key].seeds = _union(known[key].seeds, seeds)
        return known[key]

    for grid in grids:
        trial_seeds = range(first_trial_seed, first_trial_seed + grid.trial_seeds)
        for ranges, configs in grid.points():
            if not ranges:
                cell_in(cells, *configs[0], grid.seeds)
                continue
            own = [cell_in(trials, *each, trial_seeds) for each in configs]
            search = Search(ranges, own, grid.seeds)
            search = searches.setdefault(tuple(cell.key for cell in own), search)
            search.seeds = _union(search.seeds, grid.seeds)
    if not cells and not searches:
        raise InvalidInput("nothing is left to run; exclude less", "exclude")
    labels.setdefault("name", _default_name([*cells.values(), *trials.values()]))
    return Plan(labels, list(cells.values()), list(searches.values()))


def _union(seeds: Sequence[int], more: Sequence[int]) -> Sequence[int]:
    return seeds if seeds is more or seeds == more else tuple(sorted({*seeds, *more}))


def _first_free_seed(grids: list["Grid"]) -> int:
    """Trials never train on a seed that confirms a winner."""
    first, count = FIRST_TRIAL_SEED, max(grid.trial_seeds for grid in grids)
    while count and (
        clashes := [
            grid.seeds[-1]
            for grid in grids
            if bisect_left(grid.seeds, first) < bisect_left(grid.seeds, first + count)
        ]
    ):
        first = max(clashes) + 1
    if first + count > LARGEST_INTEGER:
        raise InvalidInput("leave none free for tuning; use smaller ones", "seeds")
    return first


class Grid:
    """One product of axes, less its exclusions."""

    def __init__(
        self, spec: dict[str, Any], catalog: Catalog, prefix: str, other_keys: Sequence[str] = ()
    ) -> None:
        self.catalog, self.prefix = catalog, prefix
        _check_keys(spec, (*AXES, "seeds", "tune", "exclude", "numerics", *other_keys), prefix)
        if spec.get("numerics", NUMERICS) != NUMERICS:
            message = f"this Conjugant has numerics {NUMERICS}; leave the key out"
            raise InvalidInput(message, prefix + "numerics")
        seeds = spec.get("seeds")
        self.seeds = seed_axis(DEFAULT_SEEDS if seeds is None else seeds, prefix + "seeds")
        self.tuning = Tuning.read(spec.get("tune"), prefix + "tune")
        self.trials, self.trial_seeds = astuple(self.tuning) if self.tuning else (0, 0)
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
            return ComponentAxis(
                [{name: _unchecked(dotted[name], f"{prefix}{key}.{name}") for name in dotted}]
            )
        elif given is None:
            given = DEFAULT_COMPONENTS[key]
        return component_axis(key, given, self.catalog, dotted, prefix, partial, bool(self.tuning))

    def _exclusion(self, entry: dict[str, Any], prefix: str) -> dict[str, Any]:
        _check_keys(entry, AXES, prefix)
        keys = {key.partition(".")[0] for key in entry}
        return {key: self._axis(key, entry, prefix, partial=True) for key in keys}

    def points(self) -> Iterator[tuple[dict[str, Range], list[tuple[Config, Size]]]]:
        """Each point's ranges, and its one configuration or else those of its trials."""
        axes = (axis if isinstance(axis, list) else axis.values() for axis in self.axes.values())
        unused = set(range(len(self.exclusions)))
        for values in product(*axes):
            chosen = dict(zip(AXES, values, strict=True))
            ranges = self._ranges(chosen)
            # A point that cannot be resolved may still be excluded by what it names.
            problem, config, resolved = None, chosen, []
            try:
                resolved = [resolve(each, self.catalog) for each in self._drawn(chosen, ranges)]
                config = _with_values(resolved[0][0], ranges)
            except InvalidInput as error:
                problem = error
            hits = {i for i, wanted in enumerate(self.exclusions) if _matches(config, wanted)}
            unused -= hits
            if hits:
                continue
            if problem:
                raise InvalidInput(problem.message, f"{self.prefix}{problem.field or 'dataset'}")
            if ranges:  # a setting that does not apply, such as `patience`, has no value to tune
                flat = flatten(resolved[0][0])
                ranges = {field: each for field, each in ranges.items() if flat[field] is not None}
            yield ranges, resolved
        if unused:
            field = f"{self.prefix}exclude[{min(unused)}]"
            raise InvalidInput("matches nothing in the grid; mend or remove it", field)

    def _ranges(self, chosen: Config) -> dict[str, Range]:
        flat: Mapping[str, object] = flatten(chosen)
        ranges = {key: value for key, value in flat.items() if isinstance(value, Range)}
        for field in ranges:
            if field.partition(".")[0] in OF_THE_PROBLEM:
                message = (
                    "is part of the problem, and tuning would pick the easiest; list its values"
                )
                raise InvalidInput(message, self.prefix + field)
            if not self.tuning:
                message = (
                    "a range needs `tune`, the number of trials; add `tune: 32`, or list values"
                )
                raise InvalidInput(message, self.prefix + field)
        return dict(sorted(ranges.items()))

    def _drawn(self, chosen: Config, ranges: dict[str, Range]) -> list[Config]:
        if not ranges or not self.tuning:
            return [chosen]
        return [
            _with_values(chosen, {f: ranges[f].at(u) for f, u in zip(ranges, point, strict=True)})
            for point in sobol(len(ranges), self.tuning.trials)
        ]


def _unchecked(given: object, field: str) -> list[Any]:
    """The values and ranges of a parameter whose component is not known yet."""
    values = listed(given, field)
    return [
        read_range(each, ANY_REAL, field) if isinstance(each, dict) else each for each in values
    ]


def _with_values(config: Config, values: Mapping[str, object]) -> Config:
    changed = dict(config)
    for field, value in values.items():
        key, _, parameter = field.partition(".")
        changed[key] = changed[key] | {parameter: value} if parameter else value
    return changed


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
        ("configurations", MOST_CONFIGURATIONS, "spec", [max(g.trials, 1) for g in grids]),
        ("runs", MOST_RUNS, "seeds", [len(g.seeds) + g.trials * g.trial_seeds for g in grids]),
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
