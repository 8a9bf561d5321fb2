"""Going on with a sweep that was submitted under older numerics.

Its runs are replaced by those that the same settings ask for today, finished ones too, so that its
statistics never mix numerics. The old results move to a sweep of their own.
"""

import logging
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, literal, select, update

from conjugant.spec.config import Config
from conjugant.spec.identity import generation, key_of, with_current_numerics
from conjugant.text import LONGEST_NAME
from conjugant_service.storage import submission, tuning
from conjugant_service.storage.database import AnyRow, among
from conjugant_service.storage.members import recount, store_runs
from conjugant_service.storage.schema import (
    IN_TRAINING,
    cells,
    configs,
    lanes,
    runs,
    searches,
    sweep_runs,
    sweeps,
)
from conjugant_service.storage.statuses import in_another_sweep, in_sweep

log = logging.getLogger(__name__)

OLD_RESULTS = " (older numerics)"  # ends the name of the sweep that keeps them
OUTDATED = (
    select(sweeps)
    .where(IN_TRAINING, sweeps.c.queued > 0)
    .where(
        exists().where(
            lanes.c.sweep_id == sweeps.c.id,
            lanes.c.lane.in_((-1, 0)),  # a sweep's lanes are all of one generation
            lanes.c.numerics < bindparam("generation"),
        )
    )
)


def renew_outdated(connection: Connection) -> None:
    """Only sweeps that are about to train change. Paused and ended ones stay as they were."""
    # One at a time, since renewing one may change the counts of another.
    while sweep := connection.execute(OUTDATED.limit(1), {"generation": generation()}).first():
        own = select(configs.c.id, configs.c.config).join(cells, cells.c.config_id == configs.c.id)
        changed = {
            config_id: current
            for config_id, config in connection.execute(own.where(cells.c.sweep_id == sweep.id))
            if (current := with_current_numerics(config)) != config
        }
        unfinished = among(runs.c.config_id, changed) & (runs.c.status != "finished")
        if connection.scalar(select(exists().where(unfinished, in_sweep(sweep.id)))):
            _renew(connection, sweep, changed)
        own_lanes = update(lanes).where(lanes.c.sweep_id == sweep.id)
        connection.execute(own_lanes.values(numerics=generation()))


def _renew(connection: Connection, sweep: AnyRow, changed: dict[int, Config]) -> None:
    notice = (
        "It was submitted under older numerics, and began again under the current ones, with the "
        "same settings and seeds."
    )
    # Its winners may change, so then their results are kept too.
    if kept := _keep_results(connection, sweep, None if sweep.trials_total else list(changed)):
        notice += f" Its earlier results are now sweep {kept}."
    log.warning("sweep %d: %s", sweep.id, notice)

    keys = {config_id: key_of(config) for config_id, config in changed.items()}
    ids = submission.store_configs(connection, {keys[each]: changed[each] for each in changed})
    tuning.reopen(connection, sweep.id, {old: ids[key] for old, key in keys.items()})
    seed_sets = _seed_sets(connection, sweep.id)
    replaced = among(runs.c.config_id, changed) | (runs.c.status != "finished")
    outdated = replaced & in_sweep(sweep.id)
    connection.execute(delete(runs).where(outdated, ~in_another_sweep(sweep.id)))
    connection.execute(delete(sweep_runs).where(sweep_runs.c.sweep_id == sweep.id))
    connection.execute(
        update(cells).where(cells.c.sweep_id == sweep.id, cells.c.config_id == bindparam("old")),
        [{"old": old, "config_id": ids[key]} for old, key in keys.items()],
    )
    unused = ~exists().where(runs.c.config_id == configs.c.id)
    connection.execute(delete(configs).where(among(configs.c.id, changed), unused))

    for seed_set, seeds in seed_sets.items():
        store_runs(connection, sweep.id, seed_set, seeds)
    own_lanes = update(lanes).where(lanes.c.sweep_id == sweep.id)
    connection.execute(own_lanes.values(progress=0, next_run_id=0))
    connection.execute(update(sweeps).where(sweeps.c.id == sweep.id).values(notice=notice))
    submission.start(connection, sweep.id, sweep.total)


def _seed_sets(connection: Connection, sweep_id: int) -> dict[int, Sequence[int]]:
    found: dict[int, Sequence[int]] = {}
    one_cell = select(cells.c.seed_set, func.min(cells.c.config_id)).group_by(cells.c.seed_set)
    for seed_set, config_id in connection.execute(
        one_cell.where(cells.c.sweep_id == sweep_id)
    ).all():
        its_lane = select(cells.c.lane).where(
            cells.c.sweep_id == sweep_id,
            cells.c.config_id == config_id,
            cells.c.seed_set == seed_set,
        )
        members = select(sweep_runs.c.run_id).where(
            sweep_runs.c.sweep_id == sweep_id, sweep_runs.c.lane.in_(its_lane)
        )
        own = runs.c.config_id == config_id, runs.c.id.in_(members)
        span = select(func.min(runs.c.seed), func.max(runs.c.seed), func.count()).where(*own)
        first, last, count = connection.execute(span).one()
        if last - first + 1 == count:
            found[seed_set] = range(first, last + 1)
        else:
            found[seed_set] = connection.scalars(select(runs.c.seed).where(*own)).all()
    return found


def _keep_results(
    connection: Connection, sweep: AnyRow, config_ids: list[int] | None
) -> int | None:
    """A finished sweep of all its finished runs, unless none of those has these configurations."""
    finished = in_sweep(sweep.id) & (runs.c.status == "finished")
    changed = finished if config_ids is None else finished & among(runs.c.config_id, config_ids)
    if not connection.scalar(select(exists().where(changed))):
        return None
    row = {name: value for name, value in sweep._asdict().items() if name != "id"}
    row |= {
        "name": sweep.name[: LONGEST_NAME - len(OLD_RESULTS)] + OLD_RESULTS,
        "idempotency_key": None,
        "notice": f"It holds what sweep {sweep.id} had finished when the numerics changed.",
    }
    kept: int = connection.execute(insert(sweeps).returning(sweeps.c.id), row).scalar_one()
    for table, wanted in (
        (sweep_runs, sweep_runs.c.run_id.in_(select(runs.c.id).where(finished))),
        (cells, cells.c.config_id.in_(select(runs.c.config_id).where(finished))),
        (lanes, literal(True)),
        (searches, searches.c.winner_id.is_not(None)),
    ):
        copies = (literal(kept) if column.name == "sweep_id" else column for column in table.c)
        own = select(*copies).where(table.c.sweep_id == sweep.id, wanted)
        connection.execute(insert(table).from_select(table.c.keys(), own))
    recount(connection, kept)
    return kept
