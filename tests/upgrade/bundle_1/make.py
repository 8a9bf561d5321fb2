"""How this folder was made, when bundles had format 1. Its files are never made again.

The history is that of the first release, upgraded, with newer sweeps of every kind beside it.
"""

import gzip
import json
import tempfile
from contextlib import closing
from pathlib import Path

from conjugant_service.storage import replays
from tests.support import history
from tests.support.service import Service

HERE = Path(__file__).parent
RELEASE = HERE.with_name("bd78c83")

with tempfile.TemporaryDirectory() as name:
    (database := Path(name, "c.db")).write_bytes(
        gzip.decompress((RELEASE / "sqlite.db.gz").read_bytes())
    )
    (plugin := Path(name, "plain.py")).write_text(history.PLUGIN)
    with closing(Service(f"sqlite:///{database}", [RELEASE / "plugin.py", plugin])) as service:
        for sweep in service.client.sweeps():
            sweep.pause()
        history.fill(service)
        ids = [sweep.id for sweep in service.client.sweeps()]
        service.client.bundle(HERE / "bundle.zip", ids)  # by number, so without machines' names
        runs = service.runs(status="finished")
        with_weights = [run for run in runs if replays.with_model(service.database, run["id"])[1]]
        answers = {
            "sweeps": [
                {key: sweep[key] for key in ("name", "note", "tags", "created_at", "spec")}
                for sweep in service.get("/sweeps", order_by="id")["items"]
            ],
            "runs": [{k: v for k, v in run.items() if k not in ("id", "origin")} for run in runs],
            "curves": [service.get(f"/runs/{run['id']}/curve") for run in runs[::7]],
            "weights": {
                runs.index(run): [w.tolist() for w in service.client.run(run["id"]).model().weights]
                for run in with_weights[::7]
            },
        }
(HERE / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode(), mtime=0))
