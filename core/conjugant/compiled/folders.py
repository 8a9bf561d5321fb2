"""Where compiled code is kept."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

VARIABLE = "CONJUGANT_CACHE"


def preferred_folder() -> Path:
    if chosen := os.environ.get(VARIABLE):
        return Path(chosen).absolute()
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "conjugant")
    except RuntimeError:  # a user with no home, as in some containers
        return Path(os.devnull)


def cache_folders() -> Iterator[Path]:
    """Code is sought in each of these, and saved in the first that can be written."""
    preferred = preferred_folder()
    with suppress(OSError):
        preferred.mkdir(0o700, parents=True, exist_ok=True)
    yield preferred
    if not (preferred.is_dir() and os.access(preferred, os.W_OK)):
        with suppress(OSError):
            spare = Path(tempfile.gettempdir(), f"conjugant-cache-{os.getuid()}")
            spare.mkdir(0o700, exist_ok=True)
            # Its files are run, so nobody else may have been able to put them there.
            status = spare.lstat()
            if status.st_uid == os.getuid() and not status.st_mode & 0o022:
                yield spare
