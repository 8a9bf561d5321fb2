"""Reading runs, their figures and their curves."""

import json
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, case, exists, func, insert, select

from conjugant.arrays import Array
from conjugant.errors import Conflict, NotFound
from conjugant.results import curves as codec
from conjugant.spec.config import Config, flatten
from conjugant.spec.ranges import Range
from conjugant.statistics import COLUMNS, RunTable
from conjugant.statistics.table import ROWS_AT_ONCE, Search, Settings, in_columns
from conjugant_service.storage import checkpoints, packs
from conjugant_service.storage.database import AnyRow, Database, among
from conjugant_service.storage.filters import RUN_FIELDS, Filters, RunSelection
from conjugant_service.storage.schema import (
    cells,
    configs,
    curves,
    platforms,
    runs,
    searches,
    sweep_runs,
    timestamp,
)
from conjugant_service.storage.statuses import in_sweep

SHOWN = [runs.c[name] for name in (*RUN_FIELDS, "config_id")]
BATCH = 1000
_SHORT_CURVE = case((func.length(curves.c.content) <= 2**14, curves.c.content))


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


def store_platform(connection: Connection, versions: Mapping[str, str]) -> int:
    """Its id, which is new only if no run has had this platform."""
    row = {"description": json.dumps(versions, sort_keys=True)}
    known = connection.scalar(select(platforms.c.id).filter_by(**row))
    return (
        known or connection.execute(insert(platforms).returning(platforms.c.id), row).scalar_one()
    )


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
        return _run(connection, run_id) | {"progress": checkpoints.of_run(connection, run_id)}


def curve(database: Database, run_id: int) -> codec.Curve:
    with database.read() as connection:
        finished_run(connection, run_id)
    return next(load_curves(database, [run_id]))


def load_curves(database: Database, run_ids: Sequence[int]) -> Iterator[codec.Curve]:
    """The curves of finished runs, in the given order, a batch or a long one at a time."""
    for start in range(0, len(run_ids), BATCH):
        batch = [int(run_id) for run_id in run_ids[start : start + BATCH]]
        with database.read() as connection:
            query = select(curves.c.run_id, _SHORT_CURVE).where(among(curves.c.run_id, batch))
            short: dict[int, bytes | None] = dict(connection.execute(query).all())
        for run_id in batch:
            yield _decoded(database, run_id, short.get(run_id) or _stored_curve(database, run_id))


def _stored_curve(database: Database, run_id: int) -> bytes:
    with database.read() as connection:
        if stored := connection.scalar(select(curves.c.content).where(curves.c.run_id == run_id)):
            return stored
    raise Conflict("some of these runs were deleted meanwhile; ask again")


def _decoded(database: Database, run_id: int, stored: bytes) -> codec.Curve:
    try:
        return codec.decode(stored)
    except zlib.error:  # SQLite has no checksums, but the curve has
        raise database.damage(f"in the curve of run {run_id}") from None


def read_runs(
    connection: Connection,
    *conditions: ColumnElement[bool],
    packed: Iterable[dict[str, Array]] = (),
) -> RunTable:
    """The runs that meet the conditions, beside those that have been read from packs."""
    result = connection.execute(select(*(runs.c[name] for name in COLUMNS)).where(*conditions))
    # The driver's own tuples: no column needs converting.
    batches = iter(partial(result.cursor.fetchmany, ROWS_AT_ONCE), [])
    read = RunTable.from_parts(chain(packed, in_columns(chain.from_iterable(batches))), {})
    used = among(configs.c.id, np.unique(read.config_id).tolist())
    found = connection.execute(select(configs.c.id, configs.c.config).where(used).order_by("id"))
    return replace(read, settings={key: _compact(flatten(config)) for key, config in found})


def _compact(settings: Settings) -> Settings:
    """With its texts shared between configurations, which saves two thirds of their memory."""
    return {
        sys.intern(name): sys.intern(value) if isinstance(value, str) else value
        for name, value in settings.items()
    }


def count(database: Database, filters: Filters, most: int) -> tuple[int, int]:
    """How many runs match, up to `most`, and how many configurations those have."""
    with database.read() as connection:
        conditions = RunSelection(connection, filters).conditions()
        own = select(runs.c.config_id).where(*conditions).limit(most).subquery()
        counts = select(func.count(), func.count(own.c.config_id.distinct()))
        number, configurations = connection.execute(counts).one()
    return number, configurations


def any_longer(database: Database, filters: Filters, epochs: int) -> bool:
    """Whether a matching run has more epochs. Most histories have none, which an index tells."""
    longer = select(runs.c.id).where(runs.c.outcome.is_not(None), runs.c.epochs > epochs).limit(1)
    with database.read() as connection:
        return bool(
            connection.scalar(longer)
            and connection.scalar(longer.where(*RunSelection(connection, filters).conditions()))
        )


def table(database: Database, filters: Filters) -> RunTable:
    """The metrics of every matching run, for statistics."""
    with database.read() as connection:
        selection = RunSelection(connection, filters)
        packed, others = packs.read(connection, selection)
        read = read_runs(connection, *others, packed=packed)
        read = replace(read, sweeps=_sweeps_by_config(connection, selection, list(read.settings)))
        own = select(searches).where(among(searches.c.sweep_id, read.sweeps_of()))
        found = [
            Search(
                {field: Range(**each) for field, each in row.ranges.items()},
                row.trials,
                row.winner_id,
            )
            for row in connection.execute(own.order_by(searches.c.sweep_id, searches.c.number))
        ]
    return replace(read, searches=found) if selection.is_tuning else read.by_method(found)


def _sweeps_by_config(
    connection: Connection, selection: RunSelection, config_ids: list[int]
) -> dict[int, list[int]]:
    query = select(cells.c.config_id, cells.c.sweep_id).where(
        among(cells.c.config_id, config_ids), selection.in_stage(cells.c.lane)
    )
    if selection.of_sweep:
        query = query.where(selection.is_chosen(cells.c.sweep_id, narrowing=False))
    if selection.of_run:  # a sweep may have the configuration, and none of these runs
        its_runs = (sweep_runs.c.run_id == runs.c.id) & (sweep_runs.c.sweep_id == cells.c.sweep_id)
        matching = (condition for _, condition in selection.of_run)
        query = query.where(
            exists().where(runs.c.config_id == cells.c.config_id, its_runs, *matching)
        )
    holders = defaultdict(list)
    for config_id, sweep_id in connection.execute(query):
        holders[config_id].append(sweep_id)
    return holders


def matching_configs(database: Database, filters: Filters) -> Iterator[Config]:
    with database.read() as connection:
        used = select(runs.c.config_id).where(*RunSelection(connection, filters).conditions())
        query = select(configs.c.config).where(configs.c.id.in_(used))
        yield from connection.scalars(query.execution_options(yield_per=BATCH))


def platforms_of(database: Database, sweep_id: int) -> list[dict[str, str]]:
    used = select(runs.c.platform_id).where(in_sweep(sweep_id))
    with database.read() as connection:
        found = connection.scalars(select(platforms.c.description).where(platforms.c.id.in_(used)))
        return list(map(json.loads, found))
