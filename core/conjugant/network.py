"""The products and hidden layers of a block of feed-forward networks.

Activities are (runs, units + 1, patterns) with a last row of ones, so that a layer and its bias
are one product. Each pass walks the block in tiles of runs whose scratch arrays stay in the cache.
No operation mixes runs, so a run's numbers do not depend on its tile or block.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from conjugant.activations import Activation
from conjugant.arrays import Array

TILE_BYTES = 160_000
# Up to this many rows, one matrix-vector product a row beats BLAS's packed matrix product.
FEW_ROWS = 2


def layer_shapes(layers: Sequence[int]) -> list[tuple[int, int]]:
    """One matrix a layer, one row a unit: its incoming weights and then its bias."""
    return [(units, inputs + 1) for inputs, units in pairwise(layers)]


def split_layers(weights: Array, layers: Sequence[int]) -> list[Array]:
    """Views of flat weight vectors as their layers' matrices."""
    matrices, start = [], 0
    for units, fan_in in layer_shapes(layers):
        stop = start + units * fan_in
        matrices.append(weights[..., start:stop].reshape(*weights.shape[:-1], units, fan_in))
        start = stop
    return matrices


class Network:
    """Networks of one shape, each with its own inputs or all sharing one set."""

    def __init__(
        self,
        layers: Sequence[int],
        activation: Activation,
        inputs: Sequence[Array],
        runs: int,
        dtype: DTypeLike,
    ) -> None:
        self.layers, self.activation, self.dtype = layers, activation, np.dtype(dtype)
        self.runs, self.patterns = runs, len(inputs[0])
        self.activities = [np.empty((len(inputs), layers[0] + 1, self.patterns), dtype)]
        for slot, matrix in zip(self.activities[0], inputs, strict=True):
            slot[:-1] = matrix.T
        hidden = layers[1:-1]
        self.activities += [np.empty((runs, units + 1, self.patterns), dtype) for units in hidden]
        for activity in self.activities:
            activity[:, -1] = 1
        run_bytes = max(layers[1:]) * self.patterns * self.dtype.itemsize
        self.tile = min(runs, max(1, TILE_BYTES // run_bytes))
        self.scratch = [np.empty((4, self.tile, units, self.patterns), dtype) for units in hidden]
        self.weights = np.empty((runs, 0), dtype)

    def keep_rows(self, rows: Array) -> None:
        """Keep these runs, copying only those that change place."""
        moved = np.flatnonzero(rows != np.arange(len(rows)))
        for index, activity in enumerate(self.activities):
            if len(activity) > 1:
                activity[moved] = activity[rows[moved]]
                self.activities[index] = activity[: len(rows)]
        self.weights, self.runs = self.weights[rows], len(rows)

    def _tiles(self) -> Iterator[tuple[slice, list[Array], list[Array]]]:
        for start in range(0, self.runs, self.tile):
            rows = slice(start, start + self.tile)
            size = min(self.tile, self.runs - start)
            yield (
                rows,
                [each if len(each) == 1 else each[rows] for each in self.activities],
                [each[:, :size] for each in self.scratch],
            )

    def _output_array(self) -> Array:
        return np.empty((self.runs, self.layers[-1], self.patterns), self.dtype)

    def forward(self, weights: Array) -> Array:
        """The output units' net inputs times the activation's gain. Keeps the hidden activities."""
        self.weights = weights.astype(self.dtype)
        *hidden, last = split_layers(self.weights * self.activation.gain, self.layers)
        gained = self._output_array()
        for rows, activities, scratch in self._tiles():
            for layer, matrix in enumerate(hidden):
                net = np.matmul(matrix[rows], activities[layer], out=scratch[layer][0])
                self.activation.apply(net, activities[layer + 1][:, :-1])
            np.matmul(last[rows], activities[-1], out=gained[rows])
        return gained

    def backward(self, output_delta: Array, offset: Array | float) -> Array:
        """The gradient at the last forward pass, from its derivatives by the output net inputs."""
        matrices = split_layers(self.weights, self.layers)
        gradient = np.empty_like(self.weights)
        parts = split_layers(gradient, self.layers)
        for rows, activities, scratch in self._tiles():
            delta = output_delta[rows]
            shift = offset if isinstance(offset, float) else offset[rows].astype(self.dtype)
            for layer in reversed(range(len(matrices))):
                below, part = activities[layer], parts[layer][rows]
                if part.shape[1] <= FEW_ROWS:
                    np.matvec(below[:, None], delta, out=part)
                else:
                    np.matmul(delta, below.mT, out=part)
                if layer:
                    work = scratch[layer - 1]
                    delta = np.matmul(matrices[layer][rows, :, :-1].mT, delta, out=work[0])
                    delta *= self.activation.slope(below[:, :-1], shift, work[1])
        return gradient

    def derivatives(self, direction: Array) -> tuple[Array, Array]:
        """First and second derivatives of the output net inputs along `direction`.

        With z = Wh and the direction's matrix V: z′ = Vh + Wh′ and z″ = 2Vh′ + Wh″, and for
        h = f(z): h′ = f′z′ and h″ = f″z′² + f′z″. The inputs do not move.
        """
        matrices = split_layers(self.weights, self.layers)
        moves = split_layers(direction.astype(self.dtype), self.layers)
        first, second = self._output_array(), self._output_array()
        if len(matrices) == 1:
            return np.matmul(moves[0], self.activities[0], out=first), np.zeros_like(second)
        # W above 2V, so that one product with h′ gives a term of each derivative.
        stacked = [
            np.concatenate((matrix[..., :-1], 2 * move[..., :-1]), axis=1)
            for matrix, move in zip(matrices[1:], moves[1:], strict=True)
        ]
        for rows, activities, scratch in self._tiles():
            net_1 = np.matmul(moves[0][rows], activities[0], out=scratch[0][0])
            net_2 = None
            for layer in range(1, len(matrices)):
                work, units = scratch[layer - 1], activities[layer][:, :-1]
                slope = self.activation.slope(units, 0.0, work[1])
                units_2 = self.activation.bend(units, net_1, work[2])
                units_1 = np.multiply(net_1, slope, out=net_1)
                units_2 *= units_1
                if net_2 is not None:
                    units_2 += np.multiply(net_2, slope, out=net_2)
                is_last, width = layer == len(matrices) - 1, self.layers[layer + 1]
                net_1, net_2 = (first[rows], second[rows]) if is_last else scratch[layer][::3]
                terms = stacked[layer - 1][rows] @ units_1
                np.matmul(moves[layer][rows], activities[layer], out=net_1)
                net_1 += terms[:, :width]
                np.matmul(matrices[layer][rows, :, :-1], units_2, out=net_2)
                net_2 += terms[:, width:]
        return first, second
