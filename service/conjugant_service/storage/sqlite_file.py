"""SQLite's file on its disk, which may be read-only, full, or locked by a stopped process."""

import os
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from conjugant.errors import InvalidInput

OLDEST_SQLITE = (3, 35)  # the first with RETURNING and MATERIALIZED
BUSY_SECONDS = 600  # a writer waits its turn behind the largest submission or deletion
PRAGMAS = ("synchronous=FULL", "cache_size=-16000", "journal_size_limit=67108864")
SHRINKABLE = "PRAGMA auto_vacuum=INCREMENTAL"  # takes effect in a new file, or with a VACUUM
RESERVE_BYTES = 8 * 2**20
INDEX_BYTES = 2**17  # enough for the log's index, without which nothing can be read
WRITE_LOCK = 120  # the byte of that index which a writer locks


class SqliteFile:
    def __init__(self, name: str) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            need = "needs SQLite {}.{} or later".format(*OLDEST_SQLITE)
            remedy = "use a Python with a newer one, such as conda-forge's or uv's, or use Postgres"
            message = f"{need}, and this Python has {sqlite3.sqlite_version}; {remedy}"
            raise InvalidInput(message, "database")
        self.path = Path(name).resolve()
        can_write = all(os.access(each, os.W_OK) for each in (self.path, self.path.parent))
        self.is_read_only = os.access(self.path, os.R_OK) and not can_write

    def _beside(self, ending: str) -> Path:
        return self.path.with_name(f"{self.path.name}-{ending}")

    def connect(self) -> Any:
        address = self.path.as_uri()
        if self.is_read_only:
            # With no log, nobody has it open, and a reader could not make one.
            address += "?mode=ro" if self._beside("wal").exists() else "?immutable=1"
        elif self.path.exists() and self.free_bytes() < INDEX_BYTES:
            self._make_room_for_index()
        connection = sqlite3.connect(
            address,
            timeout=BUSY_SECONDS,
            isolation_level=None,  # `read` and `write` say how each transaction begins
            check_same_thread=False,
            uri=True,
        )
        for pragma in PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        if not self.is_read_only and not self.path.stat().st_size:
            connection.execute(SHRINKABLE)
        return connection

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.path.parent).free

    def keep_reserve(self) -> None:
        """Set room aside, since even a deletion must be written to the log first."""
        reserve = self._beside("reserve")
        with suppress(OSError):
            disk = shutil.disk_usage(self.path.parent)
            size = min(RESERVE_BYTES, disk.total // 8)
            if disk.free > 2 * size and not (reserve.exists() and reserve.stat().st_size >= size):
                reserve.write_bytes(os.urandom(size))  # zeros take no room on a compressing disk

    def release_reserve(self) -> None:
        self._beside("reserve").unlink(missing_ok=True)

    def _make_room_for_index(self) -> None:
        reserve = self._beside("reserve")
        if not self._beside("shm").exists():
            with suppress(OSError):
                os.truncate(reserve, max(reserve.stat().st_size - INDEX_BYTES, 0))

    def stopped_writer(self) -> str | None:
        """The process that holds the write lock and does not run, where Linux can tell."""
        # Opening the index to ask for its locks would drop those of this process.
        with suppress(OSError, psutil.Error):
            inode = self._beside("shm").stat().st_ino
            for line in Path("/proc/locks").read_text().splitlines():
                *_, kind, pid, file, first, _ = line.split()
                if (kind, first) == ("WRITE", str(WRITE_LOCK)) and file.endswith(f":{inode}"):
                    process = psutil.Process(max(int(pid), 0))
                    if process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
                        return f"process {pid} ({process.name()})"
        return None
