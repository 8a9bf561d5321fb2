"""The estimate by which a run is refused holds what the run really takes."""

import tracemalloc

import pytest

from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.size import size_of
from conjugant.training import blocks
from tests.support.training import runs_of

ENCODER = {"dataset": "encoder", "dimension": 400}
PARITY = {"dataset": "parity", "loss": "least_squares"}
BATCHES = {"optimizer": "adam", "batch_size": 200}


@pytest.mark.parametrize(
    "spec",
    [
        ENCODER | {"loss": "min_variance"},
        ENCODER | {"loss": "min_variance", "optimizer": "levenberg_marquardt"},
        ENCODER | {"loss": "min_variance"} | BATCHES,
        ENCODER | {"loss": "exponential", "precision": "double"},
        PARITY | {"dimension": 4, "hidden": "400x400", "optimizer": "lbfgs"},
        PARITY | {"dimension": 4, "hidden": "400x400", "optimizer": "muon"},
        PARITY | {"dimension": 13, "hidden": 200, "activation": "gelu"},
        PARITY | {"dimension": 15, "hidden": 2} | BATCHES,
        {"dataset": "digits", "hidden": 1000, "activation": "gelu"} | BATCHES,
    ],
    ids=str,
)
def test_the_estimate_is_above_the_peak_and_near_it(spec):
    runs = runs_of(seeds=1, max_epochs=3, **spec)
    list(blocks.train_runs(runs, BUILT_IN))  # loads the kernels
    blocks._recent_data.clear()
    tracemalloc.start()
    list(blocks.train_runs(runs, BUILT_IN))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < size_of(runs[0].config, BUILT_IN).peak_bytes(runs[0].config) < 3 * peak
