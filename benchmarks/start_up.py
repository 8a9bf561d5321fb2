"""From `conjugant serve` to a first result, against commit bd78c83, and the first compilation."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.report import show
from benchmarks.shapes import PACKAGES, old_checkout
from conjugant.compiled.folders import VARIABLE
from tests.support.server import CONJUGANT, Server

ROUNDS = 3


def first_result(**variables):
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        with Server(folder, **variables) as server:
            server.client.submit({"dimension": 2, "seeds": 1}).wait(progress=False)
            return time.perf_counter() - started


def main():
    with tempfile.TemporaryDirectory() as folder:
        checkout = old_checkout(folder)
        old = os.pathsep.join(str(checkout / package) for package in PACKAGES)
        cache = {VARIABLE: str(Path(folder, "cache"))}
        cold = first_result(**cache)
        first_result(PYTHONPATH=old)  # writes its bytecode
        turns = [(first_result(**cache), first_result(PYTHONPATH=old)) for _ in range(ROUNDS)]
        warm, before = map(statistics.median, zip(*turns, strict=True))
        started = time.perf_counter()
        empty = os.environ | {VARIABLE: str(Path(folder, "empty"))}
        subprocess.run([CONJUGANT, "compile"], env=empty, check=True, capture_output=True)
        everything = time.perf_counter() - started
    rows = {
        "a first result, with a warm cache": warm,
        "the same from bd78c83": before,
        "a first result, with an empty cache": cold,
        "`conjugant compile`, with an empty cache": everything,
    }
    show("Start-up", ["until", "seconds"], [[name, f"{each:.1f}"] for name, each in rows.items()])
