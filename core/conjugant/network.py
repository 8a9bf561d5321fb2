"""The products and hidden layers of a block of feed-forward networks.

Activities are (runs, units + 1, patterns) with a last row of ones, so that a layer and its bias
are one product. Each pass walks the block in tiles of runs whose scratch arrays stay in the cache.
No operation mixes runs, so a run's numbers do not depend on its tile or block.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from conjugant.activations import Activation
from conjugant.arrays import Array

TILE_BYTES = 400_000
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


class Layer:
    """One tile's views of one layer, made once: slicing would cost as much as a small product."""

    def __init__(
        self, below: Array, matrices: Array, nets: Array, units: Array | None, pair: Array
    ) -> None:
        self.below, self.below_transposed, self.below_each = below, below.mT, below[:, None]
        self.units = units  # None in the output layer
        self.matrix, self.gained_matrix, self.gradient, self.move = matrices
        self.incoming, self.outgoing = self.matrix[..., :-1], self.matrix[..., :-1].mT
        self.net, self.second, self.slope, self.spare = nets
        self.pair = pair  # see `derivatives`
        self.is_narrow = self.matrix.shape[1] <= FEW_ROWS


class Network:
    """Networks of one shape, each with its own inputs or all sharing one set.

    What a pass returns is a view, which holds until the next pass.
    """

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

        # The weights, the same times the gain, the gradient and a direction.
        shapes = layer_shapes(layers)
        self.vectors = np.empty((4, runs, sum(rows * fan_in for rows, fan_in in shapes)), dtype)
        self.matrices = split_layers(self.vectors, layers)
        self.pairs = [np.empty((runs, 2 * rows, fan_in - 1), dtype) for rows, fan_in in shapes]
        run_bytes = max(layers[1:]) * self.patterns * self.dtype.itemsize
        self.tile_size = min(runs, max(1, TILE_BYTES // run_bytes))
        self.scratch = [np.empty((4, self.tile_size, n, self.patterns), dtype) for n in hidden]
        self.outputs = np.zeros((4, runs, layers[-1], self.patterns), dtype)
        self.tiles = [self._tile(start) for start in range(0, runs, self.tile_size)]

    def _tile(self, start: int) -> list[Layer]:
        rows = slice(start, min(start + self.tile_size, self.runs))
        activities = [each if len(each) == 1 else each[rows] for each in self.activities]
        nets = [*(each[:, : rows.stop - start] for each in self.scratch), self.outputs[:, rows]]
        units = [*(each[:, :-1] for each in activities[1:]), None]
        parts = zip(activities, self.matrices, nets, units, self.pairs, strict=True)
        return [
            Layer(below, w[:, rows], net, own, pair[rows]) for below, w, net, own, pair in parts
        ]

    def keep_rows(self, rows: Array) -> None:
        """Keep these runs, copying only those that change place."""
        moved = np.flatnonzero(rows != np.arange(len(rows)))
        for state in (*self.activities, self.vectors[0]):
            if len(state) > 1:
                state[moved] = state[rows[moved]]
        self.runs, last = len(rows), (len(rows) - 1) // self.tile_size
        self.tiles[last:] = [self._tile(last * self.tile_size)]

    def forward(self, weights: Array) -> Array:
        """The output units' net inputs times the activation's gain. Keeps the hidden activities."""
        own = self.vectors[0, : self.runs]
        own[:] = weights
        np.multiply(own, self.activation.gain, out=self.vectors[1, : self.runs])
        for tile in self.tiles:
            for layer in tile:
                np.matmul(layer.gained_matrix, layer.below, out=layer.net)
                if layer.units is not None:
                    self.activation.apply(layer.net, layer.units)
        return self.outputs[0, : self.runs]

    def backward(self, output_delta: Array, offset: Array | float) -> Array:
        """The gradient at the last forward pass, from its derivatives by the output net inputs."""
        self.outputs[0, : self.runs] = output_delta
        for index, tile in enumerate(self.tiles):
            start, above = index * self.tile_size, tile[-1]
            shift = offset if isinstance(offset, float) else offset[start : start + self.tile_size]
            for layer in reversed(tile):
                delta = layer.net
                if layer.units is not None:
                    np.matmul(above.outgoing, above.net, out=delta)
                    delta *= self.activation.slope(layer.units, shift, layer.slope)
                if layer.is_narrow:
                    np.matvec(layer.below_each, delta, out=layer.gradient)
                else:
                    np.matmul(delta, layer.below_transposed, out=layer.gradient)
                above = layer
        return self.vectors[2, : self.runs]

    def derivatives(self, direction: Array) -> tuple[Array, Array]:
        """z′ and −z″/2 of the output net inputs z along `direction`.

        With z = Wh and the direction's matrix V: z′ = Vh + Wh′ and z″ = 2Vh′ + Wh″, and for
        h = f(z): h′ = f′z′ and h″ = f″z′² + f′z″. The inputs do not move. Carrying −z″/2 and
        −h″/2 spares a pass over the hidden units.
        """
        self.vectors[3, : self.runs] = direction
        # W above V, so that one product with h′ gives a term of each derivative.
        for pair, matrices in zip(self.pairs[1:], self.matrices[1:], strict=True):
            halves = (matrices[0, : self.runs, :, :-1], matrices[3, : self.runs, :, :-1])
            np.concatenate(halves, axis=1, out=pair[: self.runs])
        for tile in self.tiles:
            np.matmul(tile[0].move, tile[0].below, out=tile[0].net)
            for lower, layer in pairwise(tile):
                assert lower.units is not None
                slope = self.activation.slope(lower.units, 0.0, lower.slope)
                second = self.activation.bend(lower.units, lower.net, lower.spare)
                first = np.multiply(lower.net, slope, out=lower.net)
                second *= first
                if lower is not tile[0]:
                    second += np.multiply(lower.second, slope, out=lower.second)
                terms, width = layer.pair @ first, layer.net.shape[1]
                np.matmul(layer.move, layer.below, out=layer.net)
                layer.net += terms[:, :width]
                np.matmul(layer.incoming, second, out=layer.second)
                layer.second -= terms[:, width:]
        return self.outputs[0, : self.runs], self.outputs[1, : self.runs]
