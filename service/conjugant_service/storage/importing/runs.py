"""A bundle's runs: added if they are new, finished if they wait here, and otherwise compared."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import Connection, MetaData, Table, select

from conjugant.arrays import Array, Mask
from conjugant.results.metrics import METRICS
from conjugant.results.provenance import Disagreement
from conjugant.spec.identity import key_of
from conjugant.text import LONGEST_NAME
from conjugant_service.bundles.contents import Contents
from conjugant_service.storage.bulk import insert_rows, update_rows, with_ids
from conjugant_service.storage.database import among
from conjugant_service.storage.importing.ids import last_id, note_taken
from conjugant_service.storage.replays import difference
from conjugant_service.storage.runs import BATCH, store_platform
from conjugant_service.storage.schema import UNFINISHED, curves, ledger, runs, weights
from conjugant_service.storage.statuses import count_move
from conjugant_service.storage.submission import store_configs

MOST_DISAGREEMENTS = 100
MATCHED_AT_ONCE, MODEL_BYTES_AT_ONCE = 20_000, 2**23
FIGURES = ("outcome", *METRICS)
RESULT = (*FIGURES, "finished_at", "platform_id", "origin", "message")


@dataclass
class StoredRuns:
    """By position in the bundle."""

    config_ids: Array
    ids: Array
    disagrees: Mask
    new_results: int = 0
    disagreements: list[Disagreement] = field(default_factory=list)  # the first few


def by_way_of(earlier: str | None, origin: str) -> str:
    """A bundle may say where its contents came from, but never that they are this database's."""
    return f"{earlier}, by way of {origin}"[-LONGEST_NAME:] if earlier else origin


def store_runs(
    connection: Connection, contents: Contents, origin: str, is_move: bool
) -> StoredRuns:
    config_ids, given = _store_configs(connection, contents), contents.runs
    ids, has_result = _known_runs(connection, config_ids[given.config], given.seed)
    is_new, gains = ids == 0, given.finished & ~has_result
    ids[is_new] = given.ids if is_move else last_id(connection, runs) + 1 + np.arange(is_new.sum())
    stored = StoredRuns(config_ids, ids, np.zeros(len(ids), bool), int(gains.sum()))

    @cache
    def platform_id(own: int | None) -> int | None:
        return own and store_platform(connection, contents.platforms[own])

    revision = connection.scalar(select(ledger.c.revision))
    # Migrations add columns at the end, so their order is the database's own.
    table = Table(runs.name, MetaData(), autoload_with=connection)
    names = table.c.keys()
    for start, rows in given.batches():
        own = slice(start, start + len(rows))
        for row, run_id, config_id in zip(
            rows, ids[own].tolist(), config_ids[given.config[own]].tolist(), strict=True
        ):
            row.update(id=run_id, config_id=config_id, revision=UNFINISHED)
        new, filling, known = (
            [rows[at] for at in np.flatnonzero(which).tolist()]
            for which in (is_new[own], (gains[own] & ~is_new[own]), has_result[own])
        )
        results_rows = [row for row in (*new, *filling) if row["curve"]]
        for row in results_rows:
            row.update(revision=revision, platform_id=platform_id(row["platform"]))
            row["origin"] = by_way_of(row["origin"], origin)
        if new:
            insert_rows(connection, table, [tuple(map(row.get, names)) for row in new])
        if filling:
            values = {row["id"]: {name: row[name] for name in RESULT} for row in filling}
            count_move(connection, with_ids(runs.c.id, values), "finished")
            ended = {"status": "finished", "revision": revision, "dispatcher_id": None}
            update_rows(connection, runs, values, **ended)
        if results_rows:
            insert_rows(connection, curves, [(row["id"], row["curve"]) for row in results_rows])
        found = _differences(connection, [row for row in known if row["curve"]])
        stored.disagrees[own] = np.isin(ids[own], list(found))
        for run_id in sorted(found)[: MOST_DISAGREEMENTS - len(stored.disagreements)]:
            stored.disagreements.append(Disagreement(run_id=run_id, message=found[run_id]))
    note_taken(connection, runs, int(ids.max(initial=0)))
    _store_models(connection, contents, ids, gains)
    return stored


def _store_configs(connection: Connection, contents: Contents) -> Array:
    count, ids = len(contents.configs.ids), list[int]()
    for start in range(0, count, BATCH):
        configs = (contents.configs[at] for at in range(start, min(start + BATCH, count)))
        wanted = {key_of(config): config for config in configs}
        found = store_configs(connection, wanted)
        ids += (found[key] for key in wanted)
    return np.array(ids, int)


def _known_runs(connection: Connection, config_ids: Array, seeds: Array) -> tuple[Array, Mask]:
    """For each pair, the id of its stored run or else 0, and whether that has a result."""
    ids, has_result = np.zeros(len(seeds), int), np.zeros(len(seeds), bool)
    distinct, rank = np.unique(seeds, return_inverse=True)
    pairs = config_ids * len(distinct) + rank
    order, configs = np.argsort(pairs), np.unique(config_ids).tolist()
    for start in range(0, len(configs), BATCH):
        query = select(runs.c.id, runs.c.config_id, runs.c.seed, runs.c.revision).where(
            among(runs.c.config_id, configs[start : start + BATCH]),
            runs.c.seed.between(int(distinct[0]), int(distinct[-1])),
        )
        found = connection.execute(query.execution_options(yield_per=MATCHED_AT_ONCE))
        for batch in found.partitions():
            run_id, config_id, seed, revision = map(np.array, zip(*batch, strict=True))
            pair = config_id * len(distinct) + np.searchsorted(distinct, seed)
            at = order[np.searchsorted(pairs, pair, sorter=order).clip(max=len(order) - 1)]
            same = (config_ids[at] == config_id) & (seeds[at] == seed)
            ids[at[same]], has_result[at[same]] = run_id[same], revision[same] != UNFINISHED
    return ids, has_result


def _differences(connection: Connection, rows: list[dict[str, Any]]) -> dict[int, str]:
    """By id, how the stored runs first differ from these."""
    by_id, found = {row["id"]: row for row in rows}, {}
    query = select(runs.c.id, curves.c.content, *(runs.c[name] for name in FIGURES))
    query = query.join(curves, curves.c.run_id == runs.c.id).where(with_ids(runs.c.id, by_id))
    for run_id, curve, *figures in connection.execute(query) if rows else ():
        row, here = by_id[run_id], dict(zip(FIGURES, figures, strict=True))
        theirs = {name: row[name] for name in FIGURES if row[name] is not None}
        if first := difference(curve, here, row["curve"], theirs):
            found[run_id] = "{} is {} here, and {} in the bundle".format(*first)
    return found


def _store_models(connection: Connection, contents: Contents, ids: Array, gains: Mask) -> None:
    """Only with the bundle's own results, since nothing shows that they belong to another."""
    held, size = list[tuple[Any, ...]](), 0
    for number, run in enumerate(contents.modelled):
        if gains[run]:
            held.append((int(ids[run]), contents.models[number]))
            size += len(held[-1][1])
        if held and (size > MODEL_BYTES_AT_ONCE or run == contents.modelled[-1]):
            insert_rows(connection, weights, held)
            held, size = [], 0
