"""Unfinished sweeps go on after a change of numerics, and no result is stored under a wrong key."""

import pytest

from conjugant.network.initial_weights import Uniform
from conjugant.optimizers.adam import Adam
from conjugant.spec import config

GRID = {"optimizer": ["scg", "adam"], "dimension": [3, 4], "max_epochs": 5, "seeds": [1, 4, 9]}


def raise_numerics(monkeypatch, owner):
    name = "NUMERICS" if owner is config else "numerics"
    monkeypatch.setattr(owner, name, getattr(owner, name) + 1)


def begin(service, tasks, **spec):
    sweep = service.submit(**GRID | spec)
    for lease in service.lease(tasks):
        service.store(lease, service.train(lease))
    return sweep


@pytest.mark.parametrize("owner", [config, Adam, Uniform], ids=["engine", "optimizer", "init"])
@pytest.mark.parametrize("action", ["pause", "cancel"])
def test_a_sweep_begins_again_and_its_old_results_are_kept(service, monkeypatch, owner, action):
    sweep = begin(service, 3, name="trial")
    before = service.control(sweep, action)
    old = service.runs(status="finished")
    raise_numerics(monkeypatch, owner)
    assert service.drain() == 0
    assert service.sweep(sweep) == before

    service.control(sweep, "resume")
    assert service.drain() == (6 if owner is Adam else 12)
    renewed, kept = service.sweep(sweep), service.get("/sweeps/2")
    assert (renewed["state"], renewed["counts"]["total"]) == ("finished", 12)
    assert "older numerics" in renewed["notice"] and "sweep 2" in renewed["notice"]
    assert (kept["name"], kept["state"]) == ("trial (older numerics)", "finished")
    assert service.runs(sweep=2) == old
    # It is now what the same spec asks for, and a verdict on it leaves nothing out.
    assert service.submit(**GRID)["counts"]["reused"] == 12
    verdict = service.get("/compare", a="optimizer=scg", b="optimizer=adam", sweep=sweep["id"])
    assert (verdict["overall"]["pairs"], verdict["left_out"]) == (6, [])

    for sweep_id in (1, 2, 3):
        service.call("DELETE", f"/sweeps/{sweep_id}", 204)
    assert service.runs() == []


def test_a_sweep_of_other_components_goes_on_untouched(service, monkeypatch):
    sweep = begin(service, 1, optimizer="scg")
    raise_numerics(monkeypatch, Adam)
    assert service.drain() == 3
    assert (service.sweep(sweep)["state"], service.sweep(sweep)["notice"]) == ("finished", None)
    assert service.client.run(1).replay().matches


def test_sweeps_that_share_runs_are_renewed_each_in_its_own_time(service, monkeypatch):
    first, second = service.submit(**GRID), service.submit(**GRID | {"seeds": 5})
    service.control(second, "pause")
    raise_numerics(monkeypatch, config)
    assert service.drain() == 12
    assert service.sweep(first)["state"] == "finished"
    assert len(service.runs(sweep=second["id"], status="queued")) == 20
    service.control(second, "resume")
    assert service.drain() == 12
    assert service.sweep(second)["counts"]["reused"] == 8
    assert len(service.runs()) == 24


def test_older_code_leaves_a_newer_sweep_alone(service, monkeypatch):
    with monkeypatch.context() as newer:
        raise_numerics(newer, Adam)
        sweep = service.submit(**GRID)
    assert service.drain() == 0
    assert "numerics" in service.sweep(sweep)["waiting_for"]


def test_a_replay_that_was_queued_under_older_numerics_fails(service, monkeypatch):
    service.finish(**GRID | {"optimizer": "adam"})
    service.call("POST", "/runs/1/replay", 202)
    raise_numerics(monkeypatch, Adam)
    service.drain()
    replay = service.get("/runs/1/replay")
    assert replay["status"] == "failed" and "adam has changed" in replay["message"]
