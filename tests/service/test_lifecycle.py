"""Leases, failures, fair shares and the controls, stepped by hand on both databases."""

import threading
import time
from collections import Counter
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from conjugant_service.dispatch.dispatcher import Dispatcher
from conjugant_service.settings import Settings
from conjugant_service.storage import dispatchers, leases, results, schema
from conjugant_service.storage.database import Database
from conjugant_service.storage.statuses import MOST_STRIKES
from conjugant_workers.messages import Delivery

QUICK = {"dimension": 3, "max_epochs": 5}
WELL = {"cpus": 1, "problem": None, "plugins": []}


def counts(service, sweep):
    """The sweep's own counts, once they are seen to be those of its runs."""
    stated = service.sweep(sweep)["counts"]
    found = Counter(run["status"] for run in service.runs(sweep=sweep["id"]))
    assert found == Counter({status: stated[status] for status in schema.STATUSES})
    return dict(found)


def fall_silent(service):
    with service.database.write() as connection:
        connection.execute(update(schema.dispatchers).values(heartbeat=0))


def fail_seed(service, seed, delivery_for):
    """Train all that is queued, but let tasks with this seed break. Returns their sizes."""
    sizes = []
    while taken := service.lease():
        [lease] = taken
        if seed in [each for _, each in lease.runs.values()]:
            sizes.append(len(lease.runs))
            service.store(lease, delivery_for(lease))
        else:
            service.store(lease, service.train(lease))
    return sizes


def lost(_lease):
    return Delivery(lost="its worker died")


def test_a_late_or_repeated_result_changes_nothing(service):
    sweep = service.submit(**QUICK)
    [lease] = service.lease()
    late, other = service.train(lease), dispatchers.register(service.database, service.remit)
    assert service.lease(dispatcher=other) == []
    fall_silent(service)
    dispatchers.beat(service.database, other, WELL, 600)
    assert counts(service, sweep) == {"running": 5}  # both were silent, as after an outage
    dispatchers.beat(service.database, other, WELL, 600)
    assert counts(service, sweep) == {"queued": 5}

    [again] = service.lease(dispatcher=other)
    for delivery in (late, lost(lease), Delivery(failures=dict.fromkeys(lease.runs, "broke"))):
        service.store(lease, delivery)
        assert counts(service, sweep) == {"running": 5}
    service.store(again, service.train(again), other)
    stored = service.runs()
    service.store(lease, late)
    service.store(again, late, other)
    assert service.runs() == stored
    assert counts(service, sweep) == {"finished": 5}


def test_a_dispatchers_own_clock_ends_no_lease(postgres, monkeypatch):
    database = Database(postgres.new_database())
    _, second = (dispatchers.register(database, dispatchers.Remit([])) for _ in "12")
    monkeypatch.setattr(dispatchers, "time", SimpleNamespace(time=lambda: time.time() + 3600))
    dispatchers.beat(database, second, WELL, 600)
    assert dispatchers.readiness(database)["dispatchers"] == 2
    database.close()


def test_a_lease_whose_answer_was_lost_is_handed_back(service, database_url, tmp_path):
    sweep = service.submit(**QUICK, optimizer=["scg", "quickprop"])
    dispatcher = Dispatcher(Settings(database=database_url), tmp_path, threading.Event())
    known, _unheard = service.lease(2, dispatcher=dispatcher.id)
    dispatcher.pool = Mock(
        cpus=1, problem=None, tickets=lambda: [known], positions=list, waiting=list
    )
    dispatcher._beat()
    dispatcher.database.close()
    assert counts(service, sweep) == {"running": 5, "queued": 5}
    assert {run["id"] for run in service.runs(status="running")} == known.runs.keys()


def test_a_run_that_loses_workers_fails_alone_and_retry_reruns_it_alone(service):
    sweep = service.submit(**QUICK, seeds=40)
    assert fail_seed(service, 17, lost) == [40, 10, 2] + [1] * MOST_STRIKES
    assert counts(service, sweep) == {"finished": 39, "failed": 1}
    [failed] = service.runs(status="failed")
    assert (failed["seed"], failed["message"]) == (17, "its worker died")
    assert service.sweep(sweep)["state"] == "failed"

    for _ in "12":
        assert service.control(sweep, "retry")["counts"]["queued"] == 1
    assert service.drain() == 1
    assert service.sweep(sweep)["state"] == "finished"
    assert service.runs(seed=17)[0]["message"] is None


def test_a_task_that_never_ran_counts_against_nobody(service):
    sweep = service.submit(**QUICK, seeds=1)
    for _ in range(2 * MOST_STRIKES):
        service.store(*service.lease(), Delivery())
    assert counts(service, sweep) == {"queued": 1}


def test_divergence_is_a_result_and_is_not_retried(service):
    optimizer = {"name": "gradient_descent", "learning_rate": 1e6}
    spec = {"activation": "linear", "loss": "least_squares", "optimizer": optimizer}
    sweep = service.submit(dimension=3, **spec)
    assert service.drain() == 5
    assert {run["outcome"] for run in service.runs()} == {"diverged"}
    assert service.control(sweep, "retry")["state"] == "finished"
    assert service.drain() == 0


def test_a_pause_lets_tasks_end_and_starts_none(service):
    sweep = service.submit(**QUICK, optimizer=["scg", "quickprop"])
    [lease] = service.lease()
    assert [service.control(sweep, "pause")["state"] for _ in "12"] == ["paused"] * 2
    service.store(lease, service.train(lease))
    assert service.drain() == 0
    assert counts(service, sweep) == {"finished": 5, "queued": 5}
    assert [service.control(sweep, "resume")["state"] for _ in "12"] == ["running"] * 2
    assert service.drain() == 5


