import os
import shutil
import socket
import time

import pytest


def require(program, search=None):
    """The path of a program. Without it a test is skipped with a reason, and in CI it fails."""
    if found := shutil.which(program, path=search):
        return found
    stop = pytest.fail if os.environ.get("CI") else pytest.skip
    return stop(f"{program} is not installed")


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
