"""Conjugant against a process pool, Ray Tune, Optuna and JAX, on the same cores in one run.

BENCH_SEEDS sets the seeds of the published grid, by default 100.
"""

import os
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.contenders import measure, runs_of
from benchmarks.report import show
from conjugant.replication import experiment_spec
from conjugant_workers.environment import free_cpus
from tests.support.server import Server

SEEDS = int(os.environ.get("BENCH_SEEDS", 100))
SAMPLE = max(1, SEEDS // 10)  # seeds for the slow contenders
GRID = experiment_spec("published_grid") | {"seeds": SEEDS}
SHORT = {"dimension": 8, "max_epochs": 10, "stop": "budget", "seeds": 1000 * SEEDS}
SHORT_SAMPLE = 10 * SEEDS


def serve(spec, cpus):
    """From the POST to the last stored row, on a started service with an empty SQLite database."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with Server(folder, "--cpus", cpus) as server:
            server.client.submit({"dimension": 2, "seeds": 1}).wait(progress=False)
            cold = time.perf_counter() - started
            server.client.submit({"dimension": [6, 7, 9], "seeds": 40}).wait(progress=False)
            posted = time.time()
            sweep = server.client.submit(spec).wait(progress=False)
            assert sweep.counts.finished == sweep.counts.total > sweep.counts.reused == 0
            epochs = [run["epochs"] for run in sweep.iter_runs()]
        with closing(sqlite3.connect(Path(folder, "conjugant.db"))) as database:
            [last] = database.execute("SELECT max(finished_at) FROM runs").fetchone()
    return {"seconds": last - posted, "epochs": epochs, "cold": cold}


def row(name, result, ours, scale=1.0, seconds="seconds"):
    total, epochs = result[seconds] * scale, result["epochs"]
    same = stats.ks_2samp(epochs, ours["epochs"], method="asymp").statistic
    work = [f"{len(epochs):,}", f"{np.mean(epochs):.0f}", f"{np.median(epochs):.0f}", f"{same:.3f}"]
    return [name, f"{total:.1f}", f"{total / ours['seconds']:.2f}×", *work]


HEADER = ["contender", "seconds", "over ours", "runs timed", "mean epochs", "median", "KS distance"]


def published_grid(cpus):
    ours, pool, sample = serve(GRID, cpus), measure("pool", GRID, cpus), GRID | {"seeds": SAMPLE}
    rows = [row("Conjugant", ours, ours), row("process pool", pool, ours)]
    # A sample's time is scaled by the share of the pool's time that the same runs took.
    in_sample = np.array([run.seed < SAMPLE for run in runs_of(GRID)])
    scale = np.sum(pool["run_seconds"]) / np.sum(pool["run_seconds"], where=in_sample)
    rows.append(row("Optuna", measure("with_optuna", sample, cpus), ours, scale))
    rows.append(row("Ray Tune", measure("with_tune", sample, cpus), ours, scale))

    loop = measure("with_jax", GRID, cpus, batched=False)
    rows.append(row("JAX loop, with compiling", loop, ours))
    rows.append(row("JAX loop, compiled", loop, ours, seconds="compiled_seconds"))
    batched = measure("with_jax", sample, cpus, batched=True)
    rows.append(row("JAX vmap, compiled", batched, ours, scale, "compiled_seconds"))

    rows.append(row("our core, no service", measure("core", GRID, cpus), ours))
    rows.append(row("Conjugant, 1 worker", serve(GRID, 1), ours))
    rows.append(row("Conjugant, double", serve(GRID | {"precision": "double"}, cpus), ours))
    show(f"The published grid, {SEEDS} seeds, {cpus} cores", HEADER, rows)
    print(f"Cold start, from `conjugant serve` to a first result: {ours['cold']:.1f} s")


def short_runs(cpus):
    ours, sample = serve(SHORT, cpus), SHORT | {"seeds": SHORT_SAMPLE}
    rows = [row("Conjugant", ours, ours)]
    for name, contender in (
        ("process pool", "pool"),
        ("Optuna", "with_optuna"),
        ("Ray Tune", "with_tune"),
    ):
        rows.append(
            row(name, measure(contender, sample, cpus), ours, SHORT["seeds"] / SHORT_SAMPLE)
        )
    show(f"{SHORT['seeds']:,} runs of 10 epochs", HEADER[:4], [each[:4] for each in rows])


def stored_bytes(cpus):
    rows = []
    for name, spec in {
        "SCG": {},
        "Quickprop": {"optimizer": "quickprop"},
        "Quickprop, least squares": {"optimizer": "quickprop", "loss": "least_squares"},
        "SCG with validation": {"dataset": "gaussian_clusters"},
        "SCG, double": {"precision": "double"},
    }.items():
        with tempfile.TemporaryDirectory() as folder, Server(folder, "--cpus", cpus) as server:
            spec |= {"dimension": 10, "max_epochs": 300, "stop": "budget", "seeds": 3 * SEEDS}
            server.client.submit(spec).wait(progress=False)
            with closing(sqlite3.connect(Path(folder, "conjugant.db"))) as database:
                [curve] = database.execute("SELECT avg(length(content)) FROM curves").fetchone()
                own = "name LIKE '%runs%' OR name = 'curves'"
                [pages] = database.execute(f"SELECT sum(pgsize) FROM dbstat WHERE {own}").fetchone()
                [used] = database.execute(
                    f"SELECT sum(pgsize - unused) FROM dbstat WHERE {own}"
                ).fetchone()
            rows.append(
                [
                    name,
                    *(
                        f"{size:,.0f}"
                        for size in (curve, used / spec["seeds"], pages / spec["seeds"])
                    ),
                ]
            )
    show(
        "Bytes stored for a run of 300 epochs",
        ["run", "all series", "with row and indexes", "in SQLite's pages"],
        rows,
    )


def main():
    for part in (published_grid, short_runs, stored_bytes):
        part(free_cpus())
