"""A run's metrics, taken once its weights have been chosen. Nothing else sees the test split."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjugant.arrays import Array
from conjugant.datasets.base import Data, Split
from conjugant.network.outputs import predicted
from conjugant.results.metrics import METRICS, Baseline, Classes, Scored
from conjugant.training.scoring import Scorer


@dataclass
class TrainedRun:
    """It scores a split only if a metric asks for it."""

    curve: Mapping[str, Array]
    seconds: float
    best_epoch: int | None
    baseline: Baseline | None
    data: Data
    weights: Array
    scorer: Callable[[Split], Scorer]

    def __post_init__(self) -> None:
        self.training_labels = self.data.train.labels

    @cached_property
    def validation(self) -> Scored | None:
        return self._scored(self.data.validation) if self.data.validation else None

    @cached_property
    def test(self) -> Scored | None:
        return self._scored(self.data.test) if self.data.test else None

    def _scored(self, split: Split) -> Scored:
        scorer = self.scorer(split)
        fit, correct, _ = scorer.score(self.weights[None], keep_net=True)
        outputs, errors, labels = fit.outputs[0], fit.errors[0], split.labels
        if labels is None:
            return Scored(scorer.targets[0] * self.data.scale, errors * self.data.scale)
        assert fit.net is not None
        classes = None
        if np.isfinite(outputs).all():
            guesses = predicted(fit.net[0], outputs, scorer.thresholds[0])
            classes = Classes(labels.astype(int), guesses, scorer.output.probabilities(outputs))
        return Scored(scorer.targets[0], errors, labels, correct.item() / len(labels), classes)

    def metrics(self) -> dict[str, float | None]:
        return {name: metric.of(self) for name, metric in METRICS.items()}
