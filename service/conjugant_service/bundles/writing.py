"""From a database to a bundle."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from importlib.metadata import version as package_version
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from conjugant.arrays import Array
from conjugant.components.catalog import FAMILIES
from conjugant.results.provenance import MANIFEST, BundleRecord
from conjugant.spec.config import UPLOADED
from conjugant_service.bundles import archive, configs, curves, layout, models, tables
from conjugant_service.bundles.parquet import GROUP_ROWS, writing
from conjugant_service.storage.bundling import Snapshot, snapshot
from conjugant_service.storage.database import Database

RUNS_AT_ONCE = 4096


def write(
    database: Database, sweep_ids: Sequence[int] | None, with_tables: bool, scratch: Path
) -> Path:
    """A bundle of these sweeps, or of the whole history, as a file in the folder `scratch`."""
    (folder := scratch / "bundle").mkdir()
    everything = sweep_ids is None
    with snapshot(database) as stored:
        sweep_ids = stored.sweep_ids() if sweep_ids is None else sorted(set(sweep_ids))
        run_ids = _write_sweeps(stored, sweep_ids, folder)
        config_ids, platform_ids = _write_runs(stored, run_ids, folder)
        _write_models(stored, run_ids, folder)
        _write_platforms(stored, platform_ids, everything, folder)
        used = _write_configs(stored, config_ids, folder)
        uploads = {each for each in used if each[1].startswith(UPLOADED)}
        plugins = used - uploads
        uploads |= stored.datasets().keys() if everything else set()
        with_rows = _write_tables(stored, uploads if with_tables else set(), folder)
        with_source = _write_sources(stored, plugins, folder)
    manifest = BundleRecord(
        format=layout.FORMAT,
        conjugant=package_version("conjugant"),
        created_at=datetime.now(UTC).replace(microsecond=0),
        everything=everything,
        sweeps=len(sweep_ids),
        runs=len(run_ids),
        tables=_names(with_rows),
        tables_left_out=_names(uploads - with_rows),
        plugins=_names(with_source),
        plugins_left_out=_names(plugins - with_source),
    )
    _write_lines(folder / MANIFEST, [manifest.model_dump_json(indent=2)])
    (folder / "README.txt").write_bytes(files(__package__).joinpath("README.txt").read_bytes())
    archive.pack(folder, scratch / "bundle.zip")
    return scratch / "bundle.zip"


def _names(versions: set[tuple[str, str]]) -> list[str]:
    return sorted({name for name, _ in versions})


def _write_lines(path: Path, lines: Iterable[str | layout.Entry]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for line in lines:
            file.write(f"{line if isinstance(line, str) else line.model_dump_json()}\n")


def _in_batches(run_ids: Array) -> Iterator[list[int]]:
    return (run_ids[at : at + RUNS_AT_ONCE].tolist() for at in range(0, len(run_ids), RUNS_AT_ONCE))


def _write_sweeps(stored: Snapshot, sweep_ids: Sequence[int], folder: Path) -> Array:
    """Returns the ids of their runs."""
    entries = (layout.SweepEntry(**stored.sweep(each)) for each in sweep_ids)
    _write_lines(folder / layout.SWEEPS, entries)
    found = [np.empty(0, int)]
    with writing(folder / layout.MEMBERS, layout.MEMBER_SCHEMA) as add:
        for sweep_id in sweep_ids:
            for run_ids, roles in stored.members(sweep_id):
                add([np.full(len(roles), sweep_id), run_ids, pa.array(layout.ROLES).take(roles)])
                found.append(run_ids)
    return np.unique(np.concatenate(found))


def _write_runs(stored: Snapshot, run_ids: Array, folder: Path) -> tuple[set[int], set[int]]:
    """With their curves. Returns the ids of their configurations, and of their platforms."""
    config_ids, platform_ids = set[int](), set[int]()
    with (
        writing(folder / layout.RUNS, layout.RUN_SCHEMA) as add_runs,
        writing(folder / layout.CURVES, layout.CURVE_SCHEMA) as add_curves,
    ):
        for batch in _in_batches(run_ids):
            rows = stored.runs(batch)
            finished = [row for row in rows if row.status == "finished"]
            patterns: dict[int, tuple[int, ...]] = {}
            for part in curves.in_parts(np.array([row.epochs + 1 for row in finished])):
                ids = [row.id for row in finished[part]]
                add_curves(curves.as_rows(ids, contents := stored.curves(ids)))
                patterns.update(zip(ids, map(curves.patterns_of, contents), strict=True))
            whole = ((*row, *patterns.get(row.id, (None, None))) for row in rows)
            columns: Any = dict(zip(layout.RUN_SCHEMA.names, zip(*whole, strict=True), strict=True))
            # Nothing trains it where the bundle goes.
            columns["status"] = ["queued" if s == "running" else s for s in columns["status"]]
            add_runs(columns)
            config_ids.update(columns["config"])
            platform_ids.update(filter(None, columns["platform"]))
    return config_ids, platform_ids


def _write_models(stored: Snapshot, run_ids: Array, folder: Path) -> None:
    def entries(add: Any) -> Iterator[layout.ModelEntry]:
        held, count = [], 0
        for batch in _in_batches(run_ids):
            for run_id, content in stored.models(batch):
                entry, columns = models.as_rows(run_id, content)
                held.append(columns)
                if (count := count + len(columns[0])) >= GROUP_ROWS:
                    add(list(map(np.concatenate, zip(*held, strict=True))))
                    held, count = [], 0
                yield entry
        if held:
            add(list(map(np.concatenate, zip(*held, strict=True))))

    with writing(folder / layout.WEIGHTS, layout.WEIGHT_SCHEMA) as add:
        _write_lines(folder / layout.MODELS, entries(add))


def _write_platforms(stored: Snapshot, ids: set[int], everything: bool, folder: Path) -> None:
    """A history that moves keeps its machines' names. Sweeps that are handed on do not."""
    entries = (
        layout.PlatformEntry(id=id, versions={k: own[k] for k in own if everything or k != "host"})
        for id, own in stored.platforms(ids).items()
    )
    _write_lines(folder / layout.PLATFORMS, entries)


