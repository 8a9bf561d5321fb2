"""How fast one dispatcher can go on the published grid, on a machine too small to keep it busy.

A sample of the grid is trained once. Stand-in workers then answer each task at once, with that
sample's results, times and number of heartbeats. The dispatcher, Ray and the database are real.
"""

import os
import pickle
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.report import show_columns
from conjugant.reports.replication import experiment_spec
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import Plan, expand
from conjugant.spec.identity import key_of
from conjugant.training.warm_up import warm_up
from conjugant_service.dispatch.dispatcher import Dispatcher
from conjugant_service.dispatch.folders import short_temp_root
from conjugant_service.dispatch.processes import kill_session
from conjugant_service.settings import Settings
from conjugant_service.storage import submission, sweeps
from conjugant_workers.environment import collect_garbage_seldom, ray_environment
from conjugant_workers.messages import Delivery, Task
from conjugant_workers.task import execute
from tests.support.postgres import Postgres

SAMPLE_SEEDS, SEEDS = 50, 4000
STAND_INS = 6
Sample = dict[str, Delivery]  # by configuration


def published_grid(seeds: int) -> Plan:
    return expand(experiment_spec("published_grid") | {"seeds": seeds}, BUILT_IN)


def train_sample() -> Sample:
    """Its `seconds` are a run's processor time, which other work on the machine cannot swell."""
    sample = {}
    warm_up()
    for cell in published_grid(SAMPLE_SEEDS).cells:
        started = time.process_time()
        delivery = execute(Task({seed: (cell.config, seed) for seed in cell.seeds}, [], False))
        sample[cell.key] = replace(delivery, seconds=(time.process_time() - started) / SAMPLE_SEEDS)
    return sample


def runs_per_second(database_url: str, sample: Sample) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_in_own_session, database_url, sample).result()


def _in_own_session(database_url: str, sample: Sample) -> float:
    os.setsid()
    collect_garbage_seldom()
    with tempfile.TemporaryDirectory(None, "cj", short_temp_root(), True) as folder:
        os.environ.update(ray_environment(Path(folder), "embedded"))
        try:
            _stand_in_for_workers(sample)
            return _dispatch(Settings(database=database_url, cpus=STAND_INS), Path(folder))
        finally:
            kill_session(os.getpid())


def _stand_in_for_workers(sample: Sample) -> None:
    import ray

    from conjugant_workers import pool
    from conjugant_workers.remote import BEAT_SECONDS

    @ray.remote(num_cpus=1, max_retries=0)
    def work(_build: str, packed_task: bytes, *_: Any) -> Iterator[Delivery | None]:
        runs = pickle.loads(packed_task).runs
        known = sample[key_of(next(iter(runs.values()))[0])]
        reports = [known.reports[each % SAMPLE_SEEDS]._replace(run_id=each) for each in runs]
        seconds = known.seconds * len(runs)
        for _ in range(1 + int(seconds / BEAT_SECONDS)):
            yield None
        yield replace(known, reports=reports, seconds=seconds)

    pool.work = work


def _dispatch(settings: Settings, folder: Path) -> float:
    """From a tenth of the sweep, when Ray and its workers have started, to the end."""
    stopping, plan, times = threading.Event(), published_grid(SEEDS), []
    dispatcher = Dispatcher(settings, folder, stopping)
    sweep_id = submission.submit(dispatcher.database, plan, {})["id"]

    def watch() -> None:
        while not stopping.wait(0.1):
            counts = sweeps.get(dispatcher.database, sweep_id)["counts"]
            if counts["finished"] >= plan.total // 10:
                times.append((counts["finished"], time.perf_counter()))
            if counts["failed"] or counts["finished"] == plan.total:
                stopping.set()

    threading.Thread(target=watch, daemon=True).start()
    dispatcher.run()
    if not times or times[-1][0] < plan.total:
        raise RuntimeError("the stand-in workers failed")
    (first, started), (last, ended) = times[0], times[-1]
    return (last - first) / (ended - started)


@contextmanager
def empty_database(postgres: Postgres | None) -> Iterator[tuple[str, str]]:
    """A folder to work in, and the database's URL."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder, postgres.new_database() if postgres else f"sqlite:///{folder}/conjugant.db"


def measure(postgres: Postgres | None, sample: Sample) -> dict[str, str]:
    with empty_database(postgres) as (_, url):
        rate = runs_per_second(url, sample)
    run_seconds = statistics.mean(each.seconds for each in sample.values())
    return {
        "runs stored a second": f"{rate:,.0f}",
        "milliseconds that a run takes": f"{1e3 * run_seconds:.1f}",
        "cores that it can feed": f"{rate * run_seconds:,.0f}",
    }


def main() -> None:
    sample = train_sample()
    with closing(Postgres(durable=True)) as postgres:
        figures = {"SQLite": measure(None, sample), "Postgres": measure(postgres, sample)}
    show_columns("One dispatcher on the published grid", **figures)
