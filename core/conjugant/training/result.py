"""What a run leaves behind."""

from dataclasses import dataclass
from typing import Any

from conjugant.arrays import Array
from conjugant.network.model import Model
from conjugant.results.curves import Curve
from conjugant.results.metrics import METRICS


@dataclass(frozen=True)
class Result:
    """A trained run. Each of its `metrics`, such as `epochs`, is also an attribute."""

    outcome: str
    curve: Curve
    model: Model  # at `best_epoch`, where there is one
    metrics: dict[str, float | None]

    def __getattr__(self, name: str) -> Any:
        if name not in METRICS:
            raise AttributeError(name)
        return self.metrics[name]

    @property
    def weights(self) -> list[Array]:
        return self.model.weights

    def predict(self, inputs: Any) -> Array:
        return self.model.predict(inputs)

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self.metrics.items() if value is not None)
        return f"Result(outcome={self.outcome!r}, {', '.join(shown)})"
