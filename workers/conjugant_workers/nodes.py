"""A cluster's nodes as a dispatcher sees them: their cores, and which get no work."""

import logging
import math
import time
from dataclasses import dataclass

import ray

from conjugant.errors import ConjugantError

log = logging.getLogger(__name__)

NODE_LABEL = "ray.io/node-id"
FIRST_REST_SECONDS, LONGEST_REST_SECONDS = 4.0, 60.0


@dataclass
class _Rest:
    why: str
    seconds: float
    until: float


class Nodes:
    def __init__(self) -> None:
        self.rests: dict[str, _Rest] = {}
        self.count()

    def count(self) -> None:
        """Asks the head, so it hangs when the head is dead."""
        alive = [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        self.names = {node["NodeID"]: node["NodeManagerHostname"] for node in alive}
        self.cores = {node["NodeID"]: node["Resources"].get("CPU", 0) for node in alive}
        if ray.get_runtime_context().get_node_id() not in self.cores:
            raise ConjugantError("the dispatcher's own Ray node has died")

    @property
    def avoided(self) -> dict[str, str]:
        """By node: why it gets no work now."""
        now = time.monotonic()
        return {
            node: rest.why
            for node, rest in self.rests.items()
            if node in self.cores and rest.until > now
        }

    @property
    def cpus(self) -> int:
        return int(sum(self.cores.values()) - sum(self.cores[node] for node in self.avoided))

    @property
    def problem(self) -> str | None:
        reasons = "".join(f"; {why}" for why in list(self.avoided.values())[:1])
        return None if self.cpus else f"the Ray cluster has no workers{reasons}"

    @property
    def selector(self) -> dict[str, str]:
        """Ray's way to keep a task off the avoided nodes."""
        return {NODE_LABEL: f"!in({','.join(self.avoided)})"} if self.avoided else {}

    def refuse(self, node: str, why: str) -> None:
        if node not in self.avoided:
            log.error("%s; it gets no work until it is restarted", why)
        self.rests[node] = _Rest(why, math.inf, math.inf)

    def back_off(self, report: str) -> None:
        """Rest the node that Ray's report of a full memory names, longer if it rested lately."""
        now = time.monotonic()
        for node in {node for node in self.cores if node in report} - self.avoided.keys():
            last = self.rests.get(node)
            is_lately = last and now < last.until + LONGEST_REST_SECONDS
            seconds = (
                min(2 * last.seconds, LONGEST_REST_SECONDS)
                if last and is_lately
                else FIRST_REST_SECONDS
            )
            why = (
                f"the memory of {self.names[node]} is full, so Ray ended a worker; stop other "
                "programs there, or give Conjugant fewer cores with --cpus"
            )
            log.warning("%s. Trying again in %g s", why, seconds)
            self.rests[node] = _Rest(why, seconds, now + seconds)
