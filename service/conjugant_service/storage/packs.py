"""Finished runs' metrics once more, packed as columns, for questions to the whole history.

Fetching a million rows takes seconds in either database, and reading them as arrays a tenth of
one. A result never changes, so the packs hold every run that was finished up to some revision,
and only later ones are fetched as rows. They are a copy, which `extend` makes again if it is lost.
"""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import get_args

import numpy as np
from sqlalchemy import BigInteger, Connection, Select, delete, func, insert, literal, select

from conjugant.arrays import Array, Mask
from conjugant.errors import Conflict
from conjugant.results.records import Outcome
from conjugant.spec.ranges import FIRST_TRIAL_SEED
from conjugant.statistics.table import COLUMNS, ROWS_AT_ONCE, in_columns
from conjugant_service.storage.database import Database, DiskFull
from conjugant_service.storage.filters import Condition, RunSelection
from conjugant_service.storage.schema import UNFINISHED, cells, configs, packs, runs

LEAST_RUNS = ROWS_AT_ONCE


def _due(connection: Connection) -> int | None:
    """The revision that the next pack would end with, if enough results have gathered."""
    later = (runs.c.revision > _last_revision(connection)) & (runs.c.revision < UNFINISHED)
    in_order = select(runs.c.revision).where(later).order_by(runs.c.revision)
    return connection.scalar(in_order.offset(LEAST_RUNS - 1).limit(1))


def extend(connection: Connection) -> None:
    """Call it at the end of a transaction, once that has stored all its results."""
    while revision := _due(connection):
        own = runs.c.revision.between(_last_revision(connection) + 1, revision)
        query = select(*(runs.c[name] for name in COLUMNS)).where(own)
        rows = connection.execute(query.execution_options(yield_per=ROWS_AT_ONCE))
        for part, columns in enumerate(in_columns(rows)):
            row = {"revision": revision, "part": part, "content": _packed(columns)}
            connection.execute(insert(packs), row)


def catch_up(database: Database) -> None:
    """`extend` by itself, unless the database is read-only or its disk full."""
    with database.read() as connection:
        if not _due(connection):
            return
    with suppress(Conflict, DiskFull), database.write() as connection:
        extend(connection)


def drop(connection: Connection, which: Condition) -> None:
    """Before these runs are deleted. `catch_up` then packs what remains."""
    if _last_revision(connection):
        first = select(func.min(runs.c.revision + 0)).where(which).scalar_subquery()
        connection.execute(delete(packs).where(packs.c.revision >= first))


def read(
    connection: Connection, selection: RunSelection
) -> tuple[list[dict[str, Array]], list[Condition]]:
    """The columns of the selected runs that are packed, and the conditions for the others."""
    last = selection.is_by_settings and _last_revision(connection)
    if not last or _is_few(connection, selection):
        return [], selection.conditions()
    contents = connection.scalars(select(packs.c.content).execution_options(yield_per=8))
    parts = list(map(_unpacked, contents))
    stored = connection.scalar(select(func.count()).where(runs.c.revision <= last))
    if sum(len(part["id"]) for part in parts) != stored:  # rows were edited by hand
        return [], selection.conditions()
    if selection.conditions():
        is_selected = _test(connection, selection)
        for part in parts:
            kept = is_selected(part)
            part.update({name: values[kept] for name, values in part.items()})
    return parts, [runs.c.revision > last, *selection.conditions(narrowing=False)]


def _is_few(connection: Connection, selection: RunSelection) -> bool:
    """Whether an index finds its runs sooner than all the packs are read."""
    ids = select(runs.c.id).where(runs.c.config_id.in_(_configs_of(selection)))
    return bool(selection.of_config) and connection.scalar(ids.offset(LEAST_RUNS).limit(1)) is None


def _configs_of(selection: RunSelection) -> Select[int]:
    return select(configs.c.id).where(*selection.of_config)


def _test(connection: Connection, selection: RunSelection) -> Callable[[dict[str, Array]], Mask]:
    config_ids = np.fromiter(connection.scalars(_configs_of(selection)), int)
    if not selection.of_stage:
        return lambda part: np.isin(part["config_id"], config_ids)
    # Of the runs on trials' seeds, few have a configuration that any sweep confirms.
    confirmed = select(cells.c.config_id).where(selection.in_stage(cells.c.lane))
    late = runs.c.config_id.in_(confirmed) & (
        runs.c.seed + 0 >= literal(FIRST_TRIAL_SEED, BigInteger)
    )
    ids = np.fromiter(connection.scalars(select(runs.c.id).where(late, *selection.of_stage)), int)
    return lambda part: (
        np.isin(part["config_id"], config_ids)
        & ((part["seed"] < FIRST_TRIAL_SEED) | np.isin(part["id"], ids))
    )


def _last_revision(connection: Connection) -> int:
    return connection.scalar(select(func.max(packs.c.revision))) or 0


def _packed(columns: dict[str, Array]) -> bytes:
    """Two `.npy` arrays: the outcomes' names, and a record for each run."""
    outcomes = np.array(get_args(Outcome))
    codes = (columns.pop("outcome")[:, None] == outcomes.astype(object)).argmax(axis=1)
    del columns["status"]
    narrow = {name: _narrowed(values) for name, values in (columns | {"outcome": codes}).items()}
    np.save(file := io.BytesIO(), outcomes)
    kinds = [(name, values.dtype) for name, values in narrow.items()]
    np.save(file, np.rec.fromarrays(list(narrow.values()), kinds), allow_pickle=False)
    return file.getvalue()


def _narrowed(values: Array) -> Array:
    """In the smallest type that loses nothing."""
    with np.errstate(invalid="ignore"):
        smaller = (values.astype(kind) for kind in (np.uint8, np.uint16, np.uint32))
        return next((each for each in smaller if (each == values).all()), values)


def _unpacked(content: bytes) -> dict[str, Array]:
    outcomes, records = np.load(file := io.BytesIO(content)), np.load(file)
    columns = {name: records[name] for name in records.dtype.names}
    status = np.broadcast_to(np.array("finished", object), len(records))
    return columns | {"status": status, "outcome": outcomes.astype(object)[columns["outcome"]]}
