"""Uploaded data sets: names that point to tables, which are stored by their content."""

import re
import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, delete, exists, func, insert, select, true

from conjugant.components.catalog import RESERVED, Catalog
from conjugant.datasets.uploaded import uploaded
from conjugant.errors import Conflict, InvalidInput, NotFound
from conjugant.results.records import PENDING
from conjugant.spec.config import UPLOADED, digest, uploaded_version
from conjugant.spec.grid import Plan
from conjugant.tables.table import Table
from conjugant.text import is_mark, is_plain
from conjugant_service.storage.bulk import insert_parts
from conjugant_service.storage.database import AnyRow, Database
from conjugant_service.storage.schema import (
    cells,
    configs,
    datasets,
    runs,
    table_parts,
    timestamp,
)


def check_name(name: str, catalog: Catalog) -> None:
    # Many scripts write vowels as combining marks, which `\w` does not match.
    letters = name[:1] + "".join("_" if is_mark(each) else each for each in name[1:])
    if not re.fullmatch(r"[^\W\d][\w.-]{0,99}", letters):
        message = "should start with a letter, and have up to 100 letters, digits, _ . and -"
        raise InvalidInput(message, "name")
    other = catalog.families["dataset"].get(name)
    if other and (other.version or name in RESERVED["dataset"]):
        raise InvalidInput(f"{name} is a generated data set; choose another name", "name")


def version_of(table: Table) -> str:
    # Models read new files by these names, so they are part of what a run depends on.
    reading: list[object] = [
        [(each.name, each.percent, each.comma) for each in table.columns],
        table.missing,
        table.not_missing,
    ]
    if any(units := [each.unit for each in table.columns]):
        reading.append(units)
    return UPLOADED + digest([table.digest, reading])[:16]


def description_of(table: Table, options: dict[str, Any]) -> dict[str, Any]:
    return table.describe() | {"digest": table.digest, "options": options}


def add(database: Database, name: str, table: Table, options: dict[str, Any]) -> dict[str, Any]:
    """Store the table under this name, in place of any before it. Earlier runs stay as they are."""
    version, content = version_of(table), table.to_bytes()
    row: dict[str, Any] = {"name": name, "version": version, "created_at": time.time()}
    row["description"] = description_of(table, options)
    with database.write() as connection:
        if old := connection.execute(select(datasets).where(datasets.c.name == name)).first():
            row["description"]["targets"] = _targets(old)
        connection.execute(delete(datasets).where(datasets.c.name == name))
        connection.execute(insert(datasets), row)
        # Even the same data is written anew, since its rows may now be on other lines of the file.
        connection.execute(delete(table_parts).where(table_parts.c.version == version))
        store_content(connection, version, content)
        remove_unused_tables(connection)
    return get(database, name)


def store_content(connection: Connection, version: str, content: bytes) -> None:
    insert_parts(connection, table_parts, content, version=version)


def describe(row: AnyRow) -> dict[str, Any]:
    about = {"name": row.name, "version": row.version, "created_at": timestamp(row.created_at)}
    description = {key: value for key, value in row.description.items() if key != "targets"}
    if "options" not in description:  # the first release kept none, but its columns show these
        names = [each["name"] for each in description["columns"] if each["role"] != "ignored"]
        ignored = [each["name"] for each in description["columns"] if each["role"] == "ignored"]
        options: dict[str, Any] = {"ignore": ignored} if ignored else {}
        if description["target"] != names[-1]:
            options["target"] = description["target"]
        about |= {"task": "classification", "options": options}
    return about | description


def _targets(row: AnyRow) -> dict[str, str]:
    """By version, the target of every table that has had this name."""
    return row.description.get("targets", {}) | {row.version: row.description["target"]}


def targets_of(database: Database, sweep_id: int) -> list[tuple[str, str, bool]]:
    """The uploaded tables of a sweep: name, target, and whether it has been replaced since."""
    name, version = (configs.c.texts[key].as_string() for key in ("dataset", "dataset.version"))
    own = configs.c.id.in_(select(cells.c.config_id).where(cells.c.sweep_id == sweep_id))
    with database.read() as connection:
        rows = {row.name: row for row in connection.execute(select(datasets))}
        if not rows:
            return []
        used = connection.execute(select(name, version).where(own).distinct())
        return sorted(
            (name, target, version != rows[name].version)
            for name, version in used
            if name in rows and (target := _targets(rows[name]).get(version))
        )


