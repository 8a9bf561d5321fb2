"""What each release stored opens whole. A folder here holds its databases and its own answers."""

import gzip
import json
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from conjugant import testing
from conjugant.components.plugins import load_plugins
from conjugant.spec.config import NUMERICS
from tests.support.service import Service

RELEASE = Path(__file__).with_name("bd78c83")


def unpacked(name):
    return gzip.decompress((RELEASE / f"{name}.gz").read_bytes())


@pytest.fixture
def upgraded(database_url, request):
    """The service on the release's database, and what the release answered."""
    kind = "sqlite" if database_url.startswith("sqlite") else "postgres"
    if kind == "sqlite":
        Path(database_url.removeprefix("sqlite:///")).write_bytes(unpacked("sqlite.db"))
    else:
        psql = request.getfixturevalue("postgres").bin / "psql"
        restore = [psql, "--quiet", "--set", "ON_ERROR_STOP=1", database_url]
        subprocess.run(restore, input=unpacked("postgres.sql"), check=True, capture_output=True)
    with closing(Service(database_url, [RELEASE / "plugin.py"])) as service:
        yield service, json.loads(unpacked(f"{kind}.json"))


def holds(new, old):
    """Whether all that was there is there still. Later versions may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return new == old


def test_runs_curves_weights_and_tables_are_as_they_were(upgraded):
    service, old = upgraded
    for run in (each for each in old["runs"] if each["status"] == "finished"):
        assert holds(service.get(f"/runs/{run['id']}"), run)
        assert service.get(f"/runs/{run['id']}/curve") == old["curves"][str(run["id"])]
    for run_id, layers in old["weights"].items():
        assert [layer.tolist() for layer in service.client.run(run_id).model().weights] == layers
    for run_id, labels in old["predictions"].items():
        assert service.client.run(run_id).model().predict(old["table"].encode()).tolist() == labels
    assert holds(service.get("/datasets/fruit"), old["datasets"][0])
    again = service.call("POST", "/datasets?name=fruit", 201, content=old["table"])
    assert again["version"] == old["datasets"][0]["version"]
    for sweep in old["sweeps"]:
        kept = {key: sweep[key] for key in ("id", "name", "state", "created_at", "spec")}
        assert holds(service.sweep(sweep), kept)


def test_old_runs_gain_their_validation_error_and_a_right_verdict(upgraded):
    service, old = upgraded
    validated = service.runs(best_epoch__isnull=False)
    assert len(validated) == 12
    for run in validated:
        errors = old["curves"][str(run["id"])]["validation_error"]
        assert run["validation_error"] == errors[run["best_epoch"]]
    sides = {"a": "optimizer.learning_rate=1", "b": "optimizer.learning_rate=50"}
    answer = service.get("/compare", **sides)
    assert (answer["metric"], answer["overall"]["wins"]) == ("validation_error", 3)


def test_unfinished_sweeps_finish_and_no_id_is_used_twice(upgraded):
    service, old = upgraded
    sweep = service.submit(dimension=7, seeds=1, max_epochs=2)
    assert sweep["id"] > old["highest_sweep_id"]
    assert service.runs(sweep=sweep["id"])[0]["id"] > old["highest_run_id"]
    [paused] = service.client.sweeps(state="paused")
    paused.resume()
    service.drain()
    assert {sweep.state for sweep in service.client.sweeps()} == {"finished"}
    [kept] = service.client.sweeps(name="paused (older numerics)")
    assert f"sweep {kept.id}" in paused.refresh().record.notice
    assert {run["config"]["numerics"] for run in service.runs(sweep=paused.id)} == {NUMERICS}
    finished = {run["id"] for run in old["runs"] if run["status"] == "finished"}
    assert {run["id"] for run in service.runs(numerics=2)} == finished
    rates = [run["trivial_correct_rate"] for run in service.runs(**{"sweep.name": "queued"})]
    assert len(rates) == 6 and np.all(np.array(rates) > 0.4)


def test_its_plug_ins_run_unchanged():
    for component in load_plugins([RELEASE / "plugin.py"]):
        getattr(testing, f"check_{component.family}")(component)
