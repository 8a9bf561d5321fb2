"""For each spec on stdin, the processor seconds of one epoch of one run, setting up included.

It runs under this version and under bd78c83.
"""

import json
import sys
import time

import numpy as np

from conjugant import Data, Dataset, Shape, Split, integer
from conjugant.spec.grid import expand
from conjugant.training.blocks import Run, data_for, train_runs

try:
    from conjugant.spec.built_in import BUILT_IN
except ImportError:
    from conjugant.catalog import BUILT_IN


class Random(Dataset):
    name = "random"
    patterns = integer(1, "Training patterns.")
    outputs = integer(1, "Output units.")

    def shape(self, dimension):
        return Shape(self.outputs, self.patterns)

    def generate(self, dimension, rng):
        inputs = rng.random((self.patterns, dimension), np.float32) - 0.5
        return Data(Split(inputs, rng.integers(max(self.outputs, 2), size=self.patterns)))


if __name__ == "__main__":
    catalog = BUILT_IN.extended([Random])
    for line in sys.stdin:
        [cell] = expand(json.loads(line), catalog).cells
        runs = [Run(cell.config, seed) for seed in cell.seeds]
        for run in runs:
            data_for(run, catalog)
        started = time.process_time()
        epochs = sum(result.epochs for _, result in train_runs(runs, catalog))
        print((time.process_time() - started) / epochs, flush=True)
