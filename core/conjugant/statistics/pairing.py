"""Matching the runs of two sides by seed and by every other setting."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from conjugant.arrays import Array, Scalar
from conjugant.errors import InvalidInput, unknown
from conjugant.statistics.groups import Groups, group_settings, known_fields
from conjugant.statistics.labels import MAIN_FAMILIES, label, value_order, value_text
from conjugant.statistics.table import RunTable, Settings
from conjugant.statistics.versions import newest

MAX_CELLS = 50_000
PAIRS_AT_ONCE = 100_000

_OF_OUTPUT = ("output", "loss", "loss.alpha", "loss.beta")
# Settings whose defaults depend on another, so that they may differ along with it.
_FOLLOWERS = {
    "dataset": (
        *("dimension", "hidden", "activation", "init", "init.scale", "stop", "patience"),
        *("weight_decay", "best_epoch_by", *_OF_OUTPUT),
    ),
    "activation": ("init", "init.scale", *_OF_OUTPUT),
    "output": _OF_OUTPUT,
    "max_evaluations": ("max_epochs",),
    "schedule": ("schedule.warmup",),
    "dimension": ("hidden",),
    "init": ("init.scale",),
    "stop": ("patience",),
}


@dataclass(frozen=True)
class Pairs:
    """Rows of a table, two by two, and the cell or problem that each pair belongs to."""

    a: Array
    b: Array
    index: Array
    count: int

    @classmethod
    def joined(cls, parts: Sequence[tuple[Array, Array]]) -> "Pairs":
        a, b = (np.concatenate(rows) for rows in zip(*parts, strict=True))
        return cls(a, b, np.arange(len(parts)).repeat([len(rows) for rows, _ in parts]), len(parts))


class Matching:
    """Which configurations of two sides meet. They are given by position in `table.configs`.

    A problem is all that the sides share. In one, each side may have several settings of its own,
    and a cell is one setting of each.
    """

    def __init__(
        self, table: RunTable, a: Settings, b: Settings, pinned: Mapping[str, str] | None = None
    ) -> None:
        self.table, configs, named = table, table.configs, {*a, *b}
        sides = [_select(configs, a, "a"), _select(configs, b, "b")]
        if set(sides[0]) & set(sides[1]):
            message = "some runs match both sides; name a setting that tells them apart"
            raise InvalidInput(message, "b")
        self.sides, self.left_out = newest(table, sides, pinned)
        for name, side in zip("ab", self.sides, strict=True):
            if not side:
                raise InvalidInput("has no runs of the version that was asked for", name)
        self.own, shared = own_and_shared(configs, self.sides, named)
        problems = _match(configs, self.sides[0], self.sides[1], shared)

        def common(position: int) -> dict[str, Scalar]:
            return {field: configs[position].get(field) for field in shared}

        self.problem_groups = group_settings([common(left[0]) for left, _ in problems])
        self.problems = [problems[at] for at in np.argsort(self.problem_groups.index)]
        cells = [(i, j) for left, right in problems for i in left for j in right]
        of_a, of_b = (
            {at: {f"{name}.{field}": configs[at].get(field) for field in self.own} for at in side}
            for name, side in zip("ab", self.sides, strict=True)
        )
        self.cell_groups = group_settings([common(i) | of_a[i] | of_b[j] for i, j in cells])
        self.cells = [cells[at] for at in np.argsort(self.cell_groups.index)]
        # Winners of two sweeps can have the same settings, and so share a key.
        self.cell_keys = [self.cell_groups.keys[at] for at in np.sort(self.cell_groups.index)]
        by_config = Groups([], configs, table.config_index, [], {})
        self.runs = by_config.members(table.finished, table.seed)  # of each configuration

    def pair(self, rows_a: Array, rows_b: Array) -> tuple[Array, Array]:
        """Those of the rows whose seed both have."""
        seeds_a, seeds_b = self.table.seed[rows_a], self.table.seed[rows_b]
        if np.array_equal(seeds_a, seeds_b):
            return rows_a, rows_b
        _, in_a, in_b = np.intersect1d(seeds_a, seeds_b, return_indices=True)
        return rows_a[in_a], rows_b[in_b]

    def cell_pairs(self) -> Iterator[Pairs]:
        """Of some cells at a time, since pairs can outnumber the runs a hundredfold."""
        parts, size = [], 0
        for i, j in self.cells:
            parts.append(self.pair(self.runs[i], self.runs[j]))
            if (size := size + len(parts[-1][0])) >= PAIRS_AT_ONCE:
                yield Pairs.joined(parts)
                parts, size = [], 0
        if parts:
            yield Pairs.joined(parts)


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


def own_and_shared(
    configs: Sequence[Settings], sides: Sequence[list[int]], named: set[str]
) -> tuple[list[str], list[str]]:
    """The fields in which runs that are set against each other may differ, and all the others."""

    def differs(field: str) -> bool:
        return len({frozenset(configs[at].get(field) for at in side) for side in sides}) > 1

    known = known_fields(configs[at] for side in sides for at in side)
    followers = {"numerics"}.union(*(_FOLLOWERS.get(field, ()) for field in named))
    free = named | set(filter(differs, followers))
    components = {family for family in MAIN_FAMILIES if family in named and differs(family)}
    own = [field for field in known if field in free or field.partition(".")[0] in components]
    return own, [field for field in known if field not in own]


def _match(
    configs: Sequence[Settings], left: list[int], right: list[int], shared: list[str]
) -> list[tuple[list[int], list[int]]]:
    found: dict[tuple[Scalar, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for at, side in enumerate((left, right)):
        for position in side:
            found[tuple(map(configs[position].get, shared))][at].append(position)
    if problems := [sides for sides in found.values() if all(sides)]:
        if sum(len(a) * len(b) for a, b in problems) > MAX_CELLS:
            raise InvalidInput(f"more than {MAX_CELLS:,} cells; name the sides' parameters", "b")
        return problems
    first, second = configs[left[0]], configs[right[0]]
    apart = [field for field in shared if first.get(field) != second.get(field)]
    example = " against ".join(
        label({field: value_text(config.get(field)) for field in apart})
        for config in (first, second)
    )
    raise InvalidInput(
        f"no runs pair up, as other settings differ too ({example}); name those in both sides", "b"
    )
