"""A user's table as a data set."""

from collections.abc import Mapping
from typing import Any, ClassVar

from conjugant.datasets.tabular import Tabular
from conjugant.tables.table import Table


class Uploaded(Tabular):
    """An uploaded table, split by class and prepared from its training rows alone."""

    table: ClassVar[Table | None]  # only where runs train; elsewhere its description is enough

    @classmethod
    def load(cls) -> Table:
        assert cls.table is not None
        return cls.table


def uploaded(
    name: str, version: str, description: Mapping[str, Any], table: Table | None = None
) -> type[Uploaded]:
    members = {"name": name, "version": version, "description": description, "table": table}
    return type("Uploaded", (Uploaded,), members | {"__doc__": Uploaded.__doc__})
