"""Files of runs, curves and summaries. Rows are read a batch at a time, so memory stays flat."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field

from conjugant.errors import InvalidInput
from conjugant.reports import formats
from conjugant.reports.formats import Picked
from conjugant.reports.formats.columns import rows_at_once
from conjugant.results.curves import COLUMNS, Curve
from conjugant.results.questions import AskSummary, Cost
from conjugant.results.records import RunRecord
from conjugant.spec.config import flatten
from conjugant_service import answers
from conjugant_service.analysis import Analysis
from conjugant_service.storage import paging, runs
from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import RUN_FIELDS, Filters
from conjugant_service.storage.schema import timestamp

RUN_BATCH, CURVE_BATCH = 5000, 200
# Beside the settings, `loss` is the name of the loss.
CURVE_COLUMNS = ("epoch", *("loss_value" if name == "loss" else name for name in COLUMNS))
TYPESET = ("markdown", "latex")


class Export(AskSummary):
    what: Literal["runs", "curves", "summary"] = "runs"
    format: Literal["csv", "jsonl", "parquet", "markdown", "latex"] = Field(
        "csv", description="Markdown and LaTeX are for summaries."
    )
    order_by: str = "id"
    cost: Cost = Field("evaluations", description="Of a typeset summary.")

    def stream(self, database: Database, filters: Filters) -> Iterable[bytes]:
        """All that can be refused is refused before the first byte."""
        if self.what == "summary":
            return answers.of_runs(partial(self._summary, filters), database, filters)
        if self.format in TYPESET:
            raise InvalidInput(
                f"{self.format} is for summaries; use csv, jsonl or parquet", "format"
            )
        rows = partial(self._rows, filters)
        if self.what == "curves":
            return answers.of_curves(rows, database, filters)
        return answers.in_snapshot(rows, database)

    def _summary(self, filters: Filters, database: Database) -> Iterable[bytes]:
        answer = Analysis.of(database, filters).summary(self)
        if self.format in TYPESET:
            table = formats.summary_table(answer, self.cost, wide=True)
            return [formats.write_table(self.format, table).encode()]
        items = answer["items"]
        size = rows_at_once(columns := formats.infer_columns(items) or {"runs": int})
        batches = (items[start : start + size] for start in range(0, len(items), size))
        return formats.write(self.format, columns, batches)

    def _rows(self, filters: Filters, database: Database) -> Iterable[bytes]:
        paging.run_page(database, filters, self.order_by, 1, None)
        settings = _setting_columns(database, filters)
        if self.what == "runs":
            columns = {"id": int} | settings | {name: _kind(name) for name in RUN_FIELDS}
            batches = self._runs(database, filters, list(settings), RUN_BATCH)
        else:
            columns = {"run_id": int} | settings | {"seed": int}
            columns |= dict.fromkeys(CURVE_COLUMNS[:2], int) | dict.fromkeys(
                CURVE_COLUMNS[2:], float
            )
            finished = [*filters, ("outcome__isnull", "false")]
            batches = self._curves(database, finished, list(settings), rows_at_once(columns))
        return formats.write(self.format, columns, batches)

    def _runs(
        self, database: Database, filters: Filters, settings: list[str], size: int
    ) -> Iterator[dict[str, Any]]:
        cursor: str | None = ""
        while cursor is not None:
            with database.read() as connection:
                rows, cursor = paging.run_rows(connection, filters, self.order_by, size, cursor)
                configs = runs.configs_by_id(connection, (row.config_id for row in rows))
            if not rows:
                return
            names = (column.name for column in runs.SHOWN)
            batch: dict[str, Any] = dict(zip(names, zip(*rows, strict=True), strict=False))
            times = {seconds: timestamp(seconds) for seconds in set(batch["finished_at"])}
            batch["finished_at"] = [times[seconds] for seconds in batch["finished_at"]]
            ids, positions = np.unique(batch["config_id"], return_inverse=True)
            flat = [flatten(configs[each]) for each in ids.tolist()]
            yield batch | {
                name: Picked([f.get(name) for f in flat], positions) for name in settings
            }

    def _curves(
        self, database: Database, filters: Filters, settings: list[str], size: int
    ) -> Iterator[dict[str, Any]]:
        for page in self._runs(database, filters, settings, CURVE_BATCH):
            for stretches in _in_batches(runs.load_curves(database, page["id"]), size):
                stored = list(stretches.values())
                run_of = np.repeat(list(stretches), [len(curve["epoch"]) for curve in stored])
                batch: dict[str, Any] = {"run_id": Picked(page["id"], run_of)}
                batch["seed"] = Picked(page["seed"], run_of)
                for name in settings:
                    batch[name] = Picked(page[name].values, page[name].positions[run_of])
                for name, column in zip(("epoch", *COLUMNS), CURVE_COLUMNS, strict=True):
                    if any(name in curve for curve in stored):
                        parts = (c.get(name, np.full(len(c["epoch"]), np.nan)) for c in stored)
                        batch[column] = np.concatenate(list(parts))
                yield batch


def _in_batches(curves: Iterable[Curve], size: int) -> Iterator[dict[int, Curve]]:
    """Stretches of the curves, by their positions, with `size` epochs in all but the last batch."""
    batch, room, position = {}, size, 0
    for curve in curves:  # `enumerate` would keep each while the next is decoded
        start, length = 0, len(curve["epoch"])
        while start < length:
            end = min(start + room, length)
            # Copies, so that a long curve's last stretch does not keep all of it.
            batch[position] = {name: column[start:end].copy() for name, column in curve.items()}
            start, room = end, room - (end - start)
            if not room:
                yield batch
                batch, room = {}, size
        position += 1  # noqa: SIM113
        del curve
    if batch:
        yield batch


def _kind(field: str) -> type:
    annotation: Any = RunRecord.model_fields[field].annotation
    return next((kind for kind in (int, float) if kind in (annotation, *get_args(annotation))), str)


def _setting_columns(database: Database, filters: Filters) -> dict[str, type]:
    """Every setting that any of the runs has, typed by one example of each kind of its values."""
    examples: dict[tuple[str, type], dict[str, Any]] = {}
    for config in runs.matching_configs(database, filters):
        for name, value in flatten(config).items():
            examples.setdefault((name, type(value)), {name: value})
    return dict(formats.infer_columns(list(examples.values())))
