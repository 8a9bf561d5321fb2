"""Queries through a real server, in histories of 10,000 and 1,000,000 runs, on both databases.

The first sweep, of 10,000 runs, is really trained. The others are submitted, and then given made-up
figures by SQL, since paging does not care where a number came from.
"""

import os
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import httpx
import optuna
import psutil
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from sqlalchemy import text

from benchmarks.report import median_seconds, show
from conjugant_service.storage import packs
from conjugant_service.storage.database import Database
from tests.support.postgres import Postgres
from tests.support.server import Server, cli

GRID = {
    "dimension": [3, 4, 5, 6, 7],
    "optimizer": ["scg", "quickprop"],
    "loss": ["exponential", "min_variance"],
    "max_epochs": 60,
}
SWEEPS, SEEDS = int(os.environ.get("BENCH_SWEEPS", 100)), 500
MADE_UP = """
    UPDATE runs SET status = 'finished', outcome = 'solved', revision = 1, correct_rate = 1,
        epochs = id * 7919 % 61, evaluations = 1 + id * 7919 % 61, finished_at = 1e9 + id,
        seconds = (1 + id * 15485863 % 999983) / 1e9,
        error = (id * 104729 % 1000003) / 1000003.0
    WHERE status = 'queued'
"""
PAGES = {
    "optimizer and dimensions, by -epochs": {
        "optimizer": "scg",
        "dimension__in": "4,6",
        "order_by": "-epochs",
    },
    "epochs below 30, by error": {"epochs__lt": 30, "order_by": "error"},
    "a parameter's range, by id": {"optimizer.epsilon__gte": 2},
    "one sweep, by -epochs": {"sweep": 1, "order_by": "-epochs"},
    "by dimension": {"order_by": "-dimension"},
    "one seed, by epochs": {"seed": 7, "order_by": "epochs"},
    "failed runs (none)": {"status": "failed"},
    "by seed": {"order_by": "-seed"},
    "the latest results": {"order_by": "-finished_at"},
}
QUESTIONS = {
    "summary": {},
    "compare": {"a": "optimizer=scg", "b": "optimizer=quickprop"},
    "profiles": {},
    "curves": {},
}


def grow(server, url):
    with closing(Database(url)) as database:
        for index in range(1, SWEEPS):
            server.client.submit(GRID | {"seeds": {"start": index * SEEDS, "count": SEEDS}})
        with database.write() as connection:
            connection.execute(text(MADE_UP))
            connection.execute(text("UPDATE sweeps SET finished = total, queued = 0"))
            packs.extend(connection)  # as storing the results would have
        if not database.is_sqlite:  # as autovacuum would have, while so many were trained
            with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as each:
                each.execute(text("VACUUM ANALYZE"))


def time_queries(server):
    http, times = httpx.Client(base_url=f"{server.url}/api/v1", timeout=600), {}

    def get(path, query):
        return http.get(path, params=query).raise_for_status()

    for name, query in PAGES.items():
        times[f"page: {name}"] = median_seconds(lambda query=query: get("/runs", query), 9)
    # Walk to the end in large pages, and then in small ones.
    query = next(iter(PAGES.values())) | {"cursor": ""}
    for limit in (1000, 100):
        while cursor := get("/runs", query | {"limit": limit}).json()["next"]:
            query["cursor"] = cursor
    times["the first of those, last page"] = median_seconds(lambda: get("/runs", query), 9)
    for name, query in QUESTIONS.items():
        times[f"{name} of one sweep"] = median_seconds(
            lambda n=name, q=query: get(f"/{n}", q | {"sweep": 1})
        )
    times["summary of the whole history"] = median_seconds(lambda: get("/summary", {}), 1)
    return times


def time_and_memory(server, action):
    """Its seconds, the megabytes by which the server's memory rose meanwhile, and its result."""
    process, done = psutil.Process(server.process.pid), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.05):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    started = time.perf_counter()
    try:
        result = action()
    finally:
        done.set()
    return time.perf_counter() - started, (max(sizes) - sizes[0]) / 1e6, result


