"""Filters, order and cursors, on both databases."""

from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import event

from conjugant.spec.config import flatten
from conjugant_service.storage import paging
from tests.support.service import Service

DIVERGING = {"name": "gradient_descent", "learning_rate": 1e300}


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def history(request, tmp_path_factory):
    """Ties, missing and non-finite figures, mixed optimizers, and a sweep that never ran."""
    url = f"sqlite:///{tmp_path_factory.mktemp('history') / 'h.db'}"
    service = Service(
        url if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
    )
    optimizers = ["scg", {"name": "quickprop", "epsilon": [0.1, 2, 10]}]
    service.finish(
        name="50% a_b", dimension=[2, 9, 10], optimizer=optimizers, max_epochs=30, seeds=3
    )
    service.finish(name="it's, wild", dataset="noisy_signal", optimizer=DIVERGING, seeds=2)
    service.finish(name="layers", dimension=2, hidden=["3x2", 0], max_epochs=30, seeds=2)
    service.submit(name="queued", dimension=4, seeds=4)
    with closing(service):
        yield service


def flat_runs(service, **query):
    return [run | flatten(run["config"]) for run in service.runs(**query)]


@pytest.mark.parametrize(
    ("query", "rule"),
    [
        ({"optimizer": "scg"}, lambda r: r["optimizer"] == "scg"),
        ({"optimizer__ne": "scg"}, lambda r: r["optimizer"] != "scg"),
        ({"dimension__in": "9,10"}, lambda r: r["dimension"] in (9, 10)),
        ({"dimension": [2, 10]}, lambda r: r["dimension"] in (2, 10)),
        ({"dimension__gt": 9}, lambda r: r["dimension"] > 9),
        ({"epochs__lt": 30, "epochs__gte": 2}, lambda r: 2 <= (r["epochs"] or 0) < 30),
        ({"epochs__lt": 2**62}, lambda r: r["epochs"] is not None),
        ({"optimizer.epsilon__gte": 2}, lambda r: r.get("optimizer.epsilon", 0) >= 2),
        ({"optimizer.epsilon__lte": 0.1}, lambda r: r.get("optimizer.epsilon") == 0.1),
        ({"optimizer.epsilon": "1e-1"}, lambda r: r.get("optimizer.epsilon") == 0.1),
        ({"optimizer.learning_rate": "1e300"}, lambda r: r["optimizer"] == "gradient_descent"),
        ({"optimizer.epsilon__isnull": True}, lambda r: r["optimizer"] != "quickprop"),
        ({"optimizer.split_epsilon": True}, lambda r: r["optimizer"] == "quickprop"),
        ({"dataset.signal": "1 0.01"}, lambda r: r["dataset"] == "noisy_signal"),
        ({"hidden": "3x2"}, lambda r: r["hidden"] == "3x2"),
        ({"error__isnull": True}, lambda r: r["outcome"] in (None, "diverged")),
        ({"status": "queued"}, lambda r: r["dimension"] == 4),
        ({"sweep.name": "it's, wild"}, lambda r: r["dataset"] == "noisy_signal"),
        ({"sweep.name__contains": "%"}, lambda r: r["id"] <= 36),
        ({"sweep": 1, "seed": 2, "dimension": 9}, lambda r: (r["seed"], r["dimension"]) == (2, 9)),
    ],
)
@pytest.mark.parametrize("few_runs", [0, 3000])
def test_filters_equal_the_rule(history, query, rule, few_runs, monkeypatch):
    monkeypatch.setattr(paging, "FEW_RUNS", few_runs)
    everything = flat_runs(history)
    wanted = [run["id"] for run in everything if rule(run)]
    assert 0 < len(wanted) < len(everything)
    assert [run["id"] for run in history.runs(limit=4, **query)] == wanted


