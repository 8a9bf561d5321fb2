"""One epoch of a block: a step on the whole training split, or one on each mini-batch."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugant.arrays import Array, Column, Mask, Survivors, dense, each_array, fused, some
from conjugant.losses.base import Loss
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Point
from conjugant.optimizers.schedules import Constant, Schedule
from conjugant.training.batches import Batches
from conjugant.training.network_objective import NetworkObjective
from conjugant.training.returned import check_state, marks, shaped


@dataclass(frozen=True)
class Budget:
    epochs: int
    evaluations: int | None


@fused
def _scaled(proposed: Array, weights: Array, factor: Column) -> Array:
    return weights + factor * (proposed - weights)


@dataclass
class Stepper:
    optimizer: Optimizer
    schedule: Schedule
    budget: Budget
    measured: NetworkObjective  # on the whole splits
    objective: NetworkObjective  # what the optimizer sees: the same, unless there are batches
    batches: Batches | None

    @property
    def most_work(self) -> int | None:
        """The budget of evaluations, in patterns gone through."""
        return self.budget.evaluations and self.budget.evaluations * self.measured.network.patterns

    @property
    def methods(self) -> tuple[Optimizer, Loss, Schedule]:
        return self.optimizer, self.objective.loss, self.schedule

    def state(self) -> dict[str, Any]:
        return {
            "methods": list(map(vars, self.methods)),
            "starting": self.starting,
            "objective": self.objective.state(),
            "orders": self.batches and self.batches.generators,
        }

    def restore(self, state: dict[str, Any], rows: list[int]) -> None:
        """The arrays of `state` have been cut down to these `rows`, and its generators not."""
        for method, saved in zip(self.methods, state["methods"], strict=True):
            method.__dict__ = saved
        self.starting = state["starting"]
        self.objective.restore(state["objective"], rows, repeat_pass=not self.batches)
        if self.batches:
            self.batches.generators = [state["orders"][row] for row in rows]

    def start(self, weights: Array) -> Point:
        here = self.measured.evaluate(weights)
        # The runs whose optimizer starts afresh at the next mini-batch, which brings a gradient.
        self.starting = np.ones(len(weights), bool)
        if not self.batches:
            self._start_optimizer(here, self.starting)
        return here

    def restart(self, here: Point, changed: Mask) -> Point:
        """Renew value, gradient and optimizer state where the loss has changed."""
        if self.batches:
            self.starting = self.starting | changed
            return here
        here = self.objective.evaluate(here.weights, changed[:, None])
        self._start_optimizer(here, changed)
        return here

    def epoch(self, here: Point) -> tuple[Point, Mask]:
        """The trial point, and the runs that refuse it: a mark for each, or one for all."""
        accepted: Mask | bool = True
        if self.batches:
            trial = self.measured.evaluate(self._pass(here.weights, self.batches))
        else:
            trial = self.objective.evaluate(self._propose(here))
            verdict = self.optimizer.accept(here, trial)
            accepted = marks(verdict, len(here.value), self.optimizer, "accept")
        refused = np.logical_not([accepted] if isinstance(accepted, bool) else accepted)
        if most := self.most_work:
            # An epoch that the budget cuts short spends what was left, and gains nothing.
            refused = refused | (self.objective.work[:, 0] > most)
            self.objective.work = np.minimum(self.objective.work, most)
        return trial, refused

    def keep(self, survivors: Survivors) -> None:
        for method in self.methods:
            check_state(method, len(self.starting))
            method.keep_rows(survivors.rows)
        self.starting = self.starting[survivors.rows]
        for objective in {self.objective, self.measured}:
            objective.keep(survivors)
        for part in (self.measured.train, self.measured.validation, self.batches):
            if part:
                part.keep(survivors)

    def _pass(self, weights: Array, batches: Batches) -> Array:
        for _ in batches.epoch():
            here = self.objective.evaluate(weights)
            if some(self.starting):
                self._start_optimizer(here, self.starting)
                self.starting = np.zeros_like(self.starting)
            weights = self._propose(here)
        return weights

    def _propose(self, here: Point) -> Array:
        optimizer, factor = self.optimizer, None
        if not isinstance(self.schedule, Constant):
            factor = self.schedule.factor(self._spent(), self._epochs)
        self.objective.step += 1
        weights = optimizer.propose(here, self.objective)
        if shaped(weights, here.weights.shape, optimizer, "propose") is here.weights:
            raise ValueError(f"{optimizer.name}'s `propose` must return a new array")
        return weights if factor is None else _scaled(dense(weights), here.weights, factor)

    @property
    def _epochs(self) -> int:
        return min(self.budget.epochs, self.budget.evaluations or self.budget.epochs)

    def _spent(self) -> Column:
        """Each run's share of its nearer budget, before the gradient of this step."""
        objective, steps = self.objective, self.batches.steps if self.batches else 1
        spent = np.full_like(objective.work, objective.step / (steps * self.budget.epochs))
        if most := self.most_work:
            spent = np.maximum(spent, (objective.work - objective.network.patterns) / most)
        return np.minimum(spent, 1)

    def _start_optimizer(self, here: Point, starting: Mask) -> None:
        if starting.all():
            self.optimizer.start(here)
            return
        fresh = copy(self.optimizer)
        fresh.__dict__ = each_array(np.copy, vars(fresh))  # in case `start` writes in place
        fresh.start(here)
        try:
            self.optimizer.take_rows(fresh, starting)
        except (KeyError, TypeError, ValueError):
            raise ValueError(
                f"{fresh.name}'s state must keep the lengths, keys and shapes that `start` gives "
                "it, so that some runs can start again while others go on"
            ) from None
