"""A block of networks on one split of their data: outputs, errors and correct patterns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conjugant.arrays import Array, Column, Survivors, fused, total
from conjugant.datasets.base import Split
from conjugant.losses.base import Fit
from conjugant.network.kernels import count_correct
from conjugant.network.outputs import Output, Softmax
from conjugant.network.passes import Network


@dataclass(frozen=True)
class Architecture:
    layers: Sequence[int]
    activation: str  # of the hidden units
    output: Output
    dtype: str


class Score(NamedTuple):
    fit: Fit
    correct: Column  # patterns; 0 where there are no classes
    largest_error: Column


@fused
def _count_on_own_side(outputs: Array, labels: Array, threshold: Column) -> Column:
    return total(np.where(labels == 1, outputs > threshold, outputs < threshold))


class Scorer:
    def __init__(
        self,
        architecture: Architecture,
        splits: Sequence[Split],
        training: Sequence[Split],
        forward_only: bool = False,
        balanced: bool = False,
    ) -> None:
        """`training` has each run's training split, whose targets tell the classes apart, and
        whose classes give the weights if they are `balanced`.
        """
        self.architecture, self.output = architecture, architecture.output
        runs, layers = len(splits), architecture.layers
        if all(split is splits[0] for split in splits):
            splits = splits[:1]  # held once, for all runs
        inputs, training = [split.inputs for split in splits], training[: len(splits)]
        self.network = Network(
            layers, architecture.activation, inputs, runs, architecture.dtype, forward_only
        )
        self.classified = splits[0].labels is not None
        # (runs or 1, 1, patterns)
        self.labels = np.array([[each.labels if self.classified else []] for each in splits], float)
        if splits[0].targets is None or (self.classified and isinstance(self.output, Softmax)):
            own = self.labels == (np.arange(layers[-1])[:, None] if layers[-1] > 1 else 1)
            self.targets, thresholds = np.where(own, 1.0, self.output.low), [self.output.midpoint]
        else:
            targets = [np.asarray(split.targets).T for split in splits]
            self.targets = np.array(targets, float, order="C")
            seen = (np.asarray(split.targets) for split in training)
            thresholds = [(each.min() + each.max()) / 2 for each in seen]
        self.thresholds = np.array(thresholds, float)  # between a single output's two targets
        self.weights = None
        if balanced:
            self.weights = np.array(list(map(_balancing, splits, training)))[:, None]

    def keep(self, survivors: Survivors) -> None:
        self.network.keep_rows(survivors.rows)
        self.labels, self.targets, self.thresholds = map(
            survivors.compact, (self.labels, self.targets, self.thresholds)
        )
        if self.weights is not None and len(self.weights) > 1:
            self.weights = self.weights[survivors.rows]

    def score(self, weights: Array, keep_net: bool = False) -> Score:
        net = self.network.forward(weights)
        outputs, errors, squares, largest_error = self.output.score(net, self.targets)
        correct = np.zeros((len(net), 1, 1))
        if self.classified and net.shape[1] == 1:
            correct = _count_on_own_side(outputs, self.labels, self.thresholds)
        elif self.classified:
            # Outputs that have saturated to the same number still differ in their net inputs.
            count_correct(net, self.labels, correct)
        fit = Fit(outputs, errors, self.output, net if keep_net else None, squares, self.weights)
        return Score(fit, correct, largest_error)


def _balancing(split: Split, training: Split) -> Array:
    """Each pattern's weight. In training they average 1, and each class has the same sum."""
    labels, known = (np.asarray(each.labels, int) for each in (split, training))
    counts = np.bincount(known, minlength=labels.max() + 1)
    return (len(known) / np.count_nonzero(counts) / np.maximum(counts, 1))[labels]