def _write_configs(stored: Snapshot, config_ids: set[int], folder: Path) -> set[tuple[str, str]]:
    """Returns the names and versions of their plug-ins and uploaded tables."""
    used = set[tuple[str, str]]()

    def lines() -> Iterator[str]:
        for config_id, config in stored.configs(sorted(config_ids)):
            parts = (config[family] for family in FAMILIES)
            used.update((part["name"], part["version"]) for part in parts if "version" in part)
            yield configs.as_line(config_id, config)

    _write_lines(folder / layout.CONFIGS, lines())
    return used


def _file_name(name: str) -> str:
    """In ASCII, which every program that unzips and zips again leaves as it is."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[-100:]


def _write_tables(
    stored: Snapshot, wanted: set[tuple[str, str]], folder: Path
) -> set[tuple[str, str]]:
    """Returns those that have not been deleted."""
    named, entries = stored.datasets(), []
    (folder / "tables").mkdir()
    for name, version in sorted(wanted):
        if table := stored.table(version):
            file = f"tables/{_file_name(name)}.{version}.parquet"
            entry = named.get((name, version), {"created_at": None, "options": {}})
            entry |= {"name": name, "version": version, "current": (name, version) in named}
            entries.append(
                layout.TableEntry(**entry, file=file, **tables.write(table, folder / file))
            )
    _write_lines(folder / layout.TABLES, entries)
    return {(entry.name, entry.version) for entry in entries}


def _write_sources(
    stored: Snapshot, wanted: set[tuple[str, str]], folder: Path
) -> set[tuple[str, str]]:
    """Returns those whose sources were kept."""
    entries = []
    for version in sorted({version for _, version in wanted}):
        for position, (path, content) in enumerate(stored.source(version), 1):
            file = f"sources/{version}/{position}_{_file_name(path)}"
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)
            entries.append(layout.SourceEntry(version=version, path=path, file=file))
    _write_lines(folder / layout.SOURCES, entries)
    kept = {entry.version for entry in entries}
    return {each for each in wanted if each[1] in kept}