def test_cancelling_keeps_results_and_drops_the_lease(service):
    sweep = service.submit(**QUICK, optimizer=["scg", "quickprop", "rprop"])
    done, flying = service.lease(2)
    service.store(done, service.train(done))
    assert [service.control(sweep, "cancel")["state"] for _ in "12"] == ["cancelled"] * 2
    assert dispatchers.beat(service.database, service.dispatcher, WELL, 10) == set()
    service.store(flying, service.train(flying))
    assert counts(service, sweep) == {"finished": 5, "cancelled": 10}
    assert service.drain() == 0


def test_a_cancelled_sweep_can_be_resumed_after_a_retry(service):
    sweep = service.submit(**QUICK, optimizer=["scg", "quickprop"], seeds=1)
    service.lease()
    for _ in range(MOST_STRIKES):
        service.store(lease := service.lease()[0], lost(lease))
    service.control(sweep, "cancel")
    assert counts(service, sweep) == {"failed": 1, "cancelled": 1}
    service.control(sweep, "retry")
    service.control(sweep, "resume")
    assert service.drain() == 2


@pytest.mark.parametrize("harm", ["cancel", "pause", "delete"])
def test_a_sweep_that_shares_runs_is_not_harmed(service, harm):
    first = service.submit(**QUICK, seeds=6)
    [lease] = service.lease()
    second = service.submit(**QUICK, seeds={"start": 3, "count": 6})
    if harm == "delete":
        service.client.sweep(first["id"]).delete()
    else:
        service.control(first, harm)
    service.store(lease, service.train(lease))
    assert service.drain() == 3
    assert counts(service, second) == {"finished": 6}
    assert all(service.get(f"/runs/{run['id']}/curve") for run in service.runs(sweep=second["id"]))


def test_a_small_sweep_goes_ahead_of_a_large_one_which_then_goes_on(service):
    large = service.submit(dimension=[8, 12], seeds=10_000)
    service.lease(20)
    small = service.submit(dimension=[9, 10], optimizer=["scg", "quickprop"], seeds=10)
    turns = [lease.lane[0] for lease in service.lease(8)]
    assert counts(service, small) == {"running": 40}
    assert turns[-3:] == [large["id"]] * 3


def test_large_sweeps_take_turns(service):
    first = service.submit(dimension=8, seeds=40_000)
    service.lease(20)
    second = service.submit(dimension=8, seeds={"start": 40_000, "count": 10_000})
    turns = Counter(lease.lane[0] for lease in service.lease(10))
    assert turns == {first["id"]: 5, second["id"]: 5}


def test_sweeps_that_share_runs_lease_each_once_and_store_them_together(service):
    grid = QUICK | {"optimizer": ["scg", "quickprop"]}
    first, second = service.submit(**grid, seeds=6), service.submit(**grid, seeds=9)
    taken = service.lease(100, cpus=100)
    leased = [run_id for lease in taken for run_id in lease.runs]
    assert len(leased) == len(set(leased)) == 18
    deliveries = [(lease, service.train(lease)) for lease in taken]
    results.store(service.database, service.dispatcher, deliveries * 2)
    assert (counts(service, first), counts(service, second)) == ({"finished": 12}, {"finished": 18})


def test_all_cells_advance_together(service):
    optimizers = ["scg", {"name": "quickprop", "epsilon": [1, 2]}]
    service.submit(dimension=[8, 12], optimizer=optimizers, seeds=10_000)
    taken = [config for lease in service.lease(40) for config, _ in lease.runs.values()]
    by_cell = Counter(map(str, taken)).values()
    assert len(by_cell) == 6
    assert max(by_cell) < 10_000
    assert min(by_cell) > max(by_cell) / 2


def test_a_sweep_ends_with_its_quickest_tasks(service):
    sweep = service.submit(dimension=[8, 12], seeds=90)
    with service.database.write() as connection:  # two tasks for one lane, three for the other
        for lane, runs_a_task in enumerate((45.5, 30.5)):
            own = {"of_sweep": sweep["id"], "of_lane": lane}
            seconds = leases.TASK_SECONDS / runs_a_task
            connection.execute(leases.UPDATE_LANE, own | {"run_seconds": seconds})
    assert [len(lease.runs) for lease in service.lease(9)] == [30, 45, 30, 30, 45]


def test_progress_has_a_rate_and_a_time_left(service):
    sweep = service.submit(**QUICK, optimizer=["scg", "quickprop", "rprop"])
    assert (sweep["runs_per_second"], sweep["seconds_left"]) == (None, None)
    service.store(lease := service.lease()[0], service.train(lease))
    sweep = service.sweep(sweep)
    assert sweep["runs_per_second"] * sweep["seconds_left"] == pytest.approx(10)


def test_readiness_and_metrics_say_how_things_stand(service):
    def metrics():
        families = text_string_to_metric_families(service.http.get("/metrics").text)
        return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}

    service.finish(**QUICK)
    sweep = service.submit(**QUICK, seeds=[10, 11])
    dispatchers.beat(service.database, service.dispatcher, WELL | {"cpus": 7}, 10)
    assert service.http.get("/readyz").json() == {"status": "ready", "dispatchers": 1, "cpus": 7}
    wanted = {("conjugant_runs", "finished"): 5, ("conjugant_runs", "queued"): 2}
    wanted |= {("conjugant_sweeps", "queued"): 1, ("conjugant_cpus",): 7, ("conjugant_ready",): 1}
    assert metrics().items() >= wanted.items()

    fall_silent(service)
    response = service.http.get("/readyz")
    assert (response.status_code, response.json()["detail"]) == (503, "no dispatcher is running")
    assert service.sweep(sweep)["waiting_for"] == "no dispatcher is running"
    assert metrics()["conjugant_ready",] == 0
    assert service.http.get("/healthz").status_code == 200
