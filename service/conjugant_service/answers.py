"""Answers as bytes, a piece at a time, so that none is ever whole in the API's memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from pydantic_core import to_json

from conjugant_service.analysis import Analysis
from conjugant_service.apart import apart
from conjugant_service.storage import runs
from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import Filters

# A statistic holds all its runs at once, and a configuration takes the memory of so many runs.
MOST_RUNS_HELD, RUNS_A_CONFIGURATION = 150_000, 20
MOST_EPOCHS_HELD = 200_000
NUMBERS_AT_ONCE = 20_000

Job = Callable[[Database], Iterable[bytes]]


def of_runs(
    job: Job, database: Database, *selections: Filters, with_curves: bool = False
) -> Iterable[bytes]:
    """The bytes of a job that holds the selected runs in memory: made apart, if they are many."""
    sizes = (runs.count(database, filters, MOST_RUNS_HELD) for filters in selections)
    held = sum(number + RUNS_A_CONFIGURATION * configurations for number, configurations in sizes)
    if held > MOST_RUNS_HELD:
        return apart(partial(in_snapshot, job, database))
    return of_curves(job, database, selections[0]) if with_curves else in_snapshot(job, database)


def of_curves(job: Job, database: Database, filters: Filters) -> Iterable[bytes]:
    """The bytes of a job that holds a curve at a time: made apart, if one is very long."""
    if runs.any_longer(database, filters, MOST_EPOCHS_HELD):
        return apart(partial(in_snapshot, job, database))
    return in_snapshot(job, database)


def in_snapshot(job: Job, database: Database) -> Iterator[bytes]:
    """An answer is of the moment when it began, whatever is stored or deleted while it is sent."""
    with database.snapshot() as unchanging:
        yield from job(unchanging)


def statistic(
    read: Callable[[Database, Filters], Analysis],
    ask: Callable[[Analysis, Any], Mapping[str, Any]],
    filters: Filters,
    question: Any,
    database: Database,
) -> Iterator[bytes]:
    return json_chunks(ask(read(database, filters), question))


def report(sweep_id: int, database: Database) -> list[bytes]:
    from conjugant_service.report import sweep_report  # most commands need no templates

    return [sweep_report(database, sweep_id).encode()]


def json_chunks(answer: Mapping[str, Any]) -> Iterator[bytes]:
    """Strict JSON, an item or a stretch of an array at a time. What is not finite is null."""
    yield b"{"
    for at, (key, value) in enumerate(answer.items()):
        yield b"," * bool(at) + to_json(key) + b":"
        if isinstance(value, np.ndarray):
            starts = range(0, len(value), NUMBERS_AT_ONCE)
            stretches = (value[start : start + NUMBERS_AT_ONCE].tolist() for start in starts)
            yield from _listed([_json(each)[1:-1]] for each in stretches)
        elif isinstance(value, Iterator):
            yield from _listed(map(json_chunks, value))
        elif isinstance(value, list):
            yield from _listed([_json(each)] for each in value)
        else:
            yield _json(value)
    yield b"}"


def _json(value: Any) -> bytes:
    return to_json(value, inf_nan_mode="null")


def _listed(entries: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    yield b"["
    for at, entry in enumerate(entries):
        yield b"," * bool(at)
        yield from entry
    yield b"]"
