"""Every number that a finished run records. To add one, add it to `METRICS`.

The database's column, filters, summaries, comparisons, exports, tables, pages and the reference all
follow from the declaration. Nothing here imports NumPy, so that the client starts quickly.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from conjugant.arrays import Array

MOST_EPOCHS = 10**6
LEAST_PROBABILITY = 2.0**-52  # so that one sure mistake leaves a log loss finite
RATE, NOT_NEGATIVE, EPOCHS = (0, 1), (0, math.inf), (0, MOST_EPOCHS)


class Classes(NamedTuple):
    labels: "Array"  # (patterns,)
    predicted: "Array"  # (patterns,)
    probabilities: "Array"  # (classes, patterns)


class Scored(NamedTuple):
    """A run's chosen weights on one split."""

    targets: "Array"  # (outputs, patterns); a regression's are on the user's scale
    errors: "Array"  # output − target, of the same shape
    labels: "Array | None" = None
    correct_rate: float | None = None
    classes: Classes | None = None  # None also if the outputs are not finite


class Baseline(NamedTuple):
    """Nearest neighbour on a run's data."""

    k: int
    test_correct_rate: float


class Trained(Protocol):
    """What a metric is computed from. A split that the data lacks is None."""

    curve: "Mapping[str, Array]"
    seconds: float
    best_epoch: int | None
    baseline: Baseline | None
    training_labels: "Array | None"

    @property
    def validation(self) -> Scored | None: ...

    @property
    def test(self) -> Scored | None: ...


@dataclass(frozen=True)
class Metric:
    name: str
    heading: str  # of a table's column
    about: str
    compute: Callable[[Trained], float | None]
    range: tuple[float, float] = NOT_NEGATIVE
    better: Literal["lower", "higher"] | None = None  # None if it is no merit of the method
    compared_as: Literal["ratio", "difference"] = "difference"
    split: Literal["training", "validation", "test"] | None = None
    kind: type = float
    is_cost: bool = False
    averaged: bool = True  # whether summaries give its mean
    prominent: bool = False  # whether narrow tables show it
    indexed: bool = False  # which speeds up pages in its order, and slows down storing

    @property
    def is_rate(self) -> bool:
        return self.range == RATE

    @property
    def is_held_out(self) -> bool:
        return self.split in ("validation", "test")

    def of(self, run: Trained) -> float | None:
        """The value to store: None unless the run has it and it is finite."""
        value = self.compute(run)
        return self.kind(value) if value is not None and math.isfinite(value) else None


def _last(column: str) -> Callable[[Trained], float | None]:
    return lambda run: run.curve[column][-1] if column in run.curve else None


def _at_best_epoch(column: str) -> Callable[[Trained], float | None]:
    return lambda run: float(run.curve[column][run.best_epoch]) if column in run.curve else None


def _trivial_rate(run: Trained) -> float | None:
    if run.test is None or run.training_labels is None:
        return None
    import numpy as np

    return np.mean(run.test.labels == np.bincount(run.training_labels).argmax()).item()


def _r2(run: Trained) -> float | None:
    """Averaged over the outputs. Targets that are all alike have none."""
    if run.test is None or run.test.labels is not None or not run.test.targets.var(axis=1).all():
        return None
    return (1 - (run.test.errors**2).mean(axis=1) / run.test.targets.var(axis=1)).mean()


def _balanced_rate(classes: Classes) -> float:
    import numpy as np

    sizes = np.bincount(classes.labels)
    correct = np.bincount(classes.labels, classes.predicted == classes.labels)
    return (correct[sizes > 0] / sizes[sizes > 0]).mean()


def _auc(classes: Classes) -> float | None:
    import numpy as np

    present, areas = np.flatnonzero(np.bincount(classes.labels)), []
    for label in present[1:] if len(classes.probabilities) == 2 else present:
        scores, own = classes.probabilities[label], classes.labels == label
        ours, others = scores[own], np.sort(scores[~own])
        beaten = others.searchsorted(ours, "left").sum() + others.searchsorted(ours, "right").sum()
        areas.append(beaten / (2 * len(ours) * max(len(others), 1)))
    return sum(areas) / len(areas) if len(present) > 1 else None


def _log_loss(classes: Classes) -> float:
    from conjugant.arrays import log

    own = classes.probabilities[classes.labels, range(len(classes.labels))]
    return -log(own.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)).mean()


