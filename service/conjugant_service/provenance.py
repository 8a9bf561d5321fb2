"""What a run was made of: the sources of its plug-ins, and the table that it trained on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from functools import partial
from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.components.base import Component
from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.components.sources import SourceFile
from conjugant.datasets.tabular import Tabular
from conjugant.errors import Conflict, NotFound
from conjugant.reports import formats
from conjugant.results.provenance import RunSource, SourceRecord, SourceText
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.config import UPLOADED, Config, uploaded_version
from conjugant.tables.table import Column, Table
from conjugant_service.apart import apart
from conjugant_service.predictions import NUMBERS_AT_ONCE
from conjugant_service.storage import datasets, sources
from conjugant_service.storage.database import Database

MOST_BYTES_HELD = 2**23
LONGEST_COMPARED = 20_000  # lines of a file that differs; the time may grow with their square


def _as_text(file: SourceFile) -> SourceText:
    try:
        return SourceText(path=file.path, text=file.content.decode(), encoding="utf-8")
    except UnicodeDecodeError:  # this one gives back any bytes
        return SourceText(path=file.path, text=file.content.decode("latin-1"), encoding="latin-1")


def source(database: Database, version: str) -> SourceRecord:
    if not (files := sources.load(database, version)):
        raise NotFound(
            f"this database holds no source of version {version}; if it has runs of that version "
            "from Conjugant 0.1.0, loading that very file with --plugin stores it"
        )
    return SourceRecord(version=version, files=list(map(_as_text, files)))


def sources_of(database: Database, config: Config) -> list[RunSource]:
    names = defaultdict(list)
    for part in (config[family] for family in FAMILIES):
        if not part.get("version", UPLOADED).startswith(UPLOADED):
            names[part["version"]].append(part["name"])
    return [
        RunSource(version=each, names=own, files=list(map(_as_text, sources.load(database, each))))
        for each, own in names.items()
    ]


def difference(database: Database, old: str, new: str) -> str:
    """A unified diff. Lone files are compared whatever their names."""
    before, after = ({f.path: f.text for f in source(database, v).files} for v in (old, new))
    pairs = [(path, path) for path in before | after]
    if len(before) == len(after) == 1:
        pairs = list(zip(before, after, strict=True))
    lines: list[str] = []
    for a, b in pairs:
        if before.get(a) == after.get(b):
            continue
        sides = before.get(a, "").splitlines(), after.get(b, "").splitlines()
        if max(map(len, sides)) > LONGEST_COMPARED:
            lines.append(f"{b} differs, and is too long to compare; save both versions")
        else:
            changes = unified_diff(*sides, f"{old}/{a}", f"{new}/{b}", lineterm="")
            lines += list(changes) or [f"{b} differs only in the ends of its lines"]
    return "".join(f"{line}\n" for line in lines)


def table_rows(database: Database, code: Catalog, config: Config, format: str) -> Iterable[bytes]:
    """Its inputs and its target, in the order of the file. No other column was stored."""
    if version := uploaded_version(config):
        rows = partial(_uploaded_rows, database, version, format)
        return rows() if datasets.stored_bytes(database, version) < MOST_BYTES_HELD else apart(rows)
    name = config["dataset"]["name"]
    if not (known := _dataset_code(code, config)):
        raise Conflict(f"the data set {name} has changed or is gone")
    if not issubclass(known, Tabular):
        raise Conflict(f"{name} is generated from each run's seed, so there is no table")
    return _rows(known.load(), format)


def has_table(database: Database, code: Catalog, config: Config) -> bool:
    if version := uploaded_version(config):
        return datasets.stored_bytes(database, version) > 0
    return issubclass(_dataset_code(code, config) or object, Tabular)


def _dataset_code(code: Catalog, config: Config) -> type[Component] | None:
    settings = config["dataset"]
    known = (code if "version" in settings else BUILT_IN).families["dataset"].get(settings["name"])
    return known if known and known.versions().items() <= settings.items() else None


def _uploaded_rows(database: Database, version: str, format: str) -> Iterable[bytes]:
    return _rows(datasets.load_table(database, version), format)


def _rows(table: Table, format: str) -> Iterable[bytes]:
    pairs = [*zip(table.inputs, table.values, strict=True), (table.target, table.labels)]
    pairs.sort(key=lambda pair: pair[0].position)
    kinds: dict[str, type] = {each.name: str if each.categories else float for each, _ in pairs}
    return formats.write(format, kinds, _batches(table, pairs))


def _batches(table: Table, pairs: list[tuple[Column, Array]]) -> Iterator[dict[str, Any]]:
    step = max(NUMBERS_AT_ONCE // len(pairs), 1)
    texts = [np.array([*column.categories, None], object) for column, _ in pairs]
    for rows in (slice(start, start + step) for start in range(0, table.rows, step)):
        yield {
            column.name: own[values[rows]] if column.categories else _as_typed(values[rows])
            for (column, values), own in zip(pairs, texts, strict=True)
        }


def _as_typed(numbers: Array) -> Array:
    """5.1 for the single-precision number nearest to it, and not 5.099999904632568."""
    import pyarrow as pa  # slow to import

    return pa.array(numbers).cast(pa.string()).cast(pa.float64()).to_numpy()
