"""A bundle's tables. They are stored by content, so their runs find them under any name."""

import time
from collections import defaultdict

from sqlalchemy import Connection, insert, select

from conjugant.components.catalog import Catalog
from conjugant.spec.config import uploaded_version
from conjugant_service.bundles.contents import Contents, StoredTable
from conjugant_service.storage.datasets import is_stored, store_content
from conjugant_service.storage.schema import datasets


def store_tables(
    connection: Connection, contents: Contents, code: Catalog, is_move: bool
) -> tuple[list[str], list[str]]:
    """The names that it added, and notes for the user."""
    firsts = (contents.configs[block.first] for block in contents.configs.blocks)
    used = {(c["dataset"]["name"], version) for c in firsts if (version := uploaded_version(c))}
    by_name: dict[str, list[StoredTable]] = defaultdict(list)
    for table in contents.tables:
        by_name[table.entry.name].append(table)
    named = dict(connection.execute(select(datasets.c.name, datasets.c.version)).all())
    added, notes = [], []
    for name, own in by_name.items():
        entry, description, _ = max(own, key=lambda table: table.entry.current)
        # An upload takes a built-in's name, which would change what others' specs mean.
        other = code.families["dataset"].get(name)
        if name not in named and (not other or (is_move and not other.version)):
            targets = {table.entry.version: table.description["target"] for table in own}
            row: dict[str, object] = {"name": name, "version": entry.version}
            row |= {"description": description | {"targets": targets}}
            connection.execute(
                insert(datasets), row | {"created_at": entry.created_at or time.time()}
            )
            named[name] = entry.version
            added.append(name)
        elif named.get(name) != entry.version:
            is_used = (name, entry.version) in used
            fate = "is kept for its own runs" if is_used else "has no runs, and is left out"
            notes.append(f"{name} is another data set here, and stays so; the bundle's {fate}")
        for table in own:
            version = table.entry.version
            is_needed = named.get(name) == version or (name, version) in used
            if is_needed and not is_stored(connection, version):
                store_content(connection, version, table.path.read_bytes())
    for name in sorted({name for name, version in used if not is_stored(connection, version)}):
        notes.append(f"the table {name} is not inside, so its runs cannot be trained here")
    return added, notes