def stored_names(database: Database, sweep_id: int | None) -> list[str]:
    """Of the tables that a sweep, or else the whole history, uses and still has the rows of."""
    name, version = (configs.c.texts[key].as_string() for key in ("dataset", "dataset.version"))
    used = select(name).where(version.in_(select(table_parts.c.version)))
    own = configs.c.id.in_(select(cells.c.config_id).where(cells.c.sweep_id == sweep_id))
    query = used.union(select(datasets.c.name)) if sweep_id is None else used.where(own).distinct()
    with database.read() as connection:
        return sorted(connection.scalars(query))


def options_of(database: Database, name: str) -> dict[str, Any]:
    """How the data set of this name was read, if there is one."""
    try:
        return get(database, name)["options"] if is_plain(name) else {}
    except NotFound:
        return {}


def listing(database: Database) -> list[dict[str, Any]]:
    with database.read() as connection:
        return [describe(row) for row in connection.execute(select(datasets).order_by("name"))]


def get(database: Database, name: str) -> dict[str, Any]:
    with database.read() as connection:
        if row := connection.execute(select(datasets).where(datasets.c.name == name)).first():
            return describe(row)
    raise NotFound(f"there is no data set {name!r}")


def with_uploaded(database: Database, catalog: Catalog) -> Catalog:
    return catalog.extended(uploaded(d["name"], d["version"], d) for d in listing(database))


def remove(database: Database, name: str) -> None:
    """Delete the rows. Finished runs keep their figures, curves and weights."""
    own = configs.c.texts["dataset"].as_string() == name
    with database.write_to_delete() as connection:
        if connection.scalar(_used_by(runs.c.status.in_(PENDING)).where(own).limit(1)):
            raise Conflict(f"queued runs need {name}; let their sweep finish, or cancel it")
        connection.execute(delete(datasets).where(datasets.c.name == name))
        remove_unused_tables(connection, ~own)


def _used_by(which_runs: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    version = configs.c.texts["dataset.version"].as_string()
    used = exists().where(runs.c.config_id == configs.c.id, which_runs)
    return select(version).where(version.is_not(None), used)


def remove_unused_tables(connection: Connection, *counted_configs: ColumnElement[bool]) -> None:
    """A table that was replaced stays as long as any of its runs does."""
    unnamed = table_parts.c.version.not_in(select(datasets.c.version))
    needed = _used_by(true()).where(*counted_configs)
    connection.execute(delete(table_parts).where(unnamed, table_parts.c.version.not_in(needed)))


def is_stored(connection: Connection, version: str) -> bool:
    return bool(connection.scalar(select(exists().where(table_parts.c.version == version))))


def require_tables(connection: Connection, plan: Plan) -> None:
    for version in {uploaded_version(cell.config) for cell in (*plan.cells, *plan.trials)}:
        if version and not is_stored(connection, version):
            raise Conflict("was replaced or deleted just now; submit the sweep again", "dataset")


def require_tables_of(connection: Connection, which_runs: ColumnElement[bool]) -> None:
    """Refuse to queue runs again that could only fail."""
    version = configs.c.texts["dataset.version"].as_string()
    gone = version.startswith(UPLOADED) & version.not_in(select(table_parts.c.version))
    names = _used_by(which_runs).with_only_columns(configs.c.texts["dataset"].as_string())
    if name := connection.scalar(names.where(gone).limit(1)):
        raise Conflict(
            f"its data set {name} has been deleted, or was left out of its bundle; add the same "
            "file again with the same options, or submit a new sweep"
        )


def load_table(database: Database, version: str) -> Table:
    with database.read() as connection:
        if table := stored_table(connection, version):
            return table
    raise NotFound("its data set has been deleted, or was left out of its bundle")


def stored_table(connection: Connection, version: str) -> Table | None:
    own = select(table_parts.c.content).where(table_parts.c.version == version)
    content = b"".join(connection.scalars(own.order_by(table_parts.c.part)))
    return Table.from_bytes(content) if content else None


def stored_bytes(database: Database, version: str) -> int:
    size = select(func.sum(func.length(table_parts.c.content)))
    with database.read() as connection:
        return connection.scalar(size.where(table_parts.c.version == version)) or 0
