"""Filters such as `optimizer.epsilon__gte=2`, as SQL conditions."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, TypeAlias, get_args

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Double,
    Text,
    and_,
    exists,
    func,
    literal,
    or_,
    select,
    true,
    type_coerce,
)

from conjugant.components.catalog import FAMILIES
from conjugant.components.parameters import LARGEST_INTEGER, as_meant
from conjugant.errors import InvalidInput, NotFound, unknown
from conjugant.results.metrics import METRICS
from conjugant.results.records import Outcome
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.ranges import FIRST_TRIAL_SEED
from conjugant.spec.settings import SETTINGS
from conjugant.text import is_plain
from conjugant_service.storage import folding
from conjugant_service.storage.database import among
from conjugant_service.storage.declarations import canonical
from conjugant_service.storage.schema import (
    STATE,
    STATES,
    STATUSES,
    UNFINISHED,
    cells,
    configs,
    fields,
    runs,
    searches,
    sweep_runs,
    sweeps,
)

Filters: TypeAlias = Sequence[tuple[str, str]]
Condition: TypeAlias = ColumnElement[bool]

RUN_FIELDS = ("id", "seed", "status", "outcome", *METRICS, "finished_at", "message", "origin")
SWEEP_FIELDS: dict[str, ColumnElement[Any]] = {
    "id": sweeps.c.id,
    "name": sweeps.c.name,
    "state": STATE,
    "created_at": sweeps.c.created_at,
}
# These may be null, so they filter and do not order.
SWEEP_TEXTS = {name: sweeps.c[name] for name in ("note", "tags", "origin")} | {"tag": sweeps.c.tags}
SWEEP_COLUMNS = SWEEP_FIELDS | SWEEP_TEXTS
OF_SWEEP = {"sweep": "id"} | {f"sweep.{name}": name for name in list(SWEEP_COLUMNS)[1:]}
CHOICES = {"status": STATUSES, "outcome": get_args(Outcome), "state": STATES}
RANGES: dict[str, Callable[[Any, Any], Condition]] = {
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
}
OPERATORS = ("in", "ne", *RANGES, "isnull", "contains")
FEW_SWEEPS = 10  # whose ids are written out, which tells a planner the most
MOST_FILTERS, MOST_DATES, MOST_WORDS = 100, 100, 30


@dataclass(frozen=True)
class Filter:
    key: str
    field: str
    operator: str
    values: list[str]


def parse(filters: Filters, known: Iterable[str]) -> list[Filter]:
    """Repeating `field=value` makes a set, which is the way to list values that hold commas."""
    parsed, sets, known = [], defaultdict(list), set(known)
    for key, text in filters:
        field, _, operation = key.partition("__")
        if field not in known:
            raise unknown("field", field, known, key)
        if key != field and operation not in OPERATORS:
            raise unknown("operator", operation, OPERATORS, key)
        if not is_plain(text):
            raise InvalidInput("holds a control character", key)
        if operation:
            parsed.append(
                Filter(key, field, operation, text.split(",") if operation == "in" else [text])
            )
        else:
            sets[field].append(text)
    if len(parsed) > MOST_FILTERS:
        raise InvalidInput(f"a query may have {MOST_FILTERS} filters")
    return parsed + [Filter(field, field, "in", values) for field, values in sets.items()]


def setting_names(connection: Connection) -> set[str]:
    declared = {f"{c.family}.{name}" for c in BUILT_IN.components() for name in c.parameters()}
    return {*FAMILIES, *SETTINGS, *declared, *connection.scalars(select(fields.c.name))}


def sweep_conditions(connection: Connection, filters: Filters) -> list[Condition]:
    """On a sweep's own fields, and on settings, which one of its configurations must all meet."""
    conditions = [_search(text) for key, text in filters if key == "search"]
    others, of_config = [each for each in filters if each[0] != "search"], []
    for each in parse(others, (*SWEEP_COLUMNS, "search", *setting_names(connection))):
        if each.field == "search":
            raise InvalidInput("takes no operator; write search=...", each.key)
        if each.field in SWEEP_COLUMNS:
            conditions.append(column_condition(SWEEP_COLUMNS[each.field], each))
        else:
            of_config.append(_setting_condition(each))
    if of_config:
        holders = select(cells.c.sweep_id).join(configs, configs.c.id == cells.c.config_id)
        conditions.append(sweeps.c.id.in_(holders.where(*of_config)))
    return conditions


def _search(text: str) -> Condition:
    """Every word is in the name, the note or a tag. A number also finds the sweep that has it."""
    words = text.split()
    if len(words) > MOST_WORDS or not is_plain("".join(words)):
        raise InvalidInput(f"may have {MOST_WORDS} words of printable characters", "search")
    texts = (sweeps.c.name, sweeps.c.note, sweeps.c.tags)
    found = and_(true(), *(or_(*(folding.contains(t, w, "search") for t in texts)) for w in words))
    if number := re.fullmatch(r"(?i:sweep)? ?#? ?([0-9]{1,18})", " ".join(words)):
        return found | (sweeps.c.id == int(number[1]))
    return found


