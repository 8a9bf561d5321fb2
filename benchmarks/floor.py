"""How far the inner loop is from its bare NumPy calls, and their cost on the published grid."""

import numpy as np

from benchmarks.report import median_seconds, show
from benchmarks.width import FIXED, ours, per_epoch, runs_of
from conjugant.catalog import BUILT_IN
from conjugant.replication import experiment_spec
from conjugant.training.blocks import train_runs

SAMPLE_SEEDS = 20


def bare_calls(dimension, runs=4):
    """Microseconds for each kind of call that a pass makes, on arrays that are in the cache."""
    rng, patterns = np.random.default_rng(0), 40 * dimension

    def array(*shape):
        return rng.normal(size=(runs, *shape)).astype(np.float32)

    inputs, hidden, work = (
        array(dimension + 1, patterns),
        array(dimension, patterns),
        array(dimension, patterns),
    )
    first, second, pair = array(dimension, dimension + 1), array(2, dimension), array(4, dimension)
    outputs, spare = array(2, patterns), array(2, patterns)

    def gradient():
        np.matmul(first, inputs, out=work)
        np.matmul(second, hidden, out=spare)
        np.matvec(hidden[:, None], outputs)
        np.matmul(second.mT, outputs, out=work)
        np.matmul(work, inputs.mT)

    def curvature():
        np.matmul(first, inputs, out=work)
        np.matmul(pair, hidden)
        np.matmul(second, hidden, out=spare)
        np.matmul(second, work, out=spare)

    def sigmoids(function):
        return lambda: (function(hidden, out=work), function(outputs, out=spare))

    calls = {
        "gradient": gradient,
        "curvature": curvature,
        "tanh": sigmoids(np.tanh),
        "exp": sigmoids(np.exp),
    }
    return {name: median_seconds(call, 500) / runs * 1e6 for name, call in calls.items()}


def main():
    grid = experiment_spec("published_grid") | {"seeds": SAMPLE_SEEDS}
    bare, rows = {dimension: bare_calls(dimension) for dimension in grid["dimension"]}, []
    for dimension in (8, 12, 18):
        spec = FIXED | {"dimension": dimension, "optimizer": "quickprop", "loss": "least_squares"}
        epoch, own = per_epoch(ours, runs_of(spec, BUILT_IN), BUILT_IN), bare[dimension]
        figures = (f"{each:.1f}" for each in (epoch, own["gradient"], own["tanh"], own["exp"]))
        ratios = (f"{epoch / (own['gradient'] + own[name]):.2f}×" for name in ("tanh", "exp"))
        rows.append([dimension, *figures, *ratios])
    header = [
        "dimension",
        "whole epoch",
        "matmul",
        "tanh",
        "exp",
        "over matmul + tanh",
        "over matmul + exp",
    ]
    show("Microseconds in Quickprop's inner loop", header, rows)

    # Every pass needs its products, and every gradient an exponential for each unit and pattern.
    floor = 0
    for dimension, own in bare.items():
        for optimizer in grid["optimizer"]:
            for loss in grid["loss"]:
                cell = grid | {"dimension": dimension, "optimizer": optimizer, "loss": loss}
                for _, run in train_runs(runs_of(cell, BUILT_IN), BUILT_IN):
                    floor += (run.epochs + 1) * (own["gradient"] + own["exp"])
                    floor += (run.evaluations - run.epochs - 1) * own["curvature"]
    seconds = floor / SAMPLE_SEEDS * 100 / 1e6
    print(f"For 100 seeds, matmul and exp alone take {seconds:.0f} core-seconds")
