"""The tasks in flight on Ray. Import this only after `ray_environment` has been applied."""

import logging
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import ray
from cachetools import LRUCache
from ray import cloudpickle
from ray.exceptions import RayError
from ray.job_config import JobConfig

from conjugant.components.base import Component
from conjugant.errors import ConjugantError
from conjugant.spec.config import uploaded_version
from conjugant.tables.table import Table
from conjugant_workers.environment import free_cpus, require_ray_environment
from conjugant_workers.messages import Delivery, Task
from conjugant_workers.remote import work
from conjugant_workers.worker import build

log = logging.getLogger(__name__)

Ticket = TypeVar("Ticket")

TABLES_KEPT = 4
LONGEST_COLLECTION_SECONDS = 0.25  # on a large cluster there is always more news
NODE_LABEL = "ray.io/node-id"


class _InstalledCodeOnly(JobConfig):
    """Ray puts the driver's folder first on workers' paths, where a `secrets.py` breaks NumPy."""

    def _serialize(self) -> Any:
        self._py_driver_sys_path.clear()
        return super()._serialize()


@dataclass
class _Flight(Generic[Ticket]):
    ticket: Ticket
    heard_at: float
    started: bool = False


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
        ray.init(address or "local", logging_level=logging.ERROR, **options)
        self.silence_seconds, self.load_table = silence_seconds, load_table
        self.flights: dict[Any, _Flight[Ticket]] = {}
        self.tables: LRUCache[str, Any] = LRUCache(TABLES_KEPT)
        self.refusals: dict[str, str] = {}  # by node: why it may not train
        self.cpus = 0
        self.problem: str | None = None
        self.count_cpus()

    def count_cpus(self) -> None:
        """Asks the head, so it hangs when the head is dead."""
        nodes = ray.nodes()  # type: ignore[no-untyped-call]
        cpus = {node["NodeID"]: node["Resources"].get("CPU", 0) for node in nodes if node["Alive"]}
        if ray.get_runtime_context().get_node_id() not in cpus:
            raise ConjugantError("the dispatcher's own Ray node has died")
        self.refusals = {node: why for node, why in self.refusals.items() if node in cpus}
        self.cpus = int(sum(count for node, count in cpus.items() if node not in self.refusals))
        reasons = "".join(f"; {why}" for why in list(self.refusals.values())[:1])
        self.problem = None if self.cpus else f"the Ray cluster has no workers{reasons}"

    @property
    def room(self) -> int:
        """Some tasks wait in Ray's own queue, so that no core idles while results are stored."""
        return self.cpus + -(-self.cpus // 2) - len(self.flights)

    def tickets(self) -> list[Ticket]:
        return [flight.ticket for flight in self.flights.values()]

    def submit(self, ticket: Ticket, task: Task) -> None:
        _send_by_value(task.plugins)
        version = uploaded_version(next(iter(task.runs.values()))[0])
        if version and version not in self.tables:
            # Through the object store it reaches each node once, and its workers share it.
            self.tables[version] = ray.put(self.load_table(version))
        elsewhere = {NODE_LABEL: f"!in({','.join(self.refusals)})"} if self.refusals else {}
        packed = cloudpickle.dumps(task)  # type: ignore[no-untyped-call]
        tables = [self.tables[version]] if version else []
        stream = work.options(label_selector=elsewhere).remote(build(), packed, tables)
        self.flights[stream] = _Flight(ticket, time.monotonic())

    def cancel(self, unwanted: Callable[[Ticket], bool]) -> None:
        for stream, flight in list(self.flights.items()):
            if unwanted(flight.ticket):
                self._abandon(stream)

    def _abandon(self, stream: Any) -> Ticket:
        ray.cancel(stream, force=True)
        return self.flights.pop(stream).ticket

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
                    ended.append((self.flights.pop(stream).ticket, delivery))

        now = time.monotonic()
        for place, (stream, flight) in enumerate(list(self.flights.items())):
            if not flight.started and place >= self.cpus > 0:
                flight.heard_at = now  # it is only waiting its turn
            elif now - flight.heard_at > self.silence_seconds * (1 if flight.started else 3):
                why = f"its worker was silent for {self.silence_seconds:g} s"
                ended.append(
                    (self._abandon(stream), Delivery(lost=why if flight.started else None))
                )
        return ended

    def _hear(self, stream: Any) -> Delivery | None:
        flight = self.flights[stream]
        try:
            message = ray.get(next(stream), timeout=self.silence_seconds)
        except (RayError, StopIteration) as error:
            last_line = (str(error).strip().splitlines() or [""])[-1]
            return Delivery(lost=f"its worker died ({type(error).__name__}: {last_line:.300})")
        flight.heard_at, flight.started = time.monotonic(), True
        if not isinstance(message, tuple):
            return message
        node, why = message
        if node not in self.refusals:
            log.error("%s; it gets no work until it is restarted", why)
            self.refusals[node] = why
            self.count_cpus()
        return Delivery()


def _send_by_value(plugins: Sequence[type[Component]]) -> None:
    """Their code travels with the task, so that workers need not have it installed."""
    for plugin in plugins:
        package = sys.modules[plugin.__module__.partition(".")[0]]
        cloudpickle.register_pickle_by_value(package)  # type: ignore[no-untyped-call]
