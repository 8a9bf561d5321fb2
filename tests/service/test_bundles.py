"""Sweeps out of one database and into another."""

import io
import json
from contextlib import closing
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import select

from conjugant import Conflict, NotFound
from conjugant_service.storage import schema
from tests.support.history import files_of, fruit, sealed, with_cell, zipped
from tests.support.service import Service

SMALL = {"dimension": 3, "max_epochs": 8, "seeds": 3}
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def stored(service, table):
    with service.database.read() as connection:
        return sorted(map(tuple, connection.execute(select(table))), key=repr)


def everything(service):
    tables = schema.metadata.tables
    return {name: stored(service, tables[name]) for name in tables.keys() - {"ledger"}}


def test_a_whole_history_moves_with_its_numbers_and_starts_no_training(lab, service):
    done = service.client.import_bundle(lab.everything)
    assert done.record.new_sweeps == [1, 3, 4, 5, 6, 7]
    assert service.drain() == 0
    for stage in ("confirming", "tuning"):
        for old, new in zip(lab.runs(stage=stage), service.runs(stage=stage), strict=True):
            old["status"] = old["status"].replace("running", "queued")
            assert new == old | {"origin": "everything.zip" if old["outcome"] else None}
    for table in (schema.curves, schema.weights, schema.table_parts, schema.sources):
        assert stored(service, table) == stored(lab, table) != []
    for path in ("/datasets", "/sources", "/summary", "/tuning"):
        assert service.get(path) == lab.get(path)
    assert service.get("/runs/1")["platform"] == lab.get("/runs/1")["platform"]
    for old, new in zip(lab.client.sweeps(), service.client.sweeps(), strict=True):
        same = {"id", "name", "note", "tags", "spec", "created_at"}
        same |= {"state", "counts", "tuning"} if old.id != 7 else set()
        assert new.record.model_dump(include=same) == old.record.model_dump(include=same)
    assert service.client.sweep(7).state == "paused"
    assert service.submit(**SMALL | {"dimension": 4})["id"] == 8
    assert service.runs(sweep=8)[0]["id"] > max(run["id"] for run in lab.runs(stage="tuning"))

    before = everything(service)
    again = service.call("POST", "/bundles", 200, content=lab.everything.read_bytes())
    assert (again["id"], again["imported"]["disagreeing"]) == (1, 0)
    assert everything(service) == before


def test_a_sweep_gives_the_same_answers_among_strangers_and_is_reused(lab, service, tmp_path):
    service.finish(**SMALL)
    held = lab.client.sweep(1).bundle(file := tmp_path / "figure2.zip")
    assert (held.tables, held.plugins, held.runs) == (["fruit"], [], 36)
    sweep = service.client.import_bundle(file, origin="Ada").sweep
    assert (sweep.id, sweep.record.origin, sweep.tags) == (2, "Ada", ["paper"])
    sides = {"a": "optimizer=scg", "b": "optimizer=adam"}
    for question in ("summary", "rank", "curves", "tuning", "compare"):
        query = sides if question == "compare" else {}
        theirs = lab.client.sweep(1).ask(question, **query)
        assert sweep.ask(question, **query) == theirs | {"sweeps": [2]}
    assert [each["name"] for each in service.client.datasets()] == ["fruit"]
    run = service.client.run(service.runs(origin="Ada", dataset="fruit")[0]["id"])
    assert "host" not in run.platform and len(run.model().predict(fruit())) == 30
    assert service.client.submit(sweep.record.spec).state == "finished"
    assert service.drain() == 0

    sweep.bundle(file)
    with closing(Service(f"sqlite:///{tmp_path / 'third.db'}")) as third:
        assert third.client.import_bundle(file).sweep.record.origin == "Ada, by way of figure2.zip"


def test_an_unfinished_sweep_goes_on_here_or_is_completed_by_a_later_bundle(lab, service, tmp_path):
    lab.client.bundle(early := tmp_path / "early.zip", [7])
    waiting = service.client.import_bundle(early).sweep
    with closing(Service(f"sqlite:///{tmp_path / 'other.db'}")) as other:
        resumed = other.client.import_bundle(early).sweep.resume().wait(progress=False)
        resumed.bundle(late := tmp_path / "late.zip")
        summary = resumed.ask("summary")
    with closing(Service(f"sqlite:///{tmp_path / 'plain.db'}")) as plain:
        plain.finish(**resumed.record.spec)
        assert plain.client.import_bundle(late).record.disagreeing == 0
        assert len(plain.runs()) == resumed.counts.finished == 6

    done = service.client.import_bundle(late)
    assert (done.record.sweeps, done.record.new_sweeps) == ([waiting.id], [])
    assert (waiting.refresh().state, service.drain()) == ("finished", 0)
    assert waiting.ask("summary") == summary


