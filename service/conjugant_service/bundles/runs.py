"""Checking a bundle's runs, and putting their curves into the stored form."""

from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from conjugant.arrays import Array, Mask
from conjugant.errors import TooLarge
from conjugant.results.metrics import COSTS, METRICS
from conjugant.results.records import Outcome
from conjugant.text import LONGEST_NAME
from conjugant_service.bundles import curves, layout
from conjugant_service.bundles.archive import Archive, checking
from conjugant_service.bundles.contents import Configs, Runs, positions
from conjugant_service.bundles.layout import newer, require
from conjugant_service.bundles.parquet import Rows, codes, filled, texts

RUNS_AT_ONCE = 4096
STATUSES = ("finished", "queued", "failed", "cancelled")
CHECKED = layout.RUN_SCHEMA.append(pa.field("curve", pa.binary()))
# What only a finished run may have, with its range, and what it must have.
RESULTS = {name: metric.range for name, metric in METRICS.items()}
RESULTS["finished_at"] = (0, layout.LAST_TIME)
ALWAYS = ("outcome", *COSTS, "finished_at", "training_patterns", "validation_patterns")


def read_runs(archive: Archive, configs: Configs, platform_ids: list[int], path: Path) -> Runs:
    with checking(layout.CURVES):
        epochs = Rows(archive.path(layout.CURVES)).expect(layout.CURVE_SCHEMA)
    with checking(layout.RUNS), pa.ipc.new_stream(str(path), CHECKED) as checked:
        file = _open(archive.path(layout.RUNS))
        (ids, config, seed), finished = np.empty((3, file.count), int), np.empty(file.count, bool)
        most_epochs = np.array([each.max_epochs for each in configs.blocks], int)[configs.block_of]
        for number, given in enumerate(file.batches(RUNS_AT_ONCE)):
            own = slice(number * RUNS_AT_ONCE, (number + 1) * RUNS_AT_ONCE)
            ids[own], seed[own] = filled(given, "id"), filled(given, "seed")
            config[own] = positions(configs.ids, filled(given, "config"), "configuration")
            rows, finished[own] = _checked(given, most_epochs[config[own]], platform_ids)
            lengths = rows["epochs"].fill_null(-1).to_numpy() + 1
            for part in curves.in_parts(lengths):
                stored = _curves(epochs, rows[part], lengths[part])
                checked.write_table(rows[part].append_column("curve", stored))
        rising = (np.diff(ids, prepend=0) > 0).all() and (ids <= layout.LARGEST_ID).all()
        require(rising and (ids > 0).all(), f"ids should rise from 1 to {layout.LARGEST_ID:,}")
        require((seed >= 0).all(), "a seed is negative")
        order = np.lexsort((seed, config))
        repeats = (np.diff(config[order]) == 0) & (np.diff(seed[order]) == 0)
        require(not repeats.any(), "two runs have the same configuration and seed")
        require(len(np.unique(config)) == len(configs.ids), "a configuration has no run")
    with checking(layout.CURVES):
        epochs.finish()
    return Runs(ids, config, seed, finished, path)


def _open(path: Path) -> Rows:
    file = Rows(path, RUNS_AT_ONCE)
    if file.count > layout.MOST_RUNS:
        raise TooLarge(f"may have {layout.MOST_RUNS:,} runs; bundle fewer sweeps at once")
    for name in set(file.schema.names) - set(layout.RUN_SCHEMA.names):
        raise newer(f"the column {name!r}")
    # A bundle lacks the metrics that were declared after it was written.
    lacking = METRICS.keys() - {*file.schema.names, *ALWAYS}
    return file.expect(pa.schema(each for each in layout.RUN_SCHEMA if each.name not in lacking))


def _checked(given: pa.Table, most_epochs: Array, platform_ids: list[int]) -> tuple[Any, Mask]:
    """The rows in the columns of `RUN_SCHEMA`, and which of them are finished."""
    status = codes(given, "status", STATUSES)
    require((status >= 0).all(), "status is missing in a row")
    finished = status == STATUSES.index("finished")
    codes(given, "outcome", get_args(Outcome))
    longest = {"message": layout.LONGEST_MESSAGE, "origin": LONGEST_NAME}
    columns = {
        field.name: pa.nulls(len(given), field.type)
        if field.name not in given.column_names
        else texts(given, field.name, longest.get(field.name, LONGEST_NAME))
        if field.type == pa.string()
        else given[field.name]
        for field in layout.RUN_SCHEMA
    }
    rows = pa.table(columns, schema=layout.RUN_SCHEMA)
    for name in (*ALWAYS, *RESULTS, "platform", "origin"):
        present = rows[name].is_valid().to_numpy()
        require(finished[present].all(), f"an unfinished run has {name}")
        require(name not in ALWAYS or present[finished].all(), f"a finished run lacks {name}")
    for name, (least, most) in RESULTS.items():
        values = rows[name].drop_null().to_numpy()
        is_within = (np.isfinite(values) & (values >= least) & (values <= most)).all()
        require(is_within, f"{name} should be a finite number from {least:g} to {most:g}")
    epochs, best = (rows[name].fill_null(0).to_numpy() for name in ("epochs", "best_epoch"))
    require(((best <= epochs) & (epochs <= most_epochs)).all(), "a run is past its last epoch")
    positions(np.array(platform_ids), rows["platform"].drop_null().to_numpy(), "platform")
    return rows, finished


def _curves(file: Rows, runs: pa.Table, lengths: Array) -> pa.Array:
    """Null for a run that is unfinished, and so has no length."""
    stored = np.full(len(runs), None)
    if lengths.any():
        with checking(layout.CURVES):
            encoded = curves.from_rows(file.take(int(lengths.sum())), runs.filter(lengths > 0))
        stored[lengths > 0] = np.array(encoded, object)
    return pa.array(stored, pa.binary())
