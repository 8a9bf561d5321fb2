"""What passes between the dispatcher and its workers. Nothing here needs Ray."""

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

from conjugant.arrays import Scalar
from conjugant.components.base import Component
from conjugant.results.checkpoints import Checkpoint, Position
from conjugant.spec.config import Config
from conjugant.spec.identity import generation

# A task that runs longer starts no further block, and gives way if another sweep waits.
TURN_SECONDS = 6.0
# If none waits, it hands its state back this often, which is the most that a lost worker costs.
SLICE_SECONDS = 45.0


@dataclass(frozen=True)
class Task:
    runs: dict[int, tuple[Config, int]]  # by id: configuration and seed, all of one block key
    plugins: list[type[Component]]
    keep_models: bool
    checkpoint: bytes | None = None  # that all its runs go on from


class Beat(NamedTuple):
    """A worker's sign of life."""

    position: Position | None
    memory_share: float  # what it holds of its node's memory


class Report(NamedTuple):
    run_id: int
    figures: dict[str, Scalar]
    curve: bytes
    model: bytes | None


@dataclass(frozen=True)
class Delivery:
    """How a task ended. Runs that it does not name were not begun, and nobody is to blame."""

    reports: list[Report] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)  # runs that raised, each when alone
    lost: str | None = None  # why the whole task is gone
    platform: dict[str, str] = field(default_factory=dict)
    seconds: float = 0.0
    checkpoint: Checkpoint | None = None  # of the runs that its slice left unfinished


@cache
def build() -> str:
    """A worker trains only for a dispatcher whose build is the same, and from its checkpoints."""
    return f"Conjugant {version('conjugant')} with numerics {generation()}"