def time_export(server, what, format, **query):
    seconds, rise, size = time_and_memory(
        server, lambda: sum(map(len, server.client.stream(what, format, **query)))
    )
    return [f"{seconds:.2f}", f"{size / 1e6:.1f}", f"{rise:.0f}"]


def time_optuna(runs, folder):
    """Loading and grouping the same study, with no curves, from the quicker of its two stores."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    axes = {key: optuna.distributions.CategoricalDistribution(GRID[key]) for key in list(GRID)[:3]}
    trials = [
        optuna.trial.create_trial(
            params={key: run[key] for key in axes},
            distributions=axes,
            value=run["epochs"],
            user_attrs={
                key: run[key] for key in ("seed", "outcome", "evaluations", "correct_rate")
            },
        )
        for run in runs
    ]
    stores = [
        lambda: JournalStorage(JournalFileBackend(str(folder / "journal"))),
        lambda: f"sqlite:///{folder}/optuna.db",
    ]

    def summarize(store):
        frame = optuna.load_study(study_name="grid", storage=store()).trials_dataframe()
        frame.groupby([f"params_{key}" for key in axes]).value.agg(["mean", "std", "median"])

    for store in stores:
        optuna.create_study(study_name="grid", storage=store()).add_trials(trials)
    return min(median_seconds(lambda store=store: summarize(store), 3) for store in stores)


def time_commands(server, folder):
    commands = [["--help"], ["sweeps"], ["runs"], ["summary", "-s", 1]]
    commands += [["compare", "-s", 1, "optimizer=scg", "optimizer=quickprop"], ["plot", "-s", 1]]
    places = ({"CONJUGANT_URL": server.url}, {"CONJUGANT_DATABASE": server.database})

    def seconds(words, place):
        return (
            f"{median_seconds(lambda: cli(*words, cwd=folder, **place).check_returncode(), 3):.2f}"
        )

    rows = [[words[0], *(seconds(words, place) for place in places)] for words in commands]
    show("Seconds for a command, in the large history", ["command", "with --url", "local"], rows)


def measure(name, url, folder):
    with Server(folder, database=url) as server:
        sweep = server.client.submit(GRID | {"seeds": SEEDS}).wait(progress=False)
        runs = list(sweep.iter_runs())
    with Server(folder, "--no-dispatcher", database=url) as server:
        small = time_queries(server)
        grow(server, url)
        large = time_queries(server)
        rows = [
            [q, f"{small[q] * 1e3:.1f}", f"{large[q] * 1e3:.1f}", f"{large[q] / small[q]:.1f}×"]
            for q in small
        ]
        show(
            f"Milliseconds on {name}", ["query", "10,000", f"{SWEEPS * len(runs):,}", "ratio"], rows
        )

        time_export(server, "runs", "parquet", seed=1)  # loads Arrow
        rows = [
            [f"10,000 {w}, {f}", *time_export(server, w, f, sweep=1)]
            for w in ("runs", "curves")
            for f in ("csv", "jsonl", "parquet")
        ]
        rows.append(["all runs, csv", *time_export(server, "runs", "csv")])
        show(f"Exports on {name}", ["export", "seconds", "MB", "rise in memory, MB"], rows)
        if name == "SQLite":
            time_commands(server, folder)
    return runs, large["summary of one sweep"]


def main():
    with tempfile.TemporaryDirectory() as name, closing(Postgres()) as postgres:
        folder = Path(name)
        runs, on_sqlite = measure("SQLite", f"sqlite:///{folder}/history.db", folder)
        _, on_postgres = measure("Postgres", postgres.new_database(), folder)
        theirs = time_optuna(runs, folder)
    print(f"Optuna loads and groups the same 10,000 runs in {theirs:.2f} s:", end=" ")
    print(f"{theirs / on_sqlite:.0f}× our time on SQLite, {theirs / on_postgres:.0f}× on Postgres")
