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
from sqlalchemy import ColumnElement, Connection, Select, and_, func, literal, select, tuple_

from conjugant.errors import InvalidInput, unknown
from conjugant_service.storage import runs as stored_runs
from conjugant_service.storage import sweeps as stored_sweeps
from conjugant_service.storage.database import AnyRow, Database
from conjugant_service.storage.filters import (
    RUN_FIELDS,
    SWEEP_FIELDS,
    Condition,
    Filters,
    RunSelection,
    sweep_conditions,
)
from conjugant_service.storage.schema import INDEXED_FIGURES, STATE, configs, ledger, runs, sweeps

Whole = Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)]
Key = Sequence[ColumnElement[Any]]
# Pages' worth of an index to look through before sorting all matches instead.
STRETCHES = (3, 12, 50)
FEW_RUNS = 3000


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
    rule: Sequence[Condition] = ()  # which runs belong to it
    index: Sequence[Condition] | None = ()  # what the key's index answers; None if it has none
    narrow: Sequence[Condition] = ()  # what another index answers, mostly with few runs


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
    beyond = _beyond(key, Cursor.read(cursor, order).after, descending)
    with database.read() as connection:
        conditions = sweep_conditions(connection, filters)
        query = select(sweeps, STATE.label("state")).where(*conditions, *beyond)
        rows = connection.execute(query.order_by(*_ordered(key, descending)).limit(limit + 1)).all()
        items = [stored_sweeps.describe(connection, row) for row in rows[:limit]]
    if len(rows) <= limit:
        return {"items": items, "next": None}
    last = rows[limit - 1]
    return {"items": items, "next": str(Cursor(order=order, after=[getattr(last, field), last.id]))}


def run_page(
    database: Database, filters: Filters, order: str, limit: int, cursor: str | None
) -> dict[str, Any]:
    with database.read() as connection:
        rows, following = run_rows(connection, filters, order, limit, cursor)
        return {"items": stored_runs.describe(connection, rows), "next": following}


def run_rows(
    connection: Connection, filters: Filters, order: str, limit: int, cursor: str | None
) -> tuple[list[AnyRow], str | None]:
    """Rows that begin with the columns `SHOWN`, and the cursor of the page after them."""
    field, descending = order.removeprefix("-"), order.startswith("-")
    selection = RunSelection(connection, filters)
    position = Cursor.read(cursor, order, connection.execute(select(ledger)).scalar_one())
    rows: list[AnyRow] = []
    last_phase = 0
    for number, phase in enumerate(_phases(field, selection, position.revision)):
        if number >= position.phase and len(rows) <= limit:
            after = position.after if number == position.phase else []
            last_phase = number if len(rows) < limit else last_phase
            read = _read_by_config if field in selection.settings else _read
            rows += read(connection, selection, phase, after, descending, limit + 1 - len(rows))
    if len(rows) <= limit:
        return rows, None
    position.phase, position.after = last_phase, list(rows[limit - 1][len(stored_runs.SHOWN) :])
    return rows[:limit], str(position)


def _phases(field: str, selection: RunSelection, revision: int) -> Iterator[Phase]:
    own_range = [condition for name, condition in selection.of_run if name == field]
    if field == "id":
        yield Phase([runs.c.id], index=own_range)
    elif field == "seed":
        yield Phase([runs.c.seed, runs.c.id], index=own_range)
    elif field in ("status", "message"):
        remedy = f"filter by {field}, or order by outcome"
        raise InvalidInput(f"{field} changes between one page and the next; {remedy}", "order_by")
    elif field in RUN_FIELDS:
        column, has_result = runs.c[field], runs.c.outcome.is_not(None)
        then, later = runs.c.revision + 0 <= revision, runs.c.revision > revision
        present, absent = column.is_not(None), column.is_(None)
        if field in INDEXED_FIGURES:
            yield Phase([column, runs.c.id], [then, present], [has_result, present, *own_range])
            yield Phase([runs.c.id], [then, absent], [has_result, absent], [has_result & absent])
        else:
            yield Phase([column, runs.c.id], [then, present], None)
            yield Phase([runs.c.id], [then, absent])
        yield Phase([runs.c.id], [runs.c.revision + 0 > revision], narrow=[later])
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
) -> Sequence[AnyRow]:
    """Planners guess badly which index suits a filter with an order, so try them in turn."""
    beyond = _beyond(phase.key, after, descending)
    # Spelt so that no index can give the order.
    sorting = _ordered([func.coalesce(column, column) for column in phase.key], descending)

    def page(*conditions: Condition) -> Sequence[AnyRow]:
        keys = [column.label(f"key_{index}") for index, column in enumerate(phase.key)]
        query = select(*stored_runs.SHOWN, *keys).where(*phase.rule, *beyond, *conditions)
        return connection.execute(query.order_by(*sorting).limit(limit)).all()

    def page_among(ids: Select[int]) -> Sequence[AnyRow]:
        return page(runs.c.id.in_(ids.correlate(None)), *selection.conditions(narrowing=False))

    def at_most(count: int, ids: Select[int]) -> bool:
        return connection.scalar(ids.offset(count).limit(1)) is None

    # Where an index yields few candidates, sort those.
    for condition in (*phase.narrow, *selection.narrow):
        if at_most(FEW_RUNS, candidates := select(runs.c.id).where(condition)):
            return page_among(candidates.limit(FEW_RUNS))

    # Where many runs match, a page lies within a short stretch of the order's own index.
    tries = STRETCHES if selection.conditions() else (1, *STRETCHES)
    stretches = [pages * limit for pages in tries if pages * limit < selection.most_runs]
    if phase.index is not None and stretches:
        history = connection.scalar(select(func.max(runs.c.id))) or 0
        order = _ordered(phase.key, descending)
        walk = select(runs.c.id).where(*phase.index, *beyond).order_by(*order)
        for length in stretches:
            if length * min(selection.most_runs, history) < limit * history:
                continue  # too few of them can be in the chosen sweeps
            if len(rows := page_among(walk.limit(length))) == limit or at_most(length, walk):
                return rows

    # Otherwise find all the matches by the filters' indexes, and sort them.
    return page(*selection.conditions())


def _read_by_config(
    connection: Connection,
    selection: RunSelection,
    phase: Phase,
    after: Sequence[Any],
    descending: bool,
    limit: int,
) -> list[AnyRow]:
    """In the order of a setting: sort the configurations, and take each one's runs by seed."""
    value, checks = phase.key[0], selection.conditions(narrowing=False)
    has_run = select(runs.c.id).where(runs.c.config_id == configs.c.id, *checks).limit(1)
    candidates = select(value.label("value"), configs.c.id).where(*phase.rule, *selection.of_config)
    candidates = candidates.where(selection.in_sweeps(), has_run.scalar_subquery().is_not(None))
    candidates = candidates.where(*_beyond(phase.key[:2], after[:2], descending))
    upcoming = candidates.order_by(*_ordered(phase.key[:2], descending)).limit(limit)

    rows: list[AnyRow] = []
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
