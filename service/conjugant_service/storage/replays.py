"""Replays: a finished run trained again, to check it and to get its weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sqlalchemy import Connection, delete, insert, select, update

from conjugant.components.catalog import Catalog
from conjugant.datasets.uploaded import uploaded
from conjugant.errors import Conflict, NotFound
from conjugant.network.model import Model
from conjugant.results import curves as codec
from conjugant.results.records import PENDING
from conjugant.spec.config import Config, missing_code, plugin_code, uploaded_version
from conjugant.spec.identity import with_current_numerics
from conjugant_service.storage import datasets
from conjugant_service.storage.database import Database
from conjugant_service.storage.dispatchers import obstacle
from conjugant_service.storage.runs import finished_run, platform_of
from conjugant_service.storage.schema import curves, replays, runs, weights
from conjugant_service.storage.sources import files_of
from conjugant_service.storage.statuses import MOST_STRIKES
from conjugant_workers.messages import Delivery, Report

# The parts of a platform that can decide the last bit of a result.
LAST_BIT = ("simd", "blas", "numpy", "system")


def request(database: Database, run_id: int, catalog: Catalog) -> dict[str, Any]:
    with database.write() as connection:
        if missing := lacking(connection, finished_run(connection, run_id)["config"], catalog):
            raise Conflict(f"run {run_id} cannot be trained again: {missing}")
        queue(connection, run_id)
    return get(database, run_id)


def lacking(connection: Connection, config: Config, catalog: Catalog) -> str | None:
    """Why it cannot be trained as it was. Its table need only be stored, under any name."""
    if (version := uploaded_version(config)) and datasets.is_stored(connection, version):
        catalog = catalog.extended([uploaded(config["dataset"]["name"], version, {})])
    if not (missing := missing_code(config, catalog)):
        return None
    loaded = {"", *(each.version for each in catalog.components())}
    for family, code in plugin_code(config).items():
        if (
            code not in loaded
            and with_current_numerics(config) == config
            and files_of(connection, code)
        ):
            remedy = f"`conjugant source {code} -o {code}` on this database saves it, for --plugin"
            return f"its version of the {family} {config[family]['name']} is not loaded; {remedy}"
    return missing


def queue(connection: Connection, run_id: int) -> None:
    """Unless one is on its way."""
    own = replays.c.run_id == run_id
    if connection.scalar(select(replays.c.status).where(own)) not in PENDING:
        connection.execute(delete(replays).where(own))
        connection.execute(insert(replays).values(run_id=run_id, status="queued", strikes=0))


def get(database: Database, run_id: int) -> dict[str, Any]:
    with database.read() as connection:
        if replay := _view(connection, run_id):
            return replay
    raise NotFound(f"run {run_id} has not been replayed")


def with_model(database: Database, run_id: int) -> tuple[dict[str, Any] | None, bytes | None]:
    """The latest replay, and the weights: stored with the result, or by a replay that matched."""
    with database.read() as connection:
        finished_run(connection, run_id)
        model = connection.scalar(select(weights.c.content).where(weights.c.run_id == run_id))
        return _view(connection, run_id), model


def _view(connection: Connection, run_id: int) -> dict[str, Any] | None:
    if not (row := connection.execute(select(replays).where(replays.c.run_id == run_id)).first()):
        return None
    shown = {name: getattr(row, name) for name in ("run_id", "status", "matches", "message")}
    shown["waiting_for"] = (
        obstacle(connection, replay_id=run_id) if row.status == "queued" else None
    )
    return shown | {"platform": platform_of(connection, row.platform_id)}


def record(
    connection: Connection,
    dispatcher_id: int,
    run_id: int,
    delivery: Delivery,
    platform_id: int | None,
) -> bool:
    """Says whether the dispatcher still held it."""
    held = (replays.c.run_id == run_id) & (replays.c.dispatcher_id == dispatcher_id)
    if (strikes := connection.scalar(select(replays.c.strikes).where(held))) is None:
        return False
    values: dict[str, Any]
    if delivery.reports:
        [report] = delivery.reports
        stored = connection.scalar(select(weights.c.content).where(weights.c.run_id == run_id))
        if change := _change(connection, report, stored):
            change += _cause(connection, run_id, delivery.platform)
        values = {"status": "finished", "matches": not change, "message": change}
        if not change and stored is None:
            connection.execute(insert(weights).values(run_id=run_id, content=report.model))
    else:
        message = delivery.failures.get(run_id, delivery.lost)
        strikes = 0 if delivery.checkpoint else strikes + (message is not None)
        status = "failed" if strikes >= MOST_STRIKES else "queued"
        values = {"status": status, "strikes": strikes, "message": message}
    ended = {"dispatcher_id": None, "platform_id": platform_id}
    connection.execute(update(replays).where(held).values(values | ended))
    return True


def _cause(connection: Connection, run_id: int, platform: dict[str, str]) -> str:
    """Built-in methods give the same bits everywhere, but a plug-in's NumPy calls may not."""
    config = finished_run(connection, run_id)["config"]
    platform_id = connection.scalar(select(runs.c.platform_id).where(runs.c.id == run_id))
    before = platform_of(connection, platform_id) or {}
    changed = [name for name in LAST_BIT if before.get(name) != platform.get(name)]
    own = [config[family]["name"] for family, code in plugin_code(config).items() if code]
    if own and changed:
        return (
            f"; it was trained with another {' and '.join(changed)}, on which a plug-in "
            f"({', '.join(own)}) depends if it calls LAPACK, `@`, or NumPy's own exp, log or tanh"
        )
    if own:
        return f"; the platform is the same, so a plug-in ({', '.join(own)}) may not repeat itself"
    return f"; it was trained with another {' and '.join(changed)}" if changed else ""


def _change(connection: Connection, report: Report, model: bytes | None) -> str | None:
    curve = connection.execute(select(curves.c.content).where(curves.c.run_id == report.run_id))
    run = connection.execute(select(runs).where(runs.c.id == report.run_id)).one()
    if first := difference(curve.scalar_one(), run._asdict(), report.curve, report.figures):
        return "{} was {}, and is now {}".format(*first)
    # Written anew, since an earlier format may hold the same network.
    if model and report.model and Model.load(model).to_bytes() != report.model:
        return "its curve and metrics are the same, but its stored network is another"
    return None


def difference(
    curve: bytes, figures: Mapping[str, Any], other_curve: bytes, others: Mapping[str, Any]
) -> tuple[str, Any, Any] | None:
    """Where two results of one run first differ, and their values there."""
    if curve != other_curve:
        old, new = codec.decode(curve), codec.decode(other_curve)
        shared = min(len(old["epoch"]), len(new["epoch"]))
        for name in old | new:
            if name not in old or name not in new:
                sides = ("present" if name in each else "absent" for each in (old, new))
                return f"the curve of {name}", next(sides), next(sides)
            before, now = old[name][:shared], new[name][:shared]
            if (differs := (before != now) & ~(np.isnan(before) & np.isnan(now))).any():
                epoch = differs.argmax()
                return f"{name} at epoch {epoch}", before[epoch], now[epoch]
    for name, value in others.items():
        # A run has no value for a metric that was declared after it was stored.
        if name != "seconds" and figures[name] not in (value, None):
            return name, figures[name], value
    return None
