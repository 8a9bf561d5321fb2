"""A million short runs through the real service."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import psutil

from benchmarks.report import show_columns
from benchmarks.saturation import empty_database
from conjugant import Client, Sweep
from tests.support.postgres import Postgres
from tests.support.server import Server, named

SMALL, LARGE = 10_000, 1_000_000
FORTY_RUNS = {
    "dimension": [8, 12],
    "optimizer": ["scg", "quickprop"],
    "loss": ["exponential", "min_variance"],
    "seeds": 5,
}
Figures = dict[str, str]


def short_runs(total: int) -> dict[str, Any]:
    optimizer = {"name": "quickprop", "epsilon": [0.5 + step / 10 for step in range(10)]}
    return {"dimension": 2, "optimizer": optimizer, "max_epochs": 3, "seeds": total // 10}


@dataclass
class Watch:
    """What is seen of a service from outside while it works."""

    peak_bytes: int = 0
    read_seconds: list[float] = field(default_factory=list)


class Bench:
    def __init__(self, server: Server) -> None:
        self.server, self.client = server, server.client
        self.client.submit({"dimension": 3, "seeds": 200}).wait(progress=False)  # starts Ray
        [self.dispatcher] = named(server.descendants(), "conjugant_service.dispatch")

    @contextmanager
    def watched(self) -> Iterator[Watch]:
        watch, done = Watch(), threading.Event()
        own = [psutil.Process(self.server.process.pid), self.dispatcher]

        def weigh() -> None:
            while not done.wait(0.05):
                watch.peak_bytes = max(watch.peak_bytes, sum(p.memory_info().rss for p in own))

        def read() -> None:
            with Client(self.server.url) as reader:
                while not done.wait(0.25):
                    started = time.perf_counter()
                    [latest] = reader.sweeps(1)
                    list(reader.iter_runs(limit=100, order_by="-epochs"))
                    list(latest.iter_runs(limit=100))
                    watch.read_seconds.append(time.perf_counter() - started)

        with ThreadPoolExecutor(2) as threads:
            watchers = [threads.submit(weigh), threads.submit(read)]
            try:
                yield watch
            finally:
                done.set()
        for watcher in watchers:
            watcher.result()  # a read that failed fails the benchmark

    def finish(self, sweep: Sweep) -> Sweep:
        if sweep.wait(progress=False).state != "finished":
            raise RuntimeError(f"{sweep!r} did not finish")
        return sweep

    def ten_thousand(self) -> int:
        with self.watched() as watch:
            self.finish(self.client.submit(short_runs(SMALL)))
        return watch.peak_bytes

    def million(self, small_peak: int) -> Figures:
        with self.watched() as watch:
            started = time.perf_counter()
            sweep = self.client.submit(short_runs(LARGE))
            acknowledged = time.perf_counter() - started
            while sweep.refresh().counts.finished < LARGE // 20:
                time.sleep(0.5)
            overtaken = timed(lambda: self.finish(self.client.submit(FORTY_RUNS)))
            self.finish(sweep)
            elapsed = time.perf_counter() - started
        reads, peaks = watch.read_seconds, (watch.peak_bytes / 2**20, small_peak / 2**20)
        return {
            f"{LARGE:,} runs: acknowledged": f"{acknowledged:.1f} s",
            f"{LARGE:,} runs: finished": f"{elapsed:.0f} s",
            "40 runs submitted behind them": f"{overtaken:.1f} s",
            "three reads meanwhile: median": f"{1e3 * statistics.median(reads):.0f} ms",
            "three reads meanwhile: slowest": f"{1e3 * max(reads):.0f} ms",
            "peak memory of API and dispatcher": f"{peaks[0]:.0f} MiB",
            f"against {SMALL:,} runs": f"{peaks[0] / peaks[1]:.2f}× {peaks[1]:.0f} MiB",
        }


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


@contextmanager
def fresh_service(postgres: Postgres | None) -> Iterator[Bench]:
    with empty_database(postgres) as (folder, url), Server(folder, database=url) as server:
        yield Bench(server)


def measure(postgres: Postgres | None) -> Figures:
    with fresh_service(postgres) as bench:
        small_peak = bench.ten_thousand()
    with fresh_service(postgres) as bench:
        return bench.million(small_peak)


def main() -> None:
    with closing(Postgres(durable=True)) as postgres:
        show_columns("A million short runs", SQLite=measure(None), Postgres=measure(postgres))
