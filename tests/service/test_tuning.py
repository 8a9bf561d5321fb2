"""Tuning through both stages of a sweep, on both databases."""

import itertools
from contextlib import closing

import numpy as np
import pytest
from pydantic import TypeAdapter

from conjugant.optimizers.adam import Adam
from conjugant.results import answers
from conjugant_service.storage import dispatchers
from conjugant_workers.messages import Delivery
from tests.service.test_storage import row_counts
from tests.support.service import Service

RATE = "optimizer.learning_rate"
SPEC = {
    "dataset": "encoder",
    "dimension": [4, 6],
    "optimizer": [{"name": "adam", "beta_1": 0.9}, {"name": "scg", "lambda_1": None}],
    "loss": "least_squares",
    "max_epochs": 80,
    "tune": {"trials": 6, "seeds": 2},
    "seeds": 4,
}
TRIAL_RUNS, RUNS = 2 * 6 * 2, 4 * 4


def results(service, sweep):
    found = service.runs(sweep=sweep["id"])
    return sorted((str(run["config"]), run["seed"], run["epochs"], run["error"]) for run in found)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    with closing(Service(f"sqlite:///{tmp_path_factory.mktemp('calm')}/calm.db")) as service:
        return results(service, service.finish(**SPEC))


def step(service):
    [lease] = service.lease()
    service.store(lease, service.train(lease))


def test_the_best_trial_trains_on_fresh_seeds_and_groups_as_its_method(service):
    dry = service.call("POST", "/sweeps?dry_run=true", json=SPEC)
    assert (dry["counts"]["total"], dry["tuning"]["total"]) == (RUNS + TRIAL_RUNS, TRIAL_RUNS)
    sweep = service.submit(**SPEC)
    assert (sweep["counts"]["queued"], sweep["tuning"]["queued"]) == (RUNS, TRIAL_RUNS)
    assert service.drain() == RUNS + TRIAL_RUNS
    sweep = service.sweep(sweep)
    assert (sweep["state"], sweep["counts"]["finished"]) == ("finished", RUNS)

    handle = service.client.sweep(sweep["id"])
    runs, trials = handle.runs(), handle.runs(stage="tuning")
    assert (len(runs), len(trials), set(trials.optimizer)) == (RUNS, TRIAL_RUNS, {"adam"})
    assert not set(runs.seed) & set(trials.seed)
    assert (len(service.runs()), len(service.runs(stage="tuning"))) == (RUNS, TRIAL_RUNS)
    trials["cost"] = np.log(trials.evaluations.where(trials.outcome == "solved", 81))
    best = trials.groupby(["dimension", RATE]).cost.mean().groupby("dimension").idxmin()
    adam = runs[runs.optimizer == "adam"]
    assert set(zip(adam.dimension, adam[RATE], strict=True)) == set(best)

    summary = service.get("/summary", sweep=sweep["id"])
    assert summary["group_by"] == ["dimension", "optimizer"]
    assert summary["items"][0]["tuned"] == f"learning_rate={best[4][1]:g}"
    assert handle.compare("optimizer=adam", "optimizer=scg").overall["pairs"] == 8
    told = handle.tuning()
    assert set(zip(told[told.won].dimension, told[told.won][RATE], strict=True)) == set(best)
    TypeAdapter(answers.Tuning).validate_python(service.get("/tuning"), strict=True)


def test_settings_that_each_method_tunes_for_itself_still_pair(service):
    shared = {
        "hidden": {"log": [2, 12]},
        "init.scale": {"uniform": [0.1, 1]},
        "loss": "exponential",
    }
    service.finish(**SPEC | shared | {"max_epochs": {"uniform": [40, 80]}})
    assert len({run["config"]["hidden"] for run in service.runs(stage="tuning")}) > 3
    answer = service.get("/compare", a="optimizer=adam", b="optimizer=scg")
    assert (answer["overall"]["pairs"], answer["group_by"]) == (8, ["dimension"])
    assert service.get("/rank")["problems"] == 2


def test_a_second_visit_trains_nothing_and_more_trials_extend_the_first(service):
    service.finish(**SPEC)
    assert service.client.dry_run(SPEC).reused == RUNS + TRIAL_RUNS
    again = service.submit(**SPEC)
    assert (again["state"], again["counts"]["reused"]) == ("finished", RUNS)
    more = service.finish(**SPEC | {"tune": {"trials": 10, "seeds": 2}})
    assert (more["tuning"]["total"], more["tuning"]["reused"]) == (40, TRIAL_RUNS)
    assert service.get("/compare", a="optimizer=adam", b="optimizer=scg")["overall"]["pairs"] == 8


@pytest.mark.parametrize("stop", ["pause", "cancel"])
def test_stopping_after_every_task_changes_no_result(service, undisturbed, stop):
    sweep = service.submit(**SPEC)
    while service.sweep(sweep)["state"] != "finished":
        step(service)
        stopped = service.control(sweep, stop)
        assert not service.lease()
        counts = stopped["counts"]
        assert (
            counts["total"] == counts["finished"] + counts["queued"] + counts["cancelled"] == RUNS
        )
        service.control(sweep, "resume")
    assert results(service, sweep) == undisturbed


