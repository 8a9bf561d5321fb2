"""A worker's process: which code it has, and its way into a task."""

import pickle
from functools import cache

import psutil
from ray._common.utils import get_system_memory
from threadpoolctl import threadpool_limits

from conjugant.tables.table import Table
from conjugant.training.slices import Slice
from conjugant_workers.environment import collect_garbage_seldom, use_own_home
from conjugant_workers.messages import SLICE_SECONDS, TURN_SECONDS, Beat, Delivery, Task
from conjugant_workers.task import execute


class Assignment:
    """A task in this worker. The thread that makes it also trains it, and another beats for it."""

    def __init__(self, packed_task: bytes) -> None:
        _prepare()
        self.task: Task = pickle.loads(packed_task)
        self.turn = Slice(SLICE_SECONDS, TURN_SECONDS, self.task.checkpoint)

    def execute(self, table: Table | None) -> Delivery:
        return execute(self.task, table, self.turn)

    def beat(self, is_recalled: bool) -> Beat:
        if is_recalled:
            self.turn.end()
        return Beat(self.turn.position(), psutil.Process().memory_info().rss / get_system_memory())


@cache
def _prepare() -> None:
    # A cluster that others started may allow more, which would change a plug-in's last bits.
    threadpool_limits(1)
    collect_garbage_seldom()
    use_own_home()
