"""Storing what tasks deliver. Only a lease's holder is heard, so a second delivery is harmless."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from sqlalchemy import ColumnElement, Connection, select

from conjugant_service.storage import checkpoints, packs, replays, tuning
from conjugant_service.storage.bulk import insert_rows, update_rows, with_ids
from conjugant_service.storage.database import Database, among
from conjugant_service.storage.leases import UPDATE_LANE, Lease
from conjugant_service.storage.runs import store_platform
from conjugant_service.storage.schema import curves, ledger, runs, weights
from conjugant_service.storage.statuses import count_move, move, move_lost, strike
from conjugant_workers.messages import Delivery, Report


def store(
    database: Database, dispatcher_id: int, deliveries: Sequence[tuple[Lease, Delivery]]
) -> None:
    with database.write() as connection:
        # By id alone, so that no planner is tempted by the index of leases.
        leased = with_ids(runs.c.id, (run_id for lease, _ in deliveries for run_id in lease.runs))
        holders = connection.execute(select(runs.c.id, runs.c.dispatcher_id).where(leased))
        held = {run_id for run_id, holder in holders if holder == dispatcher_id}
        platform_ids = cache(lambda items: store_platform(connection, dict(items)))
        finished: dict[int | None, list[Report]] = defaultdict(list)
        speeds = {}
        for lease, delivery in deliveries:
            platform_id = (
                platform_ids(tuple(delivery.platform.items())) if delivery.reports else None
            )
            if lease.lane is None:
                _record_replay(connection, dispatcher_id, lease, delivery, platform_id)
                continue
            own = held.intersection(lease.runs)
            held -= own
            if reports := [report for report in delivery.reports if report.run_id in own]:
                finished[platform_id] += reports
            if own and not lease.checkpoint and (trained := _runs_trained(delivery)):
                speeds[lease.lane] = delivery.seconds / trained
            _take_back_unfinished(connection, own, delivery)
        for platform_id, reports in finished.items():
            _finish(connection, reports, platform_id)
        if speeds:
            _note_speeds(connection, speeds)
        if any(lease.checkpoint for lease, _ in deliveries):
            checkpoints.remove_unused(connection)
        tuning.advance(connection)
        packs.extend(connection)


def _record_replay(
    connection: Connection,
    dispatcher_id: int,
    lease: Lease,
    delivery: Delivery,
    platform_id: int | None,
) -> None:
    [run_id] = lease.runs
    is_held = replays.record(connection, dispatcher_id, run_id, delivery, platform_id)
    if is_held and delivery.checkpoint:
        checkpoints.save(connection, delivery.checkpoint, [run_id])


def _runs_trained(delivery: Delivery) -> float:
    at = delivery.checkpoint and delivery.checkpoint.position
    return len(delivery.reports) + (len(at.run_ids) * at.share if at else 0)


def _take_back_unfinished(connection: Connection, held: set[int], delivery: Delivery) -> None:
    failures = defaultdict(list)
    for run_id in held & delivery.failures.keys():
        failures[delivery.failures[run_id]].append(run_id)
    for message, ids in failures.items():
        strike(connection, _running(ids), message)
    if not (left := held.difference(delivery.failures, (r.run_id for r in delivery.reports))):
        return
    if delivery.lost:
        move_lost(connection, _running(left), delivery.lost)
    elif delivery.checkpoint:
        checkpoints.save(connection, delivery.checkpoint, left)
        # Strikes count attempts in a row that got nowhere, or a run of weeks would collect three.
        advanced = left.intersection(delivery.checkpoint.position.run_ids)
        move(connection, _running(advanced), "queued", strikes=None)
    move(connection, _running(left), "queued")


def _running(ids: Iterable[int]) -> ColumnElement[bool]:
    return among(runs.c.id, ids) & (runs.c.status == "running")


def _finish(connection: Connection, reports: list[Report], platform_id: int | None) -> None:
    figures = {report.run_id: report.figures for report in reports}
    count_move(connection, with_ids(runs.c.id, figures), "finished")
    update_rows(
        connection,
        runs,
        figures,
        status="finished",
        revision=connection.scalar(select(ledger.c.revision)),
        finished_at=time.time(),
        platform_id=platform_id,
        dispatcher_id=None,
    )
    insert_rows(connection, curves, [(report.run_id, report.curve) for report in reports])
    if models := [(report.run_id, report.model) for report in reports if report.model]:
        insert_rows(connection, weights, models)


def _note_speeds(connection: Connection, run_seconds: dict[tuple[int, int], float]) -> None:
    rows = [
        {"of_sweep": sweep_id, "of_lane": lane, "run_seconds": max(seconds, 1e-6)}
        for (sweep_id, lane), seconds in run_seconds.items()
    ]
    connection.execute(UPDATE_LANE, rows)
