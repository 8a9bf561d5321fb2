"""The core against the plain trainer on one core, across shapes, optimizers and losses."""

import time

import numpy as np

from benchmarks import plain
from benchmarks.contenders import runs_of
from benchmarks.report import show
from conjugant.datasets.uploaded import uploaded
from conjugant.losses import LOSSES
from conjugant.optimizers import OPTIMIZERS
from conjugant.spec.built_in import BUILT_IN
from conjugant.tables.reader import frame_to_bytes, read_table
from conjugant.training.blocks import data_for, train_runs

FIXED = {"stop": "budget", "max_epochs": 100, "seeds": {"start": 500, "count": 40}}
PLAIN_SAMPLE = 3


def catalog_with_table(rows):
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(rows, 50)).astype(np.float32)
    table = read_table(frame_to_bytes(inputs, np.sin(inputs[:, :3]).argmax(axis=1)))
    return BUILT_IN.extended([uploaded("table", "data-1", table.describe(), table)])


def per_epoch(train, runs, catalog):
    """The least of three timings, with the data made beforehand for both sides."""
    times = []
    for run in runs:
        data_for(run, catalog)
    for _ in range(3):
        started = time.process_time()
        epochs = train(runs, catalog)
        times.append((time.process_time() - started) / epochs)
    return min(times) * 1e6


def ours(runs, catalog):
    return sum(result.epochs for _, result in train_runs(runs, catalog))


def theirs(runs, catalog):
    return sum(len(plain.train(run, catalog)) - 1 for run in runs)


def cases():
    for optimizer in ("scg", "quickprop"):
        parameter = {"scg": "lambda_1", "quickprop": "epsilon"}[optimizer]
        for name, spec in {
            "1,000 values × 1 seed": {
                f"optimizer.{parameter}": np.linspace(0.5, 2, 1000).tolist(),
                "seeds": 1,
                "max_epochs": 30,
            },
            "one run, dimension 13": {"dimension": 13, "seeds": 1},
            "one run, dimension 8": {"seeds": 1},
            "one run, parity of 4 bits": {"dataset": "parity", "loss": "least_squares", "seeds": 1},
            "one run, parity, exponential loss": {"dataset": "parity", "seeds": 1},
            "one run, encoder of 8": {"dataset": "encoder", "loss": "least_squares", "seeds": 1},
            "parity of 4 bits": {"dataset": "parity", "loss": "least_squares"},
            "dimension 64": {"dimension": 64, "seeds": 3, "max_epochs": 30},
            "two hidden layers": {"dimension": 11, "hidden": "24x12"},
            "validation split": {"dataset": "gaussian_clusters"},
            "100,000 uploaded rows": {"dataset": "table", "seeds": 1, "max_epochs": 8},
        }.items():
            yield f"{name}, {optimizer}", FIXED | {"optimizer": optimizer} | spec, {}
    # The plain trainer lacks these, so they are held against its cheapest epoch of their kind.
    for optimizer in OPTIMIZERS:
        stand_in = {} if optimizer.name == "scg" else {"optimizer": "quickprop"}
        yield optimizer.name, FIXED | {"dimension": 13, "optimizer": optimizer.name}, stand_in
    for loss in LOSSES:
        yield (
            f"scg, {loss.name}",
            FIXED | {"dimension": 13, "loss": loss.name},
            {"loss": "least_squares"},
        )


def main():
    catalog, rows = catalog_with_table(100_000), []
    for name, spec, stand_in in cases():
        mine = per_epoch(ours, runs_of(spec, catalog), catalog)
        other = per_epoch(theirs, runs_of(spec | stand_in, catalog)[:PLAIN_SAMPLE], catalog)
        rows.append([name, f"{mine:,.0f}", f"{other:,.0f}", f"{other / mine:.1f}×"])
    show("Microseconds for one epoch of one run", ["case", "Conjugant", "plain", "ratio"], rows)
