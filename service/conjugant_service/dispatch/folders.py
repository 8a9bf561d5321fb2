"""Private folders for sockets and Ray's files, which outlive no process for long."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LONGEST_TEMP_PATH = 24  # Ray's sockets lie below it, and their paths may have about 100 bytes
PREFIX, LOCK = "cj", "conjugant.lock"


def short_temp_root() -> str:
    return tempfile.gettempdir() if len(tempfile.gettempdir()) <= LONGEST_TEMP_PATH else "/tmp"


@contextmanager
def private_folder() -> Iterator[Path]:
    """It is locked while in use, so that those of killed processes can be told and removed."""
    root = short_temp_root()
    for lock in Path(root).glob(f"{PREFIX}*/{LOCK}"):
        _remove_if_abandoned(lock)
    with (
        tempfile.TemporaryDirectory(None, PREFIX, root, ignore_cleanup_errors=True) as folder,
        Path(folder, "unlocked").open("w") as held,
    ):
        fcntl.flock(held, fcntl.LOCK_EX)
        Path(held.name).rename(Path(folder, LOCK))
        yield Path(folder)


def _remove_if_abandoned(lock: Path) -> None:
    with suppress(OSError):
        if lock.parent.lstat().st_uid == os.getuid():
            with lock.open("r+") as free:
                fcntl.flock(free, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(lock.parent)
