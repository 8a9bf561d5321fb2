"""Pages of runs and sweeps by keyset cursors.

A listing is a row of phases, each in the order of an index: runs with a value, finished runs
without one, and then runs that were unfinished when the first page was read. So missing values
come last in both directions, and a run that finishes meanwhile is still listed exactly once.
"""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat, StrictInt
from sqlalchemy import ColumnElement, Connection, Row, and_, func, literal, select, tuple_

from conjugant.errors import InvalidInput, unknown
from conjugant_service.storage import runs as stored_runs
from conjugant_service.storage import sweeps as stored_sweeps
from conjugant_service.storage.database import Database, among
from conjugant_service.storage.filters import (
    RUN_FIELDS,
    SWEEP_FIELDS,
    Condition,
    Filters,
    RunSelection,
    column_condition,
    parse,
)
from conjugant_service.storage.schema import INDEXED_FIGURES, STATE, configs, ledger, runs, sweeps

Whole = Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)]
Key = Sequence[ColumnElement[Any]]
WINDOWS = (4, 40)  # pages' worth of an index to look through before sorting all matches instead
SORTED_OUTRIGHT = 3000  # runs


class Cursor(BaseModel):
    order: str
    revision: Whole = 0
    phase: Whole = 0
    after: list[Whole | FiniteFloat | Annotated[str, Field(pattern=r"^[^\x00]*$")]] = []

    def __str__(self) -> str:
        return base64.urlsafe_b64encode(self.model_dump_json().encode()).decode()

    @classmethod
    def read(cls, text: str | None, order: str, revision: int = 0) -> "Cursor":
        if not text:
            return cls(order=order, revision=revision)
        try:
            cursor = cls.model_validate_json(base64.urlsafe_b64decode(text))
        except ValueError:
            raise _foreign_cursor() from None
        if cursor.order != order:
            raise _foreign_cursor()
        return cursor


def _foreign_cursor() -> InvalidInput:
    return InvalidInput("is not the `next` of a page in this order", "cursor")


@dataclass(frozen=True)
class Phase:
    key: Key  # unique, and never null
    bounds: Sequence[Condition] = ()  # what the key's index itself can answer
    checks: Sequence[Condition] = ()
    indexed: bool = True


def _beyond(key: Key, after: Sequence[Any], descending: bool) -> list[Condition]:
    if not after:
        return []
    if [isinstance(v, str) for v in after] != [c.type.python_type is str for c in key]:
        raise _foreign_cursor()
    left, right = tuple_(*key), tuple_(*map(literal, after))
    return [left < right if descending else left > right]


def _ordered(key: Key, descending: bool) -> list[ColumnElement[Any]]:
    return [column.desc() if descending else column for column in key]


def sweep_page(
    database: Database, filters: Filters, order: str, limit: int, cursor: str | None
) -> dict[str, Any]:
    field, descending = order.removeprefix("-"), order.startswith("-")
    if field not in SWEEP_FIELDS:
        raise unknown("field", field, SWEEP_FIELDS, "order_by")
    key = [SWEEP_FIELDS[field], sweeps.c.id]
    conditions = [column_condition(SWEEP_FIELDS[f.field], f) for f in parse(filters, SWEEP_FIELDS)]
    conditions += _beyond(key, Cursor.read(cursor, order).after, descending)
    query = select(sweeps, STATE.label("state")).where(*conditions)
    with database.read() as connection:
        rows = connection.execute(query.order_by(*_ordered(key, descending)).limit(limit + 1)).all()
        items = [stored_sweeps.describe(connection, row) for row in rows[:limit]]
    if len(rows) <= limit:
        return {"items": items, "next": None}
    last = rows[limit - 1]
    return {"items": items, "next": str(Cursor(order=order, after=[getattr(last, field), last.id]))}


def run_page(
    database: Database, filters: Filters, order: str, limit: int, cursor: str | None
) -> dict[str, Any]:
    field, descending = order.removeprefix("-"), order.startswith("-")
    with database.read() as connection:
        selection = RunSelection(connection, filters)
        position = Cursor.read(cursor, order, connection.execute(select(ledger)).scalar_one())
        found: list[tuple[int, Row[*tuple[Any, ...]]]] = []
        for number, phase in enumerate(_phases(field, selection, position.revision)):
            if number >= position.phase and len(found) <= limit:
                after = position.after if number == position.phase else []
                rows = _read(
                    connection, selection, phase, after, descending, limit + 1 - len(found)
                )
                found += [(number, row) for row in rows]
        items = stored_runs.describe(connection, [row for _, row in found[:limit]])
    if len(found) <= limit:
        return {"items": items, "next": None}
    position.phase, last = found[limit - 1]
    position.after = list(last[len(stored_runs.SHOWN) :])
    return {"items": items, "next": str(position)}


