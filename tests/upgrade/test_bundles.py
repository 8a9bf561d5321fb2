"""A bundle of each format imports whole. A folder here holds one, and the answers of its time."""

import gzip
import json
from pathlib import Path

from conjugant.spec.config import NUMERICS
from tests.upgrade.test_releases import RELEASE, holds

FIRST = Path(__file__).with_name("bundle_1")


def test_a_bundle_of_the_first_format_imports_whole(service):
    old = json.loads(gzip.decompress((FIRST / "answers.json.gz").read_bytes()))
    done = service.client.import_bundle(FIRST / "bundle.zip")
    for sweep, known in zip(done.sweeps, old["sweeps"], strict=True):
        assert holds(sweep.record.model_dump(), known)
    runs = service.runs(status="finished")
    assert all(holds(*pair) for pair in zip(runs, old["runs"], strict=True))
    assert [service.get(f"/runs/{run['id']}/curve") for run in runs[::7]] == old["curves"]
    for at, layers in old["weights"].items():
        model = service.client.run(runs[int(at)]["id"]).model()
        assert [layer.tolist() for layer in model.weights] == layers
    first = next(run for run in runs if run["dataset"] == "fruit")
    assert len(service.client.run(first["id"]).table()) > 0
    texts = [service.client.source(s.version).files[0].text for s in service.client.sources()]
    assert (RELEASE / "plugin.py").read_text() in texts

    # It has older numerics, and begins again once it is asked to.
    [paused] = service.client.sweeps(name="paused")
    assert (paused.state, service.drain()) == ("paused", 0)
    assert paused.resume().wait(progress=False).state == "finished"
    assert {run["config"]["numerics"] for run in service.runs(sweep=paused.id)} == {NUMERICS}
    assert len(service.client.sweeps(name="paused (older numerics)")) == 1
