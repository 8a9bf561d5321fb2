"""From a sweep's trials to its winners' runs.

That happens in the transaction that ends the trials, so no crash can fall between the stages.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, literal_column, select, update

from conjugant.spec.axes import seed_axis
from conjugant.spec.grid import Search
from conjugant.statistics.selection import winners
from conjugant_service.storage.database import AnyRow, among
from conjugant_service.storage.members import analyse, recount, store_runs
from conjugant_service.storage.runs import read_runs
from conjugant_service.storage.schema import (
    WANTS_ITS_RUNS,
    cells,
    lanes,
    runs,
    searches,
    sweep_runs,
    sweeps,
)

DUE = select(sweeps.c.id).where(
    sweeps.c.waiting > literal_column("0"),  # spelt as its index is
    WANTS_ITS_RUNS,
    sweeps.c.trials_queued + sweeps.c.trials_running == 0,
    sweeps.c.trials_judged.is_distinct_from(sweeps.c.trials_finished),
)
OWN_SEARCH = update(searches).where(
    searches.c.sweep_id == bindparam("of_sweep"), searches.c.number == bindparam("own_number")
)


def store_searches(
    connection: Connection, sweep_id: int, planned: list[Search], config_ids: dict[str, int]
) -> None:
    rows = [
        {
            "sweep_id": sweep_id,
            "number": number,
            "ranges": {field: asdict(each) for field, each in search.ranges.items()},
            "trials": [config_ids[cell.key] for cell in search.trials],
            "seeds": _written(search.seeds),
        }
        for number, search in enumerate(planned)
    ]
    if rows:
        connection.execute(insert(searches), rows)


def _written(seeds: Sequence[int]) -> Any:
    return {"start": seeds[0], "count": len(seeds)} if isinstance(seeds, range) else list(seeds)


def advance(connection: Connection) -> None:
    """Queue the winners of every sweep whose trials have ended.

    A search with a failed trial waits for its retry, so that no accident decides a winner.
    """
    for sweep_id in connection.scalars(DUE).all():
        own = update(sweeps).where(sweeps.c.id == sweep_id)
        connection.execute(own.values(trials_judged=sweeps.c.trials_finished))
        trials = select(sweep_runs.c.run_id).where(
            sweep_runs.c.sweep_id == sweep_id, sweep_runs.c.lane < 0
        )
        table = read_runs(connection, runs.c.id.in_(trials))
        undecided = connection.execute(
            _searches_of(sweep_id).where(searches.c.winner_id.is_(None))
        ).all()
        best = winners(table, [search.trials for search in undecided])
        if won := [
            (s, s.trials[at]) for s, at in zip(undecided, best, strict=True) if at is not None
        ]:
            _confirm(connection, sweep_id, won)


def _searches_of(sweep_id: int) -> Any:
    return select(searches).where(searches.c.sweep_id == sweep_id).order_by(searches.c.number)


def _confirm(connection: Connection, sweep_id: int, won: list[tuple[AnyRow, int]]) -> None:
    """Each winner trains in a copy of the lane that it was tried in."""
    decided = [{"of_sweep": sweep_id, "own_number": s.number, "winner_id": id} for s, id in won]
    connection.execute(OWN_SEARCH, decided)
    own_cells = cells.c.sweep_id == sweep_id
    tried_in = dict(
        connection.execute(
            select(cells.c.config_id, cells.c.lane).where(own_cells, cells.c.lane < 0)
        ).all()
    )
    known = {
        row.lane: row
        for row in connection.execute(select(lanes).where(lanes.c.sweep_id == sweep_id))
    }
    first_lane = max(*known, -1) + 1
    last_set = connection.execute(select(func.max(cells.c.seed_set)).where(own_cells)).scalar_one()

    by_seeds: dict[Sequence[int], dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
    for search, winner in won:
        by_seeds[seed_axis(search.seeds, "seeds")][tried_in[winner]].add(winner)
    numbers = count(first_lane)
    for seed_set, (seeds, by_lane) in enumerate(by_seeds.items(), last_set + 1):
        new_lanes, new_cells = [], []
        for (trial_lane, configs), lane in zip(by_lane.items(), numbers, strict=False):
            fresh = {
                "lane": lane,
                "total": len(configs) * len(seeds),
                "progress": 0,
                "next_run_id": 0,
            }
            new_lanes.append(known[trial_lane]._asdict() | fresh)
            place = {"sweep_id": sweep_id, "lane": lane, "seed_set": seed_set}
            new_cells += [place | {"config_id": each} for each in sorted(configs)]
        connection.execute(insert(lanes), new_lanes)
        connection.execute(insert(cells), new_cells)
        store_runs(connection, sweep_id, seed_set, seeds, may_have=True)
        analyse(connection, len(new_cells) * len(seeds))
    recount(connection, sweep_id, first_lane)


def lanes_of_winners(connection: Connection, sweep_id: int) -> Sequence[int]:
    """Their seed sets are numbered after the trials'."""
    own_cells = cells.c.sweep_id == sweep_id
    trial_sets = select(func.max(cells.c.seed_set)).where(own_cells, cells.c.lane < 0)
    later = cells.c.seed_set > trial_sets.correlate(None).scalar_subquery()
    return connection.scalars(select(cells.c.lane).where(own_cells, later)).all()


def reopen(connection: Connection, sweep_id: int, new_ids: dict[int, int]) -> None:
    """Forget a sweep's winners, since some of its configurations are replaced by `new_ids`."""
    if not (own := connection.execute(_searches_of(sweep_id)).all()):
        return
    confirming = lanes_of_winners(connection, sweep_id)
    for table in (cells, lanes):
        connection.execute(
            delete(table).where(table.c.sweep_id == sweep_id, among(table.c.lane, confirming))
        )
    rows = [
        {"of_sweep": sweep_id, "own_number": search.number, "winner_id": None}
        | {"trials": [new_ids.get(each, each) for each in search.trials]}
        for search in own
    ]
    connection.execute(OWN_SEARCH, rows)
    connection.execute(update(sweeps).where(sweeps.c.id == sweep_id).values(trials_judged=None))
