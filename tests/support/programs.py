import os
import shutil
import socket
import time
from unittest import SkipTest  # pytest knows it, and the benchmarks need no pytest


def _lacking(reason):
    """A test is skipped with the reason, and in CI it fails."""
    raise (RuntimeError if os.environ.get("CI") else SkipTest)(reason)


def require(program, search=None):
    """The path of a program."""
    return shutil.which(program, path=search) or _lacking(f"{program} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=60, what="the condition"):
    """The condition's first true value. The limit is there to end a hung test, not to time it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return value


def require_root():
    """For mounts and namespaces."""
    if os.geteuid() != 0:
        _lacking("this test needs root")
