"""Giving a sweep its runs. The database multiplies cells by seeds, so memory stays flat."""

import json
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import (
    ARRAY,
    CTE,
    BigInteger,
    ColumnElement,
    Connection,
    cast,
    exists,
    func,
    insert,
    literal,
    literal_column,
    select,
    true,
    update,
)

from conjugant.spec.axes import seed_axis
from conjugant_service.storage.schema import (
    COUNTS,
    TRIAL_COUNTS,
    UNFINISHED,
    cells,
    runs,
    searches,
    sweep_runs,
    sweeps,
)
from conjugant_service.storage.statuses import revive

WORTH_ANALYSING = 2000  # new runs, after which Postgres's planner needs fresh statistics


def recount(connection: Connection, sweep_id: int, first_new_lane: int | None = None) -> None:
    """`count_runs`, and a new chance for those that failed or were cancelled: they are wanted."""
    if ended := count_runs(connection, sweep_id, first_new_lane) & {"failed", "cancelled"}:
        new = select(sweep_runs.c.run_id).where(_members(sweep_id, first_new_lane))
        revive(connection, sweep_id, runs.c.id.in_(new.correlate(None)) & runs.c.status.in_(ended))


def _members(sweep_id: int, first_lane: int | None) -> ColumnElement[bool]:
    own = sweep_runs.c.sweep_id == sweep_id
    return own if first_lane is None else own & (sweep_runs.c.lane >= first_lane)


def count_runs(
    connection: Connection, sweep_id: int, first_new_lane: int | None = None
) -> set[str]:
    """Count a sweep's runs once they are stored: all of them, or those of lanes that were added.

    Returns the statuses that those have.
    """
    new = _members(sweep_id, first_new_lane)
    counts = Counter(dict.fromkeys((*COUNTS, *TRIAL_COUNTS.values()), 0))
    if first_new_lane is not None:
        before = connection.execute(select(sweeps).where(sweeps.c.id == sweep_id)).one()
        counts.update({name: getattr(before, name) for name in counts})
        counts["total"] -= before.waiting
    groups = (sweep_runs.c.lane < literal_column("0"), runs.c.status)
    by_status = select(*groups, func.count()).join_from(
        sweep_runs, runs, runs.c.id == sweep_runs.c.run_id
    )
    found = connection.execute(by_status.where(new).group_by(*groups)).all()
    for is_trial, status, count in found:
        names = ["total", status, *["reused"] * (status == "finished")]
        counts.update(
            dict.fromkeys(names + [TRIAL_COUNTS[name] for name in names] * is_trial, count)
        )
    undecided = select(searches.c.seeds).where(
        searches.c.sweep_id == sweep_id, searches.c.winner_id.is_(None)
    )
    waiting = sum(len(seed_axis(seeds, "seeds")) for seeds in connection.scalars(undecided))
    counts.update(total=waiting)
    connection.execute(
        update(sweeps).where(sweeps.c.id == sweep_id).values(**counts, waiting=waiting)
    )
    return {status for _, status, _ in found}


def analyse(connection: Connection, new_runs: int) -> None:
    if new_runs >= WORTH_ANALYSING and connection.dialect.name != "sqlite":
        connection.exec_driver_sql("ANALYZE runs (id, config_id, status, dispatcher_id)")
        connection.exec_driver_sql("ANALYZE sweep_runs, lanes, configs")


def store_runs(
    connection: Connection,
    sweep_id: int,
    seed_set: int,
    seeds: Sequence[int],
    may_have: bool = False,
) -> None:
    """The runs of the cells with this `seed_set`, some of which the sweep `may_have` already."""
    table = _seed_table(connection, seeds)
    own = (cells.c.sweep_id == sweep_id) & (cells.c.seed_set == seed_set)
    same = (runs.c.config_id == cells.c.config_id) & (runs.c.seed == table.c.seed)
    grid = table.join(cells, true())
    # Ids rise by seed within a lane, so that its cells advance together.
    missing = (
        select(cells.c.config_id, table.c.seed, literal("queued"), literal(UNFINISHED, BigInteger))
        .select_from(grid)
        .where(own, ~exists().where(same))
        .order_by(cells.c.lane, table.c.seed, cells.c.config_id)
    )
    connection.execute(
        insert(runs).from_select(["config_id", "seed", "status", "revision"], missing)
    )
    members = select(cells.c.sweep_id, cells.c.lane, runs.c.id).select_from(grid.join(runs, same))
    if may_have:
        members = members.where(
            ~exists().where(sweep_runs.c.run_id == runs.c.id, sweep_runs.c.sweep_id == sweep_id)
        )
    connection.execute(
        insert(sweep_runs).from_select(["sweep_id", "lane", "run_id"], members.where(own))
    )


def _seed_table(connection: Connection, seeds: Sequence[int]) -> CTE:
    if not isinstance(seeds, range):
        # As one value: SQLite takes quadratic time to parse a long VALUES.
        seed: ColumnElement[int] = (
            func.json_each(json.dumps(seeds)).table_valued("value").c.value
            if connection.dialect.name == "sqlite"
            else func.unnest(literal(list(seeds), ARRAY(BigInteger)))
        )
        return select(seed.label("seed")).cte("seeds").prefix_with("MATERIALIZED")
    table = select(cast(seeds[0], BigInteger).label("seed")).cte("seeds", recursive=True)
    return table.union_all(select(table.c.seed + 1).where(table.c.seed < seeds[-1]))
