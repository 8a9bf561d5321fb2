"""A block of networks on one split of their data: outputs, error and correct rate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from conjugant.activations import Activation
from conjugant.arrays import ZERO, Array, Mask, Survivors, constant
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
            labels = np.array([split.labels for split in splits])[:, None]
            units = np.arange(layers[-1]) if layers[-1] > 1 else np.ones(1)
            own = labels == units[:, None]
        if splits[0].targets is None:
            self.targets = np.where(own, 1.0, activation.low)
        else:
            self.targets = np.array([np.asarray(split.targets).T for split in splits], float)
            self.targets = np.ascontiguousarray(self.targets)
        # The value between the two targets of a single output.
        self.midpoint = np.array(activation.midpoint)
        if splits[0].targets is not None and self.classified:
            self.midpoint = (self.targets.min() + self.targets.max()) / 2
        if not self.classified:
            self.sides = np.empty((len(splits), 0))
        elif layers[-1] > 2:
            self.sides = np.where(own, np.inf, -np.inf).astype(dtype)
        else:  # +1 where the first output should be the higher one, or above the midpoint
            self.sides = np.where(own[:, 0], 1, -1).astype(dtype if layers[-1] == 2 else float)

    def keep(self, survivors: Survivors) -> None:
        self.network.keep(survivors)
        self.targets, self.sides = survivors.compact(self.targets), survivors.compact(self.sides)

    def score(self, weights: Array, right: Array, keep_net: bool = False) -> Fit:
        """The fit at these weights. Each run's number of right patterns is written to `right`."""
        gained = self.network.forward(weights)
        net = gained.astype(float) / self.activation.gain if keep_net else None
        # Outputs that have saturated to the same number are still told apart by their net inputs.
        marks = self._own_is_largest(gained) if self.classified and gained.shape[1] > 1 else None
        outputs = self.activation.apply(gained, double=True)
        if self.classified:
            if marks is None:
                marks = (outputs[:, 0] - self.midpoint) * self.sides > ZERO
            ones = marks.astype(float)
            np.vecdot(ones, ones, right)  # quicker than a sum along an axis
        return Fit(outputs, outputs - self.targets, self.activation, net)

    def _own_is_largest(self, gained: Array) -> Mask:
        """Whether each pattern's own output is strictly the largest."""
        if gained.shape[1] == 2:
            lead = gained[:, 0] - gained[:, 1]
            lead *= self.sides
            zero = constant(0, lead.dtype)
            return lead > zero if self.activation.gain > 0 else lead < zero
        net = gained if self.activation.gain > 0 else -gained
        own = np.minimum(net, self.sides).max(axis=1)
        return own > np.minimum(net, -self.sides).max(axis=1)
