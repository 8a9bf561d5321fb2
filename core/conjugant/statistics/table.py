"""The runs that a statistic reads, as columns."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from conjugant.arrays import Array, Mask, Scalar
from conjugant.results.metrics import METRICS
from conjugant.spec.ranges import Range
from conjugant.statistics.intervals import distinct

Settings: TypeAlias = Mapping[str, Scalar]
Curve: TypeAlias = Mapping[str, Array]
CurveLoader: TypeAlias = Callable[[Sequence[int]], Iterable[Curve]]

BASICS = {"id": "i8", "config_id": "i8", "seed": "i8", "status": "O", "outcome": "O"}
COLUMNS = (*BASICS, *(name for name, metric in METRICS.items() if metric.averaged))
ROWS_AT_ONCE = 20_000  # as tuples, rows take six times the memory of their columns


class Search(NamedTuple):
    """The tuning of one method on one problem. Configurations are given by their ids."""

    ranges: Mapping[str, Range]
    trials: Sequence[int]
    winner: int | None

    def in_words(self) -> dict[str, str]:
        """What stands for each tuned value, and is the same for methods that were tuned alike."""
        return {name: f"best of {len(self.trials)} in {each}" for name, each in self.ranges.items()}


@dataclass(frozen=True, eq=False)
class RunTable:
    """One row a run, unfinished ones included. A missing metric is NaN."""

    id: Array
    config_id: Array
    seed: Array
    status: Array
    outcome: Array
    metrics: Mapping[str, Array]
    settings: Mapping[int, Settings]  # by a configuration's id: all but the seed, flat
    sweeps: Mapping[int, Sequence[int]] = field(default_factory=dict)  # by the same id
    tuned: Mapping[int, Settings] = field(default_factory=dict)  # a winner's values
    searches: Sequence[Search] = ()  # where the runs are their trials

    @classmethod
    def from_rows(
        cls, rows: Iterable[Sequence[Any]], settings: Mapping[int, Settings]
    ) -> "RunTable":
        """Build a table from tuples in the order of `COLUMNS`, with None for NULL."""
        return cls.from_parts(in_columns(rows), settings)

    @classmethod
    def from_parts(
        cls, parts: Iterable[dict[str, Array]], settings: Mapping[int, Settings]
    ) -> "RunTable":
        """Join and use up the parts, which may lack metrics and have narrower types.

        Rows are put in order of configuration and seed. A sum's last bit depends on its order,
        which must not be the one in which some database happened to hold them.
        """
        parts = list(parts) or [{name: np.empty(0, kind) for name, kind in BASICS.items()}]
        lengths = [len(part["id"]) for part in parts]

        def joined(name: str) -> Array:
            each = zip(parts, lengths, strict=True)
            return np.concatenate([part.pop(name, _missing(length)) for part, length in each])

        keys = {name: joined(name) for name in ("seed", "config_id")}
        order = np.lexsort(list(keys.values()))
        columns: dict[str, Any] = dict.fromkeys(COLUMNS, _missing(len(order)))
        for name in {*keys, *chain.from_iterable(parts)} & {*COLUMNS}:
            values = keys.pop(name) if name in keys else joined(name)
            columns[name] = values[order].astype(BASICS.get(name, "f8"), copy=False)
        basics = {name: columns.pop(name) for name in BASICS}
        return cls(**basics, metrics=columns, settings=settings)

    def by_method(self, searches: Iterable[Search]) -> "RunTable":
        """With each winner's values set aside, so that it groups and pairs as its method."""
        settings, tuned = dict(self.settings), {}
        for search in searches:
            if search.winner is not None and (own := self.settings.get(search.winner)):
                tuned[search.winner] = {name: own[name] for name in search.ranges}
                settings[search.winner] = {**own, **search.in_words()}
        return replace(self, settings=settings, tuned=tuned)

    def select(self, rows: Mask) -> "RunTable":
        metrics = {name: values[rows] for name, values in self.metrics.items()}
        return replace(
            self, **{name: getattr(self, name)[rows] for name in BASICS}, metrics=metrics
        )

    def __len__(self) -> int:
        return len(self.id)

    def column(self, name: str) -> Array:
        """A metric of every run, NaN unless the run has finished and the value is finite."""
        if name not in self._columns:
            values = self.metrics[name]
            if np.isinf(values).any() or not np.isnan(values[~self.finished]).all():
                values = np.where(self.finished & np.isfinite(values), values, np.nan)
            self._columns[name] = values
        return self._columns[name]

    @cached_property
    def _columns(self) -> dict[str, Array]:
        return {}

    def setting(self, name: str, kind: type = object) -> Array:
        """Every run's value of one setting, tuned or not. As a float, an unset one is NaN."""
        values = [
            self.tuned.get(each, {}).get(name, self.settings[each].get(name))
            for each in self.config_ids
        ]
        return np.array(values, kind)[self.config_index]

    @cached_property
    def _distinct_configs(self) -> tuple[Array, Array]:
        return distinct(self.config_id)

    @cached_property
    def configs(self) -> list[Settings]:
        """The settings of the configurations that have runs here."""
        return [self.settings[config] for config in self._distinct_configs[0].tolist()]

    @cached_property
    def config_ids(self) -> list[int]:
        return self._distinct_configs[0].tolist()

    @property
    def config_index(self) -> Array:
        """Each run's position in `configs`."""
        return self._distinct_configs[1]

    @cached_property
    def seed_index(self) -> Array:
        """Each run's rank among the distinct seeds: small enough to combine with other indices."""
        return distinct(self.seed)[1]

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
    def diverged(self) -> Mask:
        return self.finished & (self.outcome == "diverged")

    @cached_property
    def stalled(self) -> Mask:
        return self.finished & (self.outcome == "stalled")

    @cached_property
    def out_of_budget(self) -> Mask:
        return self.finished & (self.outcome == "budget")

    @cached_property
    def timed(self) -> Mask:
        """The runs that stop once solved, which alone have a time to solve."""
        return np.array([each.get("stop") == "solved" for each in self.configs], bool)[
            self.config_index
        ]

    @property
    def partial(self) -> bool:
        """Whether any run has no result."""
        return not self.finished.all()

    def sweeps_of(self, configs: Iterable[int] | None = None) -> list[int]:
        """The sweeps that hold the runs of these positions in `configs`, or of all."""
        ids = self._distinct_configs[0][slice(None) if configs is None else list(configs)]
        return sorted({sweep for each in ids.tolist() for sweep in self.sweeps.get(each, ())})

    def budget(self, cost: str) -> Array:
        """What each run's whole budget costs, or would have cost at its own pace."""
        if (key := f"budget {cost}") not in self._columns:
            self._columns[key] = self._budget(cost)
        return self._columns[key]

    def _budget(self, cost: str) -> Array:
        allowed = self.setting("max_epochs", float)
        most = np.nan_to_num(self.setting("max_evaluations", float), nan=np.inf)
        epochs, evaluations = self.column("epochs"), self.column("evaluations")
        # Without mini-batches, one evaluation comes before the first epoch.
        first = np.isnan(self.setting("batch_size", float))
        pace = np.maximum((evaluations - first) / np.maximum(epochs, 1), 1)
        if cost == "epochs":
            return np.fmin(allowed, epochs + (most - evaluations) / pace)
        passes = np.minimum(evaluations + pace * (allowed - epochs), most)
        if cost == "seconds":
            return self.column(cost) * passes / np.maximum(evaluations, 1)
        return passes

    def costs_along(self, row: int, curve: Curve, cost: str) -> Array:
        """A run's cost at each epoch. Its seconds are spread evenly over its evaluations."""
        if cost != "seconds":
            return np.asarray(curve["epoch" if cost == "epochs" else cost])
        passes = np.asarray(curve["evaluations"])
        return passes / max(passes[-1], 1) * self.column(cost)[row]

    def watched(self, cost: str) -> Array:
        """For each run, the greatest cost up to which all runs of its configuration were seen."""
        if (key := f"watched {cost}") not in self._columns:
            spent, cut = self.column(cost), self.out_of_budget
            seen, projected = np.full((2, len(self.configs)), np.nan)
            np.fmin.at(seen, self.config_index[cut], spent[cut])
            np.fmax.at(projected, self.config_index, np.fmax(self.budget(cost), spent))
            limit = np.where(np.isnan(seen), projected, seen)
            watched = np.floor(limit) if METRICS[cost].kind is int else limit
            self._columns[key] = watched[self.config_index]
        return self._columns[key]

    def overlap(self, split: str | None) -> Array:
        """For each run whose seed splits one table anew, that split's rows over the training rows.

        Such seeds are not independent, and this is what Nadeau and Bengio correct a variance by.
        """

        def of(config: Mapping[str, Any]) -> float:
            if split not in ("validation", "test") or not is_split_table(config):
                return 0
            training = 1 - config["dataset.validation"] - config["dataset.test"]
            return config[f"dataset.{split}"] / training if config.get("data_seed") is None else 0

        if (key := f"overlap {split}") not in self._columns:
            self._columns[key] = np.array(list(map(of, self.configs)), float)[self.config_index]
        return self._columns[key]


def is_split_table(config: Settings) -> bool:
    """Whether its data set holds out shares of one fixed table, as uploaded ones do."""
    validation, test = config.get("dataset.validation"), config.get("dataset.test")
    return isinstance(validation, float) and isinstance(test, float) and validation + test < 1


def in_columns(rows: Iterable[Sequence[Any]]) -> Iterator[dict[str, Array]]:
    """Tuples in the order of `COLUMNS`, a batch at a time, without the metrics that all lack."""
    rows = iter(rows)
    while cells := list(chain.from_iterable(islice(rows, ROWS_AT_ONCE))):
        lists = {name: cells[start :: len(COLUMNS)] for start, name in enumerate(COLUMNS)}
        yield {
            name: np.fromiter(values, BASICS.get(name, "f8"), len(values))
            for name, values in lists.items()
            if name in BASICS or values[0] is not None or values.count(None) < len(values)
        }


def _missing(length: int) -> Array:
    """It takes no memory."""
    return np.broadcast_to(np.nan, length)
