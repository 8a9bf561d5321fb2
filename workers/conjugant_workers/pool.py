"""The tasks in flight on Ray. Import this only after `ray_environment` has been applied."""

import logging
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import ray
from cachetools import LRUCache
from ray import cloudpickle
from ray.exceptions import OutOfMemoryError, RayError
from ray.experimental.internal_kv import _internal_kv_del, _internal_kv_put
from ray.job_config import JobConfig

from conjugant.components.base import Component
from conjugant.results.checkpoints import Position
from conjugant.spec.config import uploaded_version
from conjugant.tables.table import Table
from conjugant.waiting import AwakeClock
from conjugant_workers.environment import free_cpus, rays_home, require_ray_environment
from conjugant_workers.joining import explained_refusals
from conjugant_workers.messages import Beat, Delivery, Task, build
from conjugant_workers.nodes import Nodes
from conjugant_workers.remote import wait_for_a_core, work

Ticket = TypeVar("Ticket")

TABLES_KEPT = 4
LONGEST_COLLECTION_SECONDS = 0.25  # on a large cluster there is always more news
START_SECONDS = 1  # in which a task starts if a core is free
TAKEN_AFTER_SECONDS = 6  # without a start, which outlasts that of a new worker
CORES_TAKEN = "other jobs hold all the cores of the Ray cluster"
NO_BEAT = Beat(None, 0)


class _InstalledCodeOnly(JobConfig):
    """Ray puts the driver's folder first on workers' paths, where a `secrets.py` breaks NumPy."""

    def _serialize(self) -> Any:
        self._py_driver_sys_path.clear()
        return super()._serialize()


@dataclass
class _Flight(Generic[Ticket]):
    ticket: Ticket
    recall_key: str
    sent_at: float
    heard_at: float
    started_at: float | None = None
    beat: Beat = NO_BEAT
    is_recalled: bool = False


