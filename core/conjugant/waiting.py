"""Time as a process that waits should count and tell it."""

import time

_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


class AwakeClock:
    """Seconds that stand still while the process does, as under Ctrl-Z or in a laptop's sleep.

    It knows such a stop by a long gap between two readings, so read it often.
    """

    def __init__(self, longest_gap: float = 1.0) -> None:
        self.longest_gap, self.seconds, self.read_at = longest_gap, 0.0, time.monotonic()

    def now(self) -> float:
        before, self.read_at = self.read_at, time.monotonic()
        self.seconds += min(self.read_at - before, self.longest_gap)
        return self.seconds


def duration(seconds: float) -> str:
    """Roughly, as in "3 min"."""
    unit, size = next((each for each in _UNITS if seconds >= 1.5 * each[1]), _UNITS[-1])
    return f"{max(1, round(seconds / size))} {unit}"
