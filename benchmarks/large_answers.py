"""What the largest requests cost the API, and how long `/healthz` takes meanwhile.

Each request gets a fresh server. `BENCH_SCALE` multiplies the sizes, and `BENCH_ONLY` picks the
requests with that text in their names.
"""

import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
from sqlalchemy import delete, insert, select, update

from benchmarks.report import show
from benchmarks.tables import write_table
from conjugant_service.storage.database import Database
from conjugant_service.storage.schema import sweep_runs, sweeps
from tests.support import made_up
from tests.support.server import Server
from tests.support.service import Service

SCALE, ONLY = int(os.environ.get("BENCH_SCALE", 10)), os.environ.get("BENCH_ONLY", "")
EPOCHS = ROWS = RUNS = 100_000 * SCALE
GROUPS, SWEEPS, WAITING = 2000 * SCALE, 5000 * SCALE, 45 * SCALE


def long_curves(url):
    with closing(Database(url)) as database:
        made_up.sweep(database, EPOCHS, seeds=10, groups=2)


def many_groups(url):
    with closing(Database(url)) as database:
        made_up.sweep(database, 2000, seeds=2, groups=GROUPS)


def many_runs(url):
    with closing(Database(url)) as database:
        made_up.sweep(database, 10, seeds=RUNS // 20, groups=20)


def many_sweeps(url):
    """One sweep cut into sweeps of four runs, which is far quicker than submitting each."""
    with closing(Database(url)) as database:
        made_up.sweep(database, 10, seeds=4 * SWEEPS)
        with database.write() as connection:
            whole = connection.execute(select(sweeps)).one()._asdict() | {"total": 4, "finished": 4}
            connection.execute(delete(sweeps))
            connection.execute(insert(sweeps), [whole | {"id": n + 1} for n in range(SWEEPS)])
            connection.execute(update(sweep_runs).values(sweep_id=(sweep_runs.c.run_id + 3) // 4))


def large_table(url):
    write_table(path := Path(url.removeprefix("sqlite:///")).with_name("table.csv"), ROWS)
    with closing(Service(url)) as service:
        service.client.add_dataset("table", path)
        service.finish(dataset="table", max_epochs=1, seeds=1)


def nothing(url):
    Database(url).close()


def get(path, server):
    with httpx.stream("GET", f"{server.url}/api/v1{path}", timeout=None, trust_env=False) as answer:
        return sum(map(len, answer.raise_for_status().iter_raw()))


def abandon(server):
    for _ in range(5 * SCALE):
        with closing(server.client.stream("curves")) as chunks:
            next(chunks), next(chunks)


def upload(server):
    server.client.add_dataset("again", server.folder / "table.csv")


def queue_up(server):
    """The probe is then a sweep's record, which needs a thread and a connection."""
    server.probe = f"/api/v1/sweeps/{server.client.submit({'seeds': 1}).id}"
    with ThreadPoolExecutor(1 + WAITING) as pool:
        large = pool.submit(server.client.submit, {"dimension": 5, "seeds": 2_000_000})
        time.sleep(1)
        list(pool.map(server.client.submit, [{"seeds": [seed]} for seed in range(WAITING)]))
        large.result()


QUESTIONS = [
    "/summary",
    "/compare?a=optimizer=scg&b=optimizer=adam",
    "/profiles",
    "/sweeps/1/report",
]
CURVES = ["/export?what=curves", "/curves", "/curves?center=median", "/runs/1/curve"]
CURVES += [f"/export?what=curves&format={each}" for each in ("jsonl", "parquet")]
HISTORIES = {
    f"20 curves of {EPOCHS:,} epochs": (long_curves, [*CURVES, "/sweeps/1/report", abandon]),
    f"{GROUPS:,} groups": (many_groups, ["/curves", *QUESTIONS, "/export?what=summary"]),
    f"{RUNS:,} runs": (many_runs, [*QUESTIONS, "/rank", "/export"]),
    f"{SWEEPS:,} sweeps": (many_sweeps, ["/export", "/export?sweep__gte=1"]),
    f"a table of {ROWS:,} rows": (large_table, [upload, "/runs/1/predictions", "/runs/1/weights"]),
    f"{WAITING} submissions behind a large one": (nothing, [queue_up]),
}


def measure(folder, request):
    with Server(folder, "--no-dispatcher") as server, ThreadPoolExecutor(1) as pool:
        api, http = psutil.Process(server.process.pid), httpx.Client(trust_env=False, timeout=None)
        idle, apart, slowest, server.probe = api.memory_info().rss, 0, 0, "/healthz"
        started = time.perf_counter()
        work = pool.submit(request if callable(request) else partial(get, request), server)
        while not work.done():
            asked = time.perf_counter()
            http.get(server.url + server.probe).raise_for_status()
            slowest = max(slowest, time.perf_counter() - asked)
            with suppress(psutil.NoSuchProcess):
                apart = max(apart, sum(map(peak, api.children())))
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        sizes = (work.result() or 0, peak(api) - idle, apart)
        return [f"{seconds:.1f}", *(f"{size / 1e6:,.0f}" for size in sizes), f"{slowest:.2f}"]


def peak(process):
    """The kernel's own high-water mark, which no sampling can miss."""
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{process.pid}/status").read_text()
        return 1024 * int(status.split("VmHWM:")[1].split()[0])
    return 0


def main():
    header = ["request", "seconds", "MB sent", "API's rise, MB", "apart, MB", "slowest probe, s"]
    for title, (prepare, requests) in HISTORIES.items():
        named = {getattr(each, "__name__", each): each for each in requests}
        if chosen := [name for name in named if ONLY in f"{title} {name}"]:
            with tempfile.TemporaryDirectory() as folder:
                prepare(f"sqlite:///{folder}/conjugant.db")
                show(title, header, [[name, *measure(folder, named[name])] for name in chosen])
