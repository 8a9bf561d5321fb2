"""A bare process pool of the plain trainer, which stores nothing."""

import multiprocessing
import time

from benchmarks import plain


def _timed(run):
    started = time.perf_counter()
    return len(plain.train(run)) - 1, time.perf_counter() - started


def train(runs, cpus, folder):
    with multiprocessing.Pool(cpus) as pool:
        started = time.perf_counter()
        epochs, each = zip(*pool.map(_timed, runs, chunksize=4), strict=True)
        return {"seconds": time.perf_counter() - started, "epochs": epochs, "run_seconds": each}
