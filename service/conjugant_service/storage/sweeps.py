"""Reading and controlling sweeps."""

from typing import Any

from sqlalchemy import Connection, func, select, update

from conjugant.errors import NotFound
from conjugant.results.records import PENDING
from conjugant_service.storage import datasets, pace, tuning
from conjugant_service.storage.database import AnyRow, Database
from conjugant_service.storage.schema import (
    COUNTS,
    IN_TRAINING,
    STATE,
    STATUSES,
    TRIAL_COUNTS,
    WANTS_ITS_RUNS,
    runs,
    sweeps,
    timestamp,
)
from conjugant_service.storage.statuses import in_another_sweep, in_sweep, move, revive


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
    return {
        "id": row.id,
        **labels_of(row),
        "origin": row.origin,
        "state": row.state,
        "counts": counts,
        "tuning": trials if row.trials_total else None,
        "created_at": timestamp(row.created_at),
        **pace.describe(connection, row),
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


def all_tags(database: Database) -> list[str]:
    with database.read() as connection:
        texts = connection.scalars(select(sweeps.c.tags).where(sweeps.c.tags != "").distinct())
        spellings = {tag.casefold(): tag for text in sorted(texts) for tag in text.split(",")}
    return [spellings[each] for each in sorted(spellings)]


def edit(database: Database, sweep_id: int, labels: dict[str, Any]) -> dict[str, Any]:
    with database.write() as connection:
        if labels:
            _set(connection, sweep_id, **label_columns(labels))
        return sweep_view(connection, sweep_id)


def get(database: Database, sweep_id: int) -> dict[str, Any]:
    with database.read() as connection:
        return sweep_view(connection, sweep_id)


def source(database: Database, sweep_id: int) -> str:
    """Its spec as it was written, or an empty text if that had no comments."""
    with database.read() as connection:
        return sweep_row(connection, sweep_id).source or ""


def activate(connection: Connection, sweep_id: int) -> None:
    """Let it share the workers from now on, with neither credit nor debt from its past."""
    level = select(func.min(sweeps.c.served)).where(IN_TRAINING, sweeps.c.id != sweep_id)
    start = pace.starting_line(connection, sweep_id)
    served = connection.scalar(level) or 0
    _set(connection, sweep_id, control="active", served=served, **start)


def _set(connection: Connection, sweep_id: int, **values: Any) -> None:
    connection.execute(update(sweeps).where(sweeps.c.id == sweep_id).values(values))


def pause(connection: Connection, sweep: AnyRow) -> None:
    """Free its cores. Runs that have begun are saved, and go on from there."""
    if sweep.control == "active" and sweep.queued + sweep.running:
        _set(connection, sweep.id, control="paused")


def resume(connection: Connection, sweep: AnyRow) -> None:
    """Go on after a pause or a cancellation."""
    if sweep.control != "active" or sweep.cancelled:
        cancelled = in_sweep(sweep.id) & (runs.c.status == "cancelled")
        unfinished = runs.c.status.in_(("queued", "cancelled"))
        datasets.require_tables_of(connection, in_sweep(sweep.id) & unfinished)
        move(connection, cancelled, "queued")
        activate(connection, sweep.id)


def cancel(connection: Connection, sweep: AnyRow) -> None:
    """Stop its unfinished runs, except those that another sweep still wants."""
    if sweep.queued + sweep.running:
        _set(connection, sweep.id, control="cancelled")
        wanted = in_another_sweep(sweep.id, WANTS_ITS_RUNS)
        move(connection, in_sweep(sweep.id) & runs.c.status.in_(PENDING) & ~wanted, "cancelled")


def retry(connection: Connection, sweep: AnyRow) -> None:
    """Queue its failed runs again, and no others."""
    # Another sweep may have queued them since, and then been cancelled.
    is_overtaken = sweep.control == "failed"
    failed = in_sweep(sweep.id) & runs.c.status.in_(["failed", *["cancelled"] * is_overtaken])
    datasets.require_tables_of(connection, failed)
    if (revive(connection, sweep.id, failed) or is_overtaken) and sweep.control != "paused":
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
