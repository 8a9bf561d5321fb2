"""Sorting runs into groups by their settings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from conjugant.arrays import Array, Mask
from conjugant.errors import unknown
from conjugant.results.answers import GroupedAnswer
from conjugant.statistics.labels import PRIMARY, field_order, value_order
from conjugant.statistics.table import RunTable, Settings


@dataclass(frozen=True)
class Groups:
    """A partition of rows, in the order of the grouping fields' values."""

    fields: list[str]
    keys: list[Settings]
    index: Array
    """Each row's group."""
    pooled: list[str]
    """Fields that differ within a group."""
    fixed: Settings
    """The primary fields that all rows share."""

    def __len__(self) -> int:
        return len(self.keys)

    def count(self, where: Mask) -> Array:
        return np.bincount(self.index[where], minlength=len(self))

    def members(self, where: Mask, order: Array) -> list[Array]:
        """Each group's marked rows, by rising `order`."""
        rows = np.flatnonzero(where)
        rows = rows[np.lexsort((order[rows], self.index[rows]))]
        return np.split(rows, np.cumsum(self.count(where)))[:-1]

    def describe(self, table: RunTable) -> GroupedAnswer:
        return {
            "group_by": self.fields,
            "pooled": self.pooled,
            "fixed": dict(self.fixed),
            "sweeps": table.sweeps_of(),
            "partial": table.partial,
        }


def greatest(values: Array, group: Array, groups: int) -> Array:
    """Each group's greatest value, or −inf if it has none but NaN."""
    found = np.full(groups, -np.inf)
    np.fmax.at(found, group, values)
    return found


def known_fields(configs: Iterable[Settings]) -> list[str]:
    return field_order(dict.fromkeys(chain.from_iterable(configs)))


def group_runs(table: RunTable, group_by: Sequence[str] | None) -> Groups:
    """Group by these fields, or else by as few as tell the configurations apart."""
    groups = group_settings(table.configs, group_by)
    index = groups.index[table.config_index]
    return Groups(groups.fields, groups.keys, index, groups.pooled, groups.fixed)


def group_settings(configs: Sequence[Settings], group_by: Sequence[str] | None = None) -> Groups:
    """Like `group_runs`, with one row a configuration."""
    known = known_fields(configs)
    ranks = {field: _ranks(configs, field) for field in known}
    varying = {field: values for field, values in ranks.items() if values.any()}
    index = np.zeros(len(configs), dtype=np.int64)
    if group_by is None:
        fields = [field for field in PRIMARY if field in varying]
    else:
        fields = list(dict.fromkeys([group_by] if isinstance(group_by, str) else group_by))
    for field in fields:
        if field in varying:
            index = _split(index, varying[field])
        elif configs and field not in known:
            raise unknown("setting", field, known, "group_by")

    finest, splitting = index, []
    for field, values in varying.items():
        finer = _split(finest, values)
        if finer.max() > finest.max():
            finest = finer
            splitting.append(field)
    if group_by is None:
        fields, index, splitting = fields + splitting, finest, []

    firsts = np.unique(index, return_index=True)[1].tolist()
    keys: list[Settings] = [{field: configs[i].get(field) for field in fields} for i in firsts]
    fixed = {name: configs[0].get(name) for name in PRIMARY if name in ranks.keys() - varying}
    return Groups(fields, keys, index, splitting, fixed)


def _ranks(configs: Sequence[Settings], field: str) -> Array:
    values = [config.get(field) for config in configs]
    rank = {value: position for position, value in enumerate(sorted(set(values), key=value_order))}
    return np.array([rank[value] for value in values], dtype=np.int64)


def _split(index: Array, ranks: Array) -> Array:
    return np.unique(index * len(index) + ranks, return_inverse=True)[1]
