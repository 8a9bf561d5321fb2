"""A plug-in whose losses let a test catch workers in the middle of a task, or break them."""

import os
import signal
import time
from pathlib import Path

from conjugant.components.parameters import real
from conjugant.losses.least_squares import LeastSquares


class Gated(LeastSquares):
    """Waits while the gate is shut, and leaves a note of which process is waiting."""

    name = "gated"

    def evaluate(self, fit):
        gate = Path(os.environ.get("TEST_GATE", "/nonexistent"))
        while (gate / "shut").exists():
            (gate / f"{os.uname().nodename}@{os.getpid()}").touch()
            time.sleep(0.05)
        return super().evaluate(fit)


class Trapped(LeastSquares):
    """Runs that differ in `trap` share a block."""

    name = "trapped"
    trap: float = real(0, "1 raises, and 2 kills the worker.")

    def evaluate(self, fit):
        if "TEST_GATE" in os.environ:
            if (self.trap == 2).any():
                os.kill(os.getpid(), signal.SIGKILL)
            if (self.trap == 1).any():
                raise ArithmeticError("stepped into the trap")
        return super().evaluate(fit)


class Slow(LeastSquares):
    """Its runs are long while the gate is shut, and take no processor time for it."""

    name = "slow"

    def evaluate(self, fit):
        gate = Path(os.environ.get("TEST_GATE", "/nonexistent"))
        if (gate / "shut").exists():
            (gate / f"{os.uname().nodename}@{os.getpid()}").touch()
            time.sleep(0.1)
        return super().evaluate(fit)
