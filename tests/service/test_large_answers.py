"""No request takes the API down: answers come in pieces, from one snapshot, and in turns."""

import io
import json
import os
import signal
import socket
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest
from sqlalchemy import event

from conjugant.errors import ConjugantError, InvalidInput
from conjugant.results import curves as codec
from conjugant.statistics import curves as statistics
from conjugant_service import answers, predictions, uploads
from conjugant_service.api import streaming, turns
from conjugant_service.storage import filters, runs
from tests.support import made_up
from tests.support.programs import until
from tests.support.server import named
from tests.support.service import Service

CURVES = "/api/v1/export?what=curves"
TABLE = "size,age,kind\n" + "".join(f"{n % 7},{n % 5},{'ab'[n % 3 > 0]}\n" for n in range(60))


@pytest.fixture
def local(tmp_path):
    with closing(Service(f"sqlite:///{tmp_path / 'conjugant.db'}")) as service:
        yield service


def snapshots(service):
    return service.database.engine.pool.checkedout()


def apart_now():
    return named(psutil.Process().children(), "conjugant_service.apart")


def test_an_abandoned_export_gives_back_what_it_holds(service, caplog):
    made_up.sweep(service.database, 20_000, seeds=10)
    with closing(service.client.stream("curves")) as chunks:
        next(chunks)
        assert snapshots(service) == 1
    until(lambda: snapshots(service) == 0, 10)
    assert not caplog.records


def test_a_download_that_nobody_reads_is_broken_off(local, monkeypatch, caplog):
    monkeypatch.setattr(streaming, "STALLED_SECONDS", 0.2)
    made_up.sweep(local.database, 20_000, seeds=10)
    chunks = local.client.stream("curves")
    next(chunks)
    until(lambda: snapshots(local) == 0, 10)
    with pytest.raises(ConjugantError, match="broke off its answer"):
        list(chunks)
    assert "nothing was read" in caplog.text
    assert "Traceback" not in caplog.text


def test_an_export_is_whole_though_its_sweep_is_deleted_meanwhile(service, caplog):
    sweep = service.client.sweep(made_up.sweep(service.database, 10_000, seeds=8))
    chunks = sweep.stream("curves")
    first = next(chunks)
    sweep.delete()
    assert snapshots(service) == 1
    points = pd.read_csv(io.BytesIO(first + b"".join(chunks)), engine="pyarrow")
    for name in ("epoch", "error"):
        np.testing.assert_array_equal(points[name], np.tile(made_up.noisy_curve(10_000)[name], 8))
    assert points.run_id.tolist() == np.arange(1, 9).repeat(10_001).tolist()
    assert service.runs() == []
    assert not caplog.records


@pytest.mark.parametrize(
    ("path", "epochs", "groups"), [(CURVES, 10_000, 1), ("/api/v1/curves", 3000, 20)]
)
def test_four_times_the_answer_takes_no_more_memory(local, path, epochs, groups):
    def peak(seeds, groups):
        sweep = made_up.sweep(local.database, epochs, seeds, groups)
        tracemalloc.start()
        try:
            with local.http.stream("GET", httpx.URL(path).copy_add_param("sweep", sweep)) as answer:
                return sum(map(len, answer.iter_raw())), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    local.get("/export")  # imports
    small = peak(4, groups)
    large = peak(16, 1) if groups == 1 else peak(4, 4 * groups)
    assert large[0] > 3.5 * small[0]
    assert large[1] < 1.5 * small[1]


@pytest.mark.parametrize("center", ["mean", "median"])
def test_curves_are_the_same_in_any_stretches(local, monkeypatch, center):
    local.finish(dataset="parity", dimension=[2, 3], max_epochs=60, seeds=[0, 1, 2])
    whole = local.get("/curves", center=center), local.get("/runs/1/curve")
    monkeypatch.setattr(statistics, "MAX_VALUES_HELD", 100)
    monkeypatch.setattr(answers, "NUMBERS_AT_ONCE", 3)
    assert (local.get("/curves", center=center), local.get("/runs/1/curve")) == whole


def test_a_long_curve_is_decoded_exactly_and_without_a_copy():
    stored = codec.encode(curve := made_up.noisy_curve(200_000), True, 16, 0)
    tracemalloc.start()
    decoded, (kept, peak) = codec.decode(stored), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    np.testing.assert_equal(decoded, curve)
    assert peak < 1.5 * kept


def test_what_is_not_finite_is_null():
    answer = {"items": iter([{"y": np.array([np.nan, -np.inf, 0.1])}]), "none": np.array([])}
    assert json.loads(b"".join(answers.json_chunks(answer))) == {
        "items": [{"y": [None, None, 0.1]}],
        "none": [],
    }


def test_waiting_submissions_hold_up_no_reader(local):
    sweep, crowd = local.submit(seeds=1), 50
    with ThreadPoolExecutor(crowd) as threads:
        with local.database.write():
            waiting = [threads.submit(local.submit, seeds=[seed]) for seed in range(crowd)]
            server = local.client._connection.local._server
            until(lambda: len(server.server_state.tasks) == crowd)
            assert local.http.get(f"/api/v1/sweeps/{sweep['id']}", timeout=10).is_success
            assert local.client.dry_run({"seeds": 3}).total == 3
        assert len({each.result()["id"] for each in waiting}) == crowd


