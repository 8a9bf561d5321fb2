"""The dispatcher, Ray, the database and the whole service, each broken in mid-sweep."""

import signal
import subprocess
from contextlib import closing

import psutil
import pytest

from conjugant.errors import Unavailable
from tests.faults.sweep import SPEC, TRAPS, results_of
from tests.support.postgres import Postgres
from tests.support.programs import require_root, until
from tests.support.server import CONJUGANT, Program, Server, living, named
from tests.support.service import Service

long = pytest.mark.long
DISPATCHER = "conjugant_service.dispatch"


def serve(folder, gate, *arguments, **more):
    variables = {"CONJUGANT_LEASE_SECONDS": "4"} | gate.variables | more
    return Server(folder, "--cpus", 1, *arguments, **variables)


@pytest.mark.parametrize(
    "victim",
    [DISPATCHER, pytest.param("gcs_server", marks=long), pytest.param("raylet/raylet", marks=long)],
)
def test_a_killed_part_is_replaced(tmp_path, gate, undisturbed, victim):
    with serve(tmp_path, gate) as server:
        sweep, _ = gate.hold(server.client)
        before = server.descendants()
        named(before, victim)[0].kill()
        assert sweep.refresh().state == "running"  # the API answers meanwhile
        # Held back, since it may otherwise be up before the old one's silence has been noticed.
        [successor] = until(lambda: set(named(server.descendants(), DISPATCHER)) - set(before))
        successor.suspend()
        until(server.problem, what="/readyz to tell")
        successor.resume()
        gate.open()
        assert results_of(server.client, sweep) == undisturbed
        assert not living(before)
        assert not server.problem()


@long
def test_a_power_cut_loses_no_acknowledged_sweep(tmp_path, database_url, gate, undisturbed):
    with serve(tmp_path, gate, database=database_url) as server:
        sweep, _ = gate.hold(server.client)
        cancelled = server.client.submit({"dimension": 3, "loss": "gated"}).cancel()
        last = server.client.submit({"dimension": 2})
        server.kill_all()
        gate.open()
        server.start()
        assert results_of(server.client, sweep) == undisturbed
        assert last.wait(120, progress=False).state == "finished"
        assert cancelled.refresh().counts.cancelled == 5


@long
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_stopped_server_leaves_nothing_and_goes_on(tmp_path, gate, undisturbed, how):
    # So long a lease would outlast the test: the dispatcher must hand its runs back.
    with serve(tmp_path, gate, CONJUGANT_LEASE_SECONDS="3600") as server:
        sweep, [worker] = gate.hold(server.client)
        psutil.Process(worker).suspend()
        before = server.descendants()
        server.stop(how)
        until(lambda: not living(before), 30, "its processes to end")
        gate.open()
        server.start()
        assert results_of(server.client, sweep) == undisturbed


@long
def test_postgres_crashes_and_comes_back(tmp_path, gate, undisturbed):
    with (
        closing(Postgres(durable=True)) as postgres,
        serve(tmp_path, gate, database=postgres.new_database()) as server,
    ):
        sweep, _ = gate.hold(server.client)
        postgres.stop()
        try:
            gate.open()
            server.says("trying again every second")
            assert "cannot be used" in server.problem()
            with pytest.raises(Unavailable, match="database"):
                sweep.refresh()
        finally:
            postgres.start()
        assert results_of(server.client, sweep) == undisturbed
        assert "starting another" not in server.log.read_text()


@pytest.fixture
def small_disk(tmp_path):
    require_root()
    (disk := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@long
def test_a_full_disk_is_named_and_outlasted(tmp_path, small_disk, gate, undisturbed):
    with serve(tmp_path, gate, database=f"sqlite:///{small_disk / 'conjugant.db'}") as server:
        sweep, _ = gate.hold(server.client)
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(2**24))
        with pytest.raises(Unavailable, match="disk is full"):
            server.client.submit({"seeds": 200_000})
        gate.open()
        server.says("disk is full")
        assert "disk is full" in server.problem()
        assert len(server.client.sweeps()) == 2
        (small_disk / "filler").unlink()
        assert results_of(server.client, sweep) == undisturbed


@long
@pytest.mark.parametrize("fate", ["lives", "is killed", "is frozen"])
def test_two_dispatchers_share_a_database(tmp_path, database_url, gate, undisturbed, fate):
    with serve(tmp_path, gate, database=database_url) as server:
        command = [CONJUGANT, "dispatch", "--cpus", 1]
        with Program(command, tmp_path / "second.log", **server.variables) as second:
            sweep, _ = gate.hold(server.client, count=2)
            [dispatcher] = named(second.descendants(), DISPATCHER)
            if fate == "is killed":
                second.kill_all()
            elif fate == "is frozen":
                dispatcher.suspend()
            gate.open()
            assert results_of(server.client, sweep) == undisturbed
            if fate == "is frozen":  # it wakes with results whose lease has run out
                stored = list(sweep.iter_runs())
                dispatcher.resume()
                second.stop()
                assert list(sweep.iter_runs()) == stored
                assert "Traceback" not in second.log.read_text()


@long
def test_run_works_beside_a_server(tmp_path, gate, undisturbed):
    with serve(tmp_path, gate) as server:
        sweep, _ = gate.hold(server.client)
        words = [f"{key}={str(value).strip('[]')}" for key, value in SPEC.items()]
        command = [CONJUGANT, "run", *words, "--cpus", 1]
        with Program(command, tmp_path / "run.log", **server.variables) as run:
            gate.catch(2)
            own = run.descendants()
            gate.open()
            assert run.process.wait(120) == 0
        assert not living(own)
        assert results_of(server.client, sweep) == undisturbed
        assert results_of(server.client, server.client.sweeps()[0]) == undisturbed


@long
@pytest.mark.parametrize("stage", ["tuning", "confirming"])
def test_a_power_cut_in_either_stage_changes_no_winner(tmp_path, gate, stage):
    spec = {"dimension": [4, 5], "optimizer": "adam", "loss": "gated", "max_epochs": 30, "tune": 4}
    with closing(Service(f"sqlite:///{tmp_path / 'calm.db'}", [TRAPS])) as service:
        wanted = results_of(service.client, service.client.submit(spec))
    with serve(tmp_path, gate) as server:
        if stage == "confirming":  # the trials are then reused
            server.client.submit(spec | {"seeds": [99]}).wait(120, progress=False)
        gate.shut()
        sweep = server.client.submit(spec)
        gate.catch()
        record = sweep.refresh().record
        assert (record.tuning.finished == record.tuning.total) == (stage == "confirming")
        server.kill_all()
        gate.open()
        server.start()
        assert results_of(server.client, sweep) == wanted
