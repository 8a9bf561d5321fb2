"""What a run leaves behind."""

import math
from dataclasses import dataclass
from typing import Any

from conjugant.arrays import Array, Scalar
from conjugant.network.model import Model
from conjugant.results.curves import Curve


@dataclass(frozen=True)
class Result:
    """A trained run. Its figures are those of its last epoch, unless they name another split."""

    outcome: str
    seconds: float
    curve: Curve
    model: Model  # at `best_epoch`, where there is one
    best_epoch: int | None = None
    test_correct_rate: float | None = None

    def _at(self, column: str, epoch: int | None) -> float | None:
        if column not in self.curve or epoch is None:
            return None
        value = float(self.curve[column][epoch])
        return value if math.isfinite(value) else None

    @property
    def epochs(self) -> int:
        return len(self.curve["epoch"]) - 1

    @property
    def evaluations(self) -> int:
        return int(self.curve["evaluations"][-1])

    @property
    def error(self) -> float | None:
        return self._at("error", -1)

    @property
    def correct_rate(self) -> float | None:
        return self._at("correct_rate", -1)

    @property
    def validation_correct_rate(self) -> float | None:
        return self._at("validation_correct_rate", self.best_epoch)

    @property
    def weights(self) -> list[Array]:
        return self.model.weights

    def predict(self, inputs: Any) -> Array:
        return self.model.predict(inputs)

    def figures(self) -> dict[str, Scalar]:
        names = ("outcome", "epochs", "evaluations", "correct_rate", "error", "seconds")
        names_with_splits = ("best_epoch", "validation_correct_rate", "test_correct_rate")
        return {name: getattr(self, name) for name in names + names_with_splits}

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self.figures().items() if value is not None)
        return f"Result({', '.join(shown)})"
