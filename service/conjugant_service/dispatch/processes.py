"""Ending all that a dispatcher started."""

from contextlib import suppress

import psutil


def kill_descendants(pid: int) -> None:
    """Ray's workers leave the process group, so they are found by descent."""
    with suppress(psutil.NoSuchProcess):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
