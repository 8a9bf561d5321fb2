"""Matching the runs of two sides by seed and by every other setting."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conjugant.arrays import Array, Mask, Scalar
from conjugant.errors import InvalidInput, unknown
from conjugant.statistics.groups import Groups, group_settings, known_fields
from conjugant.statistics.labels import MAIN_FAMILIES, label, value_order, value_text
from conjugant.statistics.table import RunTable, Settings

MAX_CELLS = 50_000

# Settings whose defaults depend on another, so that they may differ along with it.
_FOLLOWERS = {
    "dataset": ("dimension", "hidden", "activation", "init", "init.scale", "stop", "patience"),
    "dimension": ("hidden",),
    "init": ("init.scale",),
    "stop": ("patience",),
}


@dataclass(frozen=True)
class Pairs:
    """Pairs of rows of a table. A cell is one configuration of each side."""

    cells: Groups
    """Its index gives each pair's cell."""
    a: Array
    b: Array
    selected: Mask
    """The rows of either side, paired or not."""


def pair_runs(table: RunTable, a: Settings, b: Settings) -> Pairs:
    """Pair the finished runs. A side that has several variants gives each its own cells."""
    configs = table.configs
    left, right = _select(configs, a, "a"), _select(configs, b, "b")
    if set(left) & set(right):
        raise InvalidInput("some runs match both sides; name a setting that tells them apart", "b")
    known = known_fields(configs[i] for i in left + right)
    own = _own_fields(known, {*a, *b}, [configs[i] for i in left], [configs[i] for i in right])
    shared = [field for field in known if field not in own]
    matches = _match(configs, left, right, shared)
    cells = group_settings(
        [
            {field: configs[i].get(field) for field in shared}
            | {f"a.{field}": configs[i].get(field) for field in own}
            | {f"b.{field}": configs[j].get(field) for field in own}
            for i, j in matches
        ]
    )

    by_config = Groups([], configs, table.config_index, [], {})
    runs = by_config.members(table.finished, table.seed)
    rows_a, rows_b = [], []
    for i, j in matches:
        seeds_a, seeds_b = table.seed[runs[i]], table.seed[runs[j]]
        _, in_a, in_b = np.intersect1d(seeds_a, seeds_b, return_indices=True)
        rows_a.append(runs[i][in_a])
        rows_b.append(runs[j][in_b])
    index = np.repeat(cells.index, [len(rows) for rows in rows_a])
    return Pairs(
        Groups(cells.fields, cells.keys, index, [], cells.fixed),
        np.concatenate(rows_a),
        np.concatenate(rows_b),
        np.isin(table.config_index, left + right),
    )


def _select(configs: Sequence[Settings], side: Settings, name: str) -> list[int]:
    if not side:
        raise InvalidInput("name at least one setting, such as optimizer=scg", name)
    if not configs:
        raise InvalidInput("there are no runs to compare; widen the filters", name)
    known, chosen = known_fields(configs), list(range(len(configs)))
    for field, wanted in side.items():
        if field not in known:
            raise unknown("setting", field, known, name)
        values = {configs[i].get(field) for i in chosen}
        equal = {value for value in values if _equal(value, wanted)}
        if not equal:
            present = ", ".join(map(value_text, sorted(values, key=value_order)[:20]))
            raise InvalidInput(f"no run has {field}={wanted!s:.80}; choose from {present}", name)
        chosen = [i for i in chosen if configs[i].get(field) in equal]
    return chosen


def _equal(value: Scalar, wanted: Scalar) -> bool:
    if isinstance(value, str):
        return value == value_text(wanted)
    if not isinstance(wanted, str):
        return value == wanted
    if value is None or isinstance(value, bool):
        return wanted.lower().replace("null", "none") == value_text(value)
    try:
        # Large whole numbers, such as data seeds, do not survive a float.
        return value == (int(wanted) if wanted.isdecimal() else float(wanted))
    except ValueError:
        return False


def _own_fields(
    known: list[str], named: set[str], left: list[Settings], right: list[Settings]
) -> list[str]:
    """The fields in which the two runs of a pair may differ."""

    def differs(field: str) -> bool:
        return {config.get(field) for config in left} != {config.get(field) for config in right}

    followers = {"numerics"}.union(*(_FOLLOWERS.get(field, ()) for field in named))
    own = named | set(filter(differs, followers))
    components = {family for family in MAIN_FAMILIES if family in named and differs(family)}
    return [field for field in known if field in own or field.partition(".")[0] in components]


def _match(
    configs: Sequence[Settings], left: list[int], right: list[int], shared: list[str]
) -> list[tuple[int, int]]:
    partners = defaultdict(list)
    for j in right:
        partners[tuple(map(configs[j].get, shared))].append(j)
    matches: list[tuple[int, int]] = []
    for i in left:
        matches += [(i, j) for j in partners[tuple(map(configs[i].get, shared))]]
        if len(matches) > MAX_CELLS:
            raise InvalidInput(f"more than {MAX_CELLS:,} cells; name the sides' parameters", "b")
    if matches:
        return matches
    first, second = configs[left[0]], configs[right[0]]
    apart = [field for field in shared if first.get(field) != second.get(field)]
    example = " against ".join(
        label({field: value_text(config.get(field)) for field in apart})
        for config in (first, second)
    )
    raise InvalidInput(
        f"no runs pair up, as other settings differ too ({example}); name those in both sides", "b"
    )
