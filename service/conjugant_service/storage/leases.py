"""The queue: which runs go into the next task."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, exists, func, select, update

from conjugant.spec.config import Config
from conjugant_service.storage.bulk import with_ids
from conjugant_service.storage.database import AnyRow, Database, among
from conjugant_service.storage.dispatchers import Remit, can_run, lanes_of
from conjugant_service.storage.renewal import renew_outdated
from conjugant_service.storage.runs import configs_by_id
from conjugant_service.storage.schema import (
    IN_TRAINING,
    lanes,
    replays,
    runs,
    saved_runs,
    sweep_runs,
    sweeps,
)
from conjugant_service.storage.statuses import move
from conjugant_workers.messages import TURN_SECONDS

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
    checkpoint: str | None = None  # that its runs go on from

    @property
    def sweep_id(self) -> int | None:
        return self.lane[0] if self.lane else None


class _Task(NamedTuple):
    lane: int
    rows: list[AnyRow]
    seconds: float  # estimated


def _ready_sweeps(remit: Remit) -> Select[*tuple[Any, ...]]:
    open_lane = exists().where(
        lanes.c.sweep_id == sweeps.c.id, lanes.c.next_run_id.is_not(None), can_run(remit.plugins)
    )
    counts = select(sweeps.c.id, sweeps.c.queued, sweeps.c.running, sweeps.c.served)
    ready = counts.where(IN_TRAINING, sweeps.c.queued > 0, open_lane).limit(2)
    return ready if remit.sweeps is None else ready.where(among(sweeps.c.id, remit.sweeps))


def _ready_replays(remit: Remit) -> Select[*tuple[Any, ...]]:
    has_code = exists().where(lanes_of(replays.c.run_id), can_run(remit.plugins))
    ready = select(replays.c.run_id).where(replays.c.status == "queued", has_code).limit(1)
    return ready if remit.replays is None else ready.where(among(replays.c.run_id, remit.replays))


def has_work(database: Database, remit: Remit) -> bool:
    with database.read() as connection:
        return any(connection.scalar(ready(remit)) for ready in (_ready_sweeps, _ready_replays))


def turn_is_over(
    database: Database, remit: Remit, held: Collection[Lease], waiting: Collection[Lease]
) -> Callable[[Lease, float], bool]:
    """Tells whether a task that has run for so many seconds should hand its runs back."""
    own = among(sweeps.c.id, {lease.sweep_id for lease in held if lease.lane})
    wanting = {lease.sweep_id for lease in waiting}
    with database.read() as connection:
        stopped = set(
            connection.scalars(select(sweeps.c.id).where(own, sweeps.c.control != "active"))
        )
        wanting.update(connection.scalars(_ready_sweeps(remit)))
        wanting.update(None for _ in connection.scalars(_ready_replays(remit)))
    return lambda lease, seconds: (
        lease.sweep_id in stopped or (seconds > TURN_SECONDS and bool(wanting - {lease.sweep_id}))
    )


def lease(
    database: Database, dispatcher_id: int, remit: Remit, tasks: int, cpus: int
) -> list[Lease]:
    """Up to `tasks` leases: replays first, then from whichever sweep has had the least work."""
    taken: list[tuple[Sequence[AnyRow], tuple[int, int] | None]] = []
    with database.write() as connection:
        renew_outdated(connection)
        taken += ((rows, None) for rows in _replays(connection, dispatcher_id, remit, tasks, cpus))

        neediest = _ready_sweeps(remit).order_by(sweeps.c.served, sweeps.c.id.desc())
        while len(taken) < tasks and (ready := connection.execute(neediest).all()):
            sweep, ids = ready[0], list[int]()
            served, next_served = sweep.served, ready[1].served if ready[1:] else math.inf
            # What has begun ends first, so that few checkpoints are kept.
            begun = _begun_tasks_of(connection, sweep, remit.plugins, cpus)
            for lane, rows, seconds in begun or _tasks_of(connection, sweep, remit.plugins, cpus):
                taken.append((rows, (sweep.id, lane)))
                ids += [row.id for row in rows]
                served += min(seconds, TURN_SECONDS)
                if len(taken) == tasks or served >= next_served:
                    break
            move(connection, with_ids(runs.c.id, ids), "running", dispatcher_id=dispatcher_id)
            connection.execute(update(sweeps).where(sweeps.c.id == sweep.id).values(served=served))
        configs = configs_by_id(connection, (row.config_id for rows, _ in taken for row in rows))
    return [
        Lease(
            {row.id: (configs[row.config_id], row.seed) for row in rows},
            lane,
            getattr(rows[0], "checkpoint", None),
        )
        for rows, lane in taken
    ]


def _replays(
    connection: Connection, dispatcher_id: int, remit: Remit, tasks: int, cpus: int
) -> Iterator[Sequence[AnyRow]]:
    """While a sweep waits, they get half of the cores at most."""
    if not connection.scalar(_ready_replays(remit)):
        return
    if connection.scalar(_ready_sweeps(remit)):
        held = select(func.count()).where(replays.c.dispatcher_id == dispatcher_id)
        tasks = max(0, min(tasks, -(-cpus // 2) - connection.execute(held).scalar_one()))
    with_checkpoint = select(runs, saved_runs.c.checkpoint).outerjoin(
        saved_runs, saved_runs.c.run_id == runs.c.id
    )
    for run_id in connection.scalars(_ready_replays(remit).limit(tasks)).all():
        own = update(replays).where(replays.c.run_id == run_id)
        connection.execute(own.values(status="running", dispatcher_id=dispatcher_id))
        yield connection.execute(with_checkpoint.where(runs.c.id == run_id)).all()


def _begun_tasks_of(
    connection: Connection, sweep: AnyRow, plugins: Sequence[str], cpus: int
) -> list[_Task]:
    """The queued runs of each checkpoint, split where cores would otherwise idle."""
    # Spelt as subqueries, so that both planners start from the few saved runs.
    run = select(runs.c.id).where(runs.c.id == saved_runs.c.run_id, runs.c.status == "queued")
    lane = select(lanes.c.lane).where(
        lanes_of(saved_runs.c.run_id), lanes.c.sweep_id == sweep.id, can_run(plugins)
    )
    saved = select(saved_runs.c.run_id, lane.limit(1).scalar_subquery()).where(run.exists())
    if not (lane_of := {id: lane for id, lane in connection.execute(saved) if lane is not None}):
        return []
    rows = connection.execute(
        select(runs.c.id, runs.c.config_id, runs.c.seed, runs.c.task_limit, saved_runs.c.checkpoint)
        .join_from(saved_runs, runs, runs.c.id == saved_runs.c.run_id)
        .where(among(saved_runs.c.run_id, lane_of))
        .order_by(runs.c.id)
    )
    blocks = defaultdict(list)
    for row in rows:
        blocks[lane_of[row.id], row.checkpoint].append(row)
    found, share = [], math.ceil((sweep.queued + sweep.running) / cpus)
    for (lane_number, _), block in blocks.items():
        size = min(row.task_limit or share for row in block)
        starts = range(0, len(block), size)
        found += [_Task(lane_number, block[at : at + size], TURN_SECONDS) for at in starts]
    return found


def _tasks_of(
    connection: Connection, sweep: AnyRow, plugins: Sequence[str], cpus: int
) -> Iterator[_Task]:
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
            yield _Task(lane.lane, rows, len(rows) * lane.run_seconds)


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
