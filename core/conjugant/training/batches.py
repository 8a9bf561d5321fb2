"""Mini-batches: each run goes through its training split in an order of its own."""

from collections.abc import Iterator, Sequence

import numpy as np

from conjugant.arrays import Array, Survivors
from conjugant.datasets.base import Split
from conjugant.training.scoring import Scorer
from conjugant.training.seeding import ORDER_STREAM, generator


class Batches:
    """`scorer` holds one batch after another of the splits that `whole` scores."""

    def __init__(
        self, whole: Scorer, splits: Sequence[Split], seeds: Sequence[int], size: int
    ) -> None:
        self.size, self.patterns = size, whole.network.patterns
        self.steps = -(-self.patterns // size)
        self.generators = [generator(seed, ORDER_STREAM) for seed in seeds]
        # The runs' splits lie end to end, unless all have the same one.
        sets = len(whole.targets)
        self.first = np.arange(len(splits))[:, None] % sets * self.patterns
        inputs, dtype = [split.inputs for split in splits[:sets]], whole.architecture.dtype
        self.inputs = _end_to_end(inputs, dtype)
        self.targets = _end_to_end(list(whole.targets.swapaxes(1, 2)), "float64")
        self.weights = None if whole.weights is None else whole.weights.reshape(-1, 1)
        outputs = whole.targets.shape[1]
        blanks = [Split(each.inputs[:size], targets=np.zeros((size, outputs))) for each in splits]
        self.scorer = Scorer(whole.architecture, blanks, blanks)

    def keep(self, survivors: Survivors) -> None:
        self.first = self.first[survivors.rows]
        self.generators = [self.generators[row] for row in survivors.rows]
        self.scorer.network.keep_rows(survivors.rows)

    def epoch(self) -> Iterator[None]:
        """Load each batch of one shuffled pass in turn. The last may be smaller."""
        order = np.array([each.permutation(self.patterns) for each in self.generators]) + self.first
        for start in range(0, self.patterns, self.size):
            rows = order[:, start : start + self.size]
            self.scorer.network.load_each(self.inputs.take(rows, axis=0))
            self.scorer.targets = _columns(self.targets, rows)
            self.scorer.weights = None if self.weights is None else _columns(self.weights, rows)
            yield


def _end_to_end(matrices: Sequence[Array], dtype: str) -> Array:
    """Row after row, since NumPy would copy any other order whenever it takes some rows."""
    if len(matrices) == 1:
        return np.ascontiguousarray(matrices[0], dtype)
    return np.array(matrices, dtype, order="C").reshape(-1, matrices[0].shape[1])


def _columns(by_pattern: Array, rows: Array) -> Array:
    return np.ascontiguousarray(by_pattern.take(rows, axis=0).swapaxes(1, 2))
