"""Bundling and importing through real servers, and the summary of a million runs.

The bundled runs are really trained, each for its whole budget. The million are made up, as in
`queries`.
"""

import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from benchmarks.queries import GRID, SEEDS, SWEEPS, grow, time_and_memory
from benchmarks.report import median_seconds, show
from tests.support.postgres import Postgres
from tests.support.server import Server

EPOCHS, CELLS = 200, 20
RUNS = (10_000, 100_000)


def timed(server, action):
    """Processor time is that of the API and its jobs, which other work disturbs less."""
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:4])
    seconds, rise, _ = time_and_memory(server, action)
    return [f"{seconds:.1f}", f"{sum(process.cpu_times()[:4]) - before:.1f}", f"{rise:.0f}"]


def trained_bundles(folder):
    spec = GRID | {"max_epochs": EPOCHS, "stop": "budget"}
    with Server(folder) as server:
        for runs in (CELLS, *RUNS):
            sweep = server.client.submit(spec | {"seeds": {"start": runs, "count": runs // CELLS}})
            sweep.wait(progress=False).bundle(folder / f"{runs}.zip")
        return sweep.summary(group_by="dataset").epochs_mean[0]


def time_bundles(name, url, folder):
    def both_ways(runs):
        imported = timed(server, partial(server.client.import_bundle, folder / f"{runs}.zip"))
        [sweep] = server.client.sweeps(1)
        assert sweep.counts.finished == runs
        return [*timed(server, partial(sweep.bundle, folder / "again.zip")), *imported]

    with Server(folder, "--no-dispatcher", database=url) as server:
        both_ways(CELLS)  # loads Arrow
        return [[f"{name}, {runs:,} runs", *both_ways(runs)] for runs in RUNS]


def time_summaries(name, url, folder):
    def seconds(**query):
        return f"{median_seconds(partial(server.client.ask, 'summary', **query)):.3f}"

    with Server(folder, database=url) as server:
        server.client.submit(GRID | {"seeds": SEEDS}).wait(progress=False)
    with Server(folder, "--no-dispatcher", database=url) as server:
        alone = seconds(sweep=1)
        grow(server, url)
        first = timed(server, partial(server.client.ask, "summary"))
        return [name, alone, seconds(sweep=1), seconds(), *first[:2]]


def main():
    with tempfile.TemporaryDirectory() as name, closing(Postgres(durable=True)) as postgres:
        folder = Path(name)
        epochs = trained_bundles(folder)
        size = (folder / f"{RUNS[-1]}.zip").stat().st_size / 1e6
        rows = time_bundles("SQLite", f"sqlite:///{folder}/imports.db", folder)
        rows += time_bundles("Postgres", postgres.new_database(), folder)
        figures = ("s", "processor s", "rise in MB")
        header = ["", *(f"{way}, {each}" for way in ("bundle", "import") for each in figures)]
        show(f"Runs of {epochs:.0f} epochs; the larger bundle has {size:.0f} MB", header, rows)

        rows = [
            time_summaries("SQLite", f"sqlite:///{folder}/history.db", folder),
            time_summaries("Postgres", postgres.new_database(), folder),
        ]
        header = ["", "one sweep, alone", "among the rest", "all", "all, first", "its processor s"]
        show(
            f"Seconds for a summary, in a history of {SWEEPS * SEEDS * CELLS:,} runs", header, rows
        )
