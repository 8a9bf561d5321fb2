"""What is known of runs that have begun and not ended."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Position:
    """How far the runs of a block have come."""

    run_ids: list[int]
    epoch: int
    share: float  # of their budget
    seconds_left: float  # until that is spent


@dataclass(frozen=True)
class Checkpoint:
    position: Position
    content: bytes
