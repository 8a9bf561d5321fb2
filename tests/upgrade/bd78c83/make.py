"""How this folder was made. It runs in a checkout of commit bd78c83, and in no later one."""

import gzip
import json
import platform
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from tests.support.postgres import Postgres
from tests.support.service import Service

HERE = Path(__file__).parent
SHORT = {"max_epochs": 25, "seeds": 3}
RATES = {"optimizer": {"name": "gradient_descent", "learning_rate": [1, 50]}}
platform.node = lambda: "lab"


def fill(service):
    """Returns what the API answered, which every later version must answer too."""
    rng = np.random.default_rng(0)
    kinds = rng.integers(2, size=60)
    rows = [
        f"{rng.normal(100 + 50 * kind, 20):.1f},{rng.choice(['red', 'green'])},{name}"
        for kind, name in zip(kinds, np.array(["plum", "apple"])[kinds], strict=True)
    ]
    content = "\n".join(["grams,skin,fruit", *rows]).encode()
    service.call("POST", "/datasets", 201, params={"name": "fruit"}, content=content)

    service.finish(name="generated", dimension=4, optimizer=["scg", "quickprop"], **SHORT)
    service.finish(name="uploaded", dataset="fruit", hidden=3, optimizer=["scg", "adam"], **SHORT)
    own = {"dataset": "ball", "optimizer": ["sign_sgd", "scg"], "loss": "huber", "dimension": 3}
    service.finish(name="plug-in", **own, **SHORT)
    service.finish(name="diverging", dataset="noisy_signal", loss="least_squares", **RATES, **SHORT)
    service.client.run(1).model()

    paused = service.submit(name="paused", dimension=[3, 5], optimizer="rprop", **SHORT)
    [lease] = service.lease()
    service.store(lease, service.train(lease))
    service.control(paused, "pause")
    service.submit(name="queued", dataset="fruit", hidden=2, optimizer=["scg", "sign_sgd"], **SHORT)
    # Its runs had the highest ids, which must never be given out again.
    deleted = service.submit(name="deleted", dimension=6, **SHORT)
    highest = max(run["id"] for run in service.runs())
    service.call("DELETE", f"/sweeps/{deleted['id']}", 204)

    runs = service.runs()
    finished = [run["id"] for run in runs if run["status"] == "finished"]
    stored = [1, *(r["id"] for r in runs if r["dataset"] == "fruit" and r["id"] in finished)]
    return {
        "highest_run_id": highest,
        "highest_sweep_id": deleted["id"],
        "sweeps": service.get("/sweeps")["items"],
        "datasets": service.get("/datasets")["items"],
        "runs": runs,
        "curves": {each: service.get(f"/runs/{each}/curve") for each in finished},
        "weights": {
            each: [layer.tolist() for layer in service.client.run(each).model().weights]
            for each in stored
        },
        "table": content.decode(),
        "predictions": {
            each: service.client.run(each).model().predict(content).tolist() for each in stored[1:]
        },
    }


def save(name, content):
    (HERE / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


with tempfile.TemporaryDirectory() as folder, closing(Postgres()) as postgres:
    urls = {"sqlite": f"sqlite:///{folder}/made.db", "postgres": postgres.new_database()}
    for kind, url in urls.items():
        with closing(Service(url, [HERE / "plugin.py"])) as service:
            save(f"{kind}.json", json.dumps(fill(service)).encode())
    with closing(sqlite3.connect(f"{folder}/made.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    save("sqlite.db", Path(folder, "made.db").read_bytes())
    dump = [postgres.bin / "pg_dump", "--no-owner", urls["postgres"]]
    save("postgres.sql", subprocess.check_output(dump))
