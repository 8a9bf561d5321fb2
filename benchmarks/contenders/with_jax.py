"""Hand-written JAX in one process a core, which stores nothing. Each cell is compiled once."""

import functools
import itertools
import multiprocessing
import os
import time

import numpy as np

from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.size import size_of
from conjugant.training.blocks import data_for, initial_weights


def _start(cores, ready):
    # On a core of its own XLA starts no threads, which would only slow such small products.
    os.sched_setaffinity(0, [cores.get()])
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    import jax.numpy as jnp

    from benchmarks.contenders import jax_trainer  # noqa: F401

    jnp.zeros(1).block_until_ready()
    ready.wait()


def _arrays(run):
    data = data_for(run, BUILT_IN).train
    inputs = np.vstack(
        (data.inputs.T, np.ones(len(data.inputs))), dtype=np.float32, casting="unsafe"
    )
    targets = np.where(data.labels == np.arange(2)[:, None], 1.0, -1.0)
    return inputs, targets, initial_weights(run, size_of(run.config, BUILT_IN), BUILT_IN)


def _cell(runs, batched):
    import jax

    from benchmarks.contenders.jax_trainer import trainer

    started, function = time.perf_counter(), trainer(runs[0].config)
    calls = [_arrays(run) for run in runs]
    if batched:
        function, calls = jax.vmap(function), [list(map(np.stack, zip(*calls, strict=True)))]
    compiling = time.perf_counter()
    compiled = jax.jit(function).lower(*calls[0]).compile()
    started += time.perf_counter() - compiling
    epochs = np.hstack([np.asarray(compiled(*call)) for call in calls])
    return epochs.tolist(), time.perf_counter() - started


def train(runs, cpus, folder, batched):
    cells = [list(cell) for _, cell in itertools.groupby(runs, lambda run: run.config)]
    cores, ready = multiprocessing.Queue(), multiprocessing.Barrier(cpus + 1)
    for core in sorted(os.sched_getaffinity(0))[:cpus]:
        cores.put(core)
    with multiprocessing.Pool(cpus, _start, (cores, ready)) as pool:
        ready.wait()
        started = time.perf_counter()
        done = pool.map(functools.partial(_cell, batched=batched), cells, chunksize=1)
        seconds = time.perf_counter() - started
    return {
        "seconds": seconds,
        "compiled_seconds": sum(each for _, each in done) / cpus,  # as if perfectly balanced
        "epochs": [epochs for cell, _ in done for epochs in cell],
    }
