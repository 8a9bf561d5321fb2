"""When Ray's head or the driver's own node dies, calls into Ray hang and cannot be interrupted."""

import logging
import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5


class Watchdog:
    """Ends the process when a call overstays, so that its supervisor starts afresh."""

    def __init__(self) -> None:
        self.seconds_left = math.inf
        threading.Thread(target=self._watch, daemon=True).start()

    @contextmanager
    def expect(self, seconds: float) -> Iterator[None]:
        self.seconds_left = seconds
        try:
            yield
        finally:
            self.seconds_left = math.inf

    def _watch(self) -> None:
        # It counts its own ticks, so that a suspended laptop does not wake to an expired deadline.
        while self.seconds_left > 0:
            time.sleep(TICK_SECONDS)
            self.seconds_left -= TICK_SECONDS
        log.error("Ray does not answer; ending the dispatcher")
        os._exit(1)
