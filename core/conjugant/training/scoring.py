"""A block of networks on one split of their data: outputs, error and correct rate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from conjugant.arrays import ZERO, Array, Mask, Survivors, constant
from conjugant.datasets.base import Split
from conjugant.losses.base import Fit
from conjugant.network.activations import Activation
from conjugant.network.passes import Network


class Scorer:
    def __init__(
        self,
        layers: Sequence[int],
        activation: Activation,
        splits: Sequence[Split],
        training: Sequence[Split],
        dtype: DTypeLike,
    ) -> None:
        """`training` has each run's training split, whose targets tell the classes apart."""
        runs, units = len(splits), layers[-1]
        if all(split is splits[0] for split in splits):
            splits = splits[:1]  # held once, and broadcast
        self.activation = activation
        self.network = Network(layers, activation, [s.inputs for s in splits], runs, dtype)
        self.classified = splits[0].labels is not None
        if self.classified:
            labels = np.array([split.labels for split in splits])[:, None]
            own = labels == (np.arange(units)[:, None] if units > 1 else 1)
        if splits[0].targets is None:
            self.targets, midpoints = np.where(own, 1.0, activation.low), [activation.midpoint]
        else:
            targets = [np.asarray(split.targets).T for split in splits]
            self.targets = np.array(targets, float, order="C")
            seen = (np.asarray(split.targets) for split in training[: len(splits)])
            midpoints = [(each.min() + each.max()) / 2 for each in seen]
        # Between the two targets of a single output.
        self.midpoint = np.array(midpoints, float)[:, None, None]
        if not self.classified:
            self.sides = np.empty((len(splits), 0))
        elif units > 2:  # the least of these and a net input keeps the own one, or the others
            infinity = np.array(np.inf, dtype)
            self.sides = np.where(np.stack((own, ~own), 1), infinity, -infinity)
        elif units == 2:  # the sign that the first gained net input's lead should have
            self.sides = np.sign(np.where(own[:, 0], 1, -1) * activation.gain).astype(dtype)
        else:  # the side of the midpoint on which the output should lie
            self.sides = np.where(own, 1.0, -1.0)

    def keep(self, survivors: Survivors) -> None:
        self.network.keep(survivors)
        self.midpoint = survivors.compact(self.midpoint)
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
                marks = ((outputs - self.midpoint) * self.sides > ZERO)[:, 0]
            ones = marks.astype(float)
            np.vecdot(ones, ones, right)  # quicker than a sum along an axis
        return Fit(outputs, outputs - self.targets, self.activation, net)

    def _own_is_largest(self, gained: Array) -> Mask:
        """Whether each pattern's own output is strictly the largest."""
        if gained.shape[1] == 2:
            lead = gained[:, 0] - gained[:, 1]
            lead *= self.sides
            return lead > constant(0, lead.dtype)
        net = gained if self.activation.gain > 0 else -gained
        own_and_rival = np.maximum.reduce(np.minimum(net[:, None], self.sides), 2)
        return own_and_rival[:, 0] > own_and_rival[:, 1]
