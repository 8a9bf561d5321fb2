"""Connections and transactions. What differs between SQLite and Postgres is set up here."""

import json
import logging
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Self

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    NullPool,
    Row,
    bindparam,
    create_engine,
    exc,
    make_url,
)

from conjugant.errors import Conflict, ConjugantError, InvalidInput, Unavailable
from conjugant_service.storage.schema import metadata
from conjugant_service.storage.sqlite_file import (
    BUSY_SECONDS,
    RESERVE_BYTES,
    SHRINKABLE,
    SqliteFile,
)
from conjugant_service.storage.upgrade import upgrade, write_ahead

log = logging.getLogger(__name__)

AnyRow = Row[*tuple[Any, ...]]

LEAST_FREE_BYTES = 2**20
QUIET_SECONDS = 3  # that a writer waits before it says so
PAGES_AT_ONCE = 100  # that are moved to shrink a file on a full disk

# Set in each transaction and never for a session, which a pooler shares between its clients.
_PLANNER = "SET LOCAL jit=off; SET LOCAL random_page_cost=1.1"
_COUNT_WRITE = "UPDATE ledger SET revision = revision + 1"
_POSTGRES_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}


class DiskFull(Unavailable):
    """SQLite has no room for a transaction. A smaller one may fit."""


class Database:
    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self._file = SqliteFile(str(self.url.database)) if self.is_sqlite else None
        self.engine = _engine(self.url, self._file)
        self._writing, self._was_refused = threading.Lock(), False
        self._snapshot: Connection | None = None
        try:
            with self._connect() as connection:
                upgrade(connection, str(self))
                if self._file and not self._file.is_read_only:
                    write_ahead(connection)  # a restored backup comes without
                    self._file.keep_reserve()
        except exc.DatabaseError as error:
            raise InvalidInput(f"{self} cannot be opened: {error.orig}", "database") from None

    def __str__(self) -> str:
        """The URL without its secrets."""
        return self.url.set(query={}).render_as_string(hide_password=True)

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        """Another process opens it anew."""
        url = self.url.set(database=str(self._file.path)) if self._file else self.url
        return type(self), (url.render_as_string(hide_password=False),)

    @property
    def is_read_only(self) -> bool:
        return bool(self._file and self._file.is_read_only)

    def close(self) -> None:
        self.engine.dispose()

    def damage(self, reason: object) -> ConjugantError:
        remedy = ", or save what is left with sqlite3's .recover" if self.is_sqlite else ""
        return ConjugantError(
            f"the database {self} is damaged ({reason}); restore a backup{remedy}"
        )

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        with self._explained(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn the faults of the machine into errors for users. Faults of the code pass."""
        driver = self.engine.dialect.loaded_dbapi  # its errors come unwrapped from bulk transfers
        try:
            yield
        except (exc.DBAPIError, exc.TimeoutError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            code, reason = _code(cause), " ".join(str(cause).split())
            if code in (sqlite3.SQLITE_CORRUPT, "XX001", "XX002"):
                raise self.damage(reason) from None
            if code in (sqlite3.SQLITE_READONLY, "25006"):
                remedy = "to change it, or to upgrade it from an older version, use a writable copy"
                raise Conflict(f"the database {self} is read-only; {remedy}") from None
            passing = (driver.OperationalError, driver.InterfaceError, exc.TimeoutError)
            if not (isinstance(cause, passing) or getattr(error, "connection_invalidated", False)):
                raise
            if code == sqlite3.SQLITE_IOERR and self._file and not self._file.free_bytes():
                code, reason = sqlite3.SQLITE_FULL, "its disk is full"
            kind = DiskFull if code == sqlite3.SQLITE_FULL else Unavailable
            raise kind(f"the database {self} cannot be used: {reason}") from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot, which neither waits for writers nor holds them up."""
        if self._snapshot:
            with self._explained():
                yield self._snapshot
            return
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
                connection.exec_driver_sql(_PLANNER)
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Self]:
        """This database with all its reads in one snapshot, for an answer that takes many."""
        with self.read() as connection:
            unchanging = object.__new__(type(self))
            vars(unchanging).update(vars(self), _snapshot=connection)
            yield unchanging

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction with no other writer beside it, so counts and statuses always agree."""
        # This process's writers wait here, where they hold no connection that a reader may need.
        with self._writing, self._connect() as connection:
            self._wait_to_write(connection)
            yield connection
            connection.commit()
            if self._file:
                self._file.keep_reserve()

    def _wait_to_write(self, connection: Connection) -> None:
        for turn in range(round(BUSY_SECONDS / QUIET_SECONDS)):
            # Once one write has been refused, those behind it need not wait to be told the same.
            if self._file and (turn or self._was_refused):
                writer = self._file.stopped_writer()
                self._was_refused = bool(writer)
                if writer:
                    remedy = "continue it, with `fg` or `kill -CONT`, or end it"
                    raise Unavailable(f"{writer} was stopped while it wrote to {self}; {remedy}")
            if turn == 1:
                log.warning("waiting for another process, which is writing to %s", self)
            with suppress(TimeoutError), self._impatient(connection):
                if self.is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                connection.exec_driver_sql(_COUNT_WRITE)
                return
        raise Unavailable(f"another process has been writing to {self} for {BUSY_SECONDS} s")

    @contextmanager
    def _impatient(self, connection: Connection) -> Iterator[None]:
        """Begin a transaction, in which a long wait for a lock raises TimeoutError for now."""
        run = connection.exec_driver_sql
        if self.is_sqlite:
            run(f"PRAGMA busy_timeout={QUIET_SECONDS * 1000:.0f}")
        else:
            # A writer that freezes or loses its network must not hold up the rest for ever.
            limit = "SET LOCAL idle_in_transaction_session_timeout='60s'"
            run(f"{_PLANNER}; {limit}; SET LOCAL lock_timeout='{QUIET_SECONDS}s'")
        try:
            yield
        except exc.OperationalError as error:
            if _code(error.orig) not in (sqlite3.SQLITE_BUSY, "55P03"):
                raise
            connection.rollback()
            raise TimeoutError from None
        finally:
            if self.is_sqlite:
                run(f"PRAGMA busy_timeout={BUSY_SECONDS * 1000}")
        if not self.is_sqlite:
            run("SET LOCAL lock_timeout TO DEFAULT")

    @contextmanager
    def write_to_delete(self) -> Iterator[Connection]:
        """`write`, with all the room that a nearly full disk can give it."""
        file = self._file
        if not file or file.is_read_only or file.free_bytes() >= 2 * RESERVE_BYTES:
            with self.write() as connection:
                yield connection
            return
        file.release_reserve()
        self._empty_log()
        with self.write() as connection:
            # Some builds overwrite each page that they free, which takes as much of the log.
            connection.exec_driver_sql("PRAGMA secure_delete=FAST")
            yield connection

    def _empty_log(self) -> None:
        """Unless a download still reads it: waiting for that would hold up every writer."""
        with self._connect() as connection, suppress(TimeoutError), self._impatient(connection):
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def reclaim(self) -> None:
        """Give the space of deleted rows back to the file system."""
        if not self.is_sqlite:
            return self._rewrite_tables()
        try:
            with self._connect() as connection:
                connection.exec_driver_sql(SHRINKABLE)
                connection.exec_driver_sql("VACUUM")
        except DiskFull:
            if not self._shrink_in_place():
                raise
        return self._empty_log()

    def _shrink_in_place(self) -> bool:
        """With no room for a copy. A file from an earlier release can do so once it was copied."""
        while True:
            with self.write_to_delete() as connection:
                run = connection.exec_driver_sql
                if not run("PRAGMA auto_vacuum").scalar():
                    return False
                if not (unused := run("PRAGMA freelist_count").scalar_one()):
                    return True
                for _ in range(min(unused, PAGES_AT_ONCE)):
                    run("PRAGMA incremental_vacuum(1)").close()

    def _rewrite_tables(self) -> None:
        with self._connect() as connection:
            try:  # while it waited for a download, every other reader would wait behind it
                with self._impatient(connection):
                    connection.exec_driver_sql("LOCK TABLE runs")
            except TimeoutError:
                raise Conflict("the runs are being read, as by an export; try later") from None
            connection.rollback()
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(metadata.tables)}")


def _code(error: object) -> int | str | None:
    """SQLite's primary result code, or Postgres's SQLSTATE."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF or getattr(error, "sqlstate", None)


