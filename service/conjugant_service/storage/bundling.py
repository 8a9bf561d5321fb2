"""Reading all that a bundle holds, from one snapshot and a batch at a time."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from conjugant.arrays import Array
from conjugant.components.sources import SourceFile
from conjugant.errors import Conflict
from conjugant.results.metrics import METRICS
from conjugant.spec.config import Config
from conjugant.tables.table import Table
from conjugant_service.storage import datasets, sources
from conjugant_service.storage.bulk import with_ids
from conjugant_service.storage.database import AnyRow, Database, among
from conjugant_service.storage.deletion import HALF_DELETED
from conjugant_service.storage.runs import BATCH, configs_by_id
from conjugant_service.storage.schema import (
    curves,
    platforms,
    runs,
    searches,
    sweep_runs,
    sweeps,
    weights,
)
from conjugant_service.storage.schema import datasets as named_tables
from conjugant_service.storage.sweeps import labels_of, sweep_row
from conjugant_service.storage.tuning import lanes_of_winners

RUN_COLUMNS = ("id", "config_id", "seed", "status", "outcome", *METRICS)
RUN_COLUMNS += ("finished_at", "message", "origin", "platform_id")
MEMBERS_AT_ONCE, MODELS_AT_ONCE = 65_536, 8


class Snapshot:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def sweep_ids(self) -> Sequence[int]:
        return self.connection.scalars(select(sweeps.c.id).order_by(sweeps.c.id)).all()

    def sweep(self, sweep_id: int) -> dict[str, Any]:
        row = sweep_row(self.connection, sweep_id)
        if row.notice == HALF_DELETED:
            raise Conflict(f"sweep {sweep_id} is half deleted; delete it again first")
        kept = ("id", "origin", "notice", "created_at", "reused", "trials_reused", "spec")
        own = select(searches).where(searches.c.sweep_id == sweep_id).order_by(searches.c.number)
        tuning = [
            {"ranges": s.ranges, "trials": s.trials, "seeds": s.seeds, "winner": s.winner_id}
            for s in self.connection.execute(own)
        ]
        columns = {name: getattr(row, name) for name in kept} | labels_of(row)
        ended = row.control if row.control in ("cancelled", "failed") else None
        return columns | {"ended": ended, "written": row.source, "searches": tuning}

    def members(self, sweep_id: int) -> Iterator[tuple[Array, Array]]:
        """Runs' ids, and for each 0 in the grid, 1 as a trial's and 2 as a winner's."""
        winning = lanes_of_winners(self.connection, sweep_id)
        own = select(sweep_runs.c.run_id, sweep_runs.c.lane).where(
            sweep_runs.c.sweep_id == sweep_id
        )
        in_order = own.order_by(sweep_runs.c.lane, sweep_runs.c.run_id)
        found = self.connection.execute(in_order.execution_options(yield_per=MEMBERS_AT_ONCE))
        for batch in found.partitions():
            run_ids, lanes = map(np.array, zip(*batch, strict=True))
            yield run_ids, (lanes < 0) + 2 * np.isin(lanes, winning)

    def runs(self, run_ids: Sequence[int]) -> Sequence[AnyRow]:
        query = select(*(runs.c[name] for name in RUN_COLUMNS)).where(with_ids(runs.c.id, run_ids))
        return self.connection.execute(query.order_by(runs.c.id)).all()

    def curves(self, run_ids: Sequence[int]) -> Sequence[bytes]:
        query = select(curves.c.content).where(with_ids(curves.c.run_id, run_ids))
        return self.connection.scalars(query.order_by(curves.c.run_id)).all()

    def models(self, run_ids: Sequence[int]) -> Iterator[AnyRow]:
        query = select(weights).where(with_ids(weights.c.run_id, run_ids)).order_by("run_id")
        yield from self.connection.execute(query.execution_options(yield_per=MODELS_AT_ONCE))

    def configs(self, config_ids: Sequence[int]) -> Iterator[tuple[int, Config]]:
        for start in range(0, len(config_ids), BATCH):
            found = configs_by_id(self.connection, config_ids[start : start + BATCH])
            yield from sorted(found.items())

    def platforms(self, platform_ids: set[int]) -> dict[int, dict[str, str]]:
        query = select(platforms).where(among(platforms.c.id, platform_ids)).order_by("id")
        return {row.id: json.loads(row.description) for row in self.connection.execute(query)}

    def source(self, version: str) -> list[SourceFile]:
        return sources.files_of(self.connection, version)

    def datasets(self) -> dict[tuple[str, str], dict[str, Any]]:
        """By name and version, when and how each uploaded data set was read."""
        return {
            (row.name, row.version): {
                "created_at": row.created_at,
                "options": datasets.describe(row)["options"],
            }
            for row in self.connection.execute(select(named_tables).order_by("name"))
        }

    def table(self, version: str) -> Table | None:
        return datasets.stored_table(self.connection, version)


@contextmanager
def snapshot(database: Database) -> Iterator[Snapshot]:
    with database.read() as connection:
        yield Snapshot(connection)
