"""What a page of runs says about the whole list: its length, and its configurations."""

from sqlalchemy import func, select

from conjugant.spec.config import Config
from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import Filters, RunSelection
from conjugant_service.storage.schema import cells, configs, runs, sweep_runs


def count(database: Database, filters: Filters) -> int:
    with database.read() as connection:
        chosen = RunSelection(connection, filters)
        query = select(func.count()).select_from(runs).where(*chosen.conditions())
        if [key for key, _ in filters if key != "stage"] == ["sweep"]:
            # A whole sweep is counted in its own index, with no run looked up.
            own = chosen.is_chosen(sweep_runs.c.sweep_id), chosen.in_stage(sweep_runs.c.lane)
            query = select(func.count()).select_from(sweep_runs).where(*own)
        return connection.execute(query).scalar_one()


def configs_of_sweeps(database: Database, filters: Filters, limit: int) -> list[Config]:
    """Those that match the filters on settings. There are none unless sweeps are chosen."""
    with database.read() as connection:
        chosen = RunSelection(connection, filters)
        if not chosen.of_sweep:
            return []
        own = chosen.is_chosen(cells.c.sweep_id), chosen.in_stage(cells.c.lane)
        used = configs.c.id.in_(select(cells.c.config_id).where(*own))
        query = select(configs.c.config).where(used, *chosen.of_config).order_by(configs.c.id)
        return list(connection.scalars(query.limit(limit)))
