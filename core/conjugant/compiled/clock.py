"""A thread's processor time, less what it spends on compiling and loading kernels."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import thread_time


class _Clock(threading.local):
    skipped = 0.0

    def now(self) -> float:
        return thread_time() - self.skipped

    @contextmanager
    def paused(self) -> Iterator[None]:
        stopped_at = self.now()
        try:
            yield
        finally:
            self.skipped = thread_time() - stopped_at


WORK_CLOCK = _Clock()
