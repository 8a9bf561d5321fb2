"""What a run leaves behind."""

from dataclasses import dataclass
from typing import Any

from conjugant.arrays import Array
from conjugant.network.model import Model
from conjugant.results.curves import Curve
from conjugant.results.metrics import METRICS


@dataclass(frozen=True)
class Result:
    """What `train` gives. Each of a run's metrics, such as `epochs`, is also an attribute.

    Attributes:
        outcome: Why it ended, such as `solved` or `budget`.
        curve: An array for each column of its learning curve, from epoch 0.
        model: The network, at `best_epoch` where there is one.
        metrics: All of them by name.

    Example:
        >>> result.outcome, result.correct_rate, len(result.curve["error"]) == result.epochs + 1
        ('solved', 1.0, True)
    """

    outcome: str
    curve: Curve
    model: Model
    metrics: dict[str, float | None]

    def __getattr__(self, name: str) -> Any:
        if name not in METRICS:
            raise AttributeError(name)
        return self.metrics[name]

    @property
    def weights(self) -> list[Array]:
        """Those of its model."""
        return self.model.weights

    def predict(self, inputs: Any) -> Array:
        """Labels or numbers, as `Model.predict` gives them.

        Args:
            inputs: One row a pattern.

        Example:
            >>> result.predict([[1, 0]]).tolist()
            ['odd']
        """
        return self.model.predict(inputs)

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self.metrics.items() if value is not None)
        return f"Result(outcome={self.outcome!r}, {', '.join(shown)})"
