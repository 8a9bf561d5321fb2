"""The tables. A change here needs a migration beside it; a test compares the two. A new metric
needs none.

There are no foreign keys: checking them would double the time to submit a million runs. Writers
take turns (see `Database.write`), and `deletion` removes dependent rows itself.
"""

from datetime import UTC, datetime
from typing import Any, get_args

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    case,
    literal_column,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB

from conjugant.results.metrics import METRICS, Metric
from conjugant.results.records import Status

STATUSES: tuple[str, ...] = get_args(Status)
UNFINISHED = 2**62  # the `revision` of a run without a result
# A page in the order of one of these costs the same in any history.
INDEXED_FIGURES = (*(name for name, metric in METRICS.items() if metric.indexed), "finished_at")

metadata = MetaData()
Id = BigInteger().with_variant(Integer, "sqlite")  # SQLite's row id must be spelt INTEGER
SearchedJSON = JSON().with_variant(JSONB, "postgresql")


def timestamp(seconds: float | None) -> str | None:
    """Times are stored as seconds since 1970, and shown in ISO 8601."""
    return (
        None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat("T", "seconds")
    )


def _required(name: str, kind: Any, **more: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **more)


def _key(name: str, kind: Any = Id) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _numbered(name: str, *parts: Any) -> Table:
    """A table whose ids are never used twice, so that a late result cannot meet a stranger."""
    return Table(
        name, metadata, Column("id", Id, primary_key=True), *parts, sqlite_autoincrement=True
    )


def _partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


def _metric_column(metric: Metric) -> Column[Any]:
    whole = Integer if metric.range[1] < 2**31 else BigInteger
    return Column(metric.name, whole if metric.kind is int else Double)


# The metrics and added settings that the stored runs have been brought up to; see `declarations`.
declared = Table("declared", metadata, _key("name", Text))
# One row. It counts write transactions, and the seconds in which some dispatcher could work.
ledger = Table(
    "ledger",
    metadata,
    _required("revision", BigInteger),
    _required("uptime", Double, server_default="0"),
    _required("uptime_at", Double, server_default="0"),
)

configs = _numbered(
    "configs",
    _required("key", Text, unique=True),
    _required("config", JSON),
    # The flat settings for filters: every one as canonical text, and the numbers as numbers.
    _required("texts", SearchedJSON),
    _required("numbers", SearchedJSON),
)
# Every setting ever stored, so that a plug-in's parameters can be filtered when it is gone.
fields = Table("fields", metadata, _key("name", Text))
platforms = _numbered("platforms", _required("description", Text, unique=True))

runs = _numbered(
    "runs",
    _required("config_id", Id),
    _required("seed", BigInteger),
    _required("status", Text),
    _required("revision", BigInteger),  # of the transaction that stored its result
    Column("outcome", Text),
    *map(_metric_column, METRICS.values()),
    Column("finished_at", Double),
    Column("platform_id", Id),
    Column("message", Text),
    Column("origin", Text),  # where its result was imported from
    Column("dispatcher_id", Id),  # who holds its lease
    Column("strikes", Integer),  # times that it broke while alone in its task
    Column("task_limit", Integer),  # the largest task that it may join, after one was lost
    Index("runs_identity", "config_id", "seed", unique=True),
    Index("runs_by_seed", "seed", "id"),
    Index("runs_by_revision", "revision"),
    _partial("runs_by_dispatcher", "dispatcher_id", where="dispatcher_id IS NOT NULL"),
    *(
        _partial(f"runs_by_{name}", name, "id", where="outcome IS NOT NULL")
        for name in INDEXED_FIGURES
    ),
)
curves = Table("curves", metadata, _key("run_id"), _required("content", LargeBinary))
weights = Table("weights", metadata, _key("run_id"), _required("content", LargeBinary))
# A copy of finished runs' metrics as columns, for questions to the whole history; see `packs`.
packs = Table(
    "packs",
    metadata,
    _key("revision", BigInteger),
    _key("part", Integer),
    _required("content", LargeBinary),
)

