"""Databases, disks and networks as labs really have them."""

import shutil
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import psutil
import psycopg
import pytest

import conjugant
from conjugant.errors import Conflict, ConjugantError, InvalidInput, Unavailable
from conjugant_service.storage import database as storage
from conjugant_service.storage import deletion
from conjugant_service.storage.database import Database
from tests.dashboard.site import Site
from tests.support import made_up
from tests.support.programs import free_port, require_root, until
from tests.support.proxies import pgbouncer
from tests.support.service import Service

QUICK = {"dataset": "parity", "dimension": [2, 3], "max_epochs": 5, "seeds": 3}
TABLE = "größe,年齢,art\n" + "".join(f"{n % 7},{n % 5},{'äö'[n % 3 > 0]}\n" for n in range(60))
HOLD_THE_LOCK = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.execute("BEGIN IMMEDIATE")
print(flush=True)
sys.stdin.read()
"""


def opened(file):
    return closing(Service(f"sqlite:///{file}"))


def use_thoroughly(url, folder):
    (file := folder / "table.csv").write_text(TABLE)
    with closing(Service(url)) as service:
        assert service.client.add_dataset("größen", file)["classes"] == ["ä", "ö"]
        for seeds in range(1, 5):  # enough for a driver to prepare its statements
            service.finish(name="Ärger", dataset="größen", hidden=[2, 3], max_epochs=2, seeds=seeds)
        assert len(service.runs(dataset="größen")) == 8
        assert [each.name for each in service.client.sweeps(name__contains="ärg")] == ["Ärger"] * 4
        assert service.get("/export", what="curves").text.count("größen") == 24
        service.client.sweep(4).delete()
        service.client.reclaim()
        assert len(service.runs()) == 6


def test_pgbouncer_in_transaction_mode(postgres, tmp_path):
    with pgbouncer(postgres, postgres.new_database()) as url:
        with psycopg.connect(url) as one, psycopg.connect(url) as two:  # two servers to rotate
            assert (
                len({each.execute("SELECT pg_backend_pid()").fetchone() for each in (one, two)})
                == 2
            )
        use_thoroughly(url, tmp_path)
        with psycopg.connect(url) as stranger:
            assert stranger.execute("SHOW jit").fetchone() == ("on",)


def test_a_database_without_an_encoding(postgres, tmp_path):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE bytes ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
    use_thoroughly(f"{url.rpartition('/')[0]}/bytes", tmp_path)


def test_the_options_in_a_url_hold(postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE SCHEMA lab; CREATE TABLE public.theirs ()")
        with closing(Service(f"{url}?options=-csearch_path%3Dlab&connect_timeout=77")) as service:
            service.finish(**QUICK)
            with service.database.read() as own:
                assert (
                    own.connection.driver_connection.info.get_parameters()["connect_timeout"]
                    == "77"
                )
                assert own.exec_driver_sql("SHOW jit").scalar() == "off"
        assert connection.execute("SELECT count(*) FROM lab.runs").fetchone() == (6,)


def test_metrics_say_that_postgres_is_away(postgres):
    url = postgres.new_database()
    server, _, name = url.rpartition("/")
    with closing(Service(url)) as service, psycopg.connect(server, autocommit=True) as admin:
        assert "conjugant_ready 1" in service.http.get("/metrics").text
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
        metrics = service.http.get("/metrics").raise_for_status().text
        assert "conjugant_ready 0" in metrics
        assert "conjugant_runs" not in metrics


def test_reclaiming_does_not_wait_for_a_download(service, monkeypatch):
    monkeypatch.setattr(storage, "QUIET_SECONDS", 0.1)
    made_up.sweep(service.database, 20_000, seeds=10)
    with closing(service.client.stream("curves")) as chunks:
        next(chunks)
        if service.database.is_sqlite:
            service.client.reclaim()
        else:
            with pytest.raises(Conflict, match="being read"):
                service.client.reclaim()
        service.submit(**QUICK)


def test_a_writer_says_that_it_waits(service, database_url, monkeypatch, caplog):
    monkeypatch.setattr(storage, "QUIET_SECONDS", 0.1)
    with closing(Database(database_url)) as other, ThreadPoolExecutor(1) as thread:
        with other.write():
            submitted = thread.submit(service.submit, **QUICK)
            until(lambda: "waiting for another process" in caplog.text)
        assert submitted.result()["counts"]["total"] == 6


def test_a_writer_names_the_stopped_process_in_its_way(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "QUIET_SECONDS", 0.1)
    command = [sys.executable, "-c", HOLD_THE_LOCK, file := tmp_path / "lab.db"]
    with opened(file) as service:
        with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            holder.stdout.readline()
            holder.suspend()
            try:
                refusal = service.call("POST", "/sweeps", 503, json=QUICK)["detail"]
            finally:
                holder.kill()
        assert f"process {holder.pid} " in refusal
        service.submit(**QUICK)


def test_a_restored_backup_lets_readers_and_writers_work_together(tmp_path):
    with opened(file := tmp_path / "lab.db") as service, closing(sqlite3.connect(file)) as backup:
        service.finish(**QUICK)
        backup.execute("VACUUM INTO ?", [str(restored := tmp_path / "backup #1.db")])
    with opened(restored) as service, service.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert len(service.runs()) == 6


def test_an_old_sqlite_is_refused_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(InvalidInput, match=r"needs SQLite 3\.35"):
        Database(f"sqlite:///{tmp_path / 'lab.db'}")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("part", ["runs", "curves", "inside a curve"])
def test_a_damaged_page_is_named(tmp_path, part, caplog):
    with opened(file := tmp_path / "lab.db") as service:
        made_up.sweep(service.database, 3000, seeds=2)
    with closing(sqlite3.connect(file)) as connection:
        root = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [part])
        [page] = root.fetchone() or [None]
        [curve] = connection.execute("SELECT content FROM curves").fetchone()
    content = bytearray(file.read_bytes())
    start = (page - 1) * 4096 if page else content.index(curve[9000:9016])
    content[start : start + 16] = b"\xff" * 16
    file.write_bytes(content)
    with (
        conjugant.Client(database=f"sqlite:///{file}") as client,
        pytest.raises(ConjugantError, match=r"lab\.db is damaged .* restore a backup"),
    ):
        client.curves()
    assert not caplog.records


@contextmanager
def mounted(folder, *options):
    require_root()
    folder.mkdir()
    subprocess.run(["mount", *options, folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_database_on_a_read_only_mount_answers_questions(tmp_path):
    (own := tmp_path / "own").mkdir()
    with opened(own / "lab.db") as service:
        service.finish(**QUICK)
    with (
        mounted(tmp_path / "archive", "-o", "bind,ro", own) as archive,
        conjugant.Client(database=f"sqlite:///{archive / 'lab.db'}") as client,
    ):
        assert client.summary().runs.tolist() == [3, 3]
        for change in (lambda: client.submit(QUICK), client.sweep(1).delete, client.reclaim):
            with pytest.raises(Conflict, match="read-only"):
                change()
        with opened(own / "lab.db") as service:  # its owner goes on, and that is seen
            service.finish(**QUICK | {"seeds": 5})
            assert client.summary().runs.tolist() == [5, 5]


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(2**20))
    assert shutil.disk_usage(disk).free == 0


@pytest.fixture
def full_disk(tmp_path):
    """A sweep many times the size of the reserve, and one that shares some of its runs."""
    with mounted(tmp_path / "disk", "-t", "tmpfs", "-o", "size=12m", "tmpfs") as disk:
        with opened(file := tmp_path / "lab.db") as service:
            made_up.sweep(service.database, 20, seeds=4000, groups=2)
            made_up.sweep(service.database, 20, seeds=5, groups=2)
        with opened(shutil.copy(file, disk)):
            pass
        fill(disk)
        yield disk


@pytest.mark.long
def test_deleting_frees_a_full_disk(full_disk):
    with conjugant.Client(database=f"sqlite:///{full_disk / 'lab.db'}") as client:
        with pytest.raises(Unavailable, match="disk is full"):
            client.submit({"seeds": 5000}, start=False)
        kept = client.sweep(2).curves()
        client.sweep(1).delete()
        client.reclaim()
        assert (len(client.sweeps()), len(client.runs())) == (1, 10)
        assert client.sweep(2).curves().equals(kept)
        assert (full_disk / "lab.db").stat().st_size < 2**19
        client.submit({"seeds": 5000}, start=False)


@pytest.mark.long
def test_a_deletion_that_is_interrupted_between_pieces_leaves_true_counts(full_disk, monkeypatch):
    def then_fail(*arguments):
        monkeypatch.setattr(deletion, "_delete_piece", fail)
        return delete_piece(*arguments)

    def fail(*_):
        raise Conflict("the power fails")

    delete_piece = deletion._delete_piece
    with conjugant.Client(database=f"sqlite:///{full_disk / 'lab.db'}") as client:
        with monkeypatch.context() as monkeypatch, pytest.raises(Conflict):
            monkeypatch.setattr(deletion, "LARGEST_PIECE", 100)
            monkeypatch.setattr(deletion, "_delete_piece", then_fail)
            client.sweep(1).delete()
        left = client.sweep(1)
        assert left.counts.total == left.counts.finished == len(left.runs()) == 7900
        assert "Delete it again" in client._connection.json("GET", "/sweeps/1")["notice"]
        left.delete()
        assert len(client.runs()) == 10


@pytest.fixture
def no_proxies(monkeypatch):
    for kind in ("http", "https", "all", "no"):
        for name in (f"{kind}_proxy", f"{kind.upper()}_PROXY"):
            monkeypatch.delenv(name, raising=False)


@pytest.mark.usefixtures("no_proxies")
def test_no_proxy_is_used_for_this_machine(tmp_path, monkeypatch):
    with Site(tmp_path, token="secret") as site:
        for name, scheme in (("HTTP_PROXY", "http"), ("ALL_PROXY", "socks4")):
            monkeypatch.setenv(name, f"{scheme}://127.0.0.1:{free_port()}")
        for url in (site.url, site.url.replace("127.0.0.1", "localhost")):
            with conjugant.Client(url, token="secret") as client:
                assert client.sweeps() == []
        with pytest.raises(InvalidInput, match="ALL_PROXY"):
            conjugant.Client("http://lab.invalid")


@pytest.mark.usefixtures("no_proxies")
def test_another_machine_is_reached_through_a_socks_proxy(monkeypatch):
    def play_proxy_and_server():
        with proxy.accept()[0] as peer:
            peer.recv(100), peer.sendall(b"\x05\x00")
            wanted = peer.recv(100)
            peer.sendall(b"\x05\x00\x00\x01" + bytes(6))
            peer.recv(10_000), peer.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
        return wanted

    with socket.create_server(("127.0.0.1", 0)) as proxy, ThreadPoolExecutor(1) as thread:
        proxy.settimeout(30)
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.getsockname()[1]}")
        wanted = thread.submit(play_proxy_and_server)
        with conjugant.Client("http://lab.invalid") as client:
            assert client.catalog() == {}
        assert b"lab.invalid" in wanted.result()