def _phases(field: str, selection: RunSelection, revision: int) -> Iterator[Phase]:
    own_range = [condition for name, condition in selection.of_run if name == field]
    if field == "id":
        yield Phase([runs.c.id], own_range)
    elif field in ("seed", "status"):
        yield Phase([runs.c[field], runs.c.id], indexed=False)
    elif field in RUN_FIELDS:
        column, has_result = runs.c[field], runs.c.outcome.is_not(None)
        then, indexed = runs.c.revision + 0 <= revision, field in INDEXED_FIGURES
        yield Phase(
            [column, runs.c.id], [has_result, column.is_not(None), *own_range], [then], indexed
        )
        yield Phase([runs.c.id], [has_result, column.is_(None)], [then], indexed)
        yield Phase([runs.c.id], checks=[runs.c.revision > revision])
    elif field in selection.settings:
        number, text = configs.c.numbers[field].as_float(), configs.c.texts[field].as_string()
        for value, kind in (
            (number, number.is_not(None)),
            (text, number.is_(None) & text.is_not(None)),
            (configs.c.id, text.is_(None)),
        ):
            yield Phase([value, configs.c.id, runs.c.seed], [kind])
    else:
        raise unknown("field", field, (*RUN_FIELDS, *selection.settings), "order_by")


def _read(
    connection: Connection,
    selection: RunSelection,
    phase: Phase,
    after: Sequence[Any],
    descending: bool,
    limit: int,
) -> Sequence[Row[*tuple[Any, ...]]]:
    beyond, order = _beyond(phase.key, after, descending), _ordered(phase.key, descending)
    labelled = [column.label(f"key_{index}") for index, column in enumerate(phase.key)]
    query = select(*stored_runs.SHOWN, *labelled).limit(limit)
    if len(phase.key) == 3:
        return _read_by_config(connection, selection, phase, after, descending, limit)

    # Where many runs match, a page lies within a short stretch of the order's index.
    if phase.indexed and selection.most_runs > SORTED_OUTRIGHT:
        checked = query.where(*phase.checks, *selection.conditions(narrowing=False))
        stretch = select(runs.c.id).where(*phase.bounds, *beyond).order_by(*order)
        for pages in WINDOWS:
            ids = connection.scalars(stretch.limit(pages * limit)).all()
            rows = connection.execute(checked.where(among(runs.c.id, ids)).order_by(*order)).all()
            if len(rows) == limit or len(ids) < pages * limit:
                return rows
    # Otherwise find the matches by their own indexes, and sort them.
    unindexed = _ordered([func.coalesce(column, column) for column in phase.key], descending)
    matches = query.where(*phase.bounds, *phase.checks, *beyond, *selection.conditions())
    return connection.execute(matches.order_by(*unindexed)).all()


def _read_by_config(
    connection: Connection,
    selection: RunSelection,
    phase: Phase,
    after: Sequence[Any],
    descending: bool,
    limit: int,
) -> list[Row[*tuple[Any, ...]]]:
    """In the order of a setting: sort the configurations, and take each one's runs by seed."""
    value, checks = phase.key[0], selection.conditions(narrowing=False)
    has_run = select(runs.c.id).where(runs.c.config_id == configs.c.id, *checks).limit(1)
    candidates = select(value.label("value"), configs.c.id).where(
        *phase.bounds, *selection.of_config
    )
    candidates = candidates.where(selection.in_sweeps(), has_run.scalar_subquery().is_not(None))
    candidates = candidates.where(*_beyond(phase.key[:2], after[:2], descending))
    upcoming = candidates.order_by(*_ordered(phase.key[:2], descending)).limit(limit)

    rows: list[Row[*tuple[Any, ...]]] = []
    begun = [(after[0], after[1], after[2:])] if after else []
    for key, config_id, seed in [*begun, *((*row, []) for row in connection.execute(upcoming))]:
        query = select(
            *stored_runs.SHOWN, literal(key), literal(config_id), runs.c.seed.label("key")
        )
        own = and_(
            runs.c.config_id == config_id, *_beyond([runs.c.seed], seed, descending), *checks
        )
        query = query.where(own).order_by(*_ordered([runs.c.seed], descending))
        rows += connection.execute(query.limit(limit - len(rows))).all()
        if len(rows) == limit:
            break
    return rows