def test_dates_stand_for_their_whole_day(history):
    day = history.get("/sweeps/1")["created_at"][:10]
    assert datetime.fromisoformat(day).date() <= datetime.now(UTC).date()
    for operator, count in (("", 36), ("__lte", 36), ("__gte", 36), ("__lt", 0), ("__gt", 0)):
        assert len(history.runs(sweep=1, **{f"sweep.created_at{operator}": day})) == count


@pytest.mark.parametrize("sign", ["", "-"])
@pytest.mark.parametrize(
    "field",
    [
        "epochs",
        "error",
        "correct_rate",
        "outcome",
        "seed",
        "finished_at",
        "dimension",
        "optimizer",
        "optimizer.epsilon",
    ],
)
def test_pages_give_each_run_once_in_order_with_missing_values_last(history, field, sign):
    found = flat_runs(history, order_by=sign + field, limit=5)
    assert sorted(run["id"] for run in found) == [run["id"] for run in history.runs()]
    values = [run.get(field) for run in found]
    present = sorted((value for value in values if value is not None), reverse=bool(sign))
    assert values == present + [None] * (len(values) - len(present))


@pytest.mark.parametrize("order", ["epochs", "-epochs", "-id", "dimension"])
def test_paging_while_runs_arrive_and_finish_gives_each_existing_run_once(service, order):
    service.finish(dimension=2, max_epochs=3, seeds=12)
    service.submit(dimension=3, max_epochs=[0, 9], seeds=6)
    existing, seen, cursor = [run["id"] for run in service.runs()], [], ""
    for turn in range(100):
        page = service.get("/runs", order_by=order, limit=5, cursor=cursor)
        seen += [run["id"] for run in page["items"]]
        if (cursor := page["next"]) is None:
            break
        service.finish(dimension=2, max_epochs=turn + 4, seeds=1)
    assert len(seen) == len(set(seen))
    assert set(existing) <= set(seen)


def test_non_finite_figures_are_null(history):
    for run in history.runs(sweep=2):
        assert (run["status"], run["outcome"], run["error"]) == ("finished", "diverged", None)
        assert history.get(f"/runs/{run['id']}/curve")["error"][-1] is None
    assert history.get("/summary", sweep=2)["items"][0]["diverged"] == 2


@pytest.mark.parametrize(
    ("query", "mend"),
    [
        ({"epoch": 3}, "did you mean 'epochs'"),
        ({"epochs__below": 3}, "unknown operator"),
        ({"epochs__lt": "many"}, "expected a number"),
        ({"error__lt": "nan"}, "expected a number"),
        ({"status": "done"}, "unknown status"),
        ({"order_by": "-eror"}, "did you mean 'error'"),
        ({"order_by": "status"}, "changes between"),
        ({"dimension": "8,12"}, "dimension__in"),
        ({"cursor": "abc"}, "`next`"),
        ({"limit": 1001}, "1000"),
        ({"finished_at__gt": "yesterday"}, "expected a date"),
    ],
)
def test_a_bad_query_is_an_error(history, query, mend):
    assert mend in history.get("/runs", 422, **query)["detail"]


def test_sweeps_are_paged_and_filtered(history):
    first = history.get("/sweeps", limit=3)
    rest = history.get("/sweeps", limit=3, cursor=first["next"])
    assert [sweep["id"] for sweep in first["items"] + rest["items"]] == [4, 3, 2, 1]
    by_name = history.get("/sweeps", limit=2, order_by="name")
    assert history.get("/sweeps", order_by="name", cursor=by_name["next"])["items"][0]["id"] == 3
    assert [sweep["id"] for sweep in history.get("/sweeps", state="queued")["items"]] == [4]
    history.get("/runs", 404, sweep=99)


def test_a_page_of_runs_loads_no_curves(history):
    statements = []
    event.listen(
        history.database.engine, "before_cursor_execute", lambda *a: statements.append(a[2])
    )
    history.get("/runs", order_by="-epochs")
    assert statements
    assert not any("curves" in statement for statement in statements)
