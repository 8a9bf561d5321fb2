"""Reading runs, their figures and their curves."""

import json
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, select

from conjugant.errors import Conflict, NotFound
from conjugant.results import curves as codec
from conjugant.spec.config import Config, flatten
from conjugant.statistics import COLUMNS, RunTable
from conjugant_service.storage.database import AnyRow, Database, among
from conjugant_service.storage.filters import RUN_FIELDS, Filters, RunSelection
from conjugant_service.storage.schema import configs, curves, platforms, runs, sweep_runs, timestamp

SHOWN = [runs.c[name] for name in (*RUN_FIELDS, "config_id")]
BATCH = 1000


def configs_by_id(connection: Connection, ids: Iterable[int]) -> dict[int, Config]:
    query = select(configs.c.id, configs.c.config).where(among(configs.c.id, set(ids)))
    return dict(connection.execute(query).all())


def describe(connection: Connection, rows: Sequence[AnyRow]) -> list[dict[str, Any]]:
    """Rows of `SHOWN` as the API shows them."""
    found = configs_by_id(connection, (row.config_id for row in rows))
    views = []
    for row in rows:
        config = found[row.config_id]
        names = {family: config[family]["name"] for family in ("optimizer", "loss")}
        view = {
            "id": row.id,
            "dataset": config["dataset"]["name"],
            "dimension": config["dimension"],
        }
        view |= names | dict(zip(RUN_FIELDS, row, strict=False))
        views.append(view | {"finished_at": timestamp(row.finished_at), "config": config})
    return views


def platform_of(connection: Connection, platform_id: int | None) -> dict[str, str] | None:
    description = select(platforms.c.description).where(platforms.c.id == platform_id)
    return json.loads(connection.scalar(description) or "null")


def _run(connection: Connection, run_id: int) -> dict[str, Any]:
    row = connection.execute(select(*SHOWN, runs.c.platform_id).where(runs.c.id == run_id)).first()
    if row is None:
        raise NotFound(f"there is no run {run_id}")
    owners = select(sweep_runs.c.sweep_id).where(sweep_runs.c.run_id == run_id)
    return describe(connection, [row])[0] | {
        "platform": platform_of(connection, row.platform_id),
        "sweeps": sorted(connection.scalars(owners)),
    }


def finished_run(connection: Connection, run_id: int) -> dict[str, Any]:
    run = _run(connection, run_id)
    if run["status"] != "finished":
        raise Conflict(f"run {run_id} has no result: its status is {run['status']}")
    return run


def get(database: Database, run_id: int) -> dict[str, Any]:
    with database.read() as connection:
        return _run(connection, run_id)


def curve(database: Database, run_id: int) -> codec.Curve:
    with database.read() as connection:
        finished_run(connection, run_id)
    return next(load_curves(database, [run_id]))


def load_curves(database: Database, run_ids: Sequence[int]) -> Iterator[codec.Curve]:
    """The curves of finished runs, in the given order, a batch in memory at a time."""
    for start in range(0, len(run_ids), BATCH):
        batch = [int(run_id) for run_id in run_ids[start : start + BATCH]]
        with database.read() as connection:
            query = select(curves).where(among(curves.c.run_id, batch))
            stored: dict[int, bytes] = dict(connection.execute(query).all())
        if len(stored) < len(set(batch)):
            raise Conflict("some of these runs were deleted meanwhile; ask again")
        yield from (codec.decode(stored[run_id]) for run_id in batch)


def table(database: Database, filters: Filters) -> RunTable:
    """The figures of every matching run, for statistics."""
    with database.read() as connection:
        query = select(*(runs.c[name] for name in COLUMNS))
        result = connection.execute(query.where(*RunSelection(connection, filters).conditions()))
        rows = result.cursor.fetchall()  # the driver's own tuples: no column needs converting
        found = configs_by_id(connection, map(itemgetter(COLUMNS.index("config_id")), rows))
    return RunTable.from_rows(rows, {key: flatten(found[key]) for key in sorted(found)})


def matching_configs(database: Database, filters: Filters) -> Iterator[Config]:
    with database.read() as connection:
        used = select(runs.c.config_id).where(*RunSelection(connection, filters).conditions())
        yield from connection.scalars(select(configs.c.config).where(configs.c.id.in_(used)))