def test_a_failed_trial_holds_its_own_winner_back_until_it_is_retried(service, undisturbed):
    sweep = service.submit(**SPEC)
    doomed = service.runs(stage="tuning")[0]
    while taken := service.lease():
        delivery = service.train(taken[0])
        sound = [report for report in delivery.reports if report.run_id != doomed["id"]]
        service.store(taken[0], Delivery(sound, {doomed["id"]: "broke"}, None, delivery.platform))
    sweep = service.sweep(sweep)
    assert (sweep["state"], sweep["tuning"]["failed"]) == ("failed", 1)
    assert sweep["counts"]["finished"] == RUNS - 4
    service.control(sweep, "retry")
    service.drain()
    assert (service.sweep(sweep)["state"], results(service, sweep)) == ("finished", undisturbed)


def test_a_dispatcher_that_dies_with_each_task_in_hand_changes_no_result(service, undisturbed):
    sweep = service.submit(**SPEC)
    while service.sweep(sweep)["state"] != "finished":
        dying = dispatchers.register(service.database, service.remit)
        [lost] = service.lease(dispatcher=dying)
        dispatchers.retire(service.database, dying)
        step(service)
        service.store(lost, service.train(lost), dying)
    assert results(service, sweep) == undisturbed


def test_trials_that_another_sweep_trained_serve_a_cancelled_one(service, undisturbed):
    first = service.submit(**SPEC)
    service.control(first, "cancel")
    second = service.finish(**SPEC)
    service.call("DELETE", f"/sweeps/{second['id']}", 204)
    assert service.control(first, "resume")["counts"]["total"] == RUNS
    service.drain()
    assert results(service, first) == undisturbed
    service.call("DELETE", f"/sweeps/{first['id']}", 204)
    left = row_counts(service)
    assert not any(left[name] for name in ("runs", "configs", "searches", "lanes", "cells"))


def test_a_winner_that_the_grid_also_lists_is_trained_and_counted_once(service):
    spec = SPEC | {
        "dimension": 4,
        "optimizer": {"name": "lbfgs", "memory": [1, 2, {"log": [1, 2]}]},
    }
    sweep = service.finish(**spec)
    assert (sweep["state"], sweep["counts"]["total"]) == ("finished", 8)
    assert (len(service.runs(sweep=sweep["id"])), sweep["tuning"]["total"]) == (8, 4)


@pytest.mark.parametrize("tasks", [1, 5])
def test_a_tuned_sweep_goes_on_under_new_numerics(service, undisturbed, monkeypatch, tasks):
    sweep = service.submit(**SPEC)
    for _ in range(tasks):
        step(service)
    monkeypatch.setattr(Adam, "numerics", Adam.numerics + 1)
    service.drain()
    sweep = service.sweep(sweep)
    assert (sweep["state"], sweep["counts"]["total"]) == ("finished", RUNS)
    assert [run[1:] for run in results(service, sweep)] == [run[1:] for run in undisturbed]
    assert {each.state for each in service.client.sweeps()} == {"finished"}


def test_an_edge_is_named_and_the_expected_best_is_the_mean_over_all_picks(service):
    crawling = {"name": "adam", "beta_1": 0.9, "learning_rate": {"log": [1e-5, 1e-3]}}
    service.finish(**SPEC | {"dimension": 4, "optimizer": crawling, "stop": "budget"})
    [search] = service.get("/tuning")["items"]
    assert search["at_edge"] == [RATE]
    logs = np.log([trial["score"] for trial in search["trials"]])
    picks = [np.mean([min(each) for each in itertools.combinations(logs, n)]) for n in range(1, 7)]
    assert search["expected_best"] == pytest.approx(np.exp(picks), rel=1e-5)
    assert search["winner"]["score"] == pytest.approx(search["expected_best"][-1])


@pytest.mark.parametrize(
    ("change", "field", "advice"),
    [
        ({"tune": None, RATE: {"log": [0.1, 1]}}, RATE, "add `tune: 32`"),
        ({RATE: {"log": [1, 0.1]}}, RATE, "write {log: [0.1, 1]}"),
        ({RATE: {"log": [0.1]}}, RATE, "two ends"),
        ({RATE: {"loguniform": [0.1, 1]}}, RATE, "unknown kind of range"),
        ({RATE: {"min": 0.1, "max": 1}}, RATE, "{log: [1e-4, 1]}"),
        ({"optimizer.beta_1": {"log": [0, 0.9]}}, "optimizer.beta_1", "use uniform"),
        ({"optimizer.beta_1": {"uniform": [0, 1]}}, "optimizer.beta_1", "less than 1"),
        ({"hidden": {"log": ["4x4", "8x8"]}}, "hidden", "must be numbers"),
        ({"activation": {"log": [1, 2]}}, "activation", "list its values"),
        ({"dimension": {"log": [4, 8]}}, "dimension", "would pick the easiest"),
        ({"tune": True}, "tune", "such as 32"),
        ({"tune": {"trails": 3}}, "tune.trails", "did you mean 'trials'"),
        ({"tune": 10_000, "hidden": list(range(1, 9))}, "spec", "configurations"),
    ],
)
def test_a_bad_range_says_what_to_write(tmp_path, change, field, advice):
    with closing(Service(f"sqlite:///{tmp_path}/empty.db")) as service:
        problem = service.call("POST", "/sweeps", 422, json=SPEC | change)
    assert problem["field"] == field
    assert advice in problem["detail"]


def test_trial_seeds_avoid_the_sweeps_own(service):
    service.submit(**SPEC | {"seeds": {"start": 2**32 - 1, "count": 4}})
    assert {run["seed"] for run in service.runs(stage="tuning")} == {2**32 + 3, 2**32 + 4}
