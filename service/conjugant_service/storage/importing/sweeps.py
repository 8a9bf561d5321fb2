"""A bundle's sweeps. Their lanes and cells are worked out anew, and they arrive paused."""

from collections import defaultdict
from itertools import repeat
from typing import Any

import numpy as np
from sqlalchemy import Connection, insert, select, update

from conjugant.arrays import Array
from conjugant.spec.config import plugin_code
from conjugant.spec.identity import generation, with_current_numerics
from conjugant_service.bundles.contents import Contents, Sweep, positions
from conjugant_service.bundles.layout import ROLES
from conjugant_service.storage.bulk import insert_rows
from conjugant_service.storage.importing.ids import last_id, note_taken
from conjugant_service.storage.importing.runs import StoredRuns, by_way_of
from conjugant_service.storage.members import count_runs
from conjugant_service.storage.schema import COUNTS, cells, lanes, searches, sweep_runs, sweeps
from conjugant_service.storage.sweeps import label_columns

MEMBERS_AT_ONCE = 50_000


def store_sweeps(
    connection: Connection, contents: Contents, stored: StoredRuns, origin: str, is_move: bool
) -> tuple[list[int], list[int]]:
    """The ids of all of them, and of those that were not here yet."""
    earlier = defaultdict(list)
    for sweep_id, created_at in connection.execute(select(sweeps.c.id, sweeps.c.created_at)):
        earlier[created_at].append(sweep_id)
    ids, new_ids, last = [], [], last_id(connection, sweeps)
    for sweep in contents.sweeps:
        twins = earlier[sweep.entry.created_at]
        same = (each for each in twins if _holds(connection, each, sweep, stored.ids[sweep.runs]))
        if sweep_id := next(same, None):
            twins.remove(sweep_id)
        else:
            sweep_id = last = sweep.entry.id if is_move else last + 1
            _store(connection, contents, stored, sweep, sweep_id, origin)
            new_ids.append(sweep_id)
        ids.append(sweep_id)
    note_taken(connection, sweeps, last)
    return ids, new_ids


def _holds(connection: Connection, sweep_id: int, sweep: Sweep, run_ids: Array) -> bool:
    """Whether a sweep that was submitted in the same instant is this one, with all its runs."""
    if connection.scalar(select(sweeps.c.spec).where(sweeps.c.id == sweep_id)) != sweep.entry.spec:
        return False
    own = select(sweep_runs.c.run_id).where(sweep_runs.c.sweep_id == sweep_id)
    found = connection.scalars(own.execution_options(yield_per=MEMBERS_AT_ONCE))
    return bool(np.isin(run_ids, np.fromiter(found, int)).all())


def _store(
    connection: Connection,
    contents: Contents,
    stored: StoredRuns,
    sweep: Sweep,
    sweep_id: int,
    origin: str,
) -> None:
    entry = sweep.entry
    row = label_columns(sweep.labels) | dict.fromkeys((*COUNTS, "served", "done_at_start"), 0)
    row |= {"id": sweep_id, "spec": entry.spec, "source": entry.written, "notice": entry.notice}
    row |= {"created_at": entry.created_at, "started_at": entry.created_at}
    row |= {"origin": by_way_of(entry.origin, origin)}
    connection.execute(insert(sweeps), row | {"control": entry.ended or "paused"})
    _store_members(connection, contents, stored, sweep, sweep_id)

    def here(config_ids: Any) -> Any:
        return stored.config_ids[positions(contents.configs.ids, config_ids, "trial")].tolist()

    rows = [
        {"sweep_id": sweep_id, "number": number, "trials": here(search.trials)}
        | search.model_dump(include={"ranges", "seeds"})
        | {"winner_id": search.winner and here(search.winner)}
        for number, search in enumerate(entry.searches)
    ]
    if rows:
        connection.execute(insert(searches), rows)
    count_runs(connection, sweep_id)
    # What it reused is part of its past, and is kept as far as it can be true.
    own = sweeps.c.id == sweep_id
    counted = connection.execute(
        select(sweeps.c.finished, sweeps.c.trials_finished).where(own)
    ).one()
    trials = min(entry.trials_reused, entry.reused, counted.trials_finished)
    reused = min(entry.reused, counted.finished - counted.trials_finished + trials)
    connection.execute(update(sweeps).where(own).values(reused=reused, trials_reused=trials))


def _store_members(
    connection: Connection, contents: Contents, stored: StoredRuns, sweep: Sweep, sweep_id: int
) -> None:
    """Numbered as submitting and tuning do: the grid, then the trials, then the winners."""
    lane_rows: list[dict[str, Any]] = []
    first_lane = first_set = 0
    for role in np.unique(sweep.roles).tolist():
        own = sweep.runs[sweep.roles == role]
        configs, cell = np.unique(contents.runs.config[own], return_inverse=True)
        blocks, lane = np.unique(contents.configs.block_of[configs], return_inverse=True)
        if ROLES[role] == "trial":
            numbers = -1 - np.arange(len(blocks))
        else:
            numbers, first_lane = first_lane + np.arange(len(blocks)), first_lane + len(blocks)
        totals, done = np.bincount(lane[cell]), np.bincount(lane[cell], contents.runs.finished[own])
        for block, number, total, share in zip(blocks, numbers, totals, done / totals, strict=True):
            place = {"sweep_id": sweep_id, "lane": int(number), "total": int(total)}
            queue = {"progress": float(share), "next_run_id": 0 if share < 1 else None}
            lane_rows.append(place | queue | _needs(contents, block))

        seed_sets = first_set + _seed_sets(cell, contents.runs.seed[own])
        first_set = seed_sets.max() + 1
        _insert(connection, cells, sweep_id, stored.config_ids[configs], numbers[lane], seed_sets)
        _insert(connection, sweep_runs, sweep_id, numbers[lane[cell]], stored.ids[own])
    oldest = {"numerics": min(row["numerics"] for row in lane_rows)}  # all are of one generation
    connection.execute(insert(lanes), [row | oldest for row in lane_rows])


def _needs(contents: Contents, block: int) -> dict[str, Any]:
    first, _, run_seconds = contents.configs.blocks[block]
    config = contents.configs[first]
    numerics = generation() if with_current_numerics(config) == config else 0
    codes = {f"{family}_code": code for family, code in plugin_code(config).items()}
    return codes | {"run_seconds": run_seconds, "numerics": numerics}


def _seed_sets(cell: Array, seeds: Array) -> Array:
    """A number for each cell, equal for those with the same seeds."""
    ordered = seeds[np.lexsort((seeds, cell))]
    numbers: dict[bytes, int] = {}
    parts = np.split(ordered, np.cumsum(np.bincount(cell))[:-1])
    return np.array([numbers.setdefault(part.tobytes(), len(numbers)) for part in parts])


def _insert(connection: Connection, table: Any, sweep_id: int, *columns: Array) -> None:
    for start in range(0, len(columns[0]), MEMBERS_AT_ONCE):
        lists = (column[start : start + MEMBERS_AT_ONCE].tolist() for column in columns)
        insert_rows(connection, table, list(zip(repeat(sweep_id), *lists)))
