"""A user's table as a data set."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from conjugant.components.parameters import real
from conjugant.datasets.base import Data, Dataset, Shape, Split
from conjugant.errors import InvalidInput
from conjugant.tables.preparation import Preparation, split_rows, split_sizes
from conjugant.tables.table import Table


class Uploaded(Dataset):
    """An uploaded table, split by class and prepared from its training rows alone."""

    description: ClassVar[Mapping[str, Any]]
    table: ClassVar[Table | None]  # only where runs train; elsewhere its description is enough
    validation: float = real(0.2, "Share of the rows for validation.", ge=0, lt=1)
    test: float = real(0.2, "Share of the rows for the test.", ge=0, lt=1)

    def default_dimension(self) -> int:
        return int(self.description["inputs"])

    def defaults(self, dimension: int) -> dict[str, Any]:
        return {"hidden": 32, "init": "fan_in"}

    def shape(self, dimension: int) -> Shape:
        if dimension != self.default_dimension():
            message = f"{self.name} has {self.default_dimension()} inputs; leave dimension out"
            raise InvalidInput(message, "dimension")
        counts = [self.description["class_counts"][each] for each in self.description["classes"]]
        return Shape(len(counts), *split_sizes(counts, self.validation, self.test))

    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        table = self.table
        assert table is not None
        train, *held_out = split_rows(table, rng, self.validation, self.test)
        preparation = Preparation.fit(table, train)

        def split(rows: Any) -> Split:
            return Split(preparation.transform(table, rows), table.labels[rows])

        validation, test = (split(rows) if len(rows) else None for rows in held_out)
        return Data(split(train), validation, test, preparation, preparation.labels)


def uploaded(
    name: str, version: str, description: Mapping[str, Any], table: Table | None = None
) -> type[Uploaded]:
    members = {"name": name, "version": version, "description": description, "table": table}
    return type("Uploaded", (Uploaded,), members | {"__doc__": Uploaded.__doc__})
