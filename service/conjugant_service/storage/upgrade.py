"""Bringing a database to this version's schema, or refusing it untouched."""

from pathlib import Path

from sqlalchemy import Connection, exc, inspect

from conjugant.errors import InvalidInput
from conjugant_service.storage import declarations

HEAD = "0007"  # the newest migration, named here so that a current database needs no Alembic
VERSION_TABLE = "conjugant_version"
MIGRATIONS = Path(__file__).with_name("migrations")
MIGRATION_LOCK = 0x636F6E6A


def upgrade(connection: Connection, name: str) -> None:
    """Migrate in one transaction under a lock: safe to interrupt, and to start twice at once."""
    if _version(connection, name) == HEAD and not declarations.pending(connection):
        return
    from alembic import command
    from alembic.config import Config

    connection.rollback()
    if connection.dialect.name == "sqlite":
        write_ahead(connection)
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, HEAD)
    declarations.catch_up(connection)
    connection.commit()


def write_ahead(connection: Connection) -> None:
    """Switch to the journal that lets readers and a writer work together."""
    while True:
        try:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            return
        except exc.OperationalError as error:
            if "locked" not in str(error):
                raise
            # SQLite does not wait for the lock here, so wait for it in a way that it does.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            connection.rollback()


def _version(connection: Connection, name: str) -> str | None:
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if VERSION_TABLE not in tables:
        message = f"{name} holds another program's tables, such as {tables[0]!r}; use an empty one"
        raise InvalidInput(message, "database")
    version = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if version is not None and version > HEAD:
        message = f"{name} has format {version} from a newer Conjugant, and this one reads {HEAD}"
        raise InvalidInput(f"{message}; upgrade Conjugant", "database")
    return version
