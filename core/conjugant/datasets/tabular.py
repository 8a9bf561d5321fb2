"""What uploaded and bundled tables share: their splits, preparation and defaults."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from conjugant.arrays import Array
from conjugant.components.parameters import real
from conjugant.datasets.base import Data, Dataset, Shape, Split
from conjugant.errors import InvalidInput
from conjugant.tables.preparation import Preparation, split_rows, split_sizes
from conjugant.tables.table import Table


class Tabular(Dataset):
    """A table that each seed splits anew, and that is prepared from its training rows alone."""

    # As `Table.describe` gives it. Its rows, inputs, classes and class_counts settle a spec.
    description: ClassVar[Mapping[str, Any]]
    validation: float = real(0.2, "Share of the rows for validation.", ge=0, lt=1)
    test: float = real(0.2, "Share of the rows for the test.", ge=0, lt=1)

    @classmethod
    @abstractmethod
    def load(cls) -> Table: ...

    def default_dimension(self) -> int:
        return int(self.description["inputs"])

    def defaults(self, dimension: int) -> dict[str, Any]:
        """Chosen by measurement; see `benchmarks/defaults.py`."""
        shape = self.shape(dimension)
        regression = {"output": "linear", "loss": "least_squares"}
        return ({"loss": "cross_entropy"} if shape.classified else regression) | {
            "hidden": 64,
            "activation": "relu",
            "init": {"name": "he", "scale": 0.3},
            # A standard normal prior on the weights, which counts for less beside more rows.
            "weight_decay": float(f"{1 / shape.train:.2g}"),
            "best_epoch_by": "error",
        }

    def shape(self, dimension: int) -> Shape:
        if dimension != self.default_dimension():
            message = f"{self.name} has {self.default_dimension()} inputs; leave dimension out"
            raise InvalidInput(message, "dimension")
        counts = [self.description["class_counts"][each] for each in self.description["classes"]]
        sizes = split_sizes(counts or [self.description["rows"]], self.validation, self.test)
        return Shape(len(counts) or 1, *sizes, classified=bool(counts))

    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        table = self.load()
        train, validation, test = split_rows(table, rng, self.validation, self.test)
        preparation = Preparation.fit(table, train)
        scale, shift = 1.0, 0.0
        if not table.classes:
            seen = table.labels[train]
            scale, shift = float(seen.std()) if np.ptp(seen) else 1.0, float(seen.mean())

        def split(rows: Array) -> Split:
            inputs = preparation.transform(table, rows)
            if table.classes:
                return Split(inputs, table.labels[rows])
            return Split(inputs, targets=(table.labels[rows, None] - shift) / scale)

        return Data(
            split(train),
            split(validation) if len(validation) else None,
            split(test) if len(test) else None,
            preparation,
            preparation.labels if table.classes else None,
            scale,
            shift,
            {"train": train, "validation": validation, "test": test},
        )
