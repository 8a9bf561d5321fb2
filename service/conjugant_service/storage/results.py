"""Storing what tasks deliver. Only a lease's holder is heard, so a second delivery is harmless."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, insert, select, update

from conjugant_service.storage import replays
from conjugant_service.storage.database import Database, among
from conjugant_service.storage.leases import Lease
from conjugant_service.storage.schema import curves, lanes, ledger, platforms, runs, weights
from conjugant_service.storage.statuses import count_move, move, move_lost, strike
from conjugant_workers.messages import Delivery, Report


def store(
    database: Database, dispatcher_id: int, deliveries: Sequence[tuple[Lease, Delivery]]
) -> None:
    with database.write() as connection:
        for lease, delivery in deliveries:
            platform_id = _platform_id(connection, delivery.platform) if delivery.reports else None
            if lease.lane is None:
                [run_id] = lease.runs
                replays.record(connection, dispatcher_id, run_id, delivery, platform_id)
                continue
            # By id alone, so that no planner is tempted by the index of leases.
            holders = select(runs.c.id, runs.c.dispatcher_id).where(among(runs.c.id, lease.runs))
            held = {run_id for run_id, by in connection.execute(holders) if by == dispatcher_id}
            if reports := [report for report in delivery.reports if report.run_id in held]:
                _finish(connection, reports, platform_id)
                _note_speed(connection, lease.lane, delivery.seconds / len(lease.runs))

            failures = defaultdict(list)
            for run_id in held & delivery.failures.keys():
                failures[delivery.failures[run_id]].append(run_id)
            for message, ids in failures.items():
                strike(connection, _running(ids), message)
            if not delivery.reports and not delivery.failures:
                if delivery.lost:
                    move_lost(connection, _running(held), delivery.lost)
                else:
                    move(connection, _running(held), "queued")


def _running(ids: Any) -> ColumnElement[bool]:
    return among(runs.c.id, ids) & (runs.c.status == "running")


def _finish(connection: Connection, reports: list[Report], platform_id: int | None) -> None:
    count_move(connection, among(runs.c.id, (report.run_id for report in reports)), "finished")
    common = {
        "status": "finished",
        "revision": connection.scalar(select(ledger.c.revision)),
        "finished_at": time.time(),
        "platform_id": platform_id,
        "dispatcher_id": None,
    }
    rows = [common | report.figures | {"run_id": report.run_id} for report in reports]
    connection.execute(update(runs).where(runs.c.id == bindparam("run_id")), rows)
    connection.execute(insert(curves), [{"run_id": r.run_id, "content": r.curve} for r in reports])
    if models := [{"run_id": r.run_id, "content": r.model} for r in reports if r.model]:
        connection.execute(insert(weights), models)


def _note_speed(connection: Connection, lane: tuple[int, int], run_seconds: float) -> None:
    own = update(lanes).where(lanes.c.sweep_id == lane[0], lanes.c.lane == lane[1])
    connection.execute(own.values(run_seconds=max(run_seconds, 1e-6)))


def _platform_id(connection: Connection, platform: dict[str, str]) -> int:
    description = json.dumps(platform, sort_keys=True)
    known = connection.scalar(select(platforms.c.id).where(platforms.c.description == description))
    added = insert(platforms).values(description=description).returning(platforms.c.id)
    return known or connection.execute(added).scalar_one()
