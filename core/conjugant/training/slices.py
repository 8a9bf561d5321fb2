"""Training in slices: a block stops between epochs, and goes on elsewhere with the same bits."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import Any

from conjugant.arrays import Array, each_array
from conjugant.compiled.clock import WORK_CLOCK
from conjugant.results.checkpoints import Checkpoint, Position
from conjugant.training import state_codec
from conjugant.training.loop import Ending, Training
from conjugant.training.returned import check_state
from conjugant.waiting import AwakeClock

HANDED_BYTES_A_SECOND = 100e6
MOST_STATE_BYTES = 2**31


class Slice:
    """A task's turn on its core. One thread trains; another may `end` it, or ask its `position`.

    It starts no further block after `start_seconds`, and saves the one in hand after `seconds`.
    But a block trains for at least `work_per_handover` times what it costs to set up and to save.
    """

    def __init__(
        self,
        seconds: float = math.inf,
        start_seconds: float = math.inf,
        earlier: bytes | None = None,
        work_per_handover: float = 3,
    ) -> None:
        self.work_per_handover = work_per_handover
        self.earlier = earlier  # the checkpoint that its runs go on from
        self.checkpoint: Checkpoint | None = None
        self.obstacle: str | None = None  # why a block could not be saved, and so went on
        now = time.monotonic()
        self._ends_at, self._last_start = now + seconds, now + start_seconds
        self._clock, self._free_at = AwakeClock(), WORK_CLOCK.now()
        self._block: tuple[Training, Sequence[int]] | None = None
        self._first_seen: tuple[Training, float, float] | None = None

    def end(self) -> None:
        self._ends_at = self._last_start = 0

    @property
    def takes_more(self) -> bool:
        return self.checkpoint is None and time.monotonic() < self._last_start

    def position(self) -> Position | None:
        """None until the block has been seen to advance, which gives its speed."""
        now = self._clock.now()
        if (block := self._block) is None or not block[0].epoch:
            return None
        training, run_ids = block
        if not self._first_seen or self._first_seen[0] is not training:
            self._first_seen = training, training.share, now
        _, share, seen_at = self._first_seen
        progress = training.share - share
        return (
            _position(training, run_ids, (now - seen_at) / progress)
            if now > seen_at and progress
            else None
        )

    def train(self, training: Training, weights: Array, run_ids: Sequence[int]) -> Iterator[Ending]:
        """The runs that end in this slice. The others are left in `checkpoint`."""
        if self.earlier:
            saved_ids, state = state_codec.loads(self.earlier, _owners(training))
            training.restore(state, [saved_ids.index(each) for each in run_ids])
        else:
            training.start(weights)
        self._block, started = (training, run_ids), time.monotonic()
        set_up, earliest_end = WORK_CLOCK.now() - self._free_at, started

        def is_time_up() -> bool:
            return (now := time.monotonic()) > self._ends_at and now > earliest_end

        while True:
            yield from training.epochs(is_time_up)
            if training.has_ended:
                break
            state = training.state()
            size = _bytes_of(state)
            handover = set_up + size / HANDED_BYTES_A_SECOND
            earliest_end = started + self.work_per_handover * handover
            if time.monotonic() >= earliest_end:
                if size <= MOST_STATE_BYTES and self._save(training, run_ids, state):
                    break
                earliest_end = math.inf
        self._block, self._free_at = None, WORK_CLOCK.now()

    def _save(self, training: Training, run_ids: Sequence[int], state: Any) -> bool:
        spent = training.seconds * len(training.progress.index)
        position = _position(training, run_ids, spent / training.share)
        try:
            for method in training.stepper.methods:  # the block may be split when it goes on
                check_state(method, len(position.run_ids))
            content = state_codec.dumps((position.run_ids, state), _owners(training))
        except (state_codec.Unsavable, ValueError) as error:
            self.obstacle = str(error)
            return False
        self.checkpoint = Checkpoint(position, content)
        return True


def _position(training: Training, run_ids: Sequence[int], budget_seconds: float) -> Position:
    left, share = [run_ids[index] for index in training.progress.index.tolist()], training.share
    return Position(left, training.epoch, share, (1 - share) * budget_seconds)


def _owners(training: Training) -> list[type]:
    return [type(method) for method in training.stepper.methods]


def _bytes_of(state: Any) -> int:
    sizes: list[int] = []
    each_array(lambda array: sizes.append(array.nbytes), state)
    return sum(sizes)
