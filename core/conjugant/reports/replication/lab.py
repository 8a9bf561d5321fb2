"""Submitting the experiments' spec files, through the same client as any other sweep."""

from collections.abc import Callable
from typing import Any

from conjugant.client.client import Client
from conjugant.client.handles import Sweep
from conjugant.reports.replication import experiment_spec


class Lab:
    def __init__(self, client: Client, seeds: int | None, wait: Callable[[Sweep], None]) -> None:
        self.client, self.seeds, self.wait = client, seeds, wait
        self.sweeps: list[Sweep] = []

    def reported(self, name: str, **changes: Any) -> dict[str, Any]:
        """A spec whose figures are reported, so that it takes the user's number of seeds."""
        spec = experiment_spec(name) | changes
        if self.seeds:
            spec["seeds"] = self.seeds
            for grid in (each for each in (spec, *spec.get("include", ())) if "tune" in each):
                grid["tune"]["seeds"] = min(grid["tune"]["seeds"], self.seeds)
        return spec

    def run(self, *specs: dict[str, Any]) -> list[Sweep]:
        """Finished sweeps of these specs. One that the history holds is not submitted twice."""
        sweeps = [self._earlier(spec) or self.client.submit(spec) for spec in specs]
        self.sweeps += sweeps
        for sweep in sweeps:
            self.wait(sweep)
        return sweeps

    def _earlier(self, spec: dict[str, Any]) -> Sweep | None:
        finished = self.client.sweeps(name=spec["name"], state="finished")
        same = next((sweep for sweep in finished if sweep.record.spec == spec), None)
        # After a change of numerics, the same spec asks for other runs.
        return same if same and self.client.dry_run(spec).reused == same.record.work.total else None


def tuned_epsilons(sweep: Sweep, **filters: Any) -> list[float]:
    """Quickprop's winning step sizes, in the order of their settings."""
    searches = sweep.ask("tuning", **filters)["items"]
    return [search["winner"]["values"]["optimizer.epsilon"] for search in searches]
