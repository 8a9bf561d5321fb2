"""Storing a sweep, or counting what it would be."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    func,
    insert,
    or_,
    select,
)

from conjugant.components.catalog import FAMILIES
from conjugant.errors import Conflict
from conjugant.spec.config import Config, digest, plugin_code
from conjugant.spec.grid import Cell, Plan
from conjugant.spec.identity import generation
from conjugant.statistics.selection import winners
from conjugant_service.storage import datasets, sources, tuning
from conjugant_service.storage.database import Database, among
from conjugant_service.storage.declarations import searchable
from conjugant_service.storage.members import analyse, recount, store_runs
from conjugant_service.storage.runs import read_runs
from conjugant_service.storage.schema import (
    COUNTS,
    STATUSES,
    cells,
    configs,
    lanes,
    runs,
    sweeps,
)
from conjugant_service.storage.sweeps import activate, label_columns, sweep_view


def dry_run(database: Database, plan: Plan) -> dict[str, dict[str, int] | None]:
    """The `counts` that both stages would start with, and the trials' part of them as `tuning`."""
    with database.read() as connection:
        trials = _counts(connection, plan.trials, sum(len(cell.seeds) for cell in plan.trials))
        known = [*plan.cells, *(_known_winners(connection, plan) if trials["reused"] else ())]
        confirming = _counts(connection, known, plan.total - trials["total"])
    both = {name: confirming[name] + trials[name] for name in COUNTS}
    return {"counts": both, "tuning": trials} if plan.searches else {"counts": both}


def _counts(connection: Connection, wanted: list[Cell], total: int) -> dict[str, int]:
    found: dict[str, int] = defaultdict(int)
    for seeds, group in _by_seeds(wanted).items():
        query = select(runs.c.status, func.count()).where(_runs_of(group, seeds))
        for status, number in connection.execute(query.group_by(runs.c.status)):
            found[status] += number
    kept = {status: found[status] for status in ("running", "finished")}
    counts = {"total": total, "reused": found["finished"]} | dict.fromkeys(STATUSES, 0)
    return counts | kept | {"queued": total - sum(kept.values())}


def _runs_of(group: list[Cell], seeds: Sequence[int]) -> ColumnElement[bool]:
    known = select(configs.c.id).where(among(configs.c.key, (cell.key for cell in group)))
    if isinstance(seeds, range):
        return runs.c.config_id.in_(known) & runs.c.seed.between(seeds[0], seeds[-1])
    return runs.c.config_id.in_(known) & among(runs.c.seed, seeds)


def _known_winners(connection: Connection, plan: Plan) -> list[Cell]:
    """Of the searches whose trials have all been trained for earlier sweeps."""
    own = or_(*(_runs_of(group, seeds) for seeds, group in _by_seeds(plan.trials).items()))
    table = read_runs(connection, own & (runs.c.status == "finished"))
    keys = select(configs.c.key, configs.c.id).where(among(configs.c.id, table.settings))
    ids, finished = dict(connection.execute(keys).all()), Counter(table.config_id.tolist())
    complete = [
        search
        for search in plan.searches
        if all(finished[ids.get(cell.key)] == len(cell.seeds) for cell in search.trials)
    ]
    best = winners(table, [[ids[cell.key] for cell in search.trials] for search in complete])
    return [
        replace(search.trials[at], seeds=search.seeds)
        for search, at in zip(complete, best, strict=True)
        if at is not None
    ]


def submit(
    database: Database,
    plan: Plan,
    spec: dict[str, Any],
    idempotency_key: str | None = None,
    source: str | None = None,
) -> dict[str, Any]:
    with database.write() as connection:
        if idempotency_key is not None:
            same_key = select(sweeps).where(sweeps.c.idempotency_key == idempotency_key)
            if earlier := connection.execute(same_key).first():
                if digest(earlier.spec) != digest(spec):
                    message = f"was used for sweep {earlier.id}, with another spec; send a new key"
                    raise Conflict(message, "Idempotency-Key")
                return sweep_view(connection, earlier.id)
        datasets.require_tables(connection, plan)

        zeros = dict.fromkeys((*STATUSES, "reused", "served", "started_at", "done_at_start"), 0)
        sweep = label_columns(plan.labels) | {"spec": spec, "source": source}
        sweep |= {"idempotency_key": idempotency_key}
        sweep |= {"created_at": time.time(), "control": "paused", "total": plan.total} | zeros
        sweep_id: int = connection.execute(
            insert(sweeps).returning(sweeps.c.id), sweep
        ).scalar_one()
        trials = plan.trials
        wanted = {cell.key: cell.config for cell in (*plan.cells, *trials)}
        sources.keep(connection, {c[f].get("version") for c in wanted.values() for f in FAMILIES})
        config_ids, seed_sets = store_configs(connection, wanted), count()
        for stage, numbers in ((plan.cells, count()), (trials, count(-1, -1))):
            lane_of = _store_lanes(connection, sweep_id, stage, numbers)
            for (seeds, group), seed_set in zip(_by_seeds(stage).items(), seed_sets, strict=False):
                place = {"sweep_id": sweep_id, "seed_set": seed_set}
                rows = [
                    place | {"config_id": config_ids[cell.key], "lane": lane_of[cell.block_key]}
                    for cell in group
                ]
                connection.execute(insert(cells), rows)
                store_runs(connection, sweep_id, seed_set, seeds)
        tuning.store_searches(connection, sweep_id, plan.searches, config_ids)
        start(connection, sweep_id, plan.total)
        return sweep_view(connection, sweep_id)


def start(connection: Connection, sweep_id: int, total: int) -> None:
    """Count the sweep's runs, which have just been stored, and let them train."""
    analyse(connection, total)
    recount(connection, sweep_id)
    tuning.advance(connection)
    activate(connection, sweep_id)


def _by_seeds(wanted: list[Cell]) -> dict[Sequence[int], list[Cell]]:
    groups: dict[int, list[Cell]] = defaultdict(list)
    for cell in wanted:  # by identity first, since hashing a long tuple is slow
        groups[id(cell.seeds)].append(cell)
    by_seeds: dict[Sequence[int], list[Cell]] = defaultdict(list)
    for group in groups.values():
        by_seeds[group[0].seeds] += group
    return by_seeds


def store_configs(connection: Connection, wanted: dict[str, Config]) -> dict[str, int]:
    """From configurations to their ids, both by key."""
    lookup = select(configs.c.key, configs.c.id).where(among(configs.c.key, wanted))
    known = set(connection.scalars(lookup))
    if new := [key for key in wanted if key not in known]:
        rows = searchable(connection, [wanted[key] for key in new])
        keyed = [row | {"key": key} for row, key in zip(rows, new, strict=True)]
        connection.execute(insert(configs), keyed)
    return dict(connection.execute(lookup).all())


def _store_lanes(
    connection: Connection, sweep_id: int, wanted: list[Cell], numbers: Iterator[int]
) -> dict[str, int]:
    rows: dict[str, dict[str, Any]] = {}
    numerics = generation()
    for cell in wanted:
        if cell.block_key not in rows:
            rows[cell.block_key] = {
                "sweep_id": sweep_id,
                "lane": next(numbers),
                "total": 0,
                "progress": 0,
                "next_run_id": 0,
                "run_seconds": cell.size.likely_seconds(cell.config),
                "numerics": numerics,
            } | {f"{family}_code": code for family, code in plugin_code(cell.config).items()}
        rows[cell.block_key]["total"] += len(cell.seeds)
    if rows:
        connection.execute(insert(lanes), list(rows.values()))
    return {key: row["lane"] for key, row in rows.items()}
