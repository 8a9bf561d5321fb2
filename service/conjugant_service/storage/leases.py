"""The queue: which runs go into the next task."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, exists, select, update

from conjugant.spec.config import Config
from conjugant_service.storage.database import Database, among
from conjugant_service.storage.dispatchers import can_run, lanes_of
from conjugant_service.storage.runs import configs_by_id
from conjugant_service.storage.schema import lanes, replays, runs, sweep_runs, sweeps
from conjugant_service.storage.statuses import move

# Long tasks train in efficient blocks; short ones let a new sweep in soon, and lose little.
TASK_SECONDS = 3.0
LEAST_SHARED_SECONDS = 0.05  # less work than this is not worth spreading over more workers
MOST_TASK_RUNS = 1000


@dataclass(frozen=True)
class Lease:
    runs: dict[int, tuple[Config, int]]  # by id: configuration and seed
    lane: tuple[int, int] | None = None  # sweep and lane; None for a replay


def _ready_sweeps(plugins: Sequence[str]) -> Select[*tuple[Any, ...]]:
    open_lane = exists().where(
        lanes.c.sweep_id == sweeps.c.id, lanes.c.next_run_id.is_not(None), can_run(plugins)
    )
    counts = select(sweeps.c.id, sweeps.c.queued, sweeps.c.running)
    return counts.where(sweeps.c.control == "active", sweeps.c.queued > 0, open_lane).limit(1)


def _ready_replays(plugins: Sequence[str]) -> Select[*tuple[Any, ...]]:
    has_code = exists().where(lanes_of(replays.c.run_id), can_run(plugins))
    return select(replays.c.run_id).where(replays.c.status == "queued", has_code)


def has_work(database: Database, plugins: Sequence[str]) -> bool:
    with database.read() as connection:
        replay = _ready_replays(plugins).limit(1)
        return bool(connection.scalar(_ready_sweeps(plugins)) or connection.scalar(replay))


def lease(
    database: Database, dispatcher_id: int, plugins: Sequence[str], tasks: int, cpus: int
) -> list[Lease]:
    """Up to `tasks` leases: replays first, then from whichever sweep has had the least work."""
    leases: list[Lease] = []
    with database.write() as connection:
        waiting = _ready_replays(plugins).limit(tasks)
        for run_id in connection.scalars(waiting).all():
            taken = update(replays).where(replays.c.run_id == run_id)
            connection.execute(taken.values(status="running", dispatcher_id=dispatcher_id))
            rows = connection.execute(select(runs).where(runs.c.id == run_id)).all()
            leases.append(Lease(_with_configs(connection, rows)))

        neediest = _ready_sweeps(plugins).order_by(sweeps.c.served, sweeps.c.id.desc())
        while len(leases) < tasks and (sweep := connection.execute(neediest).first()):
            # The lane that is furthest behind, so that partial results cover the whole grid; of
            # equals the slowest, so that no long task is left for the end.
            behind = (
                select(lanes)
                .where(lanes.c.sweep_id == sweep.id, lanes.c.next_run_id.is_not(None))
                .where(can_run(plugins))
                .order_by(lanes.c.progress, lanes.c.run_seconds.desc())
            )
            lane = connection.execute(behind.limit(1)).one()
            if rows := _take(connection, lane, _task_size(sweep, lane, cpus)):
                ids = among(runs.c.id, (row.id for row in rows))
                move(connection, ids, "running", dispatcher_id=dispatcher_id)
                served = sweeps.c.served + len(rows) * lane.run_seconds
                connection.execute(
                    update(sweeps).where(sweeps.c.id == sweep.id).values(served=served)
                )
                leases.append(Lease(_with_configs(connection, rows), (sweep.id, lane.lane)))
    return leases


def _task_size(sweep: Row[*tuple[Any, ...]], lane: Row[*tuple[Any, ...]], cpus: int) -> int:
    share = max((sweep.queued + sweep.running) / cpus, LEAST_SHARED_SECONDS / lane.run_seconds)
    most = math.ceil(min(TASK_SECONDS / lane.run_seconds, share, MOST_TASK_RUNS))
    # Equal parts, since a small remainder would train in an inefficient block.
    left = round(lane.total * (1 - lane.progress))
    return math.ceil(left / math.ceil(left / most)) if left > most else most


def _take(
    connection: Connection, lane: Row[*tuple[Any, ...]], size: int
) -> list[Row[*tuple[Any, ...]]]:
    """The lane's next queued runs, as many as their own limits allow. Moves the lane on."""
    own = (sweep_runs.c.sweep_id == lane.sweep_id) & (sweep_runs.c.lane == lane.lane)
    upcoming = (
        select(runs.c.id, runs.c.config_id, runs.c.seed, runs.c.task_limit)
        .join_from(sweep_runs, runs, runs.c.id == sweep_runs.c.run_id)
        .where(own, sweep_runs.c.run_id >= lane.next_run_id, runs.c.id >= lane.next_run_id)
        .where(runs.c.status == "queued")
        .order_by(sweep_runs.c.run_id)
    )
    rows = connection.execute(upcoming.limit(size + 1)).all()
    taken: list[Row[*tuple[Any, ...]]] = []
    for row in rows:
        size = min(size, row.task_limit or size)
        if len(taken) >= size:
            break
        taken.append(row)
    next_id = rows[len(taken)].id if len(rows) > len(taken) else None
    advanced = update(lanes).where(lanes.c.sweep_id == lane.sweep_id, lanes.c.lane == lane.lane)
    progress = lane.progress + len(taken) / lane.total
    connection.execute(advanced.values(next_run_id=next_id, progress=progress))
    return taken


def _with_configs(
    connection: Connection, rows: Sequence[Row[*tuple[Any, ...]]]
) -> dict[int, tuple[Config, int]]:
    configs = configs_by_id(connection, (row.config_id for row in rows))
    return {row.id: (configs[row.config_id], row.seed) for row in rows}