def test_a_result_or_a_table_that_is_here_stays_and_a_disagreement_is_told(lab, service, tmp_path):
    service.finish(**SMALL)
    ours = service.call("POST", "/datasets?name=fruit", 201, content=fruit(shift=1))
    lab.client.bundle(file := tmp_path / "bundle.zip", [1, 3])
    files, before = files_of(file), service.runs()
    runs = pd.read_parquet(io.BytesIO(files["runs.parquet"]))
    [twin] = lab.runs(sweep=3, optimizer="scg", precision="single", seed=1)
    at = runs.id.tolist().index(twin["id"])
    file.write_bytes(sealed(with_cell(files, "runs.parquet", "error", 0.25, at)))

    done = service.client.import_bundle(file, verify=99)
    [disagreement] = done.record.disagreements
    assert (done.record.known_results, disagreement.run_id) == (3, before[1]["id"])
    assert disagreement.message == f"error is {twin['error']} here, and 0.25 in the bundle"
    assert service.runs(sweep=1) == before
    assert service.get("/datasets/fruit") == ours and "fruit is another" in done.record.notes[0]
    assert done.verified and len(done.replays) == 53
    run_id = service.runs(dataset="fruit")[0]["id"]
    assert service.client.run(run_id).table().equals(pd.read_csv(io.BytesIO(fruit())))


@on_sqlite
def test_an_upload_does_not_take_a_built_in_name_from_others(tmp_path, service):
    with closing(Service(f"sqlite:///{tmp_path / 'laptop.db'}")) as laptop:
        laptop.call("POST", "/datasets?name=wine", 201, content=fruit())
        laptop.finish(dataset="wine", hidden=2, max_epochs=2, seeds=1)
        laptop.client.sweep(1).bundle(file := tmp_path / "wine.zip")
    assert service.client.import_bundle(file, verify=True).verified
    assert service.client.datasets() == []


@pytest.mark.parametrize(
    ("file", "column", "says"),
    [("curves.parquet", "loss", "loss at epoch 0"), ("weights.parquet", "weight", "network")],
)
@on_sqlite
def test_verifying_finds_a_forged_result(lab, service, tmp_path, file, column, says):
    lab.client.sweep(1).bundle(path := tmp_path / "bundle.zip")
    path.write_bytes(sealed(with_cell(files_of(path), file, column, 0.5)))
    done = service.client.import_bundle(path, verify=36)
    [wrong] = [each for each in done.replays if not each.matches]
    assert says in wrong.message and not done.verified


@on_sqlite
def test_what_is_not_inside_or_not_loaded_is_told_and_never_trained(lab, service, tmp_path):
    held = lab.client.bundle(file := tmp_path / "bundle.zip", [1, 5], tables=False)
    assert (held.tables, held.tables_left_out, held.plugins) == ([], ["fruit"], ["plain"])
    assert not any(name.startswith("tables/") for name in files_of(file))
    done = service.client.import_bundle(file, verify=True)
    assert done.record.notes == [
        "the table fruit is not inside, so its runs cannot be trained here"
    ]
    assert sorted(done.record.unverifiable.values()) == [3, 18] and done.verified
    assert len(done.replays) == 18
    with pytest.raises(NotFound, match="left out"):
        service.client.run(service.runs(dataset="fruit")[0]["id"]).table()
    run = service.client.run(service.runs(optimizer="plain", status="finished")[0]["id"])
    with pytest.raises(Conflict, match="conjugant source"):
        run.replay()
    assert run.sources()[0].files[0].text == lab.plugin.read_text()


def test_pandas_reads_runs_curves_weights_and_tables(lab, tmp_path):
    ZipFile(lab.everything).extractall(tmp_path)
    configs = pd.read_json(tmp_path / "configs.jsonl", lines=True, precise_float=True)
    runs = pd.read_parquet(tmp_path / "runs.parquet").merge(configs, on="config")
    row = runs[runs.dataset == "fruit"].iloc[-1]
    run = lab.client.run(row.id)
    assert (row.optimizer, row.seed, row.test_error) == (run.optimizer, run.seed, run.test_error)
    curve = pd.read_parquet(tmp_path / "curves.parquet").query(f"run == {run.id}")
    assert curve.drop(columns="run").reset_index(drop=True).equals(run.curve())
    weights = pd.read_parquet(tmp_path / "weights.parquet").query(f"run == {run.id} and layer == 1")
    layer = weights.pivot(index="unit", columns="input", values="weight")
    assert np.array_equal(layer, run.model().weights[1])
    entry = json.loads((tmp_path / "tables.jsonl").read_text().splitlines()[0])
    assert pd.read_parquet(tmp_path / entry["file"]).colour[1] == "grün"


@pytest.mark.parametrize("folder", ["figure2/", "Downloads\\figure 2 (1)\\"])
@on_sqlite
def test_a_bundle_may_be_unzipped_and_zipped_again(lab, service, folder):
    files = {folder + n.replace("/", folder[-1]): c for n, c in files_of(lab.everything).items()}
    litter = {folder: b"", f"{folder}.DS_Store": b"x", f"__MACOSX/{folder}._bundle.json": b"x"}
    answer = service.call("POST", "/bundles", 201, content=zipped(litter | files))
    assert len(answer["imported"]["sweeps"]) == 6 and answer["origin"].startswith("a bundle of 2")


def test_an_empty_history_and_an_unknown_sweep(service, tmp_path):
    file = tmp_path / "empty.zip"
    assert service.client.bundle(file).runs == 0
    assert service.client.import_bundle(file).sweeps == []
    with pytest.raises(NotFound):
        service.client.bundle(file, [4])
    assert service.client.import_bundle(file).sweeps == []  # the earlier file is unspoilt
    service.get("/bundle", 422, table=False)
