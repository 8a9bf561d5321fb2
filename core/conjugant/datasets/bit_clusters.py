import numpy as np

from conjugant.arrays import Array
from conjugant.components.parameters import integer, real
from conjugant.datasets.base import Data, Dataset, Shape, Split

TABLED_BITS = 16  # up to here, a table of all bit strings is quicker than sorting


class BitClusters(Dataset):
    """Random bit strings of two classes, each with noisy copies: Møller's first experiment
    (reconstructed).
    """

    name = "bit_clusters"
    centres_per_bit: int = integer(4, "Centres for each dimension.", ge=1, le=10**6)
    copies: int = integer(9, "Noisy copies of each centre.", le=10**6)
    flip: float = real(0.2, "Probability that a bit of a copy is flipped.", ge=0, le=1)

    def shape(self, dimension: int) -> Shape:
        return Shape(outputs=2, train=self.centres_per_bit * dimension * (self.copies + 1))

    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        centres, group = self.centres_per_bit * dimension, self.copies + 1
        bits = rng.random((centres, 1, dimension)) < 0.5
        labels = (rng.random(centres) < 0.5).astype(np.intp).repeat(group)
        flips = rng.random((centres, group, dimension), np.float32) < self.flip
        flips[:, 0] = False
        bits = (bits ^ flips).reshape(-1, dimension)

        # Equal patterns take the first one's class, or no network could get them all right.
        return Data(Split(bits.view(np.int8) * 2 - 1, labels[_first_equal(bits)]))


def _first_equal(bits: Array) -> Array:
    """For each row, the number of the first row with the same bits."""
    rows, width = bits.shape
    if width <= TABLED_BITS:
        keys, first = (
            (bits @ (1.0 * (1 << np.arange(width)))).astype(np.intp),
            np.full(2**width, rows),
        )
        np.minimum.at(first, keys, np.arange(rows))
    else:
        packed = np.packbits(bits, axis=1)
        strings = packed.view(f"S{packed.shape[1]}").ravel()
        _, first, keys = np.unique(strings, return_index=True, return_inverse=True)
    return first[keys]
