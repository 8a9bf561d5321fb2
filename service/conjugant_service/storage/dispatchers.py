"""Dispatchers' heartbeats. A dispatcher's lease on its runs lasts while it keeps beating."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, delete, func, insert, select, update

from conjugant.results.records import NO_CODE, NO_DISPATCHER
from conjugant.spec.identity import generation
from conjugant_service.storage.database import AnyRow, Database, among, why_unwritable
from conjugant_service.storage.schema import dispatchers, lanes, ledger, replays, runs, sweep_runs
from conjugant_service.storage.statuses import move

SILENCE_SECONDS = 10  # after which readers take a dispatcher for dead
LONGEST_BEAT_SECONDS = 3  # of a longer gap between two beats, the rest is downtime


@dataclass(frozen=True)
class Remit:
    """What a dispatcher may train. A local command's is what it was asked for; None is all."""

    plugins: Sequence[str]  # their versions
    sweeps: Sequence[int] | None = None
    replays: Sequence[int] | None = None


def can_run(plugins: Sequence[str]) -> ColumnElement[bool]:
    """The lanes that a dispatcher with these plug-in versions may take, once they are renewed."""
    codes = (lanes.c.dataset_code, lanes.c.optimizer_code, lanes.c.loss_code)
    return and_(lanes.c.numerics <= generation(), *(code.in_(["", *plugins]) for code in codes))


def lanes_of(run_id: int | ColumnElement[Any]) -> ColumnElement[bool]:
    same = (sweep_runs.c.sweep_id == lanes.c.sweep_id) & (sweep_runs.c.lane == lanes.c.lane)
    return same & (sweep_runs.c.run_id == run_id)


def _now(connection: Connection) -> float:
    """The database's clock, since those of the machines around it may differ by a whole lease."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return connection.execute(select(func.date_part("epoch", func.clock_timestamp()))).scalar_one()


def uptime(connection: Connection) -> float:
    """A clock that runs only while some dispatcher can work, for sweeps' rates."""
    row = connection.execute(select(ledger.c.uptime, ledger.c.uptime_at)).one()
    return row.uptime + min(max(_now(connection) - row.uptime_at, 0), LONGEST_BEAT_SECONDS)


def register(database: Database, remit: Remit, problem: str | None = None) -> int:
    with database.write() as connection:
        row = {"heartbeat": _now(connection), "cpus": 0, "problem": problem} | vars(remit)
        return connection.execute(insert(dispatchers).returning(dispatchers.c.id), row).scalar_one()


def beat(
    database: Database, dispatcher_id: int, state: dict[str, Any], lease_seconds: float
) -> set[int]:
    """Renew the lease, requeue the work of silent dispatchers, and return the runs still held."""
    with database.write() as connection:
        now = _now(connection)
        silent_ids = _silent(connection, lease_seconds)
        if not state["problem"]:
            connection.execute(update(ledger).values(uptime=uptime(connection), uptime_at=now))
        own = update(dispatchers).where(dispatchers.c.id == dispatcher_id)
        if not connection.execute(own.values(heartbeat=now, **state)).rowcount:
            connection.execute(insert(dispatchers).values(id=dispatcher_id, heartbeat=now, **state))
        # If it was silent too, the database may have held up all of them: the others get a beat.
        if dispatcher_id not in silent_ids:
            for other_id in silent_ids:
                _forget(connection, other_id)
        leased = select(runs.c.id).where(runs.c.dispatcher_id == dispatcher_id)
        replayed = select(replays.c.run_id).where(replays.c.dispatcher_id == dispatcher_id)
        return set(connection.scalars(leased.union_all(replayed)))


def _silent(connection: Connection, lease_seconds: float) -> Sequence[int]:
    too_old = dispatchers.c.heartbeat < _now(connection) - lease_seconds
    return connection.scalars(select(dispatchers.c.id).where(too_old)).all()


def expire(database: Database, lease_seconds: float, deadline: float) -> None:
    """Requeue the work of silent dispatchers where no other is there to do it.

    Past the `deadline`, whatever held this call up may have kept them from beating too.
    """
    with database.read() as connection:
        if not _silent(connection, lease_seconds):
            return
    with database.write() as connection:
        if time.time() < deadline:
            for dispatcher_id in _silent(connection, lease_seconds):
                _forget(connection, dispatcher_id)


def retire(database: Database, dispatcher_id: int) -> None:
    """Hand everything back at once, at an orderly stop."""
    with database.write() as connection:
        _forget(connection, dispatcher_id)


def hand_back(database: Database, dispatcher_id: int, run_ids: Collection[int]) -> None:
    with database.write() as connection:
        _requeue(connection, dispatcher_id, run_ids)


def _requeue(
    connection: Connection, dispatcher_id: int, run_ids: Collection[int] | None = None
) -> None:
    leased, replayed = (table.c.dispatcher_id == dispatcher_id for table in (runs, replays))
    if run_ids is not None:
        leased &= among(runs.c.id, run_ids)
        replayed &= among(replays.c.run_id, run_ids)
    move(connection, leased, "queued")
    connection.execute(update(replays).where(replayed).values(status="queued", dispatcher_id=None))


def _forget(connection: Connection, dispatcher_id: int) -> None:
    _requeue(connection, dispatcher_id)
    connection.execute(delete(dispatchers).where(dispatchers.c.id == dispatcher_id))


def alive(connection: Connection) -> Sequence[AnyRow]:
    recent = dispatchers.c.heartbeat > _now(connection) - SILENCE_SECONDS
    return connection.execute(select(dispatchers).where(recent)).all()


def obstacle(
    connection: Connection, sweep_id: int | None = None, replay_id: int | None = None
) -> str | None:
    """Why this sweep or replay, or else newly submitted work, cannot be trained now."""
    if reason := why_unwritable(connection):
        return reason
    willing = [
        each
        for each in alive(connection)
        if each.sweeps is None or sweep_id in each.sweeps or replay_id in each.replays
    ]
    if not willing:
        return NO_DISPATCHER
    if all(each.problem for each in willing):
        return str(willing[-1].problem)
    if replay_id is not None:
        work = lanes_of(replay_id)
    elif sweep_id is not None:
        work = (lanes.c.sweep_id == sweep_id) & lanes.c.next_run_id.is_not(None)
    else:
        return None
    stuck = select(lanes.c.lane).where(work, *(~can_run(each.plugins) for each in willing))
    return None if connection.scalar(stuck.limit(1)) is None else NO_CODE


def readiness(database: Database) -> dict[str, Any]:
    with database.read() as connection:
        living = alive(connection)
        cpus = sum(each.cpus for each in living)
        return {"dispatchers": len(living), "cpus": cpus, "problem": obstacle(connection)}
