"""A bundle that has been checked. What is large waits in files, ready to be stored.

Runs and configurations are given by their positions in the bundle, where ids rise.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from conjugant.arrays import Array, Mask
from conjugant.components.sources import SourceFile
from conjugant.results.provenance import BundleRecord
from conjugant.spec.config import Config
from conjugant_service.bundles.layout import SweepEntry, TableEntry, require


class Spool:
    """Byte strings in a file, by their positions."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ends = file, [0]

    def append(self, content: bytes) -> None:
        self._file.seek(self._ends[-1])
        self._ends.append(self._ends[-1] + self._file.write(content))

    def __getitem__(self, position: int) -> bytes:
        self._file.seek(self._ends[position])
        return self._file.read(self._ends[position + 1] - self._ends[position])


class Block(NamedTuple):
    """Configurations whose runs can share a lane."""

    first: int
    max_epochs: int
    run_seconds: float


@dataclass(frozen=True)
class Configs:
    ids: Array
    block_of: Array
    blocks: list[Block]
    texts: Spool

    def __getitem__(self, position: int) -> Config:
        return json.loads(self.texts[position])


@dataclass(frozen=True)
class Runs:
    ids: Array
    config: Array
    seed: Array
    finished: Mask
    path: Path  # their rows in Arrow's stream format, each with its stored `curve`

    def batches(self) -> Iterator[tuple[int, list[dict[str, Any]]]]:
        """Rows, after the position of the first."""
        start = 0
        with pa.OSFile(str(self.path)) as file:
            for batch in pa.ipc.open_stream(file):
                yield start, batch.to_pylist()
                start += len(batch)


class Sweep(NamedTuple):
    entry: SweepEntry
    labels: dict[str, Any]
    runs: Array
    roles: Array  # places in `layout.ROLES`


class StoredTable(NamedTuple):
    entry: TableEntry
    description: dict[str, Any]
    path: Path  # of its stored form


@dataclass(frozen=True)
class Contents:
    manifest: BundleRecord
    sweeps: list[Sweep]
    configs: Configs
    runs: Runs
    platforms: dict[int, dict[str, str]]
    modelled: list[int]  # the runs that have `models`
    models: Spool
    tables: list[StoredTable]
    sources: dict[str, list[SourceFile]]


def positions(ids: Array, wanted: Any, what: str) -> Array:
    """Where the wanted ids are among these rising ones."""
    found = np.searchsorted(ids, wanted)
    is_there = (found < len(ids)).all() and (ids[found] == wanted).all()
    require(is_there, f"names a {what} that the bundle lacks")
    return found
