"""Migrations, writers side by side, large sweeps and deletion, on both databases."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, func, inspect, select

from conjugant.errors import InvalidInput, Unavailable
from conjugant_service.storage import dispatchers, schema
from conjugant_service.storage.bulk import insert_rows
from conjugant_service.storage.database import Database
from conjugant_service.storage.upgrade import HEAD, MIGRATIONS, VERSION_TABLE
from tests.support.programs import until

QUICK = {"dimension": 3, "max_epochs": 5}
OPEN_ON_CUE = """
import os, sys
import alembic.command, sqlalchemy
from conjugant_service.storage.bulk import insert_rows
from conjugant_service.storage.database import Database

@sqlalchemy.event.listens_for(sqlalchemy.Engine, "before_cursor_execute")
def die(_connection, _cursor, statement, *_):
    if sys.argv[2] in statement:
        os._exit(9)

print(flush=True)
sys.stdin.read()
Database(sys.argv[1])
"""


def open_together(url, count, dying_at="never"):
    """The exit codes of processes that open the database at the same moment."""
    command, pipe = [sys.executable, "-c", OPEN_ON_CUE, url, dying_at], subprocess.PIPE
    processes = [subprocess.Popen(command, stdin=pipe, stdout=pipe) for _ in range(count)]
    for process in processes:
        with process.stdout:
            process.stdout.readline()
    for process in processes:
        process.stdin.close()
    return [process.wait(60) for process in processes]


@contextmanager
def bare(url):
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.begin() as connection:
        yield connection
    engine.dispose()


def row_counts(service):
    with service.database.read() as connection:
        return {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in schema.metadata.tables.items()
        }


def size(database):
    if database.is_sqlite:
        file = Path(database.url.database)
        return sum(each.stat().st_size for each in file.parent.glob(f"{file.name}*"))
    with database.read() as connection:
        return sum(
            connection.scalar(select(func.pg_total_relation_size(name)))
            for name in schema.metadata.tables
        )


def test_head_names_the_newest_migration():
    assert ScriptDirectory(str(MIGRATIONS)).get_heads() == [HEAD]


def test_an_interrupted_migration_is_run_again_by_several_at_once(database_url):
    assert open_together(database_url, 1, dying_at="CREATE TABLE runs") == [9]
    with bare(database_url) as connection:
        assert inspect(connection).get_table_names() == []
    assert open_together(database_url, 3) == [0, 0, 0]
    with bare(database_url) as connection:
        assert len(connection.execute(select(schema.ledger)).all()) == 1
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize(
    ("table", "message"), [("invoices", "another program's"), (VERSION_TABLE, "newer Conjugant")]
)
def test_a_foreign_or_newer_database_is_refused_untouched(database_url, tmp_path, table, message):
    with bare(database_url) as connection:
        connection.exec_driver_sql(f"CREATE TABLE {table} AS SELECT '9999' AS version_num")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(InvalidInput, match=message):
        Database(database_url)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    with bare(database_url) as connection:
        assert inspect(connection).get_table_names() == [table]


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (file := tmp_path / "thesis.tex").write_text("Chapter one. " * 100)
    with pytest.raises(InvalidInput, match="not a database"):
        Database(f"sqlite:///{file}")
    assert file.read_text() == "Chapter one. " * 100


@pytest.mark.parametrize(
    "use",
    [
        lambda connection: connection.execute(select(schema.ledger)),
        lambda connection: insert_rows(connection, schema.curves, [(1, b"")]),
    ],
    ids=["query", "copy"],
)
def test_a_connection_that_postgres_ends_is_an_outage(postgres, use):
    with (
        closing(Database(postgres.new_database())) as database,
        pytest.raises(Unavailable, match="cannot be used"),
        database.write() as connection,
    ):
        backend = connection.scalar(select(func.pg_backend_pid()))
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout=1")
        until(lambda: not psutil.pid_exists(backend))
        use(connection)


def test_competing_dispatchers_store_each_run_once_while_others_read(service):
    service.finish(**QUICK, seeds=[1000])
    sweep = service.submit(**QUICK, hidden=list(range(1, 9)), seeds=60)
    training = threading.Lock()  # a worker's process trains one task at a time

    def dispatch(_):
        own, trained = dispatchers.register(service.database, service.remit), []
        while taken := service.lease(cpus=50, dispatcher=own):
            with training:
                delivery = service.train(taken[0])
            service.store(taken[0], delivery, own)
            trained += taken[0].runs
        return trained

    # A reader that holds its snapshot throughout, as a slow export does.
    with service.database.read() as slow, ThreadPoolExecutor(4) as threads:
        rows = slow.execute(select(schema.runs.c.status).order_by(schema.runs.c.id))
        assert rows.fetchone().status == "finished"
        shares = [threads.submit(dispatch, each) for each in range(4)]
        while not all(share.done() for share in shares):
            counts = service.sweep(sweep)["counts"]
            assert sum(counts[status] for status in schema.STATUSES) == 480
            service.get("/runs", order_by="-epochs")
        assert {row.status for row in rows} == {"queued"}
    trained = [run_id for share in shares for run_id in share.result()]
    assert len(trained) == len(set(trained)) == 480
    assert row_counts(service)["curves"] == 481
    assert service.sweep(sweep)["state"] == "finished"


def test_deleting_leaves_no_orphans_and_spares_what_is_shared(service):
    empty = row_counts(service)
    kept = service.finish(**QUICK)
    before, runs = row_counts(service), service.runs()
    doomed = service.finish(**QUICK, optimizer=["scg", "quickprop"], seeds=8)
    service.call("POST", f"/runs/{service.runs(optimizer='quickprop')[0]['id']}/replay", 202)
    service.drain()
    assert row_counts(service)["weights"] == 1
    handle = service.client.sweep(doomed["id"])
    for _ in "12":
        handle.delete()
    names = {"fields": 0, "platforms": 0}  # of settings and machines, which no sweep owns
    assert (row_counts(service) | names, service.runs()) == (before | names, runs)
    service.client.sweep(kept["id"]).delete()
    assert row_counts(service) | names == empty


@pytest.mark.parametrize("total", [4000, pytest.param(100_000, marks=pytest.mark.long)])
def test_a_large_sweep_is_reused_cancelled_deleted_and_its_space_had_back(service, total):
    service.database.reclaim()
    empty = size(service.database)
    service.finish(**QUICK, seeds=10)
    listed = service.submit(**QUICK, seeds=list(range(total)))
    counted = service.submit(**QUICK, seeds=total)
    assert listed["counts"] == counted["counts"]
    assert (counted["counts"]["reused"], row_counts(service)["runs"]) == (10, total)
    assert service.control(listed, "cancel")["counts"]["cancelled"] == 0
    assert service.control(counted, "cancel")["counts"]["cancelled"] == total - 10
    assert service.control(listed, "resume")["counts"]["queued"] == total - 10
    grown = size(service.database)
    for sweep in service.get("/sweeps")["items"]:
        service.client.sweep(sweep["id"]).delete()
    service.client.reclaim()
    assert row_counts(service)["runs"] == 0
    assert size(service.database) - empty < (grown - empty) / 4
