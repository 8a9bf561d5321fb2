"""What passes between the dispatcher and its workers. Nothing here needs Ray."""

from dataclasses import dataclass, field
from typing import NamedTuple

from conjugant.arrays import Scalar
from conjugant.components.base import Component
from conjugant.spec.config import Config


@dataclass(frozen=True)
class Task:
    runs: dict[int, tuple[Config, int]]  # by id: configuration and seed, all of one block key
    plugins: list[type[Component]]
    keep_models: bool


class Report(NamedTuple):
    run_id: int
    figures: dict[str, Scalar]
    curve: bytes
    model: bytes | None


@dataclass(frozen=True)
class Delivery:
    """How a task ended. With nothing in it, the task never ran and nobody is to blame."""

    reports: list[Report] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)  # runs that raised, each when alone
    lost: str | None = None  # why the whole task is gone
    platform: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0
