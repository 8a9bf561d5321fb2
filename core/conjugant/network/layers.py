"""How a network's weights lie in one flat vector."""

from collections.abc import Sequence
from itertools import pairwise

from conjugant.arrays import Array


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
