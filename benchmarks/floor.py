"""How far the inner loop is from its bare NumPy calls."""

import numpy as np

from benchmarks.contenders import runs_of
from benchmarks.report import median_seconds, show
from benchmarks.width import FIXED, ours, per_epoch
from conjugant.arrays import aligned
from conjugant.network.passes import FEW_ROWS
from conjugant.spec.built_in import BUILT_IN


def bare_calls(dimension, runs=4):
    """Microseconds for a gradient's products and sigmoids, on arrays that are in the cache."""
    rng, patterns = np.random.default_rng(0), 40 * dimension

    def array(*shape):
        made = aligned((runs, *shape), np.float32)
        made[...] = rng.normal(size=made.shape)
        return made

    inputs, first = array(dimension + 1, patterns), array(dimension, dimension + 1)
    hidden, work = array(dimension, patterns), array(dimension, patterns)
    second, outputs, spare = array(2, dimension), array(2, patterns), array(2, patterns)

    times, operand = (np.vecmat, hidden[:, None]) if FEW_ROWS else (np.matmul, hidden)

    def products():
        np.matmul(first, inputs, out=work)
        times(second, operand, out=spare)
        times(outputs, operand.mT)
        np.matmul(second.mT, outputs, out=work)
        np.matmul(work, inputs.mT)

    def sigmoids(function):
        return lambda: (function(hidden, out=work), function(outputs, out=spare))

    calls = (products, sigmoids(np.tanh), sigmoids(np.exp))
    return [median_seconds(call, 500) / runs * 1e6 for call in calls]


def main():
    rows = []
    for dimension in (8, 12, 18):
        spec = FIXED | {"dimension": dimension, "optimizer": "quickprop", "loss": "least_squares"}
        epoch = per_epoch(ours, runs_of(spec), BUILT_IN)
        products, *sigmoids = bare_calls(dimension)
        figures = (f"{each:.1f}" for each in (epoch, products, *sigmoids))
        rows.append([dimension, *figures, *(f"{epoch / (products + s):.2f}×" for s in sigmoids)])
    header = [
        "dimension",
        "whole",
        "matmul",
        "tanh",
        "exp",
        "over matmul + tanh",
        "over matmul + exp",
    ]
    show("Microseconds in Quickprop's epoch", header, rows)