def _on_both_splits(
    name: str, heading: str, about: str, score: Callable[[Classes], float | None], *rest: Any
) -> list[Metric]:
    def on(split: Literal["validation", "test"]) -> Metric:
        def compute(run: Trained) -> float | None:
            classes = run.training_labels is not None and getattr(run, split)
            return score(classes.classes) if classes and classes.classes else None

        where = f"{about}, on the {split} split at the best epoch."
        return replace(
            Metric(f"{split}_{name}", f"{split} {heading}", where, compute, *rest), split=split
        )

    return [on("validation"), on("test")]


_DECLARED = (
    Metric(
        "epochs",
        "epochs",
        "Trial points, accepted or not; with mini-batches, shuffled passes.",
        _last("epoch"),
        EPOCHS,
        "lower",
        "ratio",
        kind=int,
        is_cost=True,
        indexed=True,
    ),
    Metric(
        "evaluations",
        "evaluations",
        "Passes over the data: gradients, curvatures and all else that is charged.",
        _last("evaluations"),
        NOT_NEGATIVE,
        "lower",
        "ratio",
        kind=int,
        is_cost=True,
        indexed=True,
    ),
    Metric(
        "correct_rate",
        "correct",
        "On the training split, at the last epoch.",
        _last("correct_rate"),
        RATE,
        "higher",
        split="training",
        prominent=True,
        indexed=True,
    ),
    Metric(
        "error",
        "error",
        "Mean squared, on the training split at the last epoch.",
        _last("error"),
        NOT_NEGATIVE,
        "lower",
        "ratio",
        "training",
        indexed=True,
    ),
    Metric(
        "seconds",
        "seconds",
        "Its share of its block's processor time.",
        lambda run: run.seconds,
        NOT_NEGATIVE,
        "lower",
        "ratio",
        is_cost=True,
        indexed=True,
    ),
    Metric(
        "best_epoch",
        "best epoch",
        "The epoch whose weights are kept; see `best_epoch_by`.",
        lambda run: run.best_epoch,
        EPOCHS,
        kind=int,
    ),
    Metric(
        "validation_correct_rate",
        "validation",
        "On the validation split, at the best epoch.",
        _at_best_epoch("validation_correct_rate"),
        RATE,
        "higher",
        split="validation",
        prominent=True,
        indexed=True,
    ),
    Metric(
        "validation_error",
        "validation error",
        "Mean squared, on the validation split at the best epoch.",
        _at_best_epoch("validation_error"),
        NOT_NEGATIVE,
        "lower",
        "ratio",
        "validation",
    ),
    Metric(
        "test_correct_rate",
        "test",
        "On the test split, at the best epoch.",
        lambda run: run.test.correct_rate if run.test else None,
        RATE,
        "higher",
        split="test",
        prominent=True,
        indexed=True,
    ),
    Metric(
        "test_error",
        "test error",
        "Mean squared, on the test split at the best epoch.",
        lambda run: (run.test.errors**2).mean() if run.test else None,
        NOT_NEGATIVE,
        "lower",
        "ratio",
        "test",
    ),
    Metric(
        "test_r2",
        "test R²",
        "The share of a regression's variance explained, on the test split at the best epoch.",
        _r2,
        (-math.inf, 1),
        "higher",
        split="test",
        prominent=True,
    ),
    *_on_both_splits(
        "balanced_rate",
        "balanced",
        "The mean of the classes' own rates",
        _balanced_rate,
        RATE,
        "higher",
    ),
    *_on_both_splits(
        "auc",
        "AUC",
        "The mean area under each class's ROC curve against the rest",
        _auc,
        RATE,
        "higher",
    ),
    *_on_both_splits(
        "log_loss",
        "log loss",
        "The mean of −log p of the right class",
        _log_loss,
        NOT_NEGATIVE,
        "lower",
        "ratio",
    ),
    Metric(
        "trivial_correct_rate",
        "trivial",
        "The test rate of always guessing the commonest training class.",
        _trivial_rate,
        RATE,
        split="test",
        prominent=True,
    ),
    Metric(
        "baseline_k",
        "k",
        "Nearest neighbour's k, chosen on validation.",
        lambda run: run.baseline.k if run.baseline else None,
        (1, 100),
        kind=int,
        averaged=False,
    ),
    Metric(
        "baseline_correct_rate",
        "k-NN",
        "Nearest neighbour's test rate.",
        lambda run: run.baseline.test_correct_rate if run.baseline else None,
        RATE,
        split="test",
        prominent=True,
    ),
)
METRICS = {metric.name: metric for metric in _DECLARED}
COSTS = tuple(name for name, metric in METRICS.items() if metric.is_cost)
