"""The one loop that owns stopping, curves and counting, for every optimizer."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from conjugant.arrays import Array, Mask, PerRun, dot
from conjugant.curves import COLUMNS
from conjugant.objective import Point
from conjugant.optimizers.base import Optimizer
from conjugant.training.network_objective import (
    LARGEST_ERROR,
    RATE,
    VALIDATION_ERROR,
    VALIDATION_RATE,
    NetworkObjective,
)

OUTCOMES = ("diverged", "solved", "stopped", "stalled", "budget")  # the first that holds wins
STILL_EPOCHS = 10  # a run has stalled when so many proposals in a row change no weight
LONGEST_WEIGHTS = 1e30  # within float32's range, so both precisions diverge alike


@dataclass(frozen=True)
class Stopping:
    rule: str
    max_epochs: int
    patience: int


@dataclass(frozen=True)
class Ending:
    """A run as it leaves its block."""

    index: int
    outcome: str
    history: Array  # (curve columns, epochs + 1)
    weights: Array  # at the best validation epoch where there is one, else the last
    best_epoch: int | None
    seconds: float


class Progress(PerRun):
    """What the loop knows of each run that is still training."""

    def __init__(self, weights: Array) -> None:
        runs = len(weights)
        self.index = np.arange(runs)
        self.still_epochs = np.zeros(runs, int)
        self.sound = np.ones(runs, bool)
        self.best_weights = weights.copy()
        self.best_epoch = np.zeros(runs, int)
        self.best_rate = np.full(runs, -np.inf)
        self.best_error = np.full(runs, np.inf)
        self.last_gain = np.zeros(runs, int)

    def validate(self, epoch: int, here: Point, classified: bool) -> None:
        """The best epoch is the first with the highest rate, or without classes the least error."""
        error, rate = here.measures[:, VALIDATION_ERROR], here.measures[:, VALIDATION_RATE]
        lower, higher = error < self.best_error, rate > self.best_rate
        best = higher if classified else lower
        self.best_weights[best], self.best_epoch[best] = here.weights[best], epoch
        self.best_error[lower], self.best_rate[higher] = error[lower], rate[higher]
        self.last_gain[lower | higher] = epoch


def train_block(
    objective: NetworkObjective, optimizer: Optimizer, weights: Array, stopping: Stopping
) -> Iterator[Ending]:
    """Advance all runs in lock step, and hand out each as it ends."""
    clock, seconds = perf_counter(), 0.0
    progress, loss = Progress(weights), objective.loss
    history = np.empty((len(weights), min(stopping.max_epochs + 1, 256), len(COLUMNS)))
    here = objective.evaluate(weights)
    optimizer.start(here)

    for epoch in range(stopping.max_epochs + 1):
        if epoch == history.shape[1]:
            history = np.concatenate((history, np.empty_like(history)), axis=1)
        columns = (objective.evaluations, here.value, here.measures[:, :LARGEST_ERROR])
        history[progress.index, epoch] = np.concatenate(columns, axis=1)
        if objective.validation:
            progress.validate(epoch, here, objective.validation.classified)

        reasons = np.zeros((len(OUTCOMES), len(progress.index)), bool)
        finite = np.isfinite(here.value[:, 0] + here.gradient.sum(axis=1))
        reasons[0] = ~(finite & progress.sound)
        if stopping.rule == "solved":
            reasons[1] = here.measures[:, RATE] == 1
        elif stopping.rule == "validation":
            reasons[2] = epoch - progress.last_gain >= stopping.patience
        reasons[3] = (progress.still_epochs >= STILL_EPOCHS) & np.ravel(loss.settled())
        reasons[4] = epoch == stopping.max_epochs

        if reasons.any():
            # The block's time is shared evenly by the runs that were in it.
            seconds += (perf_counter() - clock) / len(progress.index)
            ended: Mask = np.logical_or.reduce(reasons)
            for row in np.flatnonzero(ended):
                index, validated = int(progress.index[row]), objective.validation is not None
                yield Ending(
                    index,
                    OUTCOMES[reasons[:, row].argmax()],
                    history[index, : epoch + 1].T.copy(),
                    (progress.best_weights if validated else here.weights)[row].copy(),
                    int(progress.best_epoch[row]) if validated else None,
                    seconds,
                )
            if ended.all():
                return
            clock, rows = perf_counter(), _survivors(ended)
            for part in (objective, optimizer, here, progress):
                part.keep_rows(rows)

        changed = loss.adapt(epoch, here.measures[:, LARGEST_ERROR, None, None])
        if changed is not False and np.any(changed):
            changed = np.broadcast_to(np.ravel(changed), len(here.value))
            here = _restart(objective, optimizer, here, changed)
            progress.still_epochs[changed] = 0
        here = _step(objective, optimizer, here, progress)


def _step(
    objective: NetworkObjective, optimizer: Optimizer, here: Point, progress: Progress
) -> Point:
    weights = optimizer.propose(here, objective)
    progress.still_epochs = (progress.still_epochs + 1) * (weights == here.weights).all(axis=1)
    trial = objective.evaluate(weights)
    accepted = optimizer.accept(here, trial)
    # A refused trial may lie anywhere, but a NaN in it means that the optimizer's state is lost.
    squares = dot(weights, weights)
    progress.sound = ~(np.isnan(squares) | (accepted & (squares > LONGEST_WEIGHTS**2)))[:, 0]
    if accepted is not True and not np.all(accepted):
        trial.take_rows(here, ~np.broadcast_to(accepted, squares.shape))
    return trial


def _restart(
    objective: NetworkObjective, optimizer: Optimizer, here: Point, changed: Mask
) -> Point:
    """Renew value, gradient and optimizer state where the loss has changed."""
    here = objective.evaluate(here.weights, changed[:, None])
    fresh = copy(optimizer)
    fresh.start(here)
    optimizer.take_rows(fresh, changed)
    return here


def _survivors(ended: Mask) -> Array:
    """The rows to keep, with the last ones moved into the gaps so that little is copied."""
    kept = np.flatnonzero(~ended)
    rows = np.arange(len(kept))
    rows[ended[: len(kept)]] = kept[kept >= len(kept)]
    return rows
