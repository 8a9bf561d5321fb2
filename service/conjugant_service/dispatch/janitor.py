"""Requeues the runs of dead dispatchers, so that none shows as running with nobody to train it."""

import threading
import time
from contextlib import suppress

from conjugant.errors import ConjugantError
from conjugant_service.storage import dispatchers
from conjugant_service.storage.database import Database

ROUND_SECONDS = 2.0
LATE_SECONDS = 1.0  # a round that is later than this was held up, as the dispatchers may have been


class Janitor:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        self.database, self.lease_seconds = database, lease_seconds
        self._stopping, self._has_looked = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._make_rounds, daemon=True)
        self._thread.start()
        self._has_looked.wait(LATE_SECONDS)

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(LATE_SECONDS)  # so that its connection is back before the pool closes

    def _make_rounds(self) -> None:
        due = time.time()  # the wall clock, which goes on while a laptop sleeps
        while not self._stopping.is_set():
            with suppress(ConjugantError):  # the database is away, or may only be read
                dispatchers.expire(self.database, self.lease_seconds, due + LATE_SECONDS)
            self._has_looked.set()
            due = time.time() + ROUND_SECONDS
            self._stopping.wait(ROUND_SECONDS)
