"""A block of feed-forward networks, from their inputs to the output units' net inputs."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from conjugant.arrays import Array, Column, Mask, aligned, dense
from conjugant.compiled.products import OVERRUN, STRIP
from conjugant.network import kernels
from conjugant.network.activations import ACTIVATIONS
from conjugant.network.layers import layer_shapes

# The backward pass takes so many bytes of each unit's activities at a time, which stay in the
# cache. This decides the order of its sums, so changing it changes results.
CHUNK_BYTES = 2048


def _strips(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    items = math.prod(shape) * STRIP
    return aligned((items + OVERRUN,), dtype)[:items].reshape(*shape, STRIP)


class Network:
    """Networks of one shape, each with its own inputs or all sharing one set.

    Products and hidden units have the precision `dtype`. What goes in and comes out is double.
    `backward` and `derivatives` use the hidden activities of the last `forward`.
    """

    def __init__(
        self,
        layers: Sequence[int],
        activation: str,
        inputs: Sequence[Array],
        runs: int,
        dtype: DTypeLike,
        forward_only: bool = False,
    ) -> None:
        self.layers, self.dtype, self.forward_only = layers, np.dtype(dtype), forward_only
        self.size = sum(units * fan_in for units, fan_in in layer_shapes(layers))
        strips, widest = -(-len(inputs[0]) // STRIP), max(layers[1:]) + 1
        chunk = CHUNK_BYTES // (STRIP * self.dtype.itemsize)
        rows = sum(units + 1 for units in layers[1:-1])
        nets = rows if ACTIVATIONS[activation].needs_net else 0
        places = np.zeros((runs, 2), np.intp)
        places[:, 0] = np.arange(len(inputs))
        places[:, 1] = 0 if forward_only else np.arange(runs)
        self.layout = kernels.Layout(
            np.array(layers, np.intp),
            list(ACTIVATIONS).index(activation),
            _strips((len(inputs), strips, layers[0] + 1), dtype),
            _strips(
                (*((1, kernels.GROUP) if forward_only else (runs, strips)), rows + nets), dtype
            ),
            nets,
            places,
            np.empty((2, self.size), dtype),
            _strips((4, min(chunk, strips), widest), dtype),
        )
        self.layout.inputs[:, :, -1] = 1
        self._load(inputs[0][None] if len(inputs) == 1 else np.asarray(inputs))

    @property
    def runs(self) -> int:
        return len(self.layout.places)

    def load_each(self, inputs: Array) -> None:
        """Give each run new inputs, (runs, patterns, inputs), with no more patterns than before."""
        self.layout.places[:, 0] = np.arange(len(inputs))
        self._load(inputs)

    def _load(self, sets: Array) -> None:
        self.patterns = sets.shape[1]
        whole, rest = divmod(self.patterns, STRIP)
        strips = self.layout.inputs[: len(sets)].swapaxes(2, 3)  # (sets, strips, STRIP, inputs + 1)
        shape = len(sets), whole, STRIP, self.layers[0]
        strips[:, :whole, :, :-1] = sets[:, : whole * STRIP].reshape(shape)
        if rest:
            strips[:, whole, :rest, :-1], strips[:, whole, rest:, :-1] = sets[:, whole * STRIP :], 0

    def keep_rows(self, rows: Array) -> None:
        """Keep these runs alone, in this order. Their inputs and activities stay where they are."""
        self.layout = self.layout._replace(places=self.layout.places[rows])

    def forward(self, weights: Array) -> Array:
        """The output units' net inputs, (runs, outputs, patterns)."""
        net = np.empty((len(weights), self.layers[-1], self.patterns))
        kernels.forward(self.layout, self._vectors(weights), net)
        return net

    def backward(
        self, weights: Array, delta: Array, offsets: Column, onto: Array | None = None
    ) -> Array:
        """The gradient of the mean over patterns of Σ delta × net input, with `delta` held fixed.

        `offsets` are added to the hidden units' slopes. It is added `onto` an array, if any.
        """
        weights, delta = self._vectors(weights), dense(delta)
        assert delta.shape == (len(weights), self.layers[-1], self.patterns)
        assert len(offsets) == len(weights) and not self.forward_only
        gradient = np.zeros(weights.shape) if onto is None else self._vectors(onto)
        kernels.backward(self.layout, weights, delta, offsets, gradient)
        return gradient

    def derivatives(self, weights: Array, direction: Array, needed: Mask, orders: int = 2) -> Array:
        """The net inputs' derivatives along `direction`, (orders, runs, outputs, patterns).

        The first order alone is the product with their Jacobian.
        """
        weights, direction = self._vectors(weights), self._vectors(direction)
        assert len(needed) == len(weights) and not self.forward_only
        out = np.empty((orders, len(weights), self.layers[-1], self.patterns))
        kernels.derivatives(self.layout, weights, direction, needed, out)
        return out

    def _vectors(self, vectors: Array) -> Array:
        """Kernels check no bounds, and a plug-in may have made this array."""
        vectors, shape = dense(vectors), (len(self.layout.places), self.size)
        if vectors.shape != shape:
            raise ValueError(f"expected one vector for each run, {shape}, not {vectors.shape}")
        return vectors
