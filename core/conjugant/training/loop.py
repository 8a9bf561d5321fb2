"""The one loop that owns stopping, curves and counting, for every optimizer."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import count
from typing import Any

import numpy as np

from conjugant.arrays import (
    Array,
    Column,
    Mask,
    PerRun,
    Survivors,
    dot,
    each_array,
    fused,
    some,
    total,
)
from conjugant.compiled.clock import WORK_CLOCK
from conjugant.optimizers.objective import Point
from conjugant.results.curves import COLUMNS
from conjugant.training.epochs import Stepper
from conjugant.training.network_objective import (
    CORRECT,
    EVALUATIONS,
    LARGEST_ERROR,
    SQUARES,
    VALIDATION_CORRECT,
    VALIDATION_SQUARES,
    WEIGHED_VALIDATION_SQUARES,
    NetworkObjective,
)
from conjugant.training.returned import marks

IDLE_EPOCHS = 10  # a run has stalled when so many proposals in a row change no weight
FILED_EVERY = 256  # epochs
LONGEST_WEIGHTS = 1e30  # within float32's range, so both precisions diverge alike


@dataclass(frozen=True)
class Stopping:
    rule: str
    patience: int
    best_by_rate: bool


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
        self.idle_epochs = np.zeros((runs, 1))
        self.runaway = np.zeros((runs, 1), bool)  # whether its weights have grown without bound
        self.best_weights = weights.copy()
        self.best_epoch = np.zeros(runs, int)
        self.best_rate = np.full(runs, -np.inf)
        self.best_error = np.full(runs, np.inf)
        self.last_gain = np.zeros(runs, int)

    def validate(self, epoch: int, here: Point, by_rate: bool) -> None:
        """The best epoch is the first with the highest rate, or else with the least error."""
        error = here.measures[:, WEIGHED_VALIDATION_SQUARES]
        rate = here.measures[:, VALIDATION_CORRECT]
        lower, higher = error < self.best_error, rate > self.best_rate
        best = higher if by_rate else lower
        self.best_weights[best], self.best_epoch[best] = here.weights[best], epoch
        self.best_error[lower], self.best_rate[higher] = error[lower], rate[higher]
        self.last_gain[lower | higher] = epoch


class History:
    """Every epoch's measures. They are sorted by run only now and then, which is cheaper."""

    def __init__(self, runs: int) -> None:
        self.table, self.length = np.empty((runs, 0, len(COLUMNS))), 0
        self.recent: list[Array] = []

    def file(self, index: Array) -> None:
        """Move the recent measures, which are of the runs in `index`, into the table."""
        if not self.recent:
            return
        start, self.length = self.length, self.length + len(self.recent)
        if self.length > self.table.shape[1]:
            room = np.empty((len(self.table), self.length, len(COLUMNS)))
            self.table = np.concatenate((self.table[:, :start], room), axis=1)
        recent = np.array(self.recent)[..., : len(COLUMNS)]
        self.table[index, start : self.length] = recent.swapaxes(0, 1)
        self.recent = []