class RunSelection:
    """The runs that match some filters."""

    def __init__(self, connection: Connection, filters: Filters) -> None:
        self.settings = setting_names(connection)
        self.of_run: list[tuple[str, Condition]] = []
        self.of_config: list[Condition] = []
        self.narrow: list[Condition] = []  # wider than a filter, but answered by an index
        self.is_tuning, of_sweep, has_ids = False, [], False
        for each in parse(filters, (*RUN_FIELDS, *OF_SWEEP, "stage", *self.settings)):
            if each.field == "stage":
                if each.key != "stage" or each.values not in (["tuning"], ["confirming"]):
                    raise InvalidInput("is either stage=tuning or stage=confirming", each.key)
                self.is_tuning = each.values == ["tuning"]
            elif each.field in RUN_FIELDS:
                has_ids |= (each.field, each.operator) == ("id", "in")
                condition = column_condition(runs.c[each.field], each)
                self.of_run.append((each.field, condition))
                self.narrow += _by_index(each, condition)
            elif each.field in OF_SWEEP:
                of_sweep.append(column_condition(SWEEP_COLUMNS[OF_SWEEP[each.field]], each))
                names_one = each.key == "sweep" and len(each.values) == 1
                if names_one and connection.scalar(select(sweeps.c.id).where(of_sweep[-1])) is None:
                    raise NotFound(f"there is no sweep {each.values[0]}")
            else:
                self.of_config.append(_setting_condition(each))

        self.of_sweep, self.most_runs = of_sweep, math.inf
        self._few_sweeps: Sequence[int] | None = None
        if of_sweep:
            sizes = select(func.count(), func.coalesce(func.sum(sweeps.c.total), 0))
            number, total = connection.execute(sizes.where(*of_sweep)).one()
            self.most_runs = int(total)
            if number <= FEW_SWEEPS:
                self._few_sweeps = connection.scalars(select(sweeps.c.id).where(*of_sweep)).all()
        self.of_stage: list[Condition] = []
        if not of_sweep:
            staged = exists().where(
                sweep_runs.c.run_id == runs.c.id, self.in_stage(sweep_runs.c.lane)
            )
            if self.is_tuning:
                self.of_stage = [staged.correlate(runs)]
            elif not has_ids and connection.scalar(select(searches.c.sweep_id).limit(1)):
                self.of_stage = [
                    (runs.c.seed + 0 < literal(FIRST_TRIAL_SEED, BigInteger))
                    | staged.correlate(runs)
                ]

    @property
    def is_by_settings(self) -> bool:
        """Whether it takes from the whole history, and no filter asks about a run's own fields."""
        return not (self.of_sweep or self.of_run or self.is_tuning)

    def in_stage(self, lane: ColumnElement[int]) -> Condition:
        return lane < 0 if self.is_tuning else lane >= 0

    def is_chosen(self, sweep_id: ColumnElement[int], narrowing: bool = True) -> Condition:
        """Unless `narrowing`, as a check: SQLite would seek each of many sweeps for every row."""
        if self._few_sweeps is not None:
            return among(sweep_id, self._few_sweeps)
        if narrowing:
            return sweep_id.in_(select(sweeps.c.id).where(*self.of_sweep).correlate(None))
        return exists().where(sweeps.c.id == sweep_id, *self.of_sweep).correlate_except(sweeps)

    def in_sweeps(self) -> Condition:
        """The configurations of the chosen sweeps, which spares a search through all the others."""
        if not self.of_sweep:
            return true()
        own = self.is_chosen(cells.c.sweep_id)
        return configs.c.id.in_(select(cells.c.config_id).where(own))

    def conditions(self, narrowing: bool = True) -> list[Condition]:
        """Unless `narrowing`, in a form that only checks rows and tempts no planner to an index."""
        conditions = [condition for _, condition in self.of_run] + self.of_stage
        if self.of_sweep:
            own = self.is_chosen(sweep_runs.c.sweep_id, narrowing) & self.in_stage(
                sweep_runs.c.lane
            )
            conditions.append(
                runs.c.id.in_(select(sweep_runs.c.run_id).where(own))
                if narrowing
                else exists().where(sweep_runs.c.run_id == runs.c.id, own).correlate(runs)
            )
        if self.of_config:
            matching = select(configs.c.id).where(self.in_sweeps(), *self.of_config)
            by_index = narrowing and not self.of_sweep
            config_id = runs.c.config_id if by_index else runs.c.config_id + 0
            conditions.append(config_id.in_(matching.correlate(None)))
        return conditions


