"""Checkpoints in the queue, with slices of one epoch. `faults/test_long_runs.py` has real ones."""

import time
from contextlib import closing

import pytest
from sqlalchemy import func, select, update

from conjugant_service.storage import dispatchers, leases, schema
from conjugant_workers.messages import TURN_SECONDS, Delivery
from tests.faults.sweep import results_of
from tests.support.service import Service

SPEC = {"dimension": 4, "optimizer": "scg", "max_epochs": 8, "stop": "budget", "seeds": 4}
WELL = {"cpus": 1, "problem": None, "plugins": []}


@pytest.fixture(scope="module")
def unsliced(tmp_path_factory):
    with closing(Service(f"sqlite:///{tmp_path_factory.mktemp('whole') / 'db'}")) as service:
        return results_of(service.client, service.client.submit(SPEC))


def slices(service, count, cpus=1):
    for _ in range(count):
        for lease in service.lease(cpus, cpus):
            service.store(lease, service.train(lease, seconds=0))


def stored(service):
    with service.database.read() as connection:
        tables = (schema.saved_runs, schema.checkpoints)
        return [connection.scalar(select(func.count()).select_from(each)) for each in tables]


def epochs(service, sweep):
    return [each["epoch"] for each in service.sweep(sweep)["long_runs"]]


def test_runs_go_on_from_where_they_were_whatever_happens(service, unsliced):
    sweep = service.submit(**SPEC)
    slices(service, 2)
    assert (epochs(service, sweep), stored(service)) == ([2] * 4, [4, 1])
    run = service.runs()[0]
    assert (
        service.get(f"/runs/{run['id']}")["progress"].items()
        >= {"epoch": 2, "max_epochs": 8, "share": 0.25}.items()
    )
    view = service.sweep(sweep)
    assert view["runs_per_second"] * view["seconds_left"] == pytest.approx(3)

    for action in ("pause", "cancel", "resume"):
        service.control(sweep, action)
    assert service.sweep(sweep)["runs_per_second"] is None  # nothing was trained since
    slices(service, 1, cpus=2)
    assert (epochs(service, sweep), stored(service)) == ([3] * 4, [4, 2])
    for _ in range(4):  # losses count against a run only while it gets nowhere
        for lease in service.lease(4, 4):
            service.store(lease, Delivery(lost="its worker died"))
        slices(service, 1, cpus=4)
    assert epochs(service, sweep) == [7] * 4

    assert results_of(service.client, service.client.sweep(sweep["id"])) == unsliced
    assert (stored(service), service.get(f"/runs/{run['id']}")["progress"]) == ([0, 0], None)


def test_a_late_checkpoint_or_one_of_another_build_is_not_used(service, unsliced):
    sweep = service.submit(**SPEC)
    [late] = service.lease()
    dispatchers.hand_back(service.database, service.dispatcher, late.runs)
    service.store(late, service.train(late, seconds=0))
    assert stored(service) == [0, 0]
    slices(service, 3)
    with service.database.write() as connection:
        connection.execute(update(schema.saved_runs).values(build="an earlier one"))
    slices(service, 1)
    assert epochs(service, sweep) == [1] * 4
    assert results_of(service.client, service.client.sweep(sweep["id"])) == unsliced


def test_deleting_leaves_no_checkpoint(service):
    sweep = service.submit(**SPEC)
    slices(service, 1)
    service.call("DELETE", f"/sweeps/{sweep['id']}", 204)
    assert stored(service) == [0, 0]


def test_a_replay_is_sliced_too_and_shares_the_cores(service):
    service.finish(**SPEC)
    first, second, *_ = (f"/runs/{run['id']}/replay" for run in service.runs())
    for path in (first, second):
        service.call("POST", path, 202)
    other = service.submit(**SPEC | {"dimension": 3})
    taken = service.lease(2)
    assert [lease.sweep_id for lease in taken] == [None, other["id"]]
    for lease in taken:
        service.store(lease, service.train(lease, seconds=0))
    assert (service.get(first)["status"], stored(service)) == ("queued", [5, 2])
    service.drain()
    assert (service.get(first)["matches"], stored(service)) == (True, [0, 0])


def test_a_task_gives_way_to_a_pause_at_once_and_to_another_sweep_after_its_turn(service):
    def verdicts(*waiting):
        is_over = leases.turn_is_over(service.database, service.remit, [held], waiting)
        return is_over(held, 1), is_over(held, TURN_SECONDS + 1)

    sweep = service.submit(**SPEC | {"dimension": [4, 5]})
    [held] = service.lease()
    assert verdicts() == (False, False)  # not for its own sweep's next task
    service.submit(**SPEC | {"dimension": 3})
    assert verdicts() == (False, True)
    [newcomer] = service.lease()
    assert (verdicts(), verdicts(newcomer)) == ((False, False), (False, True))
    service.control(sweep, "pause")
    assert verdicts() == (True, True)


def test_downtime_counts_for_no_rate(service, monkeypatch):
    def beat_after(seconds):
        now[0] += seconds
        dispatchers.beat(service.database, service.dispatcher, WELL, 1e9)

    now = [time.time()]
    monkeypatch.setattr(dispatchers, "_now", lambda _: now[0])
    beat_after(0)
    sweep = service.submit(**SPEC | {"dimension": [4, 5]})
    service.store(lease := service.lease()[0], service.train(lease))
    for seconds in (1, 1, 3600):
        beat_after(seconds)
    assert service.sweep(sweep)["seconds_left"] == pytest.approx(
        2 + dispatchers.LONGEST_BEAT_SECONDS
    )


def test_running_a_failed_sweep_again_leaves_the_old_one_ended(service):
    old = service.submit(**SPEC)
    while taken := service.lease():
        service.store(taken[0], Delivery(failures=dict.fromkeys(taken[0].runs, "broken")))
    new = service.submit(**SPEC)
    assert service.sweep(old)["state"] == "failed"
    assert f"Sweep {new['id']} has some of the same runs" in service.sweep(old)["notice"]
    assert service.control(new, "cancel")["counts"]["cancelled"] == 4
    assert (service.lease(), service.sweep(old)["state"]) == ([], "failed")
    service.control(new, "resume")
    service.call("DELETE", f"/sweeps/{new['id']}", 204)
    assert service.sweep(old)["counts"]["cancelled"] == 4
    service.control(old, "retry")
    assert service.drain() == 4
    assert service.sweep(old)["state"] == "finished"


def test_a_paused_sweep_says_which_other_trains_its_runs(service):
    paused = service.control(service.submit(**SPEC), "pause")
    service.submit(**SPEC | {"seeds": [8, 9]})
    assert service.sweep(paused)["notice"] is None
    other = service.submit(**SPEC | {"seeds": [3, 4]})
    assert service.sweep(paused)["notice"].startswith(f"Sweep {other['id']} has some")
