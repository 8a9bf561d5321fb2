"""Storing a sweep. The database multiplies cells by seeds, so memory does not grow with runs."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ARRAY,
    CTE,
    BigInteger,
    ColumnElement,
    Connection,
    cast,
    exists,
    func,
    insert,
    literal,
    select,
    true,
    update,
)

from conjugant.errors import Conflict
from conjugant.spec.config import Config, digest, plugin_code
from conjugant.spec.grid import Cell, Plan
from conjugant.spec.identity import generation
from conjugant_service.storage import datasets
from conjugant_service.storage.database import Database, among
from conjugant_service.storage.declarations import searchable
from conjugant_service.storage.schema import (
    STATUSES,
    UNFINISHED,
    cells,
    configs,
    lanes,
    runs,
    sweep_runs,
    sweeps,
)
from conjugant_service.storage.statuses import in_sweep, move
from conjugant_service.storage.sweeps import activate, sweep_view

WORTH_ANALYSING = 2000  # new runs, after which Postgres's planner needs fresh statistics


def dry_run(database: Database, plan: Plan) -> dict[str, int]:
    """The counts that the sweep would start with."""
    found: dict[str, int] = defaultdict(int)
    with database.read() as connection:
        for seeds, group in _by_seeds(plan).items():
            known = select(configs.c.id).where(among(configs.c.key, (cell.key for cell in group)))
            wanted = (
                runs.c.seed.between(seeds[0], seeds[-1])
                if isinstance(seeds, range)
                else among(runs.c.seed, seeds)
            )
            query = select(runs.c.status, func.count()).where(runs.c.config_id.in_(known), wanted)
            for status, count in connection.execute(query.group_by(runs.c.status)):
                found[status] += count
    kept = {status: found[status] for status in ("running", "finished")}
    counts = {"total": plan.total, "reused": found["finished"]} | dict.fromkeys(STATUSES, 0)
    return counts | kept | {"queued": plan.total - sum(kept.values())}


def submit(
    database: Database, plan: Plan, spec: dict[str, Any], idempotency_key: str | None = None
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
        sweep: dict[str, Any] = {
            "name": plan.name,
            "spec": spec,
            "idempotency_key": idempotency_key,
        }
        sweep |= {"created_at": time.time(), "control": "paused", "total": plan.total} | zeros
        sweep_id: int = connection.execute(
            insert(sweeps).returning(sweeps.c.id), sweep
        ).scalar_one()
        config_ids = store_configs(connection, {cell.key: cell.config for cell in plan.cells})
        lane_numbers = _store_lanes(connection, sweep_id, plan.cells)
        for seed_set, (seeds, group) in enumerate(_by_seeds(plan).items()):
            place = {"sweep_id": sweep_id, "seed_set": seed_set}
            rows = [
                place | {"config_id": config_ids[cell.key], "lane": lane_numbers[cell.block_key]}
                for cell in group
            ]
            connection.execute(insert(cells), rows)
            store_runs(connection, sweep_id, seed_set, seeds)
        start(connection, sweep_id, plan.total)
        return sweep_view(connection, sweep_id)


def start(connection: Connection, sweep_id: int, total: int) -> None:
    """Count the sweep's runs, which have just been stored, and let them train."""
    if total >= WORTH_ANALYSING and connection.dialect.name != "sqlite":
        connection.exec_driver_sql("ANALYZE runs (id, config_id, status, dispatcher_id)")
        connection.exec_driver_sql("ANALYZE sweep_runs, lanes, configs")

    by_status = select(runs.c.status, func.count()).where(in_sweep(sweep_id))
    counts = dict(connection.execute(by_status.group_by(runs.c.status)).all())
    counted = update(sweeps).where(sweeps.c.id == sweep_id)
    reused = {"reused": counts.get("finished", 0)}
    connection.execute(counted.values(dict.fromkeys(STATUSES, 0) | counts | reused))
    # Asking again for a run that failed or was cancelled gives it a new chance.
    if ended := counts.keys() & {"failed", "cancelled"}:
        again = in_sweep(sweep_id) & runs.c.status.in_(ended)
        move(connection, again, "queued", strikes=None, message=None)
    activate(connection, sweep_id)


def _by_seeds(plan: Plan) -> dict[Sequence[int], list[Cell]]:
    groups: dict[int, list[Cell]] = defaultdict(list)
    for cell in plan.cells:  # by identity first, since hashing a long tuple is slow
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


def _store_lanes(connection: Connection, sweep_id: int, wanted: list[Cell]) -> dict[str, int]:
    rows: dict[str, dict[str, Any]] = {}
    numerics = generation()
    for cell in wanted:
        if cell.block_key not in rows:
            rows[cell.block_key] = {
                "sweep_id": sweep_id,
                "lane": len(rows),
                "total": 0,
                "progress": 0,
                "next_run_id": 0,
                "run_seconds": cell.size.likely_seconds(cell.config),
                "numerics": numerics,
            } | {f"{family}_code": code for family, code in plugin_code(cell.config).items()}
        rows[cell.block_key]["total"] += len(cell.seeds)
    connection.execute(insert(lanes), list(rows.values()))
    return {key: row["lane"] for key, row in rows.items()}


def store_runs(connection: Connection, sweep_id: int, seed_set: int, seeds: Sequence[int]) -> None:
    table = _seed_table(connection, seeds)
    own = (cells.c.sweep_id == sweep_id) & (cells.c.seed_set == seed_set)
    same = (runs.c.config_id == cells.c.config_id) & (runs.c.seed == table.c.seed)
    grid = table.join(cells, true())
    # Ids rise by seed within a lane, so that its cells advance together.
    missing = (
        select(cells.c.config_id, table.c.seed, literal("queued"), literal(UNFINISHED, BigInteger))
        .select_from(grid)
        .where(own, ~exists().where(same))
        .order_by(cells.c.lane, table.c.seed, cells.c.config_id)
    )
    connection.execute(
        insert(runs).from_select(["config_id", "seed", "status", "revision"], missing)
    )
    members = select(cells.c.sweep_id, cells.c.lane, runs.c.id).select_from(grid.join(runs, same))
    connection.execute(
        insert(sweep_runs).from_select(["sweep_id", "lane", "run_id"], members.where(own))
    )


def _seed_table(connection: Connection, seeds: Sequence[int]) -> CTE:
    if not isinstance(seeds, range):
        # As one value: SQLite takes quadratic time to parse a long VALUES.
        seed: ColumnElement[int] = (
            func.json_each(json.dumps(seeds)).table_valued("value").c.value
            if connection.dialect.name == "sqlite"
            else func.unnest(literal(list(seeds), ARRAY(BigInteger)))
        )
        return select(seed.label("seed")).cte("seeds").prefix_with("MATERIALIZED")
    table = select(cast(seeds[0], BigInteger).label("seed")).cte("seeds", recursive=True)
    return table.union_all(select(table.c.seed + 1).where(table.c.seed < seeds[-1]))