class Pool(Generic[Ticket]):
    def __init__(
        self,
        address: str | None,
        cpus: int | None,
        folder: Path,
        silence_seconds: float,
        load_table: Callable[[str], Table],
    ) -> None:
        require_ray_environment()
        options: dict[str, Any] = {"job_config": _InstalledCodeOnly()}
        if not address:
            options |= {"num_cpus": cpus or free_cpus(), "include_dashboard": False}
            options["_temp_dir"] = str(folder)
        with rays_home(), explained_refusals():
            ray.init(address or "local", logging_level=logging.ERROR, **options)
        self.silence_seconds, self.load_table = silence_seconds, load_table
        self.flights: dict[Any, _Flight[Ticket]] = {}
        self.tables: LRUCache[str, Any] = LRUCache(TABLES_KEPT)
        self.nodes, self.is_shared, self.clock = Nodes(), bool(address), AwakeClock()
        self.heard_at = 0.0  # from any worker
        self.place_in_line: Any = None  # a task that ends once other jobs leave a core free

    def look_around(self) -> None:
        self.nodes.count()
        if self.place_in_line and ray.wait([self.place_in_line], timeout=0)[0]:
            self.place_in_line = None

    @property
    def cpus(self) -> int:
        return self.nodes.cpus

    @property
    def problem(self) -> str | None:
        return self.nodes.problem or (CORES_TAKEN if self.place_in_line else None)

    @property
    def room(self) -> int:
        """Some tasks wait in Ray's own queue, so that no core idles while results are stored."""
        cpus = 0 if self.place_in_line else self.cpus
        return cpus + -(-cpus // 2) - len(self.flights)

    def tickets(self) -> list[Ticket]:
        return [flight.ticket for flight in self.flights.values()]

    def waiting(self) -> list[Ticket]:
        """The tasks that found no free core."""
        lately, flights = self.clock.now() - START_SECONDS, self.flights.values()
        return [
            each.ticket for each in flights if each.started_at is None and each.sent_at < lately
        ]

    def positions(self) -> list[Position]:
        return [each.beat.position for each in self.flights.values() if each.beat.position]

    def submit(self, ticket: Ticket, task: Task) -> None:
        _send_by_value(task.plugins)
        version = uploaded_version(next(iter(task.runs.values()))[0])
        if version and version not in self.tables:
            # Through the object store it reaches each node once, and its workers share it.
            self.tables[version] = ray.put(self.load_table(version))
        packed = cloudpickle.dumps(task)  # type: ignore[no-untyped-call]
        tables, key = [self.tables[version]] if version else [], f"conjugant-{uuid.uuid4()}"
        placed = work.options(label_selector=self.nodes.selector)
        now = self.clock.now()
        self.flights[placed.remote(build(), packed, tables, key)] = _Flight(ticket, key, now, now)

    def recall(self, is_due: Callable[[Ticket, float], bool]) -> None:
        """Ask tasks for their runs back, by their tickets and the seconds that they have run."""
        now = self.clock.now()
        for flight in self.flights.values():
            seconds = 0 if flight.started_at is None else now - flight.started_at
            if not flight.is_recalled and is_due(flight.ticket, seconds):
                _internal_kv_put(flight.recall_key, "1")
                flight.is_recalled = True

    def cancel(self, unwanted: Callable[[Ticket], bool]) -> None:
        for stream, flight in list(self.flights.items()):
            if unwanted(flight.ticket):
                self._abandon(stream)

    def _abandon(self, stream: Any) -> Ticket:
        ray.cancel(stream, force=True)
        return self._forget(stream)

    def _forget(self, stream: Any) -> Ticket:
        flight = self.flights.pop(stream)
        if flight.is_recalled:
            _internal_kv_del(flight.recall_key)
        return flight.ticket

    def collect(self, timeout: float) -> list[tuple[Ticket, Delivery]]:
        """The tasks that have ended, well or badly. Waits for news of any, up to `timeout`."""
        ended, deadline = [], time.monotonic() + LONGEST_COLLECTION_SECONDS
        while self.flights and time.monotonic() < deadline:
            streams = list(self.flights)
            ray.wait(streams, timeout=timeout)
            ready, _ = ray.wait(streams, num_returns=len(streams), timeout=0)
            if not ready:
                break
            timeout = 0
            for stream in ready:
                if delivery := self._hear(stream):
                    ended.append((self._forget(stream), delivery))
        return ended + self._give_up_on_silent() + self._give_way_to_other_jobs()

    def _give_up_on_silent(self) -> list[tuple[Ticket, Delivery]]:
        ended, now, cpus = [], self.clock.now(), self.cpus
        for place, (stream, flight) in enumerate(list(self.flights.items())):
            started = flight.started_at is not None
            if not started and place >= cpus > 0:
                flight.heard_at = now  # it is only waiting its turn
            elif now - flight.heard_at > self.silence_seconds * (1 if started else 3):
                why = f"its worker was silent for {self.silence_seconds:g} s"
                ended.append((self._abandon(stream), Delivery(lost=why if started else None)))
        return ended

    def _give_way_to_other_jobs(self) -> list[tuple[Ticket, Delivery]]:
        """When no task gets a core, their runs go back to the queue, and one stands in for all."""
        flights = self.flights.values()
        if not (self.is_shared and flights and all(each.started_at is None for each in flights)):
            return []
        since = max(self.heard_at, min(each.sent_at for each in flights))
        if self.clock.now() - since < TAKEN_AFTER_SECONDS:
            return []
        self.place_in_line = wait_for_a_core.remote()
        return [(self._abandon(stream), Delivery()) for stream in list(self.flights)]

    def _hear(self, stream: Any) -> Delivery | None:
        flight = self.flights[stream]
        try:
            message = ray.get(next(stream), timeout=self.silence_seconds)
        except OutOfMemoryError as error:
            if (share := flight.beat.memory_share) > 0.5:
                return Delivery(
                    lost=f"it took {share:.0%} of its machine's memory, and wanted more"
                )
            self.nodes.back_off(str(error))
            return Delivery()
        except (RayError, StopIteration) as error:
            last_line = (str(error).strip().splitlines() or [""])[-1]
            return Delivery(lost=f"its worker died ({type(error).__name__}: {last_line:.300})")
        self.heard_at = flight.heard_at = self.clock.now()
        if flight.started_at is None:
            flight.started_at = flight.heard_at
        if isinstance(message, Beat):
            flight.beat = message
        elif isinstance(message, tuple):
            self.nodes.refuse(*message)
            return Delivery()
        return message if isinstance(message, Delivery) else None


def _send_by_value(plugins: Sequence[type[Component]]) -> None:
    """Their code travels with the task, so that workers need not have it installed."""
    for plugin in plugins:
        package = sys.modules[plugin.__module__.partition(".")[0]]
        cloudpickle.register_pickle_by_value(package)  # type: ignore[no-untyped-call]
