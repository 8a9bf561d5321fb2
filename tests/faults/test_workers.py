"""Workers that die, freeze, raise or are cancelled, under one real server with one core."""

import psutil
import pytest

from tests.faults.sweep import GRID, Gate, results_of
from tests.support.programs import until
from tests.support.server import Server, living


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    # A user's own files must not stand in for the modules that workers import.
    (folder / "threadpoolctl.py").write_text("raise SystemExit")
    gate = Gate(folder / "gate")
    with Server(folder, "--cpus", 1, CONJUGANT_LEASE_SECONDS="4", **gate.variables) as server:
        yield server, gate


@pytest.fixture
def gate(shared):
    return shared[1]


@pytest.fixture
def client(shared):
    server, gate = shared
    yield server.client
    gate.open()
    for sweep in server.client.sweeps():
        sweep.delete()
    print(server.log.read_text())


def test_a_killed_worker_loses_nothing(client, gate, undisturbed):
    sweep, [worker] = gate.hold(client)
    psutil.Process(worker).kill()
    gate.open()
    assert results_of(client, sweep) == undisturbed


def test_a_frozen_worker_loses_its_runs_and_its_core(client, gate, undisturbed):
    sweep, [worker] = gate.hold(client)
    frozen = psutil.Process(worker)
    frozen.suspend()
    gate.open()
    assert results_of(client, sweep) == undisturbed
    assert not living([frozen])


def test_cancelling_frees_the_core_and_resuming_loses_nothing(client, gate, undisturbed):
    sweep, [worker] = gate.hold(client)
    busy = psutil.Process(worker)
    counts = sweep.cancel().counts
    assert (counts.finished, counts.cancelled) == (24, 24)
    until(lambda: not living([busy]))
    other = client.submit({"dimension": 3, "seeds": 1})
    assert other.wait(120, progress=False).state == "finished"  # with the gate still shut
    gate.open()
    assert results_of(client, sweep.resume()) == undisturbed


@pytest.mark.parametrize(
    ("trap", "message"),
    [
        (1, "ArithmeticError: stepped into the trap (traps.py"),
        pytest.param(2, "its worker died", marks=pytest.mark.long),
    ],
)
def test_a_run_that_breaks_fails_alone(client, undisturbed, trap, message):
    spec = GRID | {"dimension": 4, "optimizer": "scg", "loss": "trapped"}
    poison = {"loss": {"name": "trapped", "trap": trap}, "seeds": [3]}
    sweep = client.submit(spec | {"include": [poison]}).wait(180, progress=False)
    assert (sweep.state, sweep.counts.finished, sweep.counts.failed) == ("failed", 6, 1)
    [failed] = sweep.iter_runs(status="failed")
    assert failed["config"]["loss"]["trap"] == trap
    assert message in failed["message"]

    # Both losses are least squares at heart.
    same = [r for r in undisturbed if all(w in r[0] for w in ("gated", "scg", '"dimension": 4'))]
    assert [r[1:] for r in results_of(client, client.submit(spec))] == [r[1:] for r in same]
