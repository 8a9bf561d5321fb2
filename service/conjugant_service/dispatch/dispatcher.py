"""Leases queued runs, keeps a bounded number of tasks in flight, and stores their results."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from conjugant.components.plugins import load_plugins
from conjugant.errors import NotFound, Unavailable
from conjugant.spec.config import plugin_code, uploaded_version
from conjugant_service.dispatch.supervisor import REFUSED_SECONDS, Asked
from conjugant_service.dispatch.watchdog import Watchdog
from conjugant_service.settings import Settings
from conjugant_service.storage import checkpoints, datasets, dispatchers, leases, results
from conjugant_service.storage.database import Database
from conjugant_service.storage.dispatchers import Remit
from conjugant_service.storage.leases import Lease
from conjugant_workers.addresses import Refused, await_head
from conjugant_workers.messages import Delivery, Task

if TYPE_CHECKING:
    from conjugant_workers.pool import Pool

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05
FULL_POLL_SECONDS = 0.25  # with no room for new work; a worker's news ends the wait at once
BEAT_SECONDS = 1.0
RAY_START_SECONDS = 120
HAND_BACK_SECONDS = 2.0  # for long runs to be saved at an orderly stop


class Dispatcher:
    def __init__(
        self,
        settings: Settings,
        folder: Path,
        stopping: threading.Event,
        asked: Asked | None = None,
    ) -> None:
        """With `asked`, which may grow meanwhile, it trains nothing else."""
        self.asked = asked
        self.settings, self.folder, self.stopping = settings, folder, stopping
        self.plugins = load_plugins(settings.plugins)
        self.versions = sorted({plugin.version for plugin in self.plugins if plugin.version})
        self.database = Database(settings.database.get_secret_value())
        self.id = dispatchers.register(self.database, self.remit, "the dispatcher is starting")
        self.watchdog = Watchdog()
        self.pool: Pool[Lease] | None = None
        self.unsent: list[Lease] = []
        self.unstored: list[tuple[Lease, Delivery]] = []
        self.next_beat, self.cpus = 0.0, 0

    @property
    def remit(self) -> Remit:
        if self.asked is None:
            return Remit(self.versions)
        return Remit(self.versions, list(self.asked.sweeps), list(self.asked.replays))

    def run(self) -> None:
        try:
            self._work()
            self._save_long_runs()
        except Refused as refusal:
            log.error("%s", refusal)
            with self._beating(str(refusal)):
                self.stopping.wait(REFUSED_SECONDS)
        finally:
            results.store(self.database, self.id, self.unstored)
            dispatchers.retire(self.database, self.id)

    def _work(self) -> None:
        trouble = None
        while not self.stopping.is_set():
            try:
                self._turn()
                if trouble:
                    log.info("the database is back")
                trouble = None
            except Unavailable as error:
                # Results wait in memory, and no more work is taken, until it can be written again.
                if str(error) != trouble:
                    log.error("%s; trying again every second", trouble := str(error))
                self.stopping.wait(1)

    def _save_long_runs(self) -> None:
        deadline = time.monotonic() + HAND_BACK_SECONDS
        while self.pool and self.pool.positions() and time.monotonic() < deadline:
            self.pool.recall(lambda *_: True)
            self.unstored += self.pool.collect(POLL_SECONDS)

    def _turn(self) -> None:
        if self.unstored:
            results.store(self.database, self.id, self.unstored)
            self.unstored = []
        if self.settings.ray_address and not self.pool:
            self._start_ray()  # before there is work, so that /readyz tells of the cluster
        if time.monotonic() >= self.next_beat:
            self._beat()
        has_room = self.pool is None or self.pool.room > len(self.unsent)
        if has_room and leases.has_work(self.database, self.remit):
            pool = self.pool or self._start_ray()
            room = pool.room - len(self.unsent)
            self.unsent += leases.lease(self.database, self.id, self.remit, room, pool.cpus)
        while self.pool and self.unsent:
            self._send(self.pool, self.unsent[0])
            del self.unsent[0]

        if self.pool and self.pool.flights:
            wait = POLL_SECONDS if self.pool.room > 0 else FULL_POLL_SECONDS
            with self.watchdog.expect(2 * self.settings.lease_seconds):
                self.unstored += self.pool.collect(wait)
            for lease, delivery in self.unstored:
                for message in filter(None, {delivery.lost, *delivery.failures.values()}):
                    log.warning("in a task of %d runs: %s", len(lease.runs), message)
        else:
            self.stopping.wait(POLL_SECONDS)

    def _beat(self, problem: str | None = None) -> None:
        pool, seconds = self.pool, self.settings.lease_seconds
        if pool:
            with self.watchdog.expect(seconds):
                pool.look_around()
            if pool.cpus != self.cpus:
                log.info("Ray now has %d cores", pool.cpus)
            self.cpus = pool.cpus
            problem = pool.problem
        positions = list(map(vars, pool.positions())) if pool else []
        state = {"cpus": self.cpus, "problem": problem, "positions": positions} | vars(self.remit)
        held = dispatchers.beat(self.database, self.id, state, seconds)
        self.next_beat = time.monotonic() + BEAT_SECONDS
        if pool:
            is_due = leases.turn_is_over(self.database, self.remit, pool.tickets(), pool.waiting())
            # Tasks whose runs were all cancelled, deleted or given to another dispatcher.
            with self.watchdog.expect(seconds):
                pool.cancel(lambda lease: held.isdisjoint(lease.runs))
                pool.recall(is_due)
            # A lease can be committed and its answer lost with the connection.
            if unknown := held.difference(*(each.runs for each in pool.tickets() + self.unsent)):
                dispatchers.hand_back(self.database, self.id, unknown)

    @contextmanager
    def _beating(self, problem: str) -> Iterator[None]:
        """Go on beating, and saying what is wrong, while this thread is held up."""
        done = threading.Event()

        def beat() -> None:
            while not done.is_set():
                with suppress(Unavailable):
                    self._beat(problem)
                done.wait(BEAT_SECONDS)

        with ThreadPoolExecutor(1) as thread:
            thread.submit(beat)
            try:
                yield
            finally:
                done.set()

    def _start_ray(self) -> "Pool[Lease]":
        address = self.settings.ray_address
        if address:
            with self._beating(f"Ray's head at {address} does not answer"):
                address = await_head(address)
        starting = f"connecting to Ray at {address}" if address else "Ray is starting"
        with self._beating(starting), self.watchdog.expect(RAY_START_SECONDS):
            from conjugant_workers.pool import Pool

            load_table = partial(datasets.load_table, self.database)
            silence = self.settings.lease_seconds
            pool: Pool[Lease] = Pool(address, self.settings.cpus, self.folder, silence, load_table)
        log.info("Ray is ready with %d cores", pool.cpus)
        self.pool, self.cpus = pool, pool.cpus
        self._beat()
        return pool

    def _send(self, pool: "Pool[Lease]", lease: Lease) -> None:
        config, _ = next(iter(lease.runs.values()))
        needed = plugin_code(config).values()
        plugins = [plugin for plugin in self.plugins if plugin.version in needed]
        keep_models = lease.lane is None or uploaded_version(config) is not None
        task = Task(
            lease.runs, plugins, keep_models, checkpoints.load(self.database, lease.checkpoint)
        )
        try:
            with self.watchdog.expect(RAY_START_SECONDS):
                pool.submit(lease, task)
        except (NotFound, TypeError) as error:  # its data is gone, or its plug-in cannot travel
            self.unstored.append((lease, Delivery(failures=dict.fromkeys(lease.runs, str(error)))))
