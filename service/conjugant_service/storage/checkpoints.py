"""The saved state of runs that have begun and not ended, and how far they have come."""

import uuid
from collections.abc import Callable, Collection
from typing import Any

from sqlalchemy import Connection, delete, exists, insert, select

from conjugant.results.checkpoints import Checkpoint, Position
from conjugant.results.records import PENDING
from conjugant_service.storage.bulk import insert_parts
from conjugant_service.storage.database import Database, among
from conjugant_service.storage.dispatchers import alive
from conjugant_service.storage.schema import (
    checkpoints,
    configs,
    replays,
    runs,
    saved_runs,
    sweep_runs,
)
from conjugant_workers.messages import build

MOST_SHOWN = 8


def save(connection: Connection, checkpoint: Checkpoint, held: Collection[int]) -> None:
    """For those of its runs whose lease is `held`, in place of what they had."""
    at, name = checkpoint.position, uuid.uuid4().hex
    if not (own := [run_id for run_id in at.run_ids if run_id in held]):
        return
    connection.execute(delete(saved_runs).where(among(saved_runs.c.run_id, own)))
    row = {"checkpoint": name, "build": build()} | vars(at)
    del row["run_ids"]
    connection.execute(insert(saved_runs), [row | {"run_id": run_id} for run_id in own])
    insert_parts(connection, checkpoints, checkpoint.content, name=name)


def load(database: Database, name: str | None) -> bytes | None:
    """None if it is gone or of another build. Its runs then begin again, to the same end."""
    if name is None:
        return None
    is_ours = exists().where(saved_runs.c.checkpoint == name, saved_runs.c.build == build())
    parts = select(checkpoints.c.content).where(checkpoints.c.name == name, is_ours)
    with database.read() as connection:
        return b"".join(connection.scalars(parts.order_by(checkpoints.c.part))) or None


_IS_UNFINISHED = exists().where(
    runs.c.id == saved_runs.c.run_id, runs.c.status.in_((*PENDING, "cancelled"))
) | exists().where(replays.c.run_id == saved_runs.c.run_id, replays.c.status.in_(PENDING))
_USELESS = (
    delete(saved_runs).where(~_IS_UNFINISHED),
    delete(checkpoints).where(~exists().where(saved_runs.c.checkpoint == checkpoints.c.name)),
)


def remove_unused(connection: Connection) -> None:
    for statement in _USELESS:
        connection.execute(statement)


def _live(connection: Connection) -> dict[int, Position]:
    blocks = (Position(**at) for each in alive(connection) for at in each.positions or ())
    return {run_id: block for block in blocks for run_id in block.run_ids}


def _positions(connection: Connection, is_wanted: Callable[[Any], Any]) -> dict[int, Position]:
    """Of the unfinished runs whose ids meet a condition, with those in training first."""
    live = _live(connection)
    training = select(runs.c.id).where(
        among(runs.c.id, live), runs.c.status == "running", is_wanted(runs.c.id)
    )
    found = {each: live[each] for each in sorted(connection.scalars(training) if live else ())}
    # A finished run has a checkpoint while it is replayed.
    is_replay = exists().where(replays.c.run_id == saved_runs.c.run_id)
    saved = select(saved_runs).where(is_wanted(saved_runs.c.run_id), ~is_replay)
    for row in connection.execute(saved.order_by(saved_runs.c.run_id)):
        found.setdefault(row.run_id, Position([row.run_id], row.epoch, row.share, row.seconds_left))
    return found


def of_sweep(connection: Connection, sweep_id: int) -> dict[int, Position]:
    own = exists().where(sweep_runs.c.sweep_id == sweep_id)
    return _positions(connection, lambda run_id: own.where(sweep_runs.c.run_id == run_id))


def of_run(connection: Connection, run_id: int) -> dict[str, Any] | None:
    return next(iter(describe(connection, _positions(connection, lambda id: id == run_id))), None)


def describe(connection: Connection, positions: dict[int, Position]) -> list[dict[str, Any]]:
    """The first few, as the API shows them."""
    shown = list(positions)[:MOST_SHOWN]
    budget = configs.c.numbers["max_epochs"].as_float()
    own = select(runs.c.id, budget).join(configs, configs.c.id == runs.c.config_id)
    budgets: dict[int, float] = (
        dict(connection.execute(own.where(among(runs.c.id, shown))).all()) if shown else {}
    )
    return [
        {"run_id": run_id, "max_epochs": int(budgets[run_id])}
        | {name: getattr(positions[run_id], name) for name in ("epoch", "share", "seconds_left")}
        for run_id in shown
    ]
