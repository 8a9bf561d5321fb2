"""The runs that a statistic reads, as columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from conjugant.arrays import Array, Mask, Scalar

Settings: TypeAlias = Mapping[str, Scalar]
Curve: TypeAlias = Mapping[str, Array]
CurveLoader: TypeAlias = Callable[[Sequence[int]], Iterable[Curve]]

COSTS = ("epochs", "evaluations")


@dataclass(frozen=True, eq=False)
class RunTable:
    """One row a run, unfinished ones included. A missing figure is NaN.

    `settings` maps a configuration's id to its flat resolved settings: all but the seed.
    """

    settings: Mapping[int, Settings]
    id: Array
    config_id: Array
    seed: Array
    status: Array
    outcome: Array
    epochs: Array
    evaluations: Array
    correct_rate: Array
    error: Array
    seconds: Array
    best_epoch: Array
    validation_correct_rate: Array
    test_correct_rate: Array
    baseline_correct_rate: Array

    @classmethod
    def from_rows(
        cls, rows: Iterable[Sequence[Any]], settings: Mapping[int, Settings]
    ) -> "RunTable":
        """Build a table from tuples in the order of `COLUMNS`, with None for NULL."""
        cells = list(chain.from_iterable(rows))
        columns = (cells[start :: len(COLUMNS)] for start in range(len(COLUMNS)))
        return cls(settings, *map(_column, COLUMNS, columns))

    def __len__(self) -> int:
        return len(self.id)

    def column(self, name: str) -> Array:
        """A figure of every run, NaN unless the run has finished and the figure is finite."""
        values = getattr(self, name)
        return np.where(self.finished & np.isfinite(values), values, np.nan)

    def setting(self, name: str) -> Array:
        """Every run's value of one setting."""
        values = [settings.get(name) for settings in self.configs]
        return np.array(values, dtype=object)[self.config_index]

    @cached_property
    def _distinct_configs(self) -> tuple[Array, Array]:
        return np.unique(self.config_id, return_inverse=True)

    @cached_property
    def configs(self) -> list[Settings]:
        """The settings of the configurations that have runs here."""
        return [self.settings[config] for config in self._distinct_configs[0].tolist()]

    @property
    def config_index(self) -> Array:
        """Each run's position in `configs`."""
        return self._distinct_configs[1]

    @cached_property
    def seed_index(self) -> Array:
        """Each run's rank among the distinct seeds: small enough to combine with other indices."""
        return np.unique(self.seed, return_inverse=True)[1]

    @cached_property
    def finished(self) -> Mask:
        return self.status == "finished"

    @cached_property
    def pending(self) -> Mask:
        return (self.status == "queued") | (self.status == "running")

    @cached_property
    def solved(self) -> Mask:
        return self.finished & (self.outcome == "solved")

    @cached_property
    def out_of_budget(self) -> Mask:
        return self.finished & (self.outcome == "budget")

    @cached_property
    def timed(self) -> Mask:
        """The runs that stop once solved, which alone have a time to solve."""
        return self.setting("stop") == "solved"

    @property
    def partial(self) -> bool:
        """Whether any run has no result."""
        return not self.finished.all()

    def budget(self, cost: str) -> Array:
        """What each run's whole budget of epochs costs, or would have cost at its own pace."""
        epochs = self.setting("max_epochs").astype(float)
        if cost == "epochs":
            return epochs
        # One evaluation comes before the first epoch.
        pace = np.maximum((self.evaluations - 1) / np.maximum(self.epochs, 1), 1)
        return self.evaluations + pace * (epochs - self.epochs)


COLUMNS = tuple(field.name for field in fields(RunTable))[1:]
_TYPES = {"id": "i8", "config_id": "i8", "seed": "i8", "status": "O", "outcome": "O"}


def _column(name: str, values: list[Any]) -> Array:
    kind = _TYPES.get(name, "f8")
    # Most sweeps have no split, and NumPy is slow to make a NaN of each None.
    if kind == "f8" and values[:1] == [None] and values.count(None) == len(values):
        return np.full(len(values), np.nan)
    return np.fromiter(values, kind, len(values))
