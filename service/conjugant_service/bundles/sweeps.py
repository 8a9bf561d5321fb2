"""Checking a bundle's sweeps: their labels, their runs and their searches."""

import json
import math
from collections.abc import Iterator

import numpy as np

from conjugant.arrays import Array
from conjugant.spec.axes import seed_axis
from conjugant.spec.config import flatten
from conjugant.spec.labels import read_labels
from conjugant.spec.reading import MOST_SPEC_BYTES
from conjugant.spec.settings import MOST_RUNS
from conjugant_service.bundles import layout
from conjugant_service.bundles.archive import Archive, checking
from conjugant_service.bundles.contents import Configs, Runs, Sweep, positions
from conjugant_service.bundles.layout import ROLES, RangeEntry, SweepEntry, require
from conjugant_service.bundles.parquet import GROUP_ROWS, Rows, codes, filled


def read_sweeps(archive: Archive, configs: Configs, runs: Runs) -> list[Sweep]:
    members: dict[int, list[tuple[Array, Array]]] = {}
    with checking(layout.MEMBERS):
        for sweep_id, own, roles in _members(archive, runs):
            members.setdefault(sweep_id, []).append((own, roles))
    sweeps, is_used = list[Sweep](), np.zeros(len(runs.ids), bool)
    for place, line in archive.lines(layout.SWEEPS):
        with place:
            entry = SweepEntry.model_validate_json(line)
            require(not sweeps or entry.id > sweeps[-1].entry.id, "ids should rise")
            require(entry.id in members, f"has no runs in {layout.MEMBERS}")
            own, roles = map(np.concatenate, zip(*members.pop(entry.id), strict=True))
            require(len(np.unique(own)) == len(own), "has a run twice")
            # YAML's aliases, and its short numbers, are written out in a stored spec.
            spec = json.dumps(entry.spec, allow_nan=False)
            require(len(spec) <= 32 * MOST_SPEC_BYTES, "its spec is too long")
            sweeps.append(Sweep(entry, read_labels(dict(entry)), own, roles))
            _check_searches(sweeps[-1], configs, runs)
            is_used[own] = True
    with checking(layout.MEMBERS):
        require(not members, "names a sweep that the bundle lacks")
        require(is_used.all(), "leaves a run without a sweep")
    return sweeps


def _members(archive: Archive, runs: Runs) -> Iterator[tuple[int, Array, Array]]:
    """Stretches of rows: their sweep, and their runs and roles."""
    file = Rows(archive.path(layout.MEMBERS)).expect(layout.MEMBER_SCHEMA)
    require(file.count <= 2 * layout.MOST_RUNS, f"may have {2 * layout.MOST_RUNS:,} rows")
    last = 0
    for rows in file.batches(GROUP_ROWS):
        sweep_ids, roles = filled(rows, "sweep"), codes(rows, "role", ROLES).astype(np.int8)
        require((roles >= 0).all(), "role is missing in a row")
        require((np.diff(sweep_ids, prepend=last) >= 0).all(), "sweeps should rise")
        own = positions(runs.ids, filled(rows, "run"), "run").astype(np.int32)
        distinct, starts = np.unique(sweep_ids, return_index=True)
        parts = (np.split(each, starts[1:]) for each in (own, roles))
        yield from zip(distinct.tolist(), *parts, strict=True)
        last = sweep_ids[-1]


def _check_searches(sweep: Sweep, configs: Configs, runs: Runs) -> None:
    tried, won = (
        set(configs.ids[np.unique(runs.config[sweep.runs[sweep.roles == role]])].tolist())
        for role in map(ROLES.index, ("trial", "winner"))
    )
    waiting = 0
    for search in sweep.entry.searches:
        require(tried.issuperset(search.trials), "a search has a trial without runs")
        require(search.winner in (None, *search.trials), "a search's winner is none of its trials")
        waiting += len(seed_axis(search.seeds, "seeds")) * (search.winner is None)
        for position in np.unique(positions(configs.ids, search.trials, "trial")).tolist():
            settings = flatten(configs[position])
            for field, each in search.ranges.items():
                require(_holds(each, settings.get(field)), f"{field:.100} is outside its range")
    require(waiting <= MOST_RUNS, f"may wait for {MOST_RUNS:,} runs")
    require(won <= tried, "a winner was never tried")


def _holds(bounds: RangeEntry, value: object) -> bool:
    low, high = bounds.low, bounds.high
    if max(abs(low), abs(high)) > 1e308 or low >= high or (bounds.scale == "log" and low <= 0):
        return False
    width = high / low if bounds.scale == "log" else high - low
    return math.isfinite(width) and isinstance(value, int | float) and low <= value <= high
