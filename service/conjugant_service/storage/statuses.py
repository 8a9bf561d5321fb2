"""The one place where runs change status, so that their sweeps' counts and lanes follow."""

from collections import Counter, defaultdict
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, or_, select, update

from conjugant_service.storage.schema import (
    TRIAL_COUNTS,
    WANTS_ITS_RUNS,
    lanes,
    runs,
    sweep_runs,
    sweeps,
)

MOST_STRIKES = 3


def in_sweep(sweep_id: int) -> ColumnElement[bool]:
    own = sweep_runs.alias()
    return runs.c.id.in_(select(own.c.run_id).where(own.c.sweep_id == sweep_id))


def in_another_sweep(sweep_id: int, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Whether a run also belongs to another sweep, one that meets `conditions`."""
    other = sweep_runs.alias()
    return exists().where(
        other.c.run_id == runs.c.id,
        other.c.sweep_id != sweep_id,
        sweeps.c.id == other.c.sweep_id,
        *conditions,
    )


def move(connection: Connection, which: ColumnElement[bool], status: str, **values: Any) -> int:
    """Give the runs a status and other `values`, and end their leases. Returns their number."""
    if count_move(connection, which, status):
        change = (
            update(runs).where(which).values({"status": status, "dispatcher_id": None} | values)
        )
        return connection.execute(change).rowcount
    return 0


def revive(connection: Connection, sweep_id: int, which: ColumnElement[bool]) -> int:
    """Queue failed or cancelled runs anew for this sweep. Others that they ended stay ended."""
    holders = (
        select(sweep_runs.c.sweep_id).join(runs, runs.c.id == sweep_runs.c.run_id).where(which)
    )
    has_ended = WANTS_ITS_RUNS & (sweeps.c.queued + sweeps.c.running == 0)
    others = update(sweeps).where(sweeps.c.id.in_(holders), sweeps.c.id != sweep_id, has_ended)
    connection.execute(others.values(control="failed"))
    return move(connection, which, "queued", strikes=None, message=None)


def move_lost(connection: Connection, which: ColumnElement[bool], why: str) -> None:
    """Requeue runs whose task broke, in smaller tasks until the one at fault is alone.

    Only a run that broke alone gets a strike, and it fails at the last one.
    """
    count = connection.scalar(select(func.count()).where(which)) or 0
    if count == 1:
        strike(connection, which, why)
    elif count:
        move(connection, which, "queued", task_limit=max(1, count // 4))


def strike(connection: Connection, which: ColumnElement[bool], why: str) -> None:
    strikes = func.coalesce(runs.c.strikes, 0) + 1
    move(connection, which & (strikes >= MOST_STRIKES), "failed", strikes=strikes, message=why)
    move(connection, which, "queued", strikes=strikes)


def count_move(connection: Connection, which: ColumnElement[bool], status: str) -> bool:
    """Update the sweeps for runs that are about to take `status`. Says whether there are any."""
    groups = (sweep_runs.c.sweep_id, sweep_runs.c.lane, runs.c.status)
    moving = (
        select(*groups, func.count(), func.min(runs.c.id))
        .join_from(runs, sweep_runs, sweep_runs.c.run_id == runs.c.id)
        .where(which)
        .group_by(*groups)
    )
    changes: dict[int, Counter[str]] = defaultdict(Counter)
    for sweep_id, lane, old_status, count, first_id in connection.execute(moving).all():
        changes[sweep_id].update({old_status: -count})
        changes[sweep_id].update({status: count})
        if lane < 0:
            changes[sweep_id].update({TRIAL_COUNTS[old_status]: -count})
            changes[sweep_id].update({TRIAL_COUNTS[status]: count})
        if status == "queued":
            later = or_(lanes.c.next_run_id.is_(None), lanes.c.next_run_id > first_id)
            rewind = update(lanes).where(lanes.c.sweep_id == sweep_id, lanes.c.lane == lane, later)
            connection.execute(rewind.values(next_run_id=first_id))
    for sweep_id, change in changes.items():
        counts = {name: sweeps.c[name] + difference for name, difference in change.items()}
        connection.execute(update(sweeps).where(sweeps.c.id == sweep_id).values(counts))
    return bool(changes)
