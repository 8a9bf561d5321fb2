"""Keeps a dispatcher or a Ray node running in a session of its own, and leaves nothing behind."""

import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from conjugant_service.dispatch.processes import kill_session
from conjugant_service.settings import Settings
from conjugant_workers.addresses import NodePlan
from conjugant_workers.environment import Role, ray_environment

log = logging.getLogger(__name__)

STOP_SECONDS = 5
STEADY_SECONDS = 30  # a process that ends sooner counts as failing to start
LONGEST_TEMP_PATH = 24  # Ray's sockets lie below it, and their paths may have about 100 bytes


def short_temp_root() -> str:
    return tempfile.gettempdir() if len(tempfile.gettempdir()) <= LONGEST_TEMP_PATH else "/tmp"


class Supervisor:
    """Of a dispatcher with these settings, or of the Ray node of this plan."""

    def __init__(self, job: Settings | NodePlan, log_level: int = logging.INFO) -> None:
        self.job, self.log_level = job, log_level
        self.role: Role = "node"
        if isinstance(job, Settings):
            self.role = "driver" if job.ray_address else "embedded"
        self.working_folder = Path.cwd()  # what relative paths meant when the settings were read
        self.quick_failures = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Start it, unless it has been started."""
        if self._thread.ident is None:
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.ident is not None:
            self._thread.join()

    def _supervise(self) -> None:
        while not self._stopping.is_set():
            started = time.monotonic()
            try:
                self._run_process()
            except OSError as error:  # no room for its folder, or no memory to start it
                log.error("cannot start a process: %s", error)
            if not self._stopping.is_set():
                steady = time.monotonic() - started > STEADY_SECONDS
                self.quick_failures = 0 if steady else self.quick_failures + 1
                name = "Ray node" if self.role == "node" else "dispatcher"
                log.warning("the %s ended; starting another", name)
                self._stopping.wait(min(self.quick_failures / 2, 5))

    def _run_process(self) -> None:
        root = short_temp_root()
        with tempfile.TemporaryDirectory(None, "cj", root, ignore_cleanup_errors=True) as folder:
            inherited = {k: v for k, v in os.environ.items() if not k.startswith("CONJUGANT_")}
            process = subprocess.Popen(
                # -P keeps the user's own folder from shadowing the modules that it imports.
                [sys.executable, "-P", "-m", "conjugant_service.dispatch"],
                env=inherited | ray_environment(Path(folder), self.role),
                cwd=self.working_folder,
                stdin=subprocess.PIPE,
                stdout=2,  # stdout is for data
                bufsize=0,
                start_new_session=True,
            )
            assert process.stdin is not None
            with suppress(BrokenPipeError), process.stdin as orders:
                orders.write(self._orders(folder))
                while process.poll() is None and not self._stopping.wait(0.1):
                    pass
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            kill_session(process.pid)
            process.wait()

    def _orders(self, folder: str) -> bytes:
        """Sent through a pipe, since other users can read a command line."""
        orders: dict[str, object] = {"folder": folder, "log_level": self.log_level}
        if isinstance(self.job, NodePlan):
            orders["node"] = asdict(self.job)
        else:
            database = {"database": self.job.database.get_secret_value()}
            orders["settings"] = self.job.model_dump(mode="json", exclude={"token"}) | database
        return json.dumps(orders).encode() + b"\n"
