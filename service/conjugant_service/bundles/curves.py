"""Stored curves as rows of epochs, and back to the same bits."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from conjugant.arrays import Array
from conjugant.results import curves as codec
from conjugant_service.bundles.layout import CURVE_SCHEMA, require
from conjugant_service.bundles.parquet import filled

POINTS_AT_ONCE = 131_072
RATES = {"correct_rate": "training_patterns", "validation_correct_rate": "validation_patterns"}


def in_parts(lengths: Array) -> list[slice]:
    """Stretches of curves with a bounded number of points, but for one that is longer alone."""
    part = (np.cumsum(lengths) - lengths) // POINTS_AT_ONCE
    return [slice(*ends) for ends in pairwise([*np.unique(part, True)[1].tolist(), len(lengths)])]


def patterns_of(stored: bytes) -> tuple[int, ...]:
    return codec.HEADER.unpack_from(stored)[-2:]


def as_rows(run_ids: Sequence[int], stored: Sequence[bytes]) -> dict[str, Any]:
    """A column that a curve lacks is null. NaN and infinity stay what they are."""
    curves = list(map(codec.decode, stored))
    lengths = np.array([len(curve["epoch"]) for curve in curves])
    columns: dict[str, Any] = {"run": np.repeat(run_ids, lengths)}
    for name in CURVE_SCHEMA.names[1:]:
        present = np.array([name in curve for curve in curves]).repeat(lengths)
        own = [curve[name] for curve in curves if name in curve]
        if present.all():
            columns[name] = np.concatenate(own)
        else:
            values = np.zeros(len(present))
            values[present] = np.concatenate([[], *own])
            columns[name] = pa.array(values, mask=~present)
    return columns


def from_rows(rows: pa.Table, runs: pa.Table) -> list[bytes]:
    """The stored curves of these finished runs, if the rows are just what the runs call for."""
    lengths = filled(runs, "epochs") + 1
    starts = np.cumsum(lengths) - lengths
    columns = {name: filled(rows, name) for name in CURVE_SCHEMA.names[:5]}
    is_own = columns.pop("run") == filled(runs, "id").repeat(lengths)
    is_own &= columns["epoch"] == np.arange(len(rows)) - starts.repeat(lengths)
    require(is_own.all(), "should have every epoch of every finished run, in the order of the runs")
    spent = columns["evaluations"]
    rises = (np.diff(spent, prepend=0) >= 0) | (columns["epoch"] == 0)
    ends = spent[starts + lengths - 1] == filled(runs, "evaluations")
    require(rises.all() and ends.all() and spent.min() >= 0, "evaluations should rise to the run's")

    present = {}
    for name in CURVE_SCHEMA.names[5:]:
        counts = np.add.reduceat(rows[name].is_valid().to_numpy(), starts, dtype=int)
        require(
            ((counts == 0) | (counts == lengths)).all(), f"{name} is missing in part of a curve"
        )
        present[name], columns[name] = counts > 0, rows[name].fill_null(0).to_numpy()
    patterns = [filled(runs, name) for name in RATES.values()]
    for name, counts in zip(RATES, patterns, strict=True):
        require(((counts >= present[name]) & (counts < 2**32)).all(), f"{name} has no patterns")
        rate, scale = columns[name], np.maximum(counts, 1).repeat(lengths)
        is_rate = (rate >= 0).all() and (rate <= 1).all()
        require(is_rate and (np.rint(rate * scale) / scale == rate).all(), f"{name} is no share")
    bits = [columns[name].view(np.int64) for name in ("loss", "error", "validation_error")]
    spare = np.bitwise_or.reduceat(bits[0] | bits[1] | bits[2], starts) % 2**codec.SPARE_BITS

    alike = defaultdict(list)
    for at, kind in enumerate(np.transpose([spare == 0, *patterns, *present.values()]).tolist()):
        alike[tuple(kind)].append(at)
    spans = list(map(slice, starts.tolist(), (starts + lengths).tolist()))
    stored: dict[int, bytes] = {}
    for (single, training, validation, *has), positions in alike.items():
        lacking = {name for name, is_there in zip(present, has, strict=True) if not is_there}
        kept = [each for each in columns.items() if each[0] not in lacking]
        curves = [{name: values[spans[at]] for name, values in kept} for at in positions]
        encoded = codec.encode_all(curves, bool(single), training, validation)
        stored.update(zip(positions, encoded, strict=True))
    return [stored[at] for at in range(len(runs))]
