"""Runs of minutes on one core: they share it, pause, survive their worker, and show progress."""

import os
import pty
import subprocess
import tempfile
import termios
import time
from contextlib import closing
from pathlib import Path

import httpx
import psutil
import pytest

import conjugant
from conjugant_workers.messages import SLICE_SECONDS
from tests.faults.sweep import TRAPS, results_of
from tests.support.programs import until
from tests.support.server import CONJUGANT, Program, Server, cli, environment, living
from tests.support.service import Service

long = pytest.mark.long
LONG = {"dimension": 5, "loss": "slow", "optimizer": "adam", "stop": "budget", "max_epochs": 3000}
WORDS = [f"{key}={value}" for key, value in LONG.items()]


@pytest.fixture(scope="module")
def unsliced(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('unsliced') / 'conjugant.db'}"
    with closing(Service(url, [TRAPS])) as service:
        return results_of(service.client, service.client.submit(LONG))


@pytest.fixture
def server(tmp_path, gate):
    gate.shut()
    with Server(tmp_path, "--cpus", 1, CONJUGANT_LEASE_SECONDS="5", **gate.variables) as server:
        yield server


def epoch_of(sweep, past=0):
    def beyond():
        shown = sweep.refresh().record.long_runs
        return shown and shown[0].epoch > past and shown[0].epoch

    return until(beyond, 120, f"an epoch past {past}")


def test_a_long_sweep_shows_its_progress_gives_way_and_pauses(server, gate, unsliced):
    sweep = server.client.submit(LONG)
    first = epoch_of(sweep)
    assert sweep.record.long_runs[0].seconds_left > 100
    run_id = sweep.record.long_runs[0].run_id
    assert server.client.run(run_id).progress.epoch >= first
    for page in (f"/sweeps/{sweep.id}", f"/runs/{run_id}"):
        assert " of 3,000 · up to " in httpx.get(server.url + page, trust_env=False).text

    tiny = server.client.submit({"dimension": 2, "seeds": 2})
    assert tiny.wait(SLICE_SECONDS - 5, progress=False).state == "finished"
    reached = epoch_of(sweep, first)
    sweep.pause()
    until(lambda: not sweep.refresh().counts.running, SLICE_SECONDS - 15)
    assert epoch_of(sweep) >= reached
    gate.open()
    assert results_of(server.client, sweep.resume()) == unsliced


@long
def test_a_lost_worker_costs_one_slice_and_an_orderly_stop_nothing(server, gate, unsliced):
    sweep = server.client.submit(LONG)
    # An epoch takes a tenth of a second, and more on a busy machine.
    lost_at = epoch_of(sweep, 10 * SLICE_SECONDS + 50)
    workers = gate.catch()
    gate.forget()
    psutil.Process(workers[0]).kill()
    gate.catch(but=workers)
    reached = epoch_of(sweep)
    assert reached > lost_at - 10 * SLICE_SECONDS

    reached = epoch_of(sweep, reached + 30)
    server.stop()
    with conjugant.Client(database=server.database) as client:
        assert client.sweep(sweep.id).record.long_runs[0].epoch >= reached
    gate.open()
    server.start()
    assert results_of(server.client, sweep) == unsliced


@long
def test_a_service_that_sleeps_blames_no_worker(server, gate, unsliced):
    sweep = server.client.submit(LONG)
    reached, workers = epoch_of(sweep, 30), gate.catch()
    everything = [psutil.Process(server.process.pid), *server.descendants()]
    for _ in range(3):
        for process in everything:
            process.suspend()
        time.sleep(14)
        for process in everything:
            process.resume()
        reached = epoch_of(sweep, reached + 30)
    assert gate.catch() == workers
    assert "silent" not in server.log.read_text()
    gate.open()
    assert results_of(server.client, sweep) == unsliced


@pytest.fixture
def temp():
    """Short, since Ray's sockets lie below it."""
    with tempfile.TemporaryDirectory(prefix="t", dir="/tmp") as folder:
        yield Path(folder)


@long
def test_closing_the_terminal_pauses_a_local_sweep_and_leaves_nothing(tmp_path, gate, temp):
    gate.shut()
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(ours, (24, 160))
    command = subprocess.Popen(
        ["setsid", "--ctty", CONJUGANT, "run", *WORDS, "--cpus", "1"],
        cwd=tmp_path,
        env=environment(**gate.variables, TMPDIR=str(temp)),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    os.close(theirs)
    shown = b""
    while b"at epoch" not in shown:
        shown += os.read(ours, 4096)
    processes = psutil.Process(command.pid).children(recursive=True)
    os.close(ours)
    command.wait(60)
    assert (living(processes), list(temp.iterdir())) == ([], [])
    with conjugant.Client(database=f"sqlite:///{tmp_path / 'conjugant.db'}") as client:
        [sweep] = client.sweeps()
        assert (sweep.state, sweep.counts.running) == ("paused", 0)
        assert sweep.record.long_runs[0].epoch > 0


@long
def test_a_killed_command_leaves_its_sweep_to_whoever_asks_for_it(tmp_path, gate, temp):
    gate.shut()
    variables = gate.variables | {"TMPDIR": str(temp), "CONJUGANT_LEASE_SECONDS": "2"}
    with Program([CONJUGANT, "run", *WORDS, "--cpus", 1], tmp_path / "log", **variables) as run:
        gate.catch()
        run.kill_all()
    assert list(temp.iterdir())
    until(lambda: "running" not in cli("runs", "-f", "csv", cwd=tmp_path, **variables).stdout)
    assert list(temp.iterdir()) == []

    gate.open()
    assert cli("run", "dimension=2", "--cpus", 1, cwd=tmp_path, **variables).returncode == 0
    with conjugant.Client(database=f"sqlite:///{tmp_path / 'conjugant.db'}") as client:
        assert client.sweep(1).counts.queued == 5
    assert cli("watch", 1, "--cpus", 1, cwd=tmp_path, **variables).returncode == 0