def _by_index(given: Filter, condition: Condition) -> list[Condition]:
    if given.field == "seed" and given.operator == "in":
        return [condition]
    if given.field == "status" and given.operator == "in" and "finished" not in given.values:
        return [runs.c.revision == UNFINISHED]
    return []


def column_condition(column: ColumnElement[Any], given: Filter) -> Condition:
    is_text = column is STATE or isinstance(column.type, Text)
    if given.operator == "isnull":
        return _null_test(column, given)
    if given.operator == "contains":
        if not is_text:
            raise InvalidInput("`contains` is for text", given.key)
        return folding.contains(column, given.values[0], given.key)
    if column is sweeps.c.tags:
        if given.operator in RANGES:
            raise InvalidInput("tags have no order; write tag=NAME", given.key)
        tagged = folding.lists(column, given.values, given.key)
        return tagged if given.operator == "in" else ~tagged
    if given.field.endswith("_at"):
        return _date_condition(column, given)

    values: list[Any] = given.values
    if not is_text:
        values = [_number(text, given.key) for text in values]
        if isinstance(column.type, Double):
            values = [float(value) for value in values]
        elif any(isinstance(value, float) for value in values):
            raise InvalidInput(f"expected whole numbers up to {LARGEST_INTEGER}", given.key)
        # Bound as the widest type, whatever the column's own.
        column = type_coerce(column, Double if isinstance(column.type, Double) else BigInteger)
    elif choices := CHOICES.get(name := given.field.removeprefix("sweep.")):
        for value in set(values) - set(choices):
            raise unknown(name, value, choices, given.key)
    if given.operator in RANGES:
        return RANGES[given.operator](column, values[0])
    return column.in_(values) if given.operator == "in" else column.is_distinct_from(values[0])


def _setting_condition(given: Filter) -> Condition:
    text, number = (
        configs.c.texts[given.field].as_string(),
        configs.c.numbers[given.field].as_float(),
    )
    if given.operator in ("isnull", "contains"):
        return column_condition(type_coerce(text, Text), given)
    if given.operator in RANGES:
        # Equality goes by the text, since SQLite may read a JSON number one bit off.
        bound = _number(given.values[0], given.key)
        bound = as_meant(bound) if isinstance(bound, float) else bound
        beyond = RANGES[given.operator](number, float(bound))
        if given.operator.endswith("e"):
            return beyond | (text == canonical(bound))
        return beyond & (text != canonical(bound))
    for value in given.values:
        if "," in value or value == "null":
            remedy = f"`{given.field}__isnull=true`" if value == "null" else f"`{given.field}__in`"
            raise InvalidInput(f"no setting has the value {value!r:.60}; use {remedy}", given.key)
    spellings = {spelling for value in given.values for spelling in _spellings(value)}
    equal = text.in_(spellings)
    return equal if given.operator == "in" else text.is_(None) | ~equal


def _spellings(text: str) -> set[str]:
    try:
        numbers = [_number(word, "") for word in text.split()]  # several, for a signal's modes
        meant = [as_meant(each) if isinstance(each, float) else each for each in numbers]
        spelt = (map(canonical, numbers), map(canonical, meant), (repr(float(n)) for n in meant))
        return {text, *map(" ".join, spelt)}
    except InvalidInput:
        return {text, text.lower()} if text in ("True", "False") else {text}


def _number(text: str, key: str) -> int | float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InvalidInput(f"expected a number, not {text!r:.60}", key)
    exact = Decimal(text)
    return int(exact) if number.is_integer() and abs(exact) <= LARGEST_INTEGER else number


def _null_test(column: ColumnElement[Any], given: Filter) -> Condition:
    answer = given.values[0].lower()
    if answer not in ("true", "false"):
        raise InvalidInput("expected true or false", given.key)
    return column.is_(None) if answer == "true" else column.is_not(None)


def _date_condition(column: ColumnElement[Any], given: Filter) -> Condition:
    """A date stands for its whole day and a time for its second, by default in UTC."""
    spans = []
    for text in given.values:
        try:
            moment = datetime.fromisoformat(text)
            start = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            message = f"expected a date such as 2030-01-31 or 2030-01-31T12:00, not {text!r:.60}"
            raise InvalidInput(message, given.key) from None
        spans.append((start, start + (86400 if len(text) <= len("2030-01-31") else 1)))
    if len(spans) > MOST_DATES:
        raise InvalidInput(f"may list {MOST_DATES} dates; use a range", given.key)
    start, end = spans[0]
    within = or_(*(and_(column >= first, column < last) for first, last in spans))
    bounds = {
        "lt": column < start,
        "lte": column < end,
        "gt": column >= end,
        "gte": column >= start,
    }
    return (bounds | {"in": within, "ne": column.is_(None) | ~within})[given.operator]
