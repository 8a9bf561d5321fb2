"""How an unfinished sweep is getting on: its rate, its long runs, and what it waits for."""

from typing import Any

from sqlalchemy import Connection, exists, select

from conjugant.results.records import PENDING
from conjugant_service.storage import checkpoints, dispatchers
from conjugant_service.storage.database import AnyRow
from conjugant_service.storage.schema import IN_TRAINING, cells, runs, sweep_runs, sweeps


def starting_line(connection: Connection, sweep_id: int) -> dict[str, Any]:
    """The values from which a sweep's rate is measured anew."""
    begun = checkpoints.of_sweep(connection, sweep_id).values()
    return {
        "started_at": dispatchers.uptime(connection),
        "done_at_start": sweeps.c.finished + sweeps.c.failed,
        "begun_at_start": sum(each.share for each in begun),
    }


def describe(connection: Connection, sweep: AnyRow) -> dict[str, Any]:
    """From its row and `STATE`."""
    view: dict[str, Any] = dict.fromkeys(("runs_per_second", "seconds_left", "waiting_for"))
    view |= {"long_runs": [], "notice": sweep.notice}
    if not (pending := sweep.queued + sweep.running):
        return view
    positions = checkpoints.of_sweep(connection, sweep.id)
    view["long_runs"] = checkpoints.describe(connection, positions)
    if sweep.state not in PENDING:
        if other := _trained_by(connection, sweep.id):
            shared = f"Sweep {other} has some of the same runs, and goes on training them."
            view["notice"] = " ".join(filter(None, (sweep.notice, shared)))
        return view
    begun = sum(each.share for each in positions.values())
    done = sweep.finished + sweep.failed + begun - sweep.done_at_start - sweep.begun_at_start
    if done > 0:
        rate = done / max(dispatchers.uptime(connection) - sweep.started_at, 1e-3)
        view |= {"runs_per_second": rate, "seconds_left": (pending + sweep.waiting - begun) / rate}
    if not sweep.running:
        view["waiting_for"] = dispatchers.obstacle(connection, sweep.id)
    return view


def _trained_by(connection: Connection, sweep_id: int) -> int | None:
    """An active sweep that shares an unfinished run with this one."""
    ours, theirs = cells.alias(), cells.alias()
    candidates = select(sweeps.c.id).where(IN_TRAINING)
    for other in connection.scalars(candidates).all():
        both = select(ours.c.config_id).where(
            ours.c.sweep_id == sweep_id,
            theirs.c.sweep_id == other,
            theirs.c.config_id == ours.c.config_id,
        )
        members = (
            exists().where(sweep_runs.c.run_id == runs.c.id, sweep_runs.c.sweep_id == each)
            for each in (sweep_id, other)
        )
        shared = select(runs.c.id).where(
            runs.c.config_id.in_(both), runs.c.status.in_(PENDING), *members
        )
        if connection.scalar(shared.limit(1)):
            return other
    return None
