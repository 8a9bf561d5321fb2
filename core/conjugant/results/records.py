"""Sweeps and runs as the API gives them and the client reads them."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, create_model

from conjugant.results.metrics import METRICS

Status = Literal["queued", "running", "finished", "failed", "cancelled"]
PENDING = ("queued", "running")  # of a run, a sweep or a replay
Outcome = Literal["solved", "stopped", "stalled", "budget", "diverged"]
# Reasons to wait that do not pass by themselves.
NO_DISPATCHER = "no dispatcher is running"
NO_CODE = "no dispatcher has the plug-ins or numerics that it was submitted with"


class Counts(BaseModel):
    total: int
    reused: int = Field(description="Runs that were finished already when it was submitted.")
    queued: int
    running: int
    finished: int
    failed: int
    cancelled: int


class RunProgress(BaseModel):
    """Where a run stands that has begun and not ended."""

    run_id: int
    epoch: int
    max_epochs: int
    share: float = Field(description="What it has spent of its budget, from 0 to 1.")
    seconds_left: float = Field(description="Of training, unless it stops before its budget.")


class SweepRecord(BaseModel):
    id: int
    name: str
    note: str = ""
    tags: list[str] = []
    origin: str | None = Field(default=None, description="Where it was imported from.")
    state: Literal[Status, "paused"]
    counts: Counts = Field(description="Of the runs that its statistics rest on.")
    tuning: Counts | None = Field(default=None, description="Of its trials' runs, if it is tuned.")
    created_at: str
    runs_per_second: float | None
    seconds_left: float | None
    waiting_for: str | None = Field(description="Why none of its queued runs can start.")
    long_runs: list[RunProgress] = Field([], description="Up to 8, with those in training first.")
    notice: str | None = Field(
        None, description="What an upgrade did to it, or which other sweep trains its runs."
    )
    spec: dict[str, Any]

    @property
    def work(self) -> Counts:
        """The counts of both stages together."""
        trials = dict(self.tuning or {})
        return Counts(**{name: count + trials.get(name, 0) for name, count in self.counts})


class _RunIdentity(BaseModel):
    id: int
    dataset: str
    dimension: int
    optimizer: str
    loss: str
    seed: int
    status: Status
    outcome: Outcome | None


if TYPE_CHECKING:
    _RunMetrics = _RunIdentity
else:
    _RunMetrics = create_model(
        "_RunMetrics",
        __base__=_RunIdentity,
        **{m.name: (m.kind | None, Field(description=m.about)) for m in METRICS.values()},
    )


class RunRecord(_RunMetrics):
    """A metric is null where the run has none, or where it is not finite."""

    finished_at: str | None
    message: str | None = Field(description="Why it failed.")
    origin: str | None = Field(default=None, description="Where its result was imported from.")
    config: dict[str, Any]


class RunDetail(RunRecord):
    platform: dict[str, str] | None = Field(description="The versions and machine that made it.")
    sweeps: list[int]
    progress: RunProgress | None = None


class ReplayRecord(BaseModel):
    run_id: int
    status: Status
    matches: bool | None
    message: str | None = Field(description="The first difference, or why the replay failed.")
    waiting_for: str | None = Field(description="Why it cannot start.")
    platform: dict[str, str] | None
