import numpy as np

from conjugant.arrays import ONE, TWO, Array, Mask, constant, dot, every, some, where
from conjugant.components.parameters import choice, real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point

# A trial error that is huge, infinite or NaN would raise λ so far that no step ever moves again.
WORST_COMPARISON = -1e3


class ScaledConjugateGradient(Optimizer):
    """Møller's scaled conjugate gradient: a trust-region scale λ stands in for the line search.

    M. Møller, "A scaled conjugate gradient algorithm for fast supervised learning", Neural
    Networks 6, 1993. The letters are the paper's: r is the negative gradient, p the direction,
    δ the scaled curvature along p, and Δ (`comparison`) the real gain over the predicted one.
    """

    name = "scg"
    sigma: Array = real(1e-4, "Step of the gradient difference.", gt=0)
    lambda_1: Array = real(1e-6, "The first scale λ.", gt=0)
    curvature: str = choice(
        "exact",
        "pᵀHp exactly, or by the paper's difference of gradients, which always runs in double.",
        ("exact", "difference"),
    )

    def needs_double(self) -> bool:
        return self.curvature == "difference"

    def start(self, here: Point) -> None:
        self.p = -here.gradient
        self.lam = self.lambda_1
        self.lam_bar = self.delta = self.zero = np.zeros_like(here.value)
        self.success = np.ones_like(here.value, bool)
        self.k = np.zeros_like(here.value)

    def propose(self, here: Point, objective: Objective) -> Array:
        p, r = self.p, -here.gradient
        self.p_squared = p_squared = dot(p, p)

        # After a success, measure the curvature along the new direction.
        delta = self.delta
        if some(self.success):
            delta = where(self.success, self._curvature(here, objective), delta)

        # Scale it, and where it is not positive, raise λ until it is.
        delta = delta + (self.lam - self.lam_bar) * p_squared
        if some(indefinite := delta <= self.zero):
            raised = 2 * (self.lam - delta / p_squared)
            delta = where(indefinite, -delta + self.lam * p_squared, delta)
            self.lam = where(indefinite, raised, self.lam)

        # Step to the minimum of the quadratic model. With no slope or no trust left, stay.
        self.delta, self.mu = delta, dot(p, r)
        self.alpha = where((self.mu == self.zero) | np.isinf(self.lam), self.zero, self.mu / delta)
        return here.weights + self.alpha * p

    def _curvature(self, here: Point, objective: Objective) -> Array:
        if self.curvature == "exact":
            return objective.curvature(here, self.p, self.success)
        sigma_k = self.sigma / np.sqrt(self.p_squared)
        ahead = objective.evaluate(here.weights + sigma_k * self.p, self.success)
        return dot(self.p, ahead.gradient - here.gradient) / sigma_k

    def accept(self, here: Point, trial: Point) -> Mask:
        # Δ = 2δ(E(w) − E(w + αp))/μ², written with α = μ/δ because μ² may overflow.
        comparison = TWO * (here.value - trial.value) / (self.alpha * self.mu)
        self.success = success = comparison >= self.zero

        # On success take the next conjugate direction, or restart every n-th epoch.
        self.k = self.k + ONE
        restart = self.k == constant(self.p.shape[1])
        self.k = where(restart, self.zero, self.k)
        beta = dot(trial.gradient, trial.gradient - here.gradient) / self.mu  # (|r′|² − r′ᵀr)/μ
        self.p = where(success, where(restart, self.zero, beta) * self.p - trial.gradient, self.p)
        self.lam_bar = where(success, self.zero, self.lam)

        # Trust the model more where it predicted well, and less where it did badly.
        self.lam = where(comparison >= 0.75, self.lam / 4.0, self.lam)
        if not every(fair := comparison >= 0.25):
            growth = self.delta * (ONE - np.fmax(comparison, WORST_COMPARISON)) / self.p_squared
            self.lam = where(fair, self.lam, self.lam + growth)
        return success
