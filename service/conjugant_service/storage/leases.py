"""The queue: which runs go into the next task."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, bindparam, exists, select, update

from conjugant.spec.config import Config
from conjugant_service.storage.bulk import with_ids
from conjugant_service.storage.database import AnyRow, Database
from conjugant_service.storage.dispatchers import can_run, lanes_of
from conjugant_service.storage.renewal import renew_outdated
from conjugant_service.storage.runs import configs_by_id
from conjugant_service.storage.schema import lanes, replays, runs, sweep_runs, sweeps
from conjugant_service.storage.statuses import move

# Long tasks train in efficient blocks; short ones let a new sweep in soon, and lose little.
TASK_SECONDS = 3.0
LEAST_SHARED_SECONDS = 0.05  # less work than this is not worth spreading over more workers
MOST_TASK_RUNS = 1000

# Built once, since building a statement costs more than running it.
UPDATE_LANE = update(lanes).where(
    lanes.c.sweep_id == bindparam("of_sweep"), lanes.c.lane == bindparam("of_lane")
)
UPCOMING = (
    select(runs.c.id, runs.c.config_id, runs.c.seed, runs.c.task_limit)
    .join_from(sweep_runs, runs, runs.c.id == sweep_runs.c.run_id)
    .where(
        sweep_runs.c.sweep_id == bindparam("of_sweep"), sweep_runs.c.lane == bindparam("of_lane")
    )
    .where(sweep_runs.c.run_id >= bindparam("first"), runs.c.id >= bindparam("first"))
    .where(runs.c.status == "queued")
    .order_by(sweep_runs.c.run_id)
    .limit(bindparam("most"))
)


@dataclass(frozen=True)
class Lease:
    runs: dict[int, tuple[Config, int]]  # by id: configuration and seed
    lane: tuple[int, int] | None = None  # sweep and lane; None for a replay


def _ready_sweeps(plugins: Sequence[str]) -> Select[*tuple[Any, ...]]:
    open_lane = exists().where(
        lanes.c.sweep_id == sweeps.c.id, lanes.c.next_run_id.is_not(None), can_run(plugins)
    )
    counts = select(sweeps.c.id, sweeps.c.queued, sweeps.c.running, sweeps.c.served)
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
    taken: list[tuple[Sequence[AnyRow], tuple[int, int] | None]] = []
    with database.write() as connection:
        for run_id in connection.scalars(_ready_replays(plugins).limit(tasks)).all():
            own = update(replays).where(replays.c.run_id == run_id)
            connection.execute(own.values(status="running", dispatcher_id=dispatcher_id))
            taken.append((connection.execute(select(runs).where(runs.c.id == run_id)).all(), None))

        renew_outdated(connection)
        neediest = _ready_sweeps(plugins).order_by(sweeps.c.served, sweeps.c.id.desc()).limit(2)
        while len(taken) < tasks and (ready := connection.execute(neediest).all()):
            sweep, ids = ready[0], list[int]()
            served, next_served = sweep.served, ready[1].served if ready[1:] else math.inf
            for lane, rows in _tasks_of(connection, sweep, plugins, cpus):
                taken.append((rows, (sweep.id, lane.lane)))
                ids += [row.id for row in rows]
                served += len(rows) * lane.run_seconds
                if len(taken) == tasks or served >= next_served:
                    break
            move(connection, with_ids(runs.c.id, ids), "running", dispatcher_id=dispatcher_id)
            connection.execute(update(sweeps).where(sweeps.c.id == sweep.id).values(served=served))
        configs = configs_by_id(connection, (row.config_id for rows, _ in taken for row in rows))
    return [
        Lease({row.id: (configs[row.config_id], row.seed) for row in rows}, lane)
        for rows, lane in taken
    ]


def _tasks_of(
    connection: Connection, sweep: AnyRow, plugins: Sequence[str], cpus: int
) -> Iterator[tuple[AnyRow, list[AnyRow]]]:
    """Each from the lane that is furthest behind, so that partial results cover the whole grid.

    Of equals, and once that lane is down to its last task, the slowest comes first, so that no long
    task is left for the end.
    """
    open_lanes = (
        select(lanes)
        .where(lanes.c.sweep_id == sweep.id, lanes.c.next_run_id.is_not(None), can_run(plugins))
        .limit(1)
    )
    behind = open_lanes.order_by(lanes.c.progress, lanes.c.run_seconds.desc())
    while lane := connection.execute(behind).first():
        if lane.progress > 0 and _task_size(sweep, lane, cpus) >= _runs_left(lane):
            lane = connection.execute(open_lanes.order_by(lanes.c.run_seconds.desc())).one()
        if rows := _take(connection, lane, _task_size(sweep, lane, cpus)):
            yield lane, rows


def _runs_left(lane: AnyRow) -> int:
    return round(float(lane.total * (1 - lane.progress)))


def _task_size(sweep: AnyRow, lane: AnyRow, cpus: int) -> int:
    share = max((sweep.queued + sweep.running) / cpus, LEAST_SHARED_SECONDS / lane.run_seconds)
    most = math.ceil(min(TASK_SECONDS / lane.run_seconds, share, MOST_TASK_RUNS))
    # Equal parts, since a small remainder would train in an inefficient block.
    left = _runs_left(lane)
    return math.ceil(left / math.ceil(left / most)) if left > most else most


def _take(connection: Connection, lane: AnyRow, size: int) -> list[AnyRow]:
    """The lane's next queued runs, as many as their own limits allow. Moves the lane on."""
    own = {"of_sweep": lane.sweep_id, "of_lane": lane.lane}
    rows = connection.execute(UPCOMING, own | {"first": lane.next_run_id, "most": size + 1}).all()
    taken: list[AnyRow] = []
    for row in rows:
        size = min(size, row.task_limit or size)
        if len(taken) >= size:
            break
        taken.append(row)
    next_id = rows[len(taken)].id if len(rows) > len(taken) else None
    progress = lane.progress + len(taken) / lane.total
    connection.execute(UPDATE_LANE, own | {"next_run_id": next_id, "progress": progress})
    return taken
