"""A metric or a setting that is declared later works on a database from before it."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

from conjugant import real
from conjugant.components.parameters import added, integer
from conjugant.datasets.classics import Parity
from conjugant.optimizers.adam import Adam
from conjugant.spec import grid, settings
from conjugant.spec.built_in import BUILT_IN
from tests.support.service import Service

GRID = {"dimension": 3, "optimizer": ["scg", "adam"], "max_epochs": 10, "seeds": 6}
WITH_A_NEW_METRIC = """
import sys
from conjugant.results.metrics import METRICS, Metric

METRICS["least_error"] = Metric(
    "least_error", "least", "Of any epoch.", lambda run: run.curve["error"].min(),
    better="lower", compared_as="ratio", split="training", prominent=True, indexed=True,
)

from pathlib import Path
from docs.make_reference import reference
from tests.dashboard.site import Site

with Site(Path(sys.argv[1]), sys.argv[2]) as site:
    sweep = site.finish(dimension=4, optimizer=["scg", "adam"], max_epochs=10, seeds=6)
    best = site.runs(order_by="least_error", least_error__gt=0)
    assert len(best) == 12 and len(site.runs(least_error__isnull=True)) == 12
    assert best[0]["least_error"] == min(site.get(f"/runs/{best[0]['id']}/curve")["error"])
    sides = {"a": "optimizer=scg", "b": "optimizer=adam", "metric": "least_error"}
    assert site.get("/compare", **sides)["overall"]["pairs"] == 6
    assert site.get("/summary", sweep=sweep["id"])["items"][0]["least_error_mean_low"] > 0
    assert "least_error" in site.get("/export").text.partition("\\n")[0]
    assert "& least" in site.get("/export", what="summary", format="latex").text
    assert ">least<" in site.read("/runs") and ">least<" in site.read(f"/runs/{best[0]['id']}")
    assert "least error" in site.results(sweep, view="compare", **sides)
    assert site.client.run(1).replay().matches and "Of any epoch." in reference()
"""


def test_a_new_metric_needs_its_declaration_alone(tmp_path, database_url):
    with closing(Service(database_url)) as service:
        service.finish(**GRID)
    command = [sys.executable, "-c", WITH_A_NEW_METRIC, tmp_path, database_url]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_runs_from_before_a_setting_are_reused_filtered_and_paired(database_url, monkeypatch):
    with closing(Service(database_url)) as service:
        service.finish(**GRID)
    monkeypatch.setitem(settings.SETTINGS, "restarts", added(integer(0, "New."), before=0))
    monkeypatch.setattr(grid, "AXES", (*grid.AXES, "restarts"))
    monkeypatch.setitem(Adam.parameters(), "dropout", added(real(0.5, "New."), before=0.0))
    with closing(Service(database_url)) as service:
        assert service.runs()[0]["config"]["restarts"] == 0
        assert len(service.runs(restarts=0)) == 12
        assert {run["optimizer"] for run in service.runs(**{"optimizer.dropout": 0})} == {"adam"}
        assert service.client.dry_run(GRID).reused == 6  # Adam's default is not what it did
        sweep = service.finish(**GRID, restarts=[0, 1], **{"optimizer.dropout": 0})
        assert (sweep["counts"]["total"], sweep["counts"]["reused"]) == (24, 12)
        assert service.get("/compare", a="restarts=0", b="restarts=1")["overall"]["pairs"] == 12


def test_a_components_own_numerics_retire_its_runs_alone(service, monkeypatch):
    service.finish(**GRID)
    monkeypatch.setattr(Adam, "numerics", Adam.numerics + 1)
    assert service.finish(**GRID)["counts"]["reused"] == 6
    [older] = service.get("/compare", a="optimizer=scg", b="optimizer=adam")["left_out"]
    assert (older["field"], older["name"], older["sweeps"]) == ("optimizer.numerics", "adam", [1])


def test_users_keep_names_that_later_built_ins_take(tmp_path, database_url, monkeypatch):
    (plugin := tmp_path / "own.py").write_text(
        "from conjugant.optimizers.adam import Adam\nclass Own(Adam):\n    name = 'later'"
    )
    table = "size,kind\n" + "".join(f"{n % 9},{'ab'[n % 9 > 4]}\n" for n in range(30))
    spec = {"dataset": "later", "optimizer": "later", "max_epochs": 3}
    with closing(Service(database_url, [plugin])) as service:
        service.call("POST", "/datasets?name=later", 201, content=table)
        service.finish(**spec)
    for base in (Adam, Parity):
        later = type("Later", (base,), {"name": "later"})
        monkeypatch.setitem(BUILT_IN.families[base.family], "later", later)
    with closing(Service(database_url, [plugin])) as service:
        service.call("POST", "/datasets?name=later", 201, content=table)
        assert service.client.dry_run(spec).reused == 5
