"""A sweep's runs in memory, read once for all its views and again when its counts change."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from cachetools import LRUCache

from conjugant.arrays import Scalar
from conjugant.results.answers import Row
from conjugant.results.records import PENDING, SweepRecord
from conjugant.statistics.groups import group_runs, known_fields
from conjugant.statistics.labels import distinct
from conjugant_service.analysis import Analysis
from conjugant_service.dashboard.address import Address
from conjugant_service.storage.database import Database

Asked = TypeVar("Asked")
Answered = TypeVar("Answered")

MOST_RUNS_HELD = 1_000_000
CONFIGURATION_WEIGHT = 100  # with its answers, a configuration takes the memory of so many runs
ANSWERS_HELD = 16
# A running sweep is read again after this many times as long as the last reading took, so that
# watching it leaves the cores to the training.
REST_FACTOR = 10


def _progress(sweep: dict[str, Any]) -> tuple[int, ...]:
    work = SweepRecord(**sweep).work
    return work.finished, work.failed, work.cancelled


class Results:
    """The runs of a sweep that match some filters, with the answers given about them so far."""

    def __init__(self, database: Database, sweep: dict[str, Any], filters: Address) -> None:
        started = time.monotonic()
        self._all = Analysis.of(database, filters.but(sweep=sweep["id"]).pairs)
        self.table = self._all.table
        self._rested_at = started + (1 + REST_FACTOR) * (time.monotonic() - started)
        self._progress = _progress(sweep)
        self._answers: LRUCache[str, Any] = LRUCache(ANSWERS_HELD)
        self._lock = threading.Lock()

    def serves(self, sweep: dict[str, Any]) -> bool:
        resting = sweep["state"] in PENDING and time.monotonic() < self._rested_at
        return resting or self._progress == _progress(sweep)

    @cached_property
    def axes(self) -> dict[str, list[Scalar]]:
        """The settings that vary, with their values."""
        groups = group_runs(self.table, None)
        return {field: distinct(groups.keys, field) for field in groups.fields}

    @cached_property
    def settings(self) -> list[str]:
        return known_fields(self.table.configs)

    def ask(
        self,
        answer: Callable[[Analysis, Asked], Answered],
        question: Asked,
        groups: Sequence[Row] | None = None,
    ) -> Answered:
        """About all runs, or only those whose settings are one of `groups`."""
        key = repr((answer, question, groups))
        with self._lock:
            if key not in self._answers:
                own = self._all.within(groups, list(groups[0])) if groups else self._all
                self._answers[key] = answer(own, question)
            return self._answers[key]


def _weight(results: Results) -> int:
    """Capped, so that even the largest sweep is held beside one narrowed view of it."""
    table = results.table
    return min(1000 + len(table) + CONFIGURATION_WEIGHT * len(table.settings), MOST_RUNS_HELD // 2)


class ResultCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: LRUCache[tuple[int, Address], Results] = LRUCache(MOST_RUNS_HELD, _weight)
        self._lock = threading.Lock()
        # Readers of one sweep wait for one reading of it, and hold up few others.
        self._turns = [threading.Lock() for _ in range(16)]

    def results(self, sweep: dict[str, Any], filters: Address) -> Results:
        key = (sweep["id"], filters)
        with self._turns[sweep["id"] % len(self._turns)]:
            with self._lock:
                results = self._held.get(key)
            if results is None or not results.serves(sweep):
                results = Results(self._database, sweep, filters)
                with self._lock:
                    self._held[key] = results
            return results
