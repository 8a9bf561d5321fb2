"""A run's predictions on the rows of its own splits, so that its figures can be checked."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from conjugant.components.catalog import Catalog
from conjugant.datasets.base import Data
from conjugant.datasets.tabular import Tabular
from conjugant.datasets.uploaded import uploaded
from conjugant.errors import Conflict, InvalidInput
from conjugant.network.model import Model
from conjugant.reports import formats
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.config import Config, plugin_code, uploaded_version
from conjugant.training.seeding import seeded_data
from conjugant_service.apart import apart
from conjugant_service.storage import datasets
from conjugant_service.storage.database import Database

SPLITS = ("train", "validation", "test")
NUMBERS_AT_ONCE = 300_000  # in a batch, or in a layer while it is predicted
MOST_NUMBERS_HELD = 1_000_000


class AskPredictions(BaseModel):
    split: Literal["train", "validation", "test"] | None = Field(None, description="Unset, all.")
    format: Literal["csv", "jsonl", "parquet"] = "csv"
    wait: float = Field(30, ge=0, le=60, description="Seconds to wait for a replay.")

    def stream(
        self, database: Database, code: Catalog, run: dict[str, Any], stored: bytes
    ) -> Iterable[bytes]:
        """A run's data is made whole, so if it is large that is done apart."""
        config = run["config"]
        if plugin_code(config)["dataset"]:  # only this process has its code
            return self._rows(database, run, stored, code)
        rows = partial(self._rows, database, run, stored)
        return rows() if _is_small(config, datasets.with_uploaded(database, code)) else apart(rows)

    def _rows(
        self, database: Database, run: dict[str, Any], stored: bytes, code: Catalog = BUILT_IN
    ) -> Iterable[bytes]:
        config = run["config"]
        dataset = _dataset(database, code, config)
        data = seeded_data(dataset, config, run["seed"])
        splits = [name for name in SPLITS if self.split in (None, name) and getattr(data, name)]
        if not splits:
            raise InvalidInput(f"{dataset.name} has no {self.split} split", "split")
        table = dataset.load() if isinstance(dataset, Tabular) else None
        model = replace(Model.load(stored), preparation=None)  # these rows are prepared already
        sample = _batch(model, data, table, splits[0], slice(1))
        columns = {name: type(np.asarray(values).item(0)) for name, values in sample.items()}
        size = max(NUMBERS_AT_ONCE // max(len(columns), *map(len, model.weights)), 1)
        batches = (
            _batch(model, data, table, name, slice(start, start + size))
            for name in splits
            for start in range(0, len(getattr(data, name).inputs), size)
        )
        return formats.write(self.format, columns, batches)


def _dataset(database: Database, code: Catalog, config: Config) -> Any:
    settings = config["dataset"]
    if version := uploaded_version(config):
        table = datasets.load_table(database, version)
        return uploaded(settings["name"], version, table.describe(), table)(**settings)
    if not (known := _unchanged(code, settings)):
        raise Conflict(f"the data set {settings['name']} has changed or is gone")
    return known


def _unchanged(catalog: Catalog, settings: dict[str, Any]) -> Any:
    known = catalog.families["dataset"].get(settings["name"])
    return known(**settings) if known and known.versions().items() <= settings.items() else None


def _is_small(config: Config, catalog: Catalog) -> bool:
    """The size of a table that has been replaced is not known before it is read."""
    if not (dataset := _unchanged(catalog, config["dataset"])):
        return False
    shape = dataset.shape(config["dimension"])
    patterns = shape.train + shape.validation + shape.test
    return patterns * (config["dimension"] + shape.outputs) <= MOST_NUMBERS_HELD


def _batch(model: Model, data: Data, table: Any, name: str, part: slice) -> dict[str, Any]:
    split = getattr(data, name)
    inputs = split.inputs[part]
    rows = (data.rows[name] if data.rows else np.arange(len(split.inputs)))[part]
    batch: dict[str, Any] = {"split": [name] * len(rows), "row": rows}
    if table is not None and table.lines is not None:
        batch["line"] = table.lines[rows].astype(int)
    if model.classes is not None:
        batch["target"] = np.array(model.classes)[split.labels[part].astype(int)].tolist()
        batch["prediction"] = model.predict(inputs).tolist()
        return batch | model.probability_columns(inputs)
    targets = split.targets[part] * data.scale + data.shift if table is None else table.labels[rows]
    for what, values in (("target", targets), ("prediction", model.predict(inputs))):
        columns = np.reshape(values, (len(rows), -1)).T.astype(float, order="C")
        names = [what] if len(columns) == 1 else [f"{what}_{i}" for i in range(len(columns))]
        batch |= dict(zip(names, columns, strict=True))
    return batch
