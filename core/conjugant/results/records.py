"""Sweeps and runs as the API gives them and the client reads them."""

from typing import Any, Literal

from pydantic import BaseModel, Field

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


class SweepRecord(BaseModel):
    id: int
    name: str
    state: Literal[Status, "paused"]
    counts: Counts
    created_at: str
    runs_per_second: float | None
    seconds_left: float | None
    waiting_for: str | None = Field(description="Why none of its queued runs can start.")
    spec: dict[str, Any]


class RunRecord(BaseModel):
    id: int
    dataset: str
    dimension: int
    optimizer: str
    loss: str
    seed: int
    status: Status
    outcome: Outcome | None
    epochs: int | None
    evaluations: int | None = Field(description="Passes over the data: gradients and curvatures.")
    correct_rate: float | None = Field(description="On the training split, at the last epoch.")
    error: float | None = Field(description="Mean squared, at the last epoch; null if not finite.")
    seconds: float | None = Field(description="Its share of its block's time.")
    best_epoch: int | None = Field(description="The first with the highest validation rate.")
    validation_correct_rate: float | None = Field(description="At the best epoch.")
    test_correct_rate: float | None = Field(description="At the best epoch.")
    baseline_k: int | None = Field(description="Nearest neighbour's k, chosen on validation.")
    baseline_correct_rate: float | None = Field(description="Nearest neighbour's test rate.")
    finished_at: str | None
    message: str | None = Field(description="Why it failed.")
    config: dict[str, Any]


class RunDetail(RunRecord):
    platform: dict[str, str] | None = Field(description="The versions and machine that made it.")
    sweeps: list[int]


class ReplayRecord(BaseModel):
    run_id: int
    status: Status
    matches: bool | None
    message: str | None = Field(description="The first difference, or why the replay failed.")
    waiting_for: str | None = Field(description="Why it cannot start.")
    platform: dict[str, str] | None