class Training:
    """A block's runs, which advance in lock step. Between two epochs, `state` holds all of them."""

    here: Point
    progress: Progress
    history: History

    def __init__(self, stepper: Stepper, stopping: Stopping) -> None:
        self.stepper, self.stopping = stepper, stopping
        self.epoch, self.has_ended = 0, False  # `here` is this epoch's point, not yet recorded
        self.seconds = 0.0  # of each run that is left

    def start(self, weights: Array) -> None:
        clock = WORK_CLOCK.now()
        self.progress, self.history = Progress(weights), History(len(weights))
        self.here = self.stepper.start(weights)
        self.seconds = (WORK_CLOCK.now() - clock) / len(weights)

    @property
    def share(self) -> float:
        """What the runs have spent of their budget, taking the one that has most left."""
        stepper = self.stepper
        work = stepper.objective.work.min() / stepper.most_work if stepper.most_work else 0
        return min(max(self.epoch / max(stepper.budget.epochs, 1), float(work)), 1)

    def state(self) -> dict[str, Any]:
        history, index = self.history, self.progress.index
        history.file(index)
        return {
            "epoch": self.epoch,
            "seconds": self.seconds,
            "here": vars(self.here),
            "progress": vars(self.progress),
            "history": history.table[index, : history.length],
            "stepper": self.stepper.state(),
        }

    def restore(self, state: dict[str, Any], rows: list[int]) -> None:
        """Go on from these rows of a state, one for each run of this block."""
        if rows != list(range(len(state["history"]))):
            state = each_array(lambda array: array[rows], state)
        self.epoch, self.seconds, self.here = (
            state["epoch"],
            state["seconds"],
            Point(**state["here"]),
        )
        self.progress, self.history = Progress(self.here.weights), History(len(rows))
        vars(self.progress).update(state["progress"], index=self.progress.index)
        self.history.table, self.history.length = state["history"], self.epoch
        self.stepper.restore(state["stepper"], rows)

    def epochs(self, is_time_up: Callable[[], bool]) -> Iterator[Ending]:
        """Hand out each run as it ends, until all have, or the time is up after an epoch."""
        stepper, stopping, progress, history = (
            self.stepper,
            self.stopping,
            self.progress,
            self.history,
        )
        loss, validated = stepper.measured.loss, stepper.measured.validation is not None
        clock, scales, here = WORK_CLOCK.now(), _curve_scales(stepper.measured), self.here

        for epoch in count(self.epoch):
            here.measures[:, EVALUATIONS, None] = stepper.objective.work
            history.recent.append(here.measures)
            if validated:
                progress.validate(epoch, here, stopping.best_by_rate)

            if reasons := _reasons_to_end(epoch, here, progress, stopping, stepper):
                ended = reduce(operator.or_, reasons.values())
                # The block's time is shared evenly by the runs that were in it.
                self.seconds += (WORK_CLOCK.now() - clock) / len(ended)
                history.file(progress.index)
                for row in np.flatnonzero(ended):
                    index = int(progress.index[row])
                    yield Ending(
                        index,
                        next(outcome for outcome, reached in reasons.items() if reached[row]),
                        (history.table[index, : epoch + 1] / scales).T.copy(),
                        (progress.best_weights if validated else here.weights)[row].copy(),
                        int(progress.best_epoch[row]) if validated else None,
                        self.seconds,
                    )
                if ended.all():
                    self.has_ended = True
                    return
                clock, survivors = WORK_CLOCK.now(), Survivors(ended)
                stepper.keep(survivors)
                for part in (here, progress):
                    part.keep_rows(survivors.rows)
            elif len(history.recent) == FILED_EVERY:
                history.file(progress.index)

            changed = loss.adapt(epoch, here.measures[:, LARGEST_ERROR, None, None])
            if changed is not False and some(
                changed := marks(changed, len(here.value), loss, "adapt")
            ):
                changed = np.broadcast_to(changed, len(here.value))
                here = stepper.restart(here, changed)
                progress.idle_epochs[changed] = 0
            trial, refused = stepper.epoch(here)
            progress.idle_epochs, progress.runaway = _inspect(
                trial.weights, here.weights, refused, progress.idle_epochs
            )
            if some(refused):
                trial.take_rows(here, refused)
            self.here = here = trial
            self.epoch = epoch + 1
            if is_time_up():
                self.seconds += (WORK_CLOCK.now() - clock) / len(here.value)
                return


def _curve_scales(objective: NetworkObjective) -> Array:
    """What turns the sums among the measures into a curve's passes, means and rates."""
    scales = np.ones(len(COLUMNS))
    scales[EVALUATIONS] = objective.network.patterns
    for column, scorer in ((SQUARES, objective.train), (VALIDATION_SQUARES, objective.validation)):
        if scorer:
            scales[column : column + 2] = scorer.targets[0].size, scorer.network.patterns
    return scales


def _reasons_to_end(
    epoch: int, here: Point, progress: Progress, stopping: Stopping, stepper: Stepper
) -> dict[str, Mask]:
    """Each outcome that some runs have reached, with those runs. Of several, the first counts."""
    loss, patterns = stepper.measured.loss, stepper.measured.network.patterns
    reasons = {"diverged": (progress.runaway | ~np.isfinite(here.value))[:, 0]}
    if stopping.rule == "solved":
        reasons["solved"] = here.measures[:, CORRECT] == patterns
    if stopping.rule == "validation":
        reasons["stopped"] = progress.last_gain <= epoch - stopping.patience
    if some(progress.idle_epochs):
        settled = marks(loss.settled(), len(here.value), loss, "settled")
        reasons["stalled"] = (progress.idle_epochs[:, 0] >= IDLE_EPOCHS) & settled
    if epoch == stepper.budget.epochs:
        reasons["budget"] = np.ones(len(here.value), bool)
    elif most := stepper.most_work:
        reasons["budget"] = stepper.objective.work[:, 0] >= most
    return {outcome: reached for outcome, reached in reasons.items() if some(reached)}


@fused
def _inspect(tried: Array, before: Array, refused: Mask, idle: Column) -> tuple[Column, Mask]:
    """The epochs since a proposal last changed a weight, and whether the weights have run away."""
    squares = dot(tried, tried)
    # A refused trial may lie anywhere, but a NaN in it means that the optimizer is lost.
    runaway = np.isnan(squares) | (~refused & (squares > LONGEST_WEIGHTS**2))
    return np.where(total(tried != before) > 0, 0, idle + 1), runaway
