"""Files of runs, curves and summaries. Runs are read a page at a time, so memory stays flat."""

from collections.abc import Iterator
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field

from conjugant import formats
from conjugant.curves import COLUMNS
from conjugant.errors import InvalidInput
from conjugant.records import RunRecord
from conjugant.spec.config import flatten
from conjugant_service.analysis import Grouped, Summary
from conjugant_service.storage import paging, runs
from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import RUN_FIELDS

Filters = list[tuple[str, str]]

RUN_BATCH, CURVE_BATCH = 5000, 200
# Beside the settings, `loss` is the name of the loss.
CURVE_COLUMNS = ("epoch", *("loss_value" if name == "loss" else name for name in COLUMNS))
TYPESET = ("markdown", "latex")


class Export(Grouped):
    what: Literal["runs", "curves", "summary"] = "runs"
    format: Literal["csv", "jsonl", "parquet", "markdown", "latex"] = Field(
        "csv", description="Markdown and LaTeX are for summaries."
    )
    order_by: str = "id"

    def stream(self, database: Database, filters: Filters) -> Iterator[bytes]:
        """All that can be refused is refused here, before the first byte."""
        if self.what == "summary":
            answer = Summary(group_by=self.group_by).answer(database, filters)
            if self.format in TYPESET:
                table = formats.summary_table(answer, wide=True)
                return iter([formats.write_table(self.format, table).encode()])
            items = answer["items"]
            return formats.write(
                self.format, formats.infer_columns(items) or {"runs": int}, [items]
            )
        if self.format in TYPESET:
            raise InvalidInput(
                f"{self.format} is for summaries; use csv, jsonl or parquet", "format"
            )

        paging.run_page(database, filters, self.order_by, 1, None)
        settings = _setting_columns(database, filters)
        if self.what == "runs":
            columns = {"id": int} | settings | {name: _kind(name) for name in RUN_FIELDS}
            return formats.write(self.format, columns, self._runs(database, filters, RUN_BATCH))
        columns = {"run_id": int} | settings | {"seed": int}
        columns |= dict.fromkeys(CURVE_COLUMNS[:2], int) | dict.fromkeys(CURVE_COLUMNS[2:], float)
        return formats.write(self.format, columns, self._curves(database, filters, list(settings)))

    def _runs(self, database: Database, filters: Filters, size: int) -> Iterator[list[Any]]:
        cursor = ""
        while cursor is not None:
            page = paging.run_page(database, filters, self.order_by, size, cursor)
            flat = {id(run["config"]): run["config"] for run in page["items"]}
            flat = {key: flatten(config) for key, config in flat.items()}
            yield [run | flat[id(run["config"])] for run in page["items"]]
            cursor = page["next"]

    def _curves(self, database: Database, filters: Filters, settings: list[str]) -> Iterator[Any]:
        for page in self._runs(database, filters, CURVE_BATCH):
            if not (finished := [run for run in page if run["status"] == "finished"]):
                continue
            ids = [run["id"] for run in finished]
            stored = list(runs.load_curves(database, ids))
            lengths = [len(curve["epoch"]) for curve in stored]
            batch: dict[str, Any] = {"run_id": formats.Repeated(ids, lengths)}
            for name in ("seed", *settings):
                batch[name] = formats.Repeated([run.get(name) for run in finished], lengths)
            for column, name in enumerate(("epoch", *COLUMNS)):
                parts = [c.get(name, np.full(len(c["epoch"]), np.nan)) for c in stored]
                batch[CURVE_COLUMNS[column]] = np.concatenate(parts)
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
