"""Conjugant against a process pool, Ray Tune, Optuna and JAX, on the same cores in one run.

BENCH_SEEDS sets the seeds of the published grid, by default 100.
"""

import os
import sqlite3
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.contenders import measure, runs_of
from benchmarks.report import show
from conjugant.reports.replication import experiment_spec
from conjugant_workers.environment import free_cpus
from tests.support.server import Server

SEEDS = int(os.environ.get("BENCH_SEEDS", 100))
SAMPLE = max(1, SEEDS // 10)  # seeds for the slow contenders
GRID = experiment_spec("published_grid") | {"seeds": SEEDS}
SHORT = {"dimension": 8, "max_epochs": 10, "stop": "budget", "seeds": 1000 * SEEDS}
SHORT_SAMPLE = 10 * SEEDS
ROUNDS = 3


def serve(spec, cpus):
    """From the POST to the last stored row, on a started service with an empty SQLite database."""
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder, "--cpus", cpus) as server:
            server.client.submit({"dimension": [6, 7, 9], "seeds": 40}).wait(progress=False)
            posted = time.time()
            sweep = server.client.submit(spec).wait(progress=False)
            assert sweep.counts.finished == sweep.counts.total > sweep.counts.reused == 0
            epochs = [run["epochs"] for run in sweep.iter_runs()]
        with closing(sqlite3.connect(Path(folder, "conjugant.db"))) as database:
            [last] = database.execute("SELECT max(finished_at) FROM runs").fetchone()
    return {"seconds": last - posted, "epochs": epochs}


def rounds(contenders, once=()):
    """Each one's timings. They take turns, since a shared machine's speed drifts by up to half.

    Those named in `once`, which are slow or matter less, run in the middle round alone.
    """
    results = {name: [] for name in contenders}
    for turn in range(ROUNDS):
        for name, contender in contenders.items():
            if name not in once or turn == ROUNDS // 2:
                results[name].append(contender())
    return results


def row(name, results, ours, scale=1.0, seconds="seconds"):
    times, epochs = [each[seconds] * scale for each in results], results[0]["epochs"]
    own = [each["seconds"] for each in ours]
    leads = (f"{pick(times) / pick(own):.2f}×" for pick in (np.median, min))
    span = f"{min(times):.1f} to {max(times):.1f}" if times[1:] else ""
    same = stats.ks_2samp(epochs, ours[0]["epochs"], method="asymp").statistic
    work = [f"{len(epochs):,}", f"{np.mean(epochs):.0f}", f"{same:.3f}"]
    return [name, f"{np.median(times):.1f}", span, *leads, *work]


HEADER = ["contender", "seconds", "range", "over ours", "best over our best", "runs timed"]
WORK = ["mean epochs", "KS distance"]


def published_grid(cpus):
    sample = GRID | {"seeds": SAMPLE}
    sampled = {
        "Optuna": lambda: measure("with_optuna", sample, cpus),
        "Ray Tune": lambda: measure("with_tune", sample, cpus),
        "JAX vmap": lambda: measure("with_jax", sample, cpus, batched=True),
    }
    whole = {
        "Conjugant": lambda: serve(GRID, cpus),
        "our core, no service": lambda: measure("core", GRID, cpus),
        "Conjugant, 1 worker": lambda: serve(GRID, 1),
        "JAX loop": lambda: measure("with_jax", GRID, cpus, batched=False),
        "Conjugant, double": lambda: serve(GRID | {"precision": "double"}, cpus),
        "process pool": lambda: measure("pool", GRID, cpus),
    }
    results = rounds(whole | sampled, {*whole, *sampled} - {"Conjugant", "JAX loop"})
    # A sample's time is scaled by the share of the pool's time that the same runs took.
    each_run = np.min([each["run_seconds"] for each in results["process pool"]], axis=0)
    share = np.sum(each_run, where=[run.seed < SAMPLE for run in runs_of(GRID)]) / np.sum(each_run)
    ours, rows = results["Conjugant"], []
    for name, timings in results.items():
        scale = 1 / share if name in sampled else 1
        if name != "JAX vmap":  # its compiling does not grow with the seeds
            rows.append(row(name, timings, ours, scale))
        if name.startswith("JAX"):
            rows.append(row(f"{name}, compiled", timings, ours, scale, "compiled_seconds"))
    show(f"The published grid, {SEEDS} seeds, {cpus} cores", HEADER + WORK, rows)


def short_runs(cpus):
    sample = SHORT | {"seeds": SHORT_SAMPLE}
    peers = {"process pool": "pool", "Optuna": "with_optuna", "Ray Tune": "with_tune"}
    contenders = {name: partial(measure, peer, sample, cpus) for name, peer in peers.items()}
    results = rounds({"Conjugant": lambda: serve(SHORT, cpus)} | contenders, ("Ray Tune",))
    rows = [
        row(name, timings, results["Conjugant"], SHORT["seeds"] / len(timings[0]["epochs"]))[:6]
        for name, timings in results.items()
    ]
    show(f"{SHORT['seeds']:,} runs of 10 epochs", HEADER, rows)


def main():
    for part in (published_grid, short_runs):
        part(free_cpus())
