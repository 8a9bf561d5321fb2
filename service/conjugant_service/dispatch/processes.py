"""Ending all that a dispatcher or a node started."""

import os
from contextlib import suppress

import psutil


def kill_session(leader: int) -> None:
    """Ray's workers leave the process group and may lose their parent, but keep the session."""
    killed = {os.getpid()}
    # Again, until none was started meanwhile.
    while found := {pid for pid in psutil.pids() if _session_of(pid) == leader} - killed:
        for pid in found:
            with suppress(psutil.Error):
                psutil.Process(pid).kill()
        killed |= found


def _session_of(pid: int) -> int | None:
    with suppress(OSError):
        return os.getsid(pid)
    return None
