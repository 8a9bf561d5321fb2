import numpy as np

from conjugant.arrays import Array, Mask, dot
from conjugant.components.parameters import integer
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point

SUFFICIENT_DECREASE, FLATTENING = 1e-4, 0.9  # the Wolfe conditions' usual constants
PATIENT_TRIALS = 20


class LBFGS(Optimizer):
    """Limited-memory BFGS with a Wolfe line search, each of whose trial points is one epoch.

    D. Liu and J. Nocedal, "On the limited memory BFGS method for large scale optimization", 1989.
    """

    name = "lbfgs"
    memory: int = integer(10, "Steps remembered.", ge=1, le=100, usual={"log": [2, 50]})

    def memory_need(self, weights: int, residuals: int) -> int:
        return 2 * self.memory * weights

    def start(self, here: Point) -> None:
        runs, size = here.weights.shape
        # Newest first. An empty slot has ρ = 0, which makes it drop out of the recursion.
        self.s = np.zeros((runs, self.memory, size))
        self.y = np.zeros((runs, self.memory, size))
        self.rho = np.zeros((runs, self.memory))
        # With no memory, the first trial is a step of length 1.
        self.gamma = 1 / np.maximum(np.sqrt(dot(here.gradient, here.gradient)), 1e-300)
        self.step = np.ones_like(here.value)
        self.too_short = np.zeros_like(here.value)
        self.too_long = np.full_like(here.value, np.inf)
        self.trials = np.zeros_like(here.value, int)

    def propose(self, here: Point, objective: Objective) -> Array:
        # The two-loop recursion. During a line search it gives the same direction again.
        direction, shares = -here.gradient, []
        for slot in range(self.memory):
            shares.append(self.rho[:, slot, None] * dot(self.s[:, slot], direction))
            direction -= shares[slot] * self.y[:, slot]
        direction *= self.gamma
        for slot in reversed(range(self.memory)):
            back = self.rho[:, slot, None] * dot(self.y[:, slot], direction)
            direction += (shares[slot] - back) * self.s[:, slot]
        return here.weights + self.step * direction

    def accept(self, here: Point, trial: Point) -> Mask:
        s, y = trial.weights - here.weights, trial.gradient - here.gradient
        slope, gain = dot(here.gradient, s), trial.value - here.value
        lower = gain < SUFFICIENT_DECREASE * np.minimum(slope, 0)
        flatter = dot(trial.gradient, s) >= FLATTENING * slope
        self.trials = self.trials + 1
        accepted = lower & (flatter | (self.trials >= PATIENT_TRIALS))
        self._remember(s, y, accepted)

        # Too long: back to the minimum of a parabola. Too short: further, or into the bracket.
        self.too_short = np.where(lower, self.step, self.too_short)
        self.too_long = np.where(lower, self.too_long, self.step)
        parabola = np.fmin(np.fmax(slope / (2 * (slope - gain)), 0.1), 0.5) * self.step
        bracket = np.minimum((self.too_short + self.too_long) / 2, 4 * self.step)
        self.step = np.where(accepted, 1, np.where(self.too_short > 0, bracket, parabola))
        done = accepted[:, 0]
        self.too_short[done], self.too_long[done], self.trials[done] = 0, np.inf, 0

        # A search that finds nothing lower had a bad direction: try downhill, once.
        lost = ((self.trials == PATIENT_TRIALS) & (self.too_short == 0))[:, 0]
        self.rho[lost], self.step[lost], self.too_long[lost] = 0, 1, np.inf
        return accepted

    def _remember(self, s: Array, y: Array, accepted: Mask) -> None:
        curvature, y_squared = dot(s, y), dot(y, y)
        rows = np.flatnonzero(accepted & (curvature > 1e-300) & (y_squared > 1e-300))
        for history, newest in ((self.s, s), (self.y, y), (self.rho, 1 / curvature[:, 0])):
            history[rows, 1:] = history[rows, :-1]
            history[rows, 0] = newest[rows]
        self.gamma[rows] = (curvature / y_squared)[rows]
