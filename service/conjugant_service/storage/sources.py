"""Plug-ins' sources, by version. They are shown and handed out, and never run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, delete, insert, select, union

from conjugant.components.catalog import FAMILIES
from conjugant.components.sources import LOADED, SourceFile
from conjugant.errors import Conflict
from conjugant.spec.config import UPLOADED
from conjugant_service.storage.database import Database, DiskFull, among
from conjugant_service.storage.schema import cells, configs, lanes, sources


def store(connection: Connection, by_version: Mapping[str, list[SourceFile]]) -> None:
    rows = [
        {"version": version, "position": position, **file._asdict()}
        for version in by_version.keys() - _stored(connection)
        for position, file in enumerate(by_version[version])
    ]
    if rows:
        connection.execute(insert(sources), rows)


def _stored(connection: Connection) -> set[str]:
    return set(connection.scalars(select(sources.c.version).distinct()))


def keep(connection: Connection, versions: Iterable[str]) -> None:
    """Store the sources of these plug-ins, as this process has loaded them."""
    store(connection, {version: LOADED[version] for version in LOADED.keys() & versions})


def catch_up(database: Database) -> None:
    """Store the loaded plug-ins whose runs are from before sources were kept, if it can write."""
    if not LOADED:
        return
    codes = (lanes.c.dataset_code, lanes.c.optimizer_code, lanes.c.loss_code)
    with database.read() as connection:
        lacking = LOADED.keys() - _stored(connection)
        used = connection.scalars(union(*(select(c).where(among(c, lacking)) for c in codes))).all()
    if used:
        with suppress(Conflict, DiskFull), database.write() as connection:
            keep(connection, used)


def remove_unused(connection: Connection) -> None:
    if stored := _stored(connection):
        unused = stored - {version for _, _, version in _users(connection)}
        connection.execute(delete(sources).where(among(sources.c.version, unused)))


def files_of(connection: Connection, version: str) -> list[SourceFile]:
    """None of them, if its source was not kept."""
    own = select(sources.c.path, sources.c.content).where(sources.c.version == version)
    return [SourceFile(*row) for row in connection.execute(own.order_by(sources.c.position))]


def load(database: Database, version: str) -> list[SourceFile]:
    with database.read() as connection:
        return files_of(connection, version)


def _users(connection: Connection) -> dict[tuple[str, str, str], list[int]]:
    """By family, name and version, the sweeps that use each plug-in, the oldest first."""
    found = defaultdict(list)
    for family in FAMILIES:
        name, version = (configs.c.texts[key].as_string() for key in (family, f"{family}.version"))
        query = select(name, version, cells.c.sweep_id).join(
            cells, cells.c.config_id == configs.c.id
        )
        for row in connection.execute(query.where(~version.startswith(UPLOADED)).distinct()):
            found[family, row[0], row[1]].append(row.sweep_id)
    return {key: sorted(ids) for key, ids in found.items()}


def listing(database: Database) -> list[dict[str, Any]]:
    """Every version of every plug-in that a sweep uses, in the order of their first sweeps."""
    with database.read() as connection:
        users, stored = _users(connection), _stored(connection)
    return [
        {"family": family, "name": name, "version": version}
        | {"sweeps": ids, "has_source": version in stored}
        for (family, name, version), ids in sorted(users.items(), key=lambda u: (u[0][:2], u[1]))
    ]
