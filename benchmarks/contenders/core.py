"""Conjugant's core in a bare process pool, a cell to a task: the service less its own cost."""

import itertools
import multiprocessing
import time

from conjugant.spec.built_in import BUILT_IN
from conjugant.training.blocks import train_runs
from conjugant.training.warm_up import warm_up


def _epochs(runs):
    return [result.epochs for _, result in train_runs(runs, BUILT_IN)]


def train(runs, cpus, folder):
    cells = [list(cell) for _, cell in itertools.groupby(runs, lambda run: run.config)]
    warm_up()  # its processes inherit the loaded kernels
    with multiprocessing.Pool(cpus) as pool:
        started = time.perf_counter()
        epochs = list(itertools.chain(*pool.map(_epochs, cells, chunksize=1)))
        return {"seconds": time.perf_counter() - started, "epochs": epochs}
