"""Of several versions of a plug-in, a table or the numerics, a verdict rests on the newest."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from conjugant.arrays import Scalar
from conjugant.components.base import VERSION_KEYS
from conjugant.components.catalog import FAMILIES
from conjugant.errors import InvalidInput
from conjugant.results.answers import LeftOut
from conjugant.statistics.labels import value_order, value_text
from conjugant.statistics.table import RunTable

VERSION_FIELDS = (*(f"{family}.{key}" for key in VERSION_KEYS for family in FAMILIES), "numerics")


def newest(
    table: RunTable,
    sides: Sequence[list[int]],
    pinned: Mapping[str, str] | None = None,
) -> tuple[list[list[int]], list[LeftOut]]:
    """Each side's positions in `table.configs` that stay, and what was left out.

    The version taken is the newest that every side with that component has, or else each side's
    own newest. A field that is `pinned` takes that version, of the component that has it.
    """
    kept, left_out = list(map(set, sides)), []
    runs = np.bincount(table.config_index, minlength=len(table.configs))
    for field in VERSION_FIELDS:
        lineages = _lineages(table, set().union(*kept), field)
        wanted = (pinned or {}).get(field)
        if wanted and not any(wanted in map(value_text, each) for each in lineages.values()):
            raise InvalidInput(f"none of these runs has the version {wanted!r:.60}", field)
        for name, versions in lineages.items():
            dropped: set[int] = set()
            if chosen := [each for each in versions if value_text(each) == wanted]:
                dropped = set().union(*versions.values()) - versions.pop(chosen[0])
                versions = {}  # the user's own choice needs no remark
            elif len(versions) > 1:
                dropped = _older(table, versions, kept, by_number=field.endswith("numerics"))
            kept = [side - dropped for side in kept]
            for version, configs in versions.items():
                if gone := sorted(configs & dropped):
                    count, sweeps = int(runs[gone].sum()), table.sweeps_of(gone)
                    left_out.append(
                        LeftOut(field=field, name=name, version=version, runs=count, sweeps=sweeps)
                    )
    return list(map(sorted, kept)), left_out


def _lineages(
    table: RunTable, configs: set[int], field: str
) -> dict[str | None, dict[Scalar, set[int]]]:
    """By a component's name and then its version, the configurations."""
    found: dict[str | None, dict[Scalar, set[int]]] = defaultdict(lambda: defaultdict(set))
    family = field.rpartition(".")[0]
    for position in sorted(configs):
        config = table.configs[position]
        found[str(config.get(family)) if family else None][config.get(field)].add(position)
    return found


def _older(
    table: RunTable, versions: dict[Scalar, set[int]], sides: list[set[int]], by_number: bool
) -> set[int]:
    def recency(version: Scalar) -> tuple[object, ...]:
        # By the latest sweep, so that going back to an earlier file makes that the newest.
        own = versions[version]
        return value_order(version) if by_number else (table.sweeps_of(own)[-1:], max(own))

    latest_first = sorted(versions, key=recency, reverse=True)
    held = [[each for each in latest_first if versions[each] & side] for side in sides]
    shared = [each for each in latest_first if all(each in own for own in held if own)]
    everything, dropped = set().union(*versions.values()), set()
    for side, own in zip(sides, held, strict=True):
        if own:
            dropped |= side & everything - versions[(shared or own)[0]]
    return dropped