COUNTS = ("total", "reused", *STATUSES)
TRIAL_COUNTS = {name: f"trials_{name}" for name in COUNTS}
sweeps = _numbered(
    "sweeps",
    _required("name", Text),
    Column("note", Text),
    Column("tags", Text),  # with commas between
    Column("origin", Text),  # where it was imported from
    _required("spec", JSON),
    Column("source", Text),  # the YAML that it was submitted as, if that has comments
    Column("idempotency_key", Text, unique=True),
    _required("created_at", Double),
    # What its user asked for: active, paused or cancelled. Or failed, if it had ended so when
    # another sweep queued its runs again.
    _required("control", Text),
    _required("total", BigInteger),
    _required("reused", BigInteger),
    *(_required(status, BigInteger) for status in STATUSES),
    _required("served", Double),  # estimated seconds of work handed out, for fair shares
    # For its rate: the `uptime` when it last became active, how many runs had ended by then, and
    # the sum of the shares that others had trained.
    _required("started_at", Double),
    _required("done_at_start", BigInteger),
    _required("begun_at_start", Double, server_default="0"),
    Column("notice", Text),  # what an upgrade did to it
    # The counts above are of both stages. These are their trials' part, and the runs that wait
    # for a winner: counted in `total`, and in no status.
    *(
        _required(name, BigInteger, server_default="0")
        for name in (*TRIAL_COUNTS.values(), "waiting")
    ),
    Column("trials_judged", BigInteger),  # how many had finished when winners were last sought
    _partial("sweeps_waiting", "id", where="waiting > 0"),
    _partial("sweeps_in_training", "served", where="control = 'active' AND queued + running > 0"),
)
# Spelt as its index is, so that the queue costs the same in any history.
IN_TRAINING = (sweeps.c.control == literal_column("'active'")) & (
    sweeps.c.queued + sweeps.c.running > literal_column("0")
)
STATES = ("queued", "running", "paused", "finished", "failed", "cancelled")
WANTS_ITS_RUNS = sweeps.c.control.in_(("active", "paused"))
_ended = sweeps.c.queued + sweeps.c.running == 0
STATE = case(
    (sweeps.c.finished == sweeps.c.total, "finished"),
    (sweeps.c.control.in_(("cancelled", "failed")), sweeps.c.control),
    (_ended & (sweeps.c.cancelled > 0), "cancelled"),
    (_ended, "failed"),
    (sweeps.c.control == "paused", "paused"),
    (sweeps.c.running + sweeps.c.finished + sweeps.c.failed > sweeps.c.reused, "running"),
    else_="queued",
)
cells = Table(
    "cells",
    metadata,
    _key("sweep_id"),
    _key("config_id"),
    _key("lane", Integer),
    _required("seed_set", Integer),  # equal for a sweep's cells with the same seeds
    Index("cells_by_config", "config_id", "sweep_id"),
)
sweep_runs = Table(
    "sweep_runs",
    metadata,
    _key("sweep_id"),
    _key("lane", Integer),
    _key("run_id"),
    Index("sweep_runs_by_run", "run_id", "sweep_id"),
    sqlite_with_rowid=False,
)
# A sweep's runs that can share a block, as a queue in the order of their ids. The lanes of
# tuning trials have negative numbers.
lanes = Table(
    "lanes",
    metadata,
    _key("sweep_id"),
    _key("lane", Integer),
    _required("total", BigInteger),
    _required("progress", Double),  # the share handed out
    Column("next_run_id", Id),  # no earlier run is queued; null when none at all is
    _required("run_seconds", Double),  # estimated, and then measured
    _required("numerics", Integer),  # the `generation` for which its configurations are current
    # The plug-in versions that a dispatcher needs for it; empty for what all of them have.
    *(_required(f"{family}_code", Text) for family in ("dataset", "optimizer", "loss")),
    _partial("lanes_open", "sweep_id", "progress", where="next_run_id IS NOT NULL"),
)

# A point of a sweep's grid that has ranges.
searches = Table(
    "searches",
    metadata,
    _key("sweep_id"),
    _key("number", Integer),
    _required("ranges", JSON),  # by flat field
    _required("trials", JSON),  # their configurations' ids, in the order drawn
    _required("seeds", JSON),  # that the winner trains on, as a spec writes them
    Column("winner_id", Id),
    Index("searches_by_winner", "winner_id"),
)

dispatchers = _numbered(
    "dispatchers",
    _required("heartbeat", Double),
    _required("cpus", Integer),
    _required("plugins", JSON),
    Column("problem", Text),
    # All that it trains, if it is a local command's.
    Column("sweeps", JSON(none_as_null=True)),
    Column("replays", JSON(none_as_null=True)),
    Column("positions", JSON),  # of the blocks that its workers have been training for a while
)
# Runs that a slice left unfinished, and their blocks' states.
saved_runs = Table(
    "saved_runs",
    metadata,
    _key("run_id"),
    _required("checkpoint", Text),
    _required("build", Text),
    _required("epoch", Integer),
    _required("share", Double),
    Column("seconds_left", Double),
    Index("saved_runs_by_checkpoint", "checkpoint"),
)
checkpoints = Table(
    "checkpoints",
    metadata,
    _key("name", Text),
    _key("part", Integer),
    _required("content", LargeBinary),
)
replays = Table(
    "replays",
    metadata,
    _key("run_id"),
    _required("status", Text),
    _required("strikes", Integer),
    Column("dispatcher_id", Id),
    Column("matches", Boolean),
    Column("message", Text),
    Column("platform_id", Id),
)
ended_sessions = Table("ended_sessions", metadata, _key("id", Text), _required("ended_at", Double))

datasets = Table(
    "datasets",
    metadata,
    _key("name", Text),
    _required("version", Text),
    _required("description", JSON),
    _required("created_at", Double),
)
# Uploaded tables by content.
table_parts = Table(
    "table_parts",
    metadata,
    _key("version", Text),
    _key("part", Integer),
    _required("content", LargeBinary),
)
# The files of each plug-in version, in the order in which they are hashed. They are never run.
sources = Table(
    "sources",
    metadata,
    _key("version", Text),
    _key("position", Integer),
    _required("path", Text),
    _required("content", LargeBinary),
)
