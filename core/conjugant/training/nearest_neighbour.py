"""The k-nearest-neighbour baseline, with k chosen on the validation split."""

import numpy as np

from conjugant.arrays import Array, dot, matmul
from conjugant.datasets.base import Data, Split
from conjugant.results.metrics import Baseline

CHOICES_OF_K = (1, 3, 5, 7, 9, 11, 15)
MOST_DISTANCES = 5_000_000  # past this the baseline would cost more than the training


def nearest_neighbour(data: Data) -> Baseline | None:
    """None for data without classes or all three splits, or with too many patterns."""
    train, validation, test = data.train, data.validation, data.test
    if not validation or not test or train.labels is None:
        return None
    if len(train.inputs) * max(len(validation.inputs), len(test.inputs)) > MOST_DISTANCES:
        return None
    choices = [k for k in CHOICES_OF_K if k <= len(train.inputs)]
    rates = _rates(train, validation, choices)
    best = int(np.argmax(rates))
    return Baseline(choices[best], _rates(train, test, [choices[best]])[0])


def _rates(train: Split, split: Split, choices: list[int]) -> list[float]:
    known, labels = train.inputs.astype(float), np.asarray(train.labels)
    # Squared distances, less a term that is the same along each row.
    distances = matmul(-2.0 * split.inputs, known.T)
    distances += dot(known, known).T
    # Of equally near patterns the first counts. A partition would leave that to the processor.
    rows = np.arange(len(distances))
    neighbours = np.empty((len(rows), choices[-1]), labels.dtype)
    for rank in range(choices[-1]):
        nearest = distances.argmin(axis=1)
        neighbours[:, rank], distances[rows, nearest] = labels[nearest], np.inf
    return [float(np.mean(_vote(neighbours[:, :k]) == split.labels)) for k in choices]


def _vote(neighbours: Array) -> Array:
    """The commonest label of each row. Of tied ones, the nearest wins."""
    support = (neighbours[:, :, None] == neighbours[:, None, :]).sum(axis=2)
    return neighbours[np.arange(len(neighbours)), support.argmax(axis=1)]
