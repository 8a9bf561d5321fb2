"""Keeps a dispatcher or a Ray node running in a session of its own, and leaves nothing behind."""

import json
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from conjugant_service.dispatch.folders import private_folder
from conjugant_service.dispatch.processes import kill_session
from conjugant_service.settings import Settings
from conjugant_workers.addresses import NodePlan
from conjugant_workers.environment import Role, ray_environment

log = logging.getLogger(__name__)

STOP_SECONDS = 6
STEADY_SECONDS = 30  # a process that ends sooner counts as failing to start
REFUSED_SECONDS = 20  # between attempts to join a cluster that does not let it in
REFUSED_CODE = 3


@dataclass
class Asked:
    """The sweeps, and the runs to replay, that a local client has asked for."""

    sweeps: set[int] = field(default_factory=set)
    replays: set[int] = field(default_factory=set)

    def add(self, sweeps: Iterable[int], replays: Iterable[int]) -> None:
        # New sets, since another thread may be reading the old ones.
        self.sweeps, self.replays = self.sweeps.union(sweeps), self.replays.union(replays)


class Supervisor:
    """Of a dispatcher with these settings, or of the Ray node of this plan."""

    def __init__(
        self, job: Settings | NodePlan, log_level: int = logging.INFO, asked: Asked | None = None
    ) -> None:
        self.job, self.log_level, self.asked = job, log_level, asked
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
        with private_folder() as folder:
            inherited = {k: v for k, v in os.environ.items() if not k.startswith("CONJUGANT_")}
            process = subprocess.Popen(
                # -P keeps the user's own folder from shadowing the modules that it imports.
                [sys.executable, "-P", "-m", "conjugant_service.dispatch"],
                env=inherited | ray_environment(folder, self.role),
                cwd=self.working_folder,
                stdin=subprocess.PIPE,
                stdout=2,  # stdout is for data
                bufsize=0,
                start_new_session=True,
            )
            assert process.stdin is not None
            with suppress(BrokenPipeError), process.stdin as orders:
                orders.write(self._orders(folder))
                told = Asked()
                while process.poll() is None and not self._stopping.wait(0.02):
                    if self.asked and self.asked != told:
                        told = replace(self.asked)
                        orders.write(_line([list(told.sweeps), list(told.replays)]))
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_SECONDS)
            kill_session(process.pid)
        if process.wait() == REFUSED_CODE:
            self._stopping.wait(REFUSED_SECONDS)

    def _orders(self, folder: Path) -> bytes:
        """Sent through a pipe, since other users can read a command line."""
        orders: dict[str, object] = {"folder": str(folder), "log_level": self.log_level}
        orders["is_local"] = self.asked is not None
        if isinstance(self.job, NodePlan):
            orders["node"] = asdict(self.job)
        else:
            database = {"database": self.job.database.get_secret_value()}
            orders["settings"] = self.job.model_dump(mode="json", exclude={"token"}) | database
        return _line(orders)


def _line(message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"
