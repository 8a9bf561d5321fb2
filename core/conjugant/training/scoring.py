"""A block of networks on one split of their data: outputs, error and correct rate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from conjugant.activations import Activation
from conjugant.arrays import Array
from conjugant.datasets.base import Split
from conjugant.losses.base import Fit
from conjugant.network import Network


class Scorer:
    def __init__(
        self,
        layers: Sequence[int],
        activation: Activation,
        splits: Sequence[Split],
        dtype: DTypeLike,
    ) -> None:
        runs = len(splits)
        if all(split is splits[0] for split in splits):
            splits = splits[:1]  # held once, and broadcast
        self.activation = activation
        self.network = Network(layers, activation, [s.inputs for s in splits], runs, dtype)
        self.classified = splits[0].labels is not None
        if self.classified:
            labels = np.stack([np.asarray(split.labels) for split in splits])[:, None]
            units = np.arange(layers[-1]) if layers[-1] > 1 else np.ones(1)
            own = labels == units[:, None]
        if splits[0].targets is None:
            self.targets = np.where(own, 1.0, activation.low)
        else:
            self.targets = np.array([np.asarray(split.targets).T for split in splits], float)
            self.targets = np.ascontiguousarray(self.targets)
        # The value between the two targets of a single output.
        self.midpoint = activation.midpoint
        if splits[0].targets is not None and self.classified:
            self.midpoint = (self.targets.min() + self.targets.max()) / 2
        if not self.classified:
            self.sides = np.empty((len(splits), 0))
        elif layers[-1] > 2:
            self.sides = np.where(own, np.inf, -np.inf).astype(dtype)
        else:  # +1 where the first output should be the higher one, or above the midpoint
            self.sides = np.where(own[:, 0], 1, -1).astype(dtype)

    def keep_rows(self, rows: Array) -> None:
        self.network.keep_rows(rows)
        if len(self.targets) > 1:
            self.targets, self.sides = self.targets[rows], self.sides[rows]

    def score(self, weights: Array, measures: Array, keep_net: bool = False) -> Fit:
        """Write each run's mean squared error and correct rate to the first two `measures`."""
        gained = self.network.forward(weights)
        runs, units, patterns = gained.shape
        net = gained.astype(float) / self.activation.gain if keep_net else None
        # Outputs that have saturated to the same number are still told apart by their net inputs.
        right = self._right(gained) if self.classified and units > 1 else None
        outputs = np.empty(gained.shape)
        self.activation.apply(gained, outputs)
        if self.classified and units == 1:
            right = (outputs[:, 0] - self.midpoint) * self.sides > 0
        errors = outputs - self.targets
        flat = errors.reshape(runs, -1)
        measures[:, 0] = np.vecdot(flat, flat) / (units * patterns)
        if right is not None:
            counts = np.bitwise_count(np.packbits(right, axis=1))
            measures[:, 1] = np.add.reduce(counts, axis=1, dtype=float) / patterns
        return Fit(outputs, errors, self.activation, net)

    def _right(self, gained: Array) -> Array:
        """Whether each pattern's own output is strictly the largest."""
        if gained.shape[1] == 2:
            lead = gained[:, 0] - gained[:, 1]
            lead *= self.sides
            return lead > 0 if self.activation.gain > 0 else lead < 0
        net = gained if self.activation.gain > 0 else -gained
        own = np.minimum(net, self.sides).max(axis=1)
        return own > np.minimum(net, -self.sides).max(axis=1)