def test_bodies_that_never_arrive_hold_up_nobody(local, caplog):
    with ExitStack() as stack:
        for _ in range(turns.AT_WORK + 1):
            slow = stack.enter_context(socket.socket(socket.AF_UNIX))
            slow.connect(local.client._connection.local._path)
            head = "POST /api/v1/datasets?name=slow HTTP/1.1\r\nHost: localhost\r\n"
            slow.sendall(f"{head}Content-Length: 1000\r\n\r\n{TABLE}".encode())
        assert local.http.post("/api/v1/datasets?name=quick", content=TABLE, timeout=20).is_success
    until(lambda: not local.client._connection.local._server.server_state.tasks)
    assert [each["name"] for each in local.client.datasets()] == ["quick"]
    assert not caplog.records


def test_many_sweeps_are_chosen_as_few_are(service, monkeypatch):
    for dimension in range(2, 8):
        made_up.submit(service.database, dimension=[dimension, dimension + 1], seeds=4)
    made_up.finish(service.database, 5)

    def ask():
        chosen = {"sweep__gte": 3, "dimension__lt": 8}
        pages = [service.runs(2, **chosen, order_by=each) for each in ("id", "-dimension")]
        return pages, service.get("/summary", **chosen, seed__lt=2), service.runs(2, sweep__gte=2)

    few = ask()
    monkeypatch.setattr(filters, "FEW_SWEEPS", 0)
    assert ask() == few
    assert (len(few[0][0]), few[1]["sweeps"]) == (16, [3, 4, 5, 6])


def test_choosing_many_sweeps_costs_about_as_much_as_reading_their_runs(local):
    for seed in range(150):
        made_up.submit(local.database, dimension=seed + 2, seeds=4)
    steps = []

    @event.listens_for(local.database.engine, "checkout")
    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 100)

    def work(path, **query):
        steps.clear()
        local.get(path, **query)
        return len(steps)

    for path, query in (("/runs", {"limit": 50}), ("/summary", {})):
        assert work(path, **query, sweep__gte=1) < 5 * work(path, **query)


def test_a_statistic_made_apart_is_the_same_and_is_refused_the_same(service, monkeypatch):
    made_up.sweep(service.database, 30, seeds=4, groups=2)
    here = service.get("/curves")
    monkeypatch.setattr(answers, "MOST_RUNS_HELD", 7)
    monkeypatch.setattr(runs, "table", None)  # which this process must not call
    assert service.get("/curves") == here
    if service.database.is_sqlite:
        assert service.get("/curves", 422, metric="typo")["field"] == "metric"


@pytest.mark.long
@pytest.mark.parametrize(
    "path", ["/rank", "/sweeps/1/report", "/export?what=summary&format=latex", "/tuning"]
)
def test_every_kind_of_answer_can_be_made_apart(local, monkeypatch, path):
    methods = {"optimizer": ["scg", "rprop"], "tune": {"trials": 2, "seeds": 1}}
    local.finish(dataset="parity", dimension=[2, 3], max_epochs=20, seeds=3, **methods)
    here = local.http.get(f"/api/v1{path}").raise_for_status().text
    monkeypatch.setattr(answers, "MOST_RUNS_HELD", 1)
    monkeypatch.setattr(runs, "table", None)
    assert local.http.get(f"/api/v1{path}").raise_for_status().text == here


def test_a_job_that_is_killed_or_abandoned_leaves_the_api_well(local, monkeypatch):
    made_up.sweep(local.database, 5000, seeds=2, groups=40)
    monkeypatch.setattr(answers, "MOST_RUNS_HELD", 1)
    threading.Thread(target=lambda: os.kill(until(apart_now)[0].pid, signal.SIGKILL)).start()
    assert "for want of memory" in local.get("/summary", 500)["detail"]
    with local.http.stream("GET", "/api/v1/curves"):
        assert apart_now()
    until(lambda: not apart_now(), 10)


@pytest.mark.long
def test_a_large_file_is_read_and_predicted_apart(service, monkeypatch, tmp_path):
    (file := tmp_path / "table.csv").write_text(TABLE)
    here = service.client.add_dataset("table", file)
    service.finish(dataset="table", max_epochs=2, seeds=1)
    predicted = service.get("/runs/1/predictions").text
    monkeypatch.setattr(uploads, "MOST_BYTES_READ_HERE", 0)
    monkeypatch.setattr(predictions, "MOST_NUMBERS_HELD", 0)
    monkeypatch.setattr("conjugant.tables.reader.attempt", None)
    monkeypatch.setattr(predictions, "seeded_data", None)
    assert service.client.add_dataset("table", file)["columns"] == here["columns"]
    assert service.get("/runs/1/predictions").text == predicted
    with pytest.raises(InvalidInput, match="did you mean 'kind'"):
        service.client.add_dataset("table", file, target="kinds")
    with file.open("rb") as content:
        attempt = uploads.preview(service.database, uploads.Upload(name="new"), content)
    assert attempt.table.describe()["class_counts"] == here["class_counts"]


def test_a_large_file_is_never_whole_in_the_memory_of_client_or_api(local, tmp_path):
    (file := tmp_path / "large.pdf").write_bytes(b"%PDF-" + bytes(size := 30_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInput, match="a PDF document"):
            local.client.add_dataset("large", file)
        assert tracemalloc.get_traced_memory()[1] < size / 5
    finally:
        tracemalloc.stop()


def test_very_long_curves_are_exported_apart_with_the_same_bytes(local, monkeypatch):
    made_up.sweep(local.database, 20_000, seeds=10)
    here = local.http.get(CURVES).content
    monkeypatch.setattr(answers, "MOST_EPOCHS_HELD", 10_000)
    with closing(local.client.stream("curves")) as chunks:
        first = next(chunks)
        assert apart_now()
        assert first + b"".join(chunks) == here
