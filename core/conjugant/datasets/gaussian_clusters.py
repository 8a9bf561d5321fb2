from typing import Any

import numpy as np

from conjugant.arrays import Array, dot, matmul
from conjugant.components.parameters import integer, real
from conjugant.datasets.base import Data, Dataset, Shape, Split, standard_normal
from conjugant.errors import InvalidInput

WIDEST_NOISE = 16.0  # far past where clipping has put every point in a corner


class GaussianClusters(Dataset):
    """Overlapping clusters in the unit cube, in equal thirds for training, validation and test:
    Møller's second experiment (reconstructed).
    """

    name = "gaussian_clusters"
    centres: int = integer(20, "Cluster centres.", ge=2, le=200)
    distortions: int = integer(50, "Patterns around each centre.", ge=2, le=10**4)
    classes: int = integer(4, "Classes, dealt evenly over the centres.", ge=2, le=200)
    overlap: float = real(
        0.04, "Share of the patterns nearer another centre than their own.", ge=0, le=0.4
    )

    def default_dimension(self) -> int:
        return 10

    def defaults(self, dimension: int) -> dict[str, Any]:
        return {"hidden": dimension, "init": {"name": "uniform", "scale": 0.25}}

    def shape(self, dimension: int) -> Shape:
        if self.classes > self.centres:
            raise InvalidInput(f"{self.classes} classes need as many centres", "dataset.centres")
        patterns = self.centres * self.distortions
        third = patterns // 3
        return Shape(self.classes, patterns - 2 * third, third, third)

    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        centres = rng.random((self.centres, dimension))
        own = rng.permutation(np.arange(self.centres).repeat(self.distortions))
        noise = standard_normal(rng, (len(own), dimension))
        points = np.clip(centres[own] + self._width(centres, own, noise) * noise, 0, 1)
        shape = self.shape(dimension)
        cuts = [shape.train, shape.train + shape.validation]
        inputs, labels = np.split(2 * points - 1, cuts), np.split(own % self.classes, cuts)
        train, validation, test = map(Split, inputs, labels)
        return Data(train, validation, test)

    def _width(self, centres: Array, own: Array, noise: Array) -> float:
        """Bisect for a width of this very noise that gives the stated overlap."""
        wanted, low, high = round(self.overlap * len(own)), 0.0, WIDEST_NOISE
        home, half_squares = centres[own].T.copy(), dot(centres, centres) / 2
        noise = noise.T.copy()
        for _ in range(40):
            width = (low + high) / 2
            closeness = matmul(centres, np.clip(home + width * noise, 0, 1)) - half_squares
            strays = np.count_nonzero(closeness.argmax(axis=0) != own)
            if strays == wanted:
                break
            low, high = (width, high) if strays < wanted else (low, width)
        return width
