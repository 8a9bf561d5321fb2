"""From a file that nobody vouches for to contents that the rest of the service may trust.

Nothing here opens the database, so no writer waits while a bundle is checked.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.components.sources import SourceFile, safe_path, version_of
from conjugant.datasets.uploaded import uploaded
from conjugant.results.provenance import MANIFEST, BundleRecord
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.config import NUMERICS, Config
from conjugant.spec.identity import key_of
from conjugant.spec.size import check_size, size_of
from conjugant.tables.options import ReadOptions
from conjugant_service.bundles import layout, models, tables
from conjugant_service.bundles.archive import MOST_LINE_BYTES, Archive, checking
from conjugant_service.bundles.configs import from_line, lane_key
from conjugant_service.bundles.contents import (
    Block,
    Configs,
    Contents,
    Runs,
    Spool,
    StoredTable,
    positions,
)
from conjugant_service.bundles.layout import require
from conjugant_service.bundles.parquet import Rows
from conjugant_service.bundles.runs import read_runs
from conjugant_service.bundles.sweeps import read_sweeps
from conjugant_service.storage import datasets

UNKNOWN_SECONDS = 1.0  # a cautious guess at a run's time, until one has been measured


@contextmanager
def read(file: IO[bytes], code: Catalog, scratch: Path) -> Iterator[Contents]:
    """The bundle's contents, whose large parts are files in the folder `scratch`."""
    archive = Archive(file, scratch)
    with checking(MANIFEST):
        manifest = BundleRecord.model_validate_json(archive.path(MANIFEST).read_bytes())
    with (scratch / "configs").open("w+b") as texts, (scratch / "models").open("w+b") as networks:
        stored_tables, platforms = _tables(archive, scratch), _platforms(archive)
        configs = _configs(archive, code, stored_tables, Spool(texts))
        runs = read_runs(archive, configs, sorted(platforms), scratch / "runs")
        sweeps = read_sweeps(archive, configs, runs)
        modelled = _models(archive, configs, runs, spool := Spool(networks))
        sources = _sources(archive, configs)
        yield Contents(
            manifest, sweeps, configs, runs, platforms, modelled, spool, stored_tables, sources
        )


def _platforms(archive: Archive) -> dict[int, dict[str, str]]:
    found = {}
    for place, line in archive.lines(layout.PLATFORMS):
        with place:
            entry = layout.PlatformEntry.model_validate_json(line)
            # A longer text would not fit Postgres's index.
            require(len(json.dumps(entry.versions)) <= 2500, "is too long")
            found[entry.id] = entry.versions
    return found


def _tables(archive: Archive, scratch: Path) -> list[StoredTable]:
    found: dict[str, StoredTable] = {}
    for place, line in archive.lines(layout.TABLES):
        with place:
            entry = layout.TableEntry.model_validate_json(line)
            require(entry.file not in found, "names the file of another table")
            datasets.check_name(entry.name, BUILT_IN)
            options = ReadOptions.model_validate(entry.options).stated()
            table = tables.read(entry, archive.path(entry.file))
            require(datasets.version_of(table) == entry.version, "its rows are not its version's")
        (path := scratch / f"table_{len(found)}").write_bytes(table.to_bytes())
        found[entry.file] = StoredTable(entry, datasets.description_of(table, options), path)
    return list(found.values())


def _configs(archive: Archive, code: Catalog, own: list[StoredTable], texts: Spool) -> Configs:
    described = {table.entry.version: table.description for table in own}
    ids, keys, block_of = list[int](), set[str](), list[int]()
    numbers, blocks = dict[str, int](), list[Block]()
    for place, line in archive.lines(layout.CONFIGS):
        with place:
            config_id, config = from_line(line, code)
            require(not ids or config_id > ids[-1], "ids should rise")
            require((key := key_of(config)) not in keys, "repeats a configuration")
            block_of.append(numbers.setdefault(lane_key(config), len(blocks)))
            if block_of[-1] == len(blocks):
                seconds = _run_seconds(config, code, described)
                blocks.append(Block(len(ids), config["max_epochs"], seconds))
        texts.append(json.dumps(config).encode())
        ids.append(config_id)
        keys.add(key)
    return Configs(np.array(ids, int), np.array(block_of, int), blocks, texts)


def _run_seconds(config: Config, code: Catalog, described: dict[str, dict[str, object]]) -> float:
    """Refuses a run that is too large to train, as far as it could be trained here."""
    dataset, optimizer = config["dataset"], config["optimizer"]
    known = [
        found
        for family, part in (("dataset", dataset), ("optimizer", optimizer))
        if (found := (code if "version" in part else BUILT_IN).families[family].get(part["name"]))
        and found.version == part.get("version")
    ]
    if (version := dataset.get("version")) in described:
        known.append(uploaded(dataset["name"], version, described[version]))
    catalog = Catalog(known)
    if not catalog.families["dataset"] or config["numerics"] != NUMERICS:
        return UNKNOWN_SECONDS
    if not catalog.families["optimizer"]:
        config = config | {"optimizer": {"name": "gradient_descent"}}
    check_size(config, size := size_of(config, BUILT_IN.extended(known)))
    return size.likely_seconds(config)


def _models(archive: Archive, configs: Configs, runs: Runs, spool: Spool) -> list[int]:
    with checking(layout.WEIGHTS):
        weights = Rows(archive.path(layout.WEIGHTS)).expect(layout.WEIGHT_SCHEMA)
    modelled: list[int] = []
    for place, line in archive.lines(layout.MODELS):
        with place:
            entry = layout.ModelEntry.model_validate_json(line)
            run = int(positions(runs.ids, entry.run, "run"))
            require(not modelled or run > modelled[-1], "runs should rise")
            require(runs.finished[run], "its run is unfinished")
            spool.append(models.from_rows(entry, configs[runs.config[run]], weights))
        modelled.append(run)
    with checking(layout.WEIGHTS):
        weights.finish()
    return modelled


def _sources(archive: Archive, configs: Configs) -> dict[str, list[SourceFile]]:
    found, taken = defaultdict[str, list[SourceFile]](list), set[object]()
    for place, line in archive.lines(layout.SOURCES):
        with place:
            entry = layout.SourceEntry.model_validate_json(line)
            require(safe_path(entry.path) == entry.path, "its path is not that of a module")
            require(taken.isdisjoint(own := {entry.file, (entry.version, entry.path)}), "repeats")
            require(archive.path(entry.file).stat().st_size <= MOST_LINE_BYTES, "is too long")
        found[entry.version].append(SourceFile(entry.path, archive.path(entry.file).read_bytes()))
        taken |= own
    firsts = (configs[block.first] for block in configs.blocks)
    used = {config[family].get("version") for config in firsts for family in FAMILIES}
    with checking(layout.SOURCES):
        for version, files in found.items():
            require(version_of(files) == version, f"the files of {version} are not that version's")
    return {version: files for version, files in found.items() if version in used}
