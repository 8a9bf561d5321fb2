"""Reading and controlling sweeps."""

import time
from typing import Any

from sqlalchemy import Connection, func, select, update

from conjugant.errors import NotFound
from conjugant.results.records import PENDING
from conjugant_service.storage import datasets, dispatchers, tuning
from conjugant_service.storage.database import AnyRow, Database
from conjugant_service.storage.schema import (
    COUNTS,
    STATE,
    STATUSES,
    TRIAL_COUNTS,
    lanes,
    runs,
    sweeps,
    timestamp,
)
from conjugant_service.storage.statuses import in_another_sweep, in_sweep, move


def sweep_row(connection: Connection, sweep_id: int) -> AnyRow:
    query = select(sweeps, STATE.label("state")).where(sweeps.c.id == sweep_id)
    if row := connection.execute(query).first():
        return row
    raise NotFound(f"there is no sweep {sweep_id}")


def sweep_view(connection: Connection, sweep_id: int) -> dict[str, Any]:
    return describe(connection, sweep_row(connection, sweep_id))


def describe(connection: Connection, row: AnyRow) -> dict[str, Any]:
    """A sweep as the API shows it, from its row and `STATE`."""
    trials = {name: getattr(row, column) for name, column in TRIAL_COUNTS.items()}
    counts = {name: getattr(row, name) - trials[name] for name in COUNTS}
    counts["cancelled" if row.state == "cancelled" else "queued"] += row.waiting
    active = row.state in PENDING
    done = row.finished + row.failed - row.done_at_start
    rate = done / max(time.time() - row.started_at, 1e-3) if active and done > 0 else None
    open_lanes = (lanes.c.sweep_id == row.id) & lanes.c.next_run_id.is_not(None)
    waiting = active and not row.running
    return {
        "id": row.id,
        **labels_of(row),
        "origin": row.origin,
        "state": row.state,
        "counts": counts,
        "tuning": trials if row.trials_total else None,
        "created_at": timestamp(row.created_at),
        "runs_per_second": rate,
        "seconds_left": rate and (row.queued + row.running + row.waiting) / rate,
        "waiting_for": dispatchers.obstacle(connection, open_lanes) if waiting else None,
        "notice": row.notice,
        "spec": row.spec,
    }


def labels_of(row: AnyRow) -> dict[str, Any]:
    tags = row.tags.split(",") if row.tags else []
    return {"name": row.name, "note": row.note or "", "tags": tags}


def label_columns(labels: dict[str, Any]) -> dict[str, Any]:
    """Checked labels as they are stored. An empty note, or list of tags, is null."""
    return {
        key: (",".join(value) if key == "tags" else value) or None for key, value in labels.items()
    }


def edit(database: Database, sweep_id: int, labels: dict[str, Any]) -> dict[str, Any]:
    with database.write() as connection:
        if labels:
            _set(connection, sweep_id, **label_columns(labels))
        return sweep_view(connection, sweep_id)


def get(database: Database, sweep_id: int) -> dict[str, Any]:
    with database.read() as connection:
        return sweep_view(connection, sweep_id)


def activate(connection: Connection, sweep_id: int) -> None:
    """Let it share the workers from now on, with neither credit nor debt from its past."""
    others = sweeps.alias()
    level = select(func.min(others.c.served)).where(
        others.c.control == "active", others.c.queued > 0, others.c.id != sweep_id
    )
    start = {"started_at": time.time(), "done_at_start": sweeps.c.finished + sweeps.c.failed}
    served = func.coalesce(level.scalar_subquery(), 0)
    _set(connection, sweep_id, control="active", served=served, **start)


def _set(connection: Connection, sweep_id: int, **values: Any) -> None:
    connection.execute(update(sweeps).where(sweeps.c.id == sweep_id).values(values))


def pause(connection: Connection, sweep: AnyRow) -> None:
    """Hand out no more of its runs. Tasks in flight finish."""
    if sweep.control == "active" and sweep.queued + sweep.running:
        _set(connection, sweep.id, control="paused")


def resume(connection: Connection, sweep: AnyRow) -> None:
    """Go on after a pause or a cancellation."""
    if sweep.control != "active" or sweep.cancelled:
        cancelled = in_sweep(sweep.id) & (runs.c.status == "cancelled")
        datasets.require_tables_of(connection, cancelled)
        move(connection, cancelled, "queued")
        activate(connection, sweep.id)


def cancel(connection: Connection, sweep: AnyRow) -> None:
    """Stop its unfinished runs, except those that another sweep still wants."""
    if sweep.queued + sweep.running:
        _set(connection, sweep.id, control="cancelled")
        wanted = in_another_sweep(sweep.id, sweeps.c.control != "cancelled")
        move(connection, in_sweep(sweep.id) & runs.c.status.in_(PENDING) & ~wanted, "cancelled")


def retry(connection: Connection, sweep: AnyRow) -> None:
    """Queue its failed runs again, and no others."""
    failed = in_sweep(sweep.id) & (runs.c.status == "failed")
    datasets.require_tables_of(connection, failed)
    if move(connection, failed, "queued", strikes=None, message=None) and sweep.control != "paused":
        activate(connection, sweep.id)


ACTIONS = {"pause": pause, "resume": resume, "cancel": cancel, "retry": retry}


def control(database: Database, sweep_id: int, action: str) -> dict[str, Any]:
    with database.write() as connection:
        ACTIONS[action](connection, sweep_row(connection, sweep_id))
        tuning.advance(connection)  # another sweep may have trained its trials meanwhile
        return sweep_view(connection, sweep_id)


def totals(database: Database) -> dict[str, dict[str, int]]:
    """By state, the number of sweeps and their counts."""
    states = select(sweeps, STATE.label("state")).subquery()
    sums = [func.sum(states.c[status]).label(status) for status in STATUSES]
    query = select(states.c.state, func.count().label("sweeps"), *sums).group_by(states.c.state)
    with database.read() as connection:
        return {
            row.state: {name: int(getattr(row, name)) for name in ("sweeps", *STATUSES)}
            for row in connection.execute(query)
        }
