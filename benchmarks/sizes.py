"""The bytes that SQLite stores for a run."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.report import show
from tests.support.server import Server


def main():
    rows = []
    for name, spec in {
        "SCG": {},
        "Quickprop": {"optimizer": "quickprop"},
        "Quickprop, least squares": {"optimizer": "quickprop", "loss": "least_squares"},
        "SCG with validation": {"dataset": "gaussian_clusters"},
        "SCG, double": {"precision": "double"},
    }.items():
        with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
            spec |= {"dimension": 10, "max_epochs": 300, "stop": "budget", "seeds": 300}
            server.client.submit(spec).wait(progress=False)
            with closing(sqlite3.connect(Path(folder, "conjugant.db"))) as database:
                [curve] = database.execute("SELECT avg(length(content)) FROM curves").fetchone()
                own = "name LIKE '%runs%' OR name = 'curves'"
                [pages] = database.execute(f"SELECT sum(pgsize) FROM dbstat WHERE {own}").fetchone()
                [used] = database.execute(
                    f"SELECT sum(pgsize - unused) FROM dbstat WHERE {own}"
                ).fetchone()
            sizes = (curve, used / spec["seeds"], pages / spec["seeds"])
            rows.append([name, *(f"{size:,.0f}" for size in sizes)])
    show(
        "Bytes stored for a run of 300 epochs",
        ["run", "all series", "with row and indexes", "in SQLite's pages"],
        rows,
    )
