"""Time and bytes of the dashboard's pages and panels, for a small sweep and for large ones.

Each sweep has a database of its own. "First" is with none of its runs in the server's memory, as
when it has just finished; "again" is the median of the next requests. The last rows are real
Chromium, from opening the sweep's address to its drawn chart.
"""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

import httpx
from playwright.sync_api import Page, sync_playwright

from tests.support.server import Server

SMALL = {"dataset": "parity", "dimension": [2, 3], "max_epochs": 20, "loss": "exponential"}
FEW_CELLS = SMALL | {"optimizer": ["scg", "rprop"]}
STEPS = [round(0.1 + 0.05 * step, 2) for step in range(50)]
MANY_CELLS = SMALL | {"optimizer": {"name": "quickprop", "epsilon": STEPS, "mu": STEPS[:40]}}
SWEEPS = {
    "1,000 runs": FEW_CELLS | {"seeds": 250},
    "100,000 runs": FEW_CELLS | {"seeds": 25_000},
    "100,000 in 4,000 cells": MANY_CELLS | {"seeds": 25},
}
PAGES = ("/", "/new?like={sweep}", "/runs", "/runs?sweep={sweep}&order_by=-epochs", "/runs/1")
PAGES += ("/datasets", "/sweeps/{sweep}")
VIEWS = ("overview", "table", "curves", "profiles", "heat_map", "compare", "files")
REPEATS = 5
GOALS = {"verdict": "#verdict", "chart": "plotly-chart .main-svg"}

Row = tuple[float, float, int]


def first_and_again(fetch: Callable[[], int]) -> Row:
    seconds = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        size = fetch()
        seconds.append(time.perf_counter() - start)
    return seconds[0], statistics.median(seconds[1:]), size


def download(http: httpx.Client, path: str) -> int:
    return http.get(path).raise_for_status().num_bytes_downloaded


def open_until(page: Page, url: str, selector: str) -> int:
    page.goto(url, wait_until="commit")
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector)
    return page.evaluate("performance.getEntries().reduce((n, e) => n + (e.transferSize ?? 0), 0)")


@contextmanager
def browser_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield browser.new_page()


def measure(spec: dict) -> dict[str, Row]:
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server:
            server.client.submit(spec).wait(progress=False)
        with Server(folder, "--no-dispatcher") as server:
            return measure_finished(server, spec)


def measure_finished(server: Server, spec: dict) -> dict[str, Row]:
    """Each first request goes to a new sweep of the same runs, which nothing has read yet."""
    twins = (server.client.submit(spec).id for _ in count())
    small, sweep, rows = server.client.submit(spec | {"seeds": 1}).id, next(twins), {}
    with httpx.Client(base_url=server.url, timeout=120) as http:
        for address in (*PAGES, *(f"/sweeps/{{sweep}}/results?view={view}" for view in VIEWS)):
            download(http, address.format(sweep=small))  # imports and templates
            path = address.format(sweep=next(twins) if "results" in address else sweep)
            rows[address.format(sweep="N")] = first_and_again(partial(download, http, path))
    with browser_page() as page:
        for _ in range(3):  # until the browser has plotly compiled
            open_until(page, f"{server.url}/sweeps/{small}", GOALS["chart"])
        for goal, selector in GOALS.items():
            opening = partial(open_until, page, f"{server.url}/sweeps/{next(twins)}", selector)
            rows[f"Chromium, to the {goal}"] = first_and_again(opening)
            page.wait_for_selector(GOALS["chart"])
    return rows


def main() -> None:
    measured = [measure(spec) for spec in SWEEPS.values()]
    print("Milliseconds for the first request / again, and kilobytes sent.\n")
    print(f"| Page or panel | {' | '.join(SWEEPS)} |\n|---|{'---:|' * len(SWEEPS)}")
    for name in measured[0]:
        cells = (
            f"{1000 * first:.0f} / {1000 * again:.0f} ms, {size / 1000:.1f} kB"
            for first, again, size in (rows[name] for rows in measured)
        )
        print(f"| {name} | {' | '.join(cells)} |")
