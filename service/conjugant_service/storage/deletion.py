"""Deleting a sweep: at once, or piece by piece where the disk has no room to log it all."""

from collections import Counter

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from conjugant.results.records import PENDING
from conjugant_service.storage import checkpoints, datasets, packs, sources
from conjugant_service.storage.database import Database, DiskFull, among
from conjugant_service.storage.schema import (
    TRIAL_COUNTS,
    WANTS_ITS_RUNS,
    cells,
    configs,
    curves,
    lanes,
    replays,
    runs,
    searches,
    sweep_runs,
    sweeps,
    weights,
)
from conjugant_service.storage.statuses import in_another_sweep, in_sweep, move

LARGEST_PIECE = 2048  # runs or configurations
HALF_DELETED = "Deleting it was interrupted, and some of its runs are gone. Delete it again."


def delete_sweep(database: Database, sweep_id: int) -> None:
    """Delete the sweep, and all that no other sweep shares. A repeat is no error."""
    try:
        _delete_whole(database, sweep_id)
    except DiskFull:
        _delete_pieces(database, sweep_id)
        _delete_whole(database, sweep_id)
    packs.catch_up(database)


def _delete_whole(database: Database, sweep_id: int) -> None:
    with database.write_to_delete() as connection:
        _delete_runs(connection, sweep_id, in_sweep(sweep_id))
        _delete_cells(connection, cells.c.sweep_id == sweep_id)
        for table in (sweep_runs, lanes, searches):
            connection.execute(delete(table).where(table.c.sweep_id == sweep_id))
        connection.execute(delete(sweeps).where(sweeps.c.id == sweep_id))
        datasets.remove_unused_tables(connection)
        checkpoints.remove_unused(connection)
        sources.remove_unused(connection)


def _delete_runs(connection: Connection, sweep_id: int, which: ColumnElement[bool]) -> None:
    """Those that others share stay, and are cancelled unless one of those still wants them."""
    wanted = in_another_sweep(sweep_id, WANTS_ITS_RUNS)
    shared = in_another_sweep(sweep_id)
    move(connection, which & runs.c.status.in_(PENDING) & shared & ~wanted, "cancelled")
    packs.drop(connection, which & ~shared)
    for table in (curves, weights, replays):
        alone = select(runs.c.id).where(which, ~shared)
        connection.execute(delete(table).where(table.c.run_id.in_(alone)))
    connection.execute(delete(runs).where(which, ~shared))


def _delete_cells(connection: Connection, which: ColumnElement[bool]) -> None:
    own = configs.c.id.in_(select(cells.c.config_id).where(which))
    connection.execute(
        delete(configs).where(own, ~exists().where(runs.c.config_id == configs.c.id))
    )
    connection.execute(delete(cells).where(which))


def _delete_pieces(database: Database, sweep_id: int) -> None:
    size, any_left = LARGEST_PIECE, True
    while any_left:
        try:
            with database.write_to_delete() as connection:
                found = _delete_piece(connection, sweep_id, size)
            any_left = found
        except DiskFull:
            if not (size := size // 2):
                raise


def _delete_piece(connection: Connection, sweep_id: int, size: int) -> bool:
    """It leaves a cancelled sweep whose counts agree with its runs. Says if there was a piece."""
    own, members = update(sweeps).where(sweeps.c.id == sweep_id), sweep_runs.c.sweep_id == sweep_id
    # No winner may be chosen from what is left of its trials.
    stopped = {"control": "cancelled", "total": sweeps.c.total - sweeps.c.waiting, "waiting": 0}
    connection.execute(own.values(**stopped, notice=HALF_DELETED))
    if not (
        ids := connection.scalars(select(sweep_runs.c.run_id).where(members).limit(size)).all()
    ):
        its_cells = cells.c.sweep_id == sweep_id
        some = connection.scalars(select(cells.c.config_id).where(its_cells).limit(size)).all()
        _delete_cells(connection, its_cells & among(cells.c.config_id, some))
        return bool(some)

    # Spelt so that it is found by its runs, and not by a walk through the whole sweep.
    piece = among(sweep_runs.c.run_id, ids) & (sweep_runs.c.sweep_id + 0 == sweep_id)
    groups, gone = (sweep_runs.c.lane, runs.c.status), Counter[str]()
    counted = select(*groups, func.count()).where(piece, runs.c.id == sweep_runs.c.run_id)
    for lane, status, count in connection.execute(counted.group_by(*groups)).all():
        names = ["total", status]
        gone.update(dict.fromkeys(names + [TRIAL_COUNTS[n] for n in names] * (lane < 0), count))
    connection.execute(own.values({name: sweeps.c[name] - count for name, count in gone.items()}))
    connection.execute(delete(sweep_runs).where(piece))
    _delete_runs(connection, sweep_id, among(runs.c.id, ids))
    return True
