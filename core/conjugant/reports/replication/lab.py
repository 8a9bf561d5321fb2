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
        return experiment_spec(name) | changes | ({"seeds": self.seeds} if self.seeds else {})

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
        return same if same and self.client.dry_run(spec).reused == same.counts.total else None


def best_epsilons(
    tuning: Sweep, by: str, score: Callable[[dict[str, Any]], float]
) -> dict[Any, float]:
    """For each value of the field `by`, the ε whose summary has the lowest score."""
    items = tuning.ask("summary", group_by=[by, "optimizer.epsilon"])["items"]
    return {item[by]: item["optimizer.epsilon"] for item in sorted(items, key=score, reverse=True)}
