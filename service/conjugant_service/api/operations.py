"""Health, readiness and metrics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastapi import APIRouter, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from conjugant.errors import ConjugantError, Unavailable
from conjugant_service.api.context import Service
from conjugant_service.storage import dispatchers, sweeps
from conjugant_service.storage.database import Database
from conjugant_service.storage.schema import STATES, STATUSES

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The API's process answers."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "What keeps work from being done."}})
def readiness(service: Service) -> dict[str, Any]:
    """Submitted work would be done: the database answers, and a dispatcher can reach Ray."""
    state = dispatchers.readiness(service.database)
    if problem := state.pop("problem"):
        raise Unavailable(problem)
    return {"status": "ready"} | state


@dataclass(eq=False)
class StoredMetrics(Collector):
    """Read from the database, so that every API process gives the same figures."""

    database: Database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        ready = partial(GaugeMetricFamily, "conjugant_ready", "1 if /readyz is well.")
        try:
            totals, state = sweeps.totals(self.database), dispatchers.readiness(self.database)
        except ConjugantError:  # the other figures are then unknown, which is not 0
            yield ready(0)
            return
        by_state = GaugeMetricFamily("conjugant_sweeps", "Sweeps by state.", labels=["state"])
        for name in STATES:
            by_state.add_metric([name], totals.get(name, {}).get("sweeps", 0))
        about = "Runs by status, once for each sweep that has them."
        by_status = GaugeMetricFamily("conjugant_runs", about, labels=["status"])
        for name in STATUSES:
            by_status.add_metric([name], sum(counts[name] for counts in totals.values()))
        yield from (by_state, by_status)
        yield GaugeMetricFamily("conjugant_dispatchers", "Live dispatchers.", state["dispatchers"])
        yield GaugeMetricFamily("conjugant_cpus", "Cores that Ray offers them.", state["cpus"])
        yield ready(not state["problem"])


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(service: Service) -> Response:
    """For Prometheus."""
    registry = CollectorRegistry()
    registry.register(StoredMetrics(service.database))
    ProcessCollector(registry=registry)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
