"""Schedules. One scales the step that an optimizer proposes, so it serves every optimizer alike."""

import numpy as np

from conjugant.arrays import Array, Column, PerRun
from conjugant.components.base import Component
from conjugant.components.parameters import real


class Schedule(Component, PerRun):
    family = "schedule"

    def factor(self, spent: Column, epochs: int) -> Array:
        """For each run, from the share that it has spent of a budget of `epochs`."""
        return np.ones_like(spent)


class Constant(Schedule):
    """Every step is as the optimizer proposes it."""

    name = "constant"


class Cosine(Schedule):
    """Steps grow from 0 during the warm-up, and then fall to 0 at the budget along half a cosine.

    I. Loshchilov and F. Hutter, "SGDR: stochastic gradient descent with warm restarts", 2017.
    """

    name = "cosine"
    warmup: Array = real(0, "Epochs; below 1, a share of the budget.", ge=0)

    def factor(self, spent: Column, epochs: int) -> Array:
        rise = np.where(self.warmup < 1, self.warmup, self.warmup / epochs)
        fall = (1 + np.cos(np.pi * (spent - rise) / (1 - rise))) / 2
        # Processors differ in a cosine's last bits, which are rounded off.
        return np.where(spent < rise, spent / rise, fall).astype(np.float32).astype(float)


SCHEDULES = (Constant, Cosine)
