"""Uploaded data sets: names that point to tables, which are stored by their content."""

import re
import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, insert, select

from conjugant.components.catalog import RESERVED, Catalog
from conjugant.datasets.uploaded import uploaded
from conjugant.errors import Conflict, InvalidInput, NotFound
from conjugant.results.records import PENDING
from conjugant.spec.config import UPLOADED, digest, uploaded_version
from conjugant.spec.grid import Plan
from conjugant.tables.table import Table
from conjugant_service.storage.database import AnyRow, Database
from conjugant_service.storage.schema import (
    configs,
    datasets,
    runs,
    table_parts,
    timestamp,
)

PART_BYTES = 16 * 2**20


def check_name(name: str, catalog: Catalog) -> None:
    if not re.fullmatch(r"[^\W\d][\w.-]{0,99}", name):
        message = "should start with a letter, and have up to 100 letters, digits, _ . and -"
        raise InvalidInput(message, "name")
    other = catalog.families["dataset"].get(name)
    if other and (other.version or name in RESERVED["dataset"]):
        raise InvalidInput(f"{name} is a generated data set; choose another name", "name")


def add(database: Database, name: str, table: Table) -> dict[str, Any]:
    """Store the table under this name, in place of any before it. Earlier runs stay as they are."""
    # Models read new files by these names, so they are part of what a run depends on.
    reading = [
        [(each.name, each.percent, each.comma) for each in table.columns],
        table.missing,
        table.not_missing,
    ]
    version = UPLOADED + digest([table.digest, reading])[:16]
    content = memoryview(table.to_bytes())
    row = {"name": name, "version": version, "created_at": time.time()}
    row["description"] = table.describe() | {"digest": table.digest}
    with database.write() as connection:
        connection.execute(delete(datasets).where(datasets.c.name == name))
        connection.execute(insert(datasets), row)
        # Even the same data is written anew, since its rows may now be on other lines of the file.
        connection.execute(delete(table_parts).where(table_parts.c.version == version))
        for part, start in enumerate(range(0, len(content), PART_BYTES)):
            piece = {"version": version, "part": part, "content": content[start:][:PART_BYTES]}
            connection.execute(insert(table_parts), piece)
        remove_unused_tables(connection)
    return get(database, name)


def _describe(row: AnyRow) -> dict[str, Any]:
    about = {"name": row.name, "version": row.version, "created_at": timestamp(row.created_at)}
    return about | {"task": "classification"} | row.description  # as in the first release


def listing(database: Database) -> list[dict[str, Any]]:
    with database.read() as connection:
        return [_describe(row) for row in connection.execute(select(datasets).order_by("name"))]


def get(database: Database, name: str) -> dict[str, Any]:
    with database.read() as connection:
        if row := connection.execute(select(datasets).where(datasets.c.name == name)).first():
            return _describe(row)
    raise NotFound(f"there is no data set {name!r}")


def with_uploaded(database: Database, catalog: Catalog) -> Catalog:
    return catalog.extended(uploaded(d["name"], d["version"], d) for d in listing(database))


def remove(database: Database, name: str) -> None:
    """Delete the rows. Finished runs keep their figures, curves and weights."""
    own = configs.c.texts["dataset"].as_string() == name
    with database.write() as connection:
        if connection.scalar(_used_by(runs.c.status.in_(PENDING)).where(own).limit(1)):
            raise Conflict(f"queued runs need {name}; let their sweep finish, or cancel it")
        connection.execute(delete(datasets).where(datasets.c.name == name))
        remove_unused_tables(connection, ~own)


def _used_by(which_runs: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    version = configs.c.texts["dataset.version"].as_string()
    used = exists().where(runs.c.config_id == configs.c.id, which_runs)
    return select(version).where(version.is_not(None), used)


def remove_unused_tables(connection: Connection, *counted_configs: ColumnElement[bool]) -> None:
    """A table that was replaced stays while a run may still train on it."""
    unnamed = table_parts.c.version.not_in(select(datasets.c.version))
    needed = _used_by(runs.c.status != "finished").where(*counted_configs)
    connection.execute(delete(table_parts).where(unnamed, table_parts.c.version.not_in(needed)))


def _is_stored(connection: Connection, version: str) -> bool:
    return bool(connection.scalar(select(exists().where(table_parts.c.version == version))))


def require_tables(connection: Connection, plan: Plan) -> None:
    for version in {uploaded_version(cell.config) for cell in (*plan.cells, *plan.trials)}:
        if version and not _is_stored(connection, version):
            raise Conflict("was replaced or deleted just now; submit the sweep again", "dataset")


def load_table(database: Database, version: str) -> Table:
    own = select(table_parts.c.content).where(table_parts.c.version == version)
    with database.read() as connection:
        content = b"".join(connection.scalars(own.order_by(table_parts.c.part)))
    if not content:
        raise NotFound("its data set has been deleted")
    return Table.from_bytes(content)
