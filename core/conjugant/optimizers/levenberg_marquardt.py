import numpy as np

from conjugant.arrays import Array, Mask, dot, some
from conjugant.components.parameters import integer, real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point


class LevenbergMarquardt(Optimizer):
    """Damped Gauss–Newton steps, solved by conjugate gradients at one evaluation an iteration.

    D. Marquardt, "An algorithm for least-squares estimation of nonlinear parameters", 1963. The
    damping follows H. B. Nielsen, "Damping parameter in Marquardt's method", 1999.
    """

    name = "levenberg_marquardt"
    damping: Array = real(0.1, "The first λ.", gt=0, usual={"log": [1e-4, 30]})
    iterations: int = integer(20, "The most for one step.", ge=1, le=10_000)
    tolerance: Array = real(
        0.1, "The share of the gradient left unsolved.", ge=0, lt=1, usual={"log": [0.01, 0.9]}
    )

    def start(self, here: Point) -> None:
        self.lam, self.rise = self.damping, np.full_like(here.value, 2)

    def propose(self, here: Point, objective: Objective) -> Array:
        # Solve (G + λI) step = −gradient. `rest` is the part that is not solved yet.
        step, rest, p = np.zeros_like(here.weights), -here.gradient, -here.gradient
        size = dot(rest, rest)
        enough, going = self.tolerance**2 * size, (size > 0) & np.isfinite(self.lam)
        for _ in range(self.iterations):
            if not some(going):
                break
            product = objective.gauss_newton_product(here, p, going) + self.lam * p
            going = going & ((curvature := dot(p, product)) > 0)
            step = np.where(going, step + size / curvature * p, step)
            rest = np.where(going, rest - size / curvature * product, rest)
            before, size = size, dot(rest, rest)
            going = going & (size > enough)
            p = np.where(going, rest + size / before * p, 0)
        self.promised = dot(step, self.lam * step - here.gradient + rest) / 2
        return here.weights + step

    def accept(self, here: Point, trial: Point) -> Mask:
        gain = (here.value - trial.value) / self.promised
        accepted, odd = gain > 0, 2 * gain - 1
        self.lam = self.lam * np.where(accepted, np.maximum(1 / 3, 1 - odd * odd * odd), self.rise)
        self.rise = np.where(accepted, 2, 2 * self.rise)
        return accepted
