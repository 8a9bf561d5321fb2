"""Bringing stored runs up to what the code declares, so that no new metric or setting needs a
migration: a metric gets its column, and a setting its old value in every stored configuration.
"""

from typing import Any

from sqlalchemy import Connection, bindparam, insert, inspect, select, update
from sqlalchemy.schema import CreateColumn

from conjugant.arrays import Scalar
from conjugant.results.metrics import METRICS
from conjugant.spec.config import Config, flatten
from conjugant.spec.identity import added_settings, filled
from conjugant_service.storage.schema import configs, declared, fields, runs

BATCH = 1000


def canonical(value: Scalar) -> str:
    """One spelling for equal values, exact also for integers past a double's 53 bits."""
    if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53:
        value = int(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def searchable(connection: Connection, found: list[Config]) -> list[dict[str, Any]]:
    """The configurations' columns. Their settings are noted as fields that can be filtered."""
    rows = []
    for config in found:
        flat = {key: value for key, value in flatten(config).items() if value is not None}
        texts = {key: canonical(value) for key, value in flat.items()}
        numbers = {key: value for key, value in flat.items() if type(value) in (int, float)}
        rows.append({"config": config, "texts": texts, "numbers": numbers})
    names = {name for row in rows for name in row["texts"]}
    if names := names - set(connection.scalars(select(fields.c.name))):
        connection.execute(insert(fields), [{"name": name} for name in names])
    return rows


def pending(connection: Connection) -> set[str]:
    """What has been declared since the database was last opened."""
    return {*METRICS, *added_settings()} - set(connection.scalars(select(declared.c.name)))


def catch_up(connection: Connection) -> None:
    if not (names := pending(connection)):
        return
    present = {column["name"] for column in inspect(connection).get_columns(runs.name)}
    for name in (name for name in METRICS if name not in present):
        column = CreateColumn(runs.c[name]).compile(connection)
        connection.exec_driver_sql(f"ALTER TABLE {runs.name} ADD COLUMN {column}")
    for index in runs.indexes:
        index.create(connection, checkfirst=True)
    if names - METRICS.keys():
        _fill_settings(connection)
    connection.execute(insert(declared), [{"name": name} for name in names])


def _fill_settings(connection: Connection) -> None:
    stored, after = select(configs.c.id, configs.c.config).order_by(configs.c.id).limit(BATCH), 0
    while batch := connection.execute(stored.where(configs.c.id > after)).all():
        rows = searchable(connection, [filled(row.config) for row in batch])
        connection.execute(
            update(configs).where(configs.c.id == bindparam("own_id")),
            [row | {"own_id": old.id} for row, old in zip(rows, batch, strict=True)],
        )
        after = batch[-1].id
