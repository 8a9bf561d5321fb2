"""Connections and transactions. What differs between SQLite and Postgres is set up here."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Row,
    bindparam,
    create_engine,
    event,
    exc,
    make_url,
    update,
)

from conjugant.errors import InvalidInput, Unavailable
from conjugant_service.storage.schema import ledger, metadata
from conjugant_service.storage.upgrade import upgrade

AnyRow = Row[*tuple[Any, ...]]

BUSY_SECONDS = 600  # a writer waits its turn behind the largest submission or deletion
LEAST_FREE_BYTES = 2**20
SQLITE_PRAGMAS = ("synchronous=FULL", "cache_size=-16000", "journal_size_limit=67108864")


class Database:
    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = create_engine(
            self.url,
            connect_args={"timeout": BUSY_SECONDS} if self.is_sqlite else _POSTGRES_OPTIONS,
            pool_pre_ping=not self.is_sqlite,
            max_overflow=45,  # one for each of the API's threads
            hide_parameters=True,
            json_serializer=lambda value: json.dumps(value, separators=(",", ":")),
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _prepare_sqlite)
        try:
            with self._connect() as connection:
                upgrade(connection, str(self))
        except exc.DatabaseError as error:
            raise InvalidInput(f"{self} cannot be opened: {error.orig}", "database") from None

    def __str__(self) -> str:
        """The URL without its secrets."""
        return self.url.set(query={}).render_as_string(hide_password=True)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        driver = self.engine.dialect.loaded_dbapi  # its errors come unwrapped from bulk transfers
        passing = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError, driver.OperationalError) as error:
            lost = getattr(error, "connection_invalidated", False)
            if not lost and not isinstance(error, (*passing, driver.OperationalError)):
                raise
            reason = " ".join(str(getattr(error, "orig", error)).split())
            raise Unavailable(f"the database {self} cannot be used: {reason}") from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot, which neither waits for writers nor holds them up."""
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction with no other writer beside it, so counts and statuses always agree."""
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # A writer that freezes or loses its network must not hold up the rest for ever.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout='60s'")
            connection.execute(update(ledger).values(revision=ledger.c.revision + 1))
            yield connection
            connection.commit()

    def reclaim(self) -> None:
        """Give the space of deleted rows back to the file system."""
        with self._connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            if self.is_sqlite:
                connection.exec_driver_sql("VACUUM")
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            else:
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(metadata.tables)}")


_POSTGRES_OPTIONS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
    # Never reached, so only bulk writes are prepared, which halves their cost. A query's plan,
    # kept from when the tables were small, would scan them once they are large.
    "prepare_threshold": 2**31,
    "options": "-c jit=off -c random_page_cost=1.1",
}


def _parse(url: str) -> URL:
    mend = "use sqlite:///file.db or postgresql://user:password@host/name"
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise InvalidInput(f"is not a database URL; {mend}", "database") from None
    if parsed.password and url.count("@") > 1:  # its rest would be shown as the host or the name
        raise InvalidInput("has an @ in its password; write it as %40", "database")
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.drivername != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InvalidInput(f"must be a file or a server that processes share; {mend}", "database")
    return parsed


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # `read` and `write` say how each transaction begins
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def disk_is_full(connection: Connection) -> bool:
    """Of SQLite's file. A dispatcher that cannot write has no way to say so itself."""
    if connection.dialect.name != "sqlite":
        return False
    folder = Path(connection.exec_driver_sql("PRAGMA database_list").all()[0].file).parent
    return shutil.disk_usage(folder).free < LEAST_FREE_BYTES


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """`IN` with the values written out, since drivers limit the number of bound parameters."""
    return column.in_(bindparam(None, list(values), expanding=True, literal_execute=True))
