"""The products and hidden layers of a block of feed-forward networks.

Activities are (runs, units + 1, patterns) with a last row of ones, so that a layer and its bias
are one product. Each pass walks the block in tiles of runs whose scratch arrays stay in the cache.
No operation mixes runs, so a run's numbers do not depend on its tile or block.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from conjugant.arrays import HAS_AVX512, Array, Survivors, aligned
from conjugant.network.activations import Activation, Offset

TILE_BYTES = 400_000
# Up to this many rows, one matrix-vector product a row beats BLAS's packed matrix product. With
# AVX-512, OpenBLAS does not pack small matrices.
FEW_ROWS = 0 if HAS_AVX512 else 2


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
        self, below: Array, matrices: Array, nets: Array, units: Array, pair: Array, terms: Array
    ) -> None:
        self.units = units  # the gained net inputs, and in a hidden layer then the outputs
        self.matrix, self.gained_matrix, self.gradient, self.move = matrices
        self.incoming, self.outgoing = self.matrix[..., :-1], self.matrix[..., :-1].mT
        self.delta = self.first = nets[0]  # a backward pass and `derivatives` take turns
        self.second, self.slope, self.bent = nets[1:]

        width = units.shape[1]
        self.times: np.ufunc = np.vecmat if width <= FEW_ROWS else np.matmul
        self.as_operand = np.s_[:, None] if width <= FEW_ROWS else ...
        self.below, self.below_transposed = below[self.as_operand], below[self.as_operand].mT

        # W above V, so that one product with h′ gives a term of each derivative.
        self.pair, self.terms, self.incoming_move = pair, terms, self.move[..., :-1]
        self.pair_halves = pair[:, :width], pair[:, width:]
        self.term_halves = terms[:, :width], terms[:, width:]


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
        self.gain = np.array(activation.gain, dtype)
        self.activities = [aligned((len(inputs), layers[0] + 1, self.patterns), dtype)]
        for slot, matrix in zip(self.activities[0], inputs, strict=True):
            slot[:-1] = matrix.T
        hidden = layers[1:-1]
        self.activities += [aligned((runs, units + 1, self.patterns), dtype) for units in hidden]
        for activity in self.activities:
            activity[:, -1] = 1

        size = sum(rows * fan_in for rows, fan_in in layer_shapes(layers))
        self.vectors = np.empty((4, runs, size), dtype)
        self.matrices = split_layers(self.vectors, layers)
        run_bytes = max(layers[1:]) * self.patterns * self.dtype.itemsize
        self.tile_size = tile = min(runs, max(1, TILE_BYTES // run_bytes))
        self.scratch = [aligned((4, tile, units, self.patterns), dtype) for units in hidden]
        self.outputs = aligned((4, runs, layers[-1], self.patterns), dtype)
        self.pairs = [np.empty((tile, 2 * units, n), dtype) for n, units in pairwise(layers)]
        self.terms = [aligned((tile, 2 * units, self.patterns), dtype) for units in layers[1:]]
        self.tiles: list[list[Layer]] = []
        self._make_views(0)

    def _make_views(self, first_tile: int) -> None:
        self.weights, self.gained, self.gradient, self.direction = self.vectors[:, : self.runs]
        self.moves = self.outputs[:2, : self.runs]
        self.net = self.moves[0]
        starts = range(first_tile * self.tile_size, self.runs, self.tile_size)
        self.tiles[first_tile:] = map(self._tile, starts)

    def _tile(self, start: int) -> list[Layer]:
        count = min(self.tile_size, self.runs - start)
        rows = slice(start, start + count)
        activities = [each if len(each) == 1 else each[rows] for each in self.activities]
        nets = [*(each[:, :count] for each in self.scratch), self.outputs[:, rows]]
        units = [*(each[:, :-1] for each in activities[1:]), self.net[rows]]
        matrices = [each[:, rows] for each in self.matrices]
        pairs, terms = ([each[:count] for each in kind] for kind in (self.pairs, self.terms))
        return list(map(Layer, activities, matrices, nets, units, pairs, terms))

    def keep(self, survivors: Survivors) -> None:
        for state in (*self.activities, self.weights):
            survivors.compact(state)
        self.runs = len(survivors.rows)
        self._make_views((self.runs - 1) // self.tile_size)

    def forward(self, weights: Array) -> Array:
        """The output units' net inputs times the activation's gain. Keeps the hidden activities."""
        self.weights[...] = weights
        np.multiply(self.weights, self.gain, self.gained)
        for tile in self.tiles:
            for layer in tile:
                layer.times(layer.gained_matrix, layer.below, layer.units)
                if layer is not tile[-1]:
                    self.activation.apply(layer.units)
        return self.net

    def backward(self, output_delta: Array, offset: Offset) -> Array:
        """The gradient at the last forward pass, from its derivatives by the output net inputs."""
        self.net[...] = output_delta.reshape(self.net.shape)
        for index, tile in enumerate(self.tiles):
            start, above = index * self.tile_size, None
            shift = offset if isinstance(offset, float) else offset[start : start + self.tile_size]
            for layer in reversed(tile):
                if above:
                    np.matmul(above.outgoing, above.delta, layer.delta)
                    layer.delta *= self.activation.slope(layer.units, layer.slope, shift)
                layer.times(layer.delta, layer.below_transposed, layer.gradient)
                above = layer
        return self.gradient

    def derivatives(self, direction: Array) -> Array:
        """z′ and −z″/2 of the output net inputs z along `direction`, stacked.

        With z = Wh and the direction's matrix V: z′ = Vh + Wh′ and z″ = 2Vh′ + Wh″, and for
        h = f(z): h′ = f′z′ and h″ = f″z′² + f′z″. The inputs do not move. Carrying −z″/2 and
        −h″/2 spares a pass over the hidden units.
        """
        self.direction[...] = direction
        for tile in self.tiles:
            lowest = tile[0]
            lowest.times(lowest.move, lowest.below, lowest.first)
            if len(tile) == 1:
                lowest.second[...] = 0
            for lower, layer in pairwise(tile):
                slope = self.activation.slope(lower.units, lower.slope)
                second = self.activation.bend(lower.units, lower.first, lower.bent)
                lower.first *= slope
                second *= lower.first
                if lower is not lowest:
                    second += np.multiply(lower.second, slope, lower.second)
                layer.pair_halves[0][...] = layer.incoming
                layer.pair_halves[1][...] = layer.incoming_move
                np.matmul(layer.pair, lower.first, layer.terms)
                layer.times(layer.move, layer.below, layer.first)
                layer.first += layer.term_halves[0]
                layer.times(layer.incoming, second[layer.as_operand], layer.second)
                layer.second -= layer.term_halves[1]
        return self.moves