def _engine(url: URL, file: SqliteFile | None) -> Engine:
    options: dict[str, Any] = {"max_overflow": 45}
    if file and file.is_read_only:
        options = {"poolclass": NullPool}  # each read looks anew whether its owner has it open
    if file:
        options["creator"] = file.connect
    else:
        url = url.update_query_dict({**_POSTGRES_DEFAULTS, **url.query, "client_encoding": "utf8"})
        # Nothing is prepared: a pooler would lose it, and a plan that was kept from when the
        # tables were small would scan them once they are large.
        options |= {"connect_args": {"prepare_threshold": None}, "pool_pre_ping": True}
    # A SQL_ASCII database takes any bytes, but no escape that stands for them.
    as_json = partial(json.dumps, separators=(",", ":"), ensure_ascii=bool(file))
    return create_engine(url, hide_parameters=True, json_serializer=as_json, **options)


def _parse(url: str) -> URL:
    remedy = "use sqlite:///file.db or postgresql://user:password@host/name"
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise InvalidInput(f"is not a database URL; {remedy}", "database") from None
    if parsed.password and url.count("@") > 1:  # its rest would be shown as the host or the name
        raise InvalidInput("has an @ in its password; write it as %40", "database")
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.drivername != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InvalidInput(f"must be a file or a server that processes share; {remedy}", "database")
    return parsed


def why_unwritable(connection: Connection) -> str | None:
    """Of SQLite's file. A dispatcher that cannot write has no way to say so itself."""
    if connection.dialect.name != "sqlite":
        return None
    file = SqliteFile(connection.exec_driver_sql("PRAGMA database_list").all()[0].file)
    if file.is_read_only:
        return "the database is read-only here"
    if file.free_bytes() < LEAST_FREE_BYTES:
        return "the database's disk is full; work goes on once there is room"
    writer = file.stopped_writer()
    return writer and f"{writer} was stopped while it wrote to the database; continue it or end it"


def among(column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """`IN` with the values written out, since drivers limit the number of bound parameters."""
    return column.in_(bindparam(None, list(values), expanding=True, literal_execute=True))
