"""How many runs match some filters."""

from sqlalchemy import func, select

from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import Filters, RunSelection
from conjugant_service.storage.schema import runs


def count_runs(database: Database, filters: Filters) -> int:
    with database.read() as connection:
        conditions = RunSelection(connection, filters).conditions()
        return connection.execute(select(func.count(runs.c.id)).where(*conditions)).scalar_one()
