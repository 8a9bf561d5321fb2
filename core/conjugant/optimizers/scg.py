import numpy as np

from conjugant.arrays import Array, Column, Mask, dot, fused, some
from conjugant.components.parameters import choice, real
from conjugant.optimizers.base import Optimizer
from conjugant.optimizers.objective import Objective, Point

# A trial error that is huge, infinite or NaN would raise λ so far that no step ever moves again.
WORST_COMPARISON = -1e3


@fused
def _step(
    weights: Array, gradient: Array, p: Array, delta: Column, lam: Column, lam_bar: Column
) -> tuple[Array, Column, Column, Column, Column]:
    # Scale the curvature, and where it is not positive, raise λ until it is.
    p_squared = dot(p, p)
    delta = delta + (lam - lam_bar) * p_squared
    indefinite, raised = delta <= 0, 2 * (lam - delta / p_squared)
    delta = np.where(indefinite, -delta + lam * p_squared, delta)
    lam = np.where(indefinite, raised, lam)

    # Step to the minimum of the quadratic model. With no slope or no trust left, stay.
    mu = dot(p, -gradient)
    alpha = np.where((mu == 0) | np.isinf(lam), 0, mu / delta)
    return weights + alpha * p, delta, lam, mu, alpha


@fused
def _judge(
    p: Array,
    gradient: Array,
    new_gradient: Array,
    gain: Column,
    delta: Column,
    lam: Column,
    mu: Column,
    alpha: Column,
    k: Column,
    n: Column,
) -> tuple[Mask, Array, Column, Column, Column]:
    # Δ = 2δ(E(w) − E(w + αp))/μ², written with α = μ/δ because μ² may overflow.
    comparison = 2 * gain / (alpha * mu)
    success = comparison >= 0

    # On success take the next conjugate direction, or restart every n-th epoch.
    k = np.where(k + 1 == n, 0, k + 1)
    beta = dot(new_gradient, new_gradient - gradient) / mu  # (|r′|² − r′ᵀr)/μ
    new_p = np.where(success, np.where(k == 0, 0, beta) * p - new_gradient, p)
    lam_bar = np.where(success, 0, lam)

    # Trust the model more where it predicted well, and less where it did badly.
    growth = delta * (1 - np.fmax(comparison, WORST_COMPARISON)) / dot(p, p)
    lam = np.where(comparison >= 0.75, lam / 4, np.where(comparison >= 0.25, lam, lam + growth))
    return success, new_p, lam, lam_bar, k


class ScaledConjugateGradient(Optimizer):
    """Møller's scaled conjugate gradient: a trust-region scale λ stands in for the line search.

    M. Møller, "A scaled conjugate gradient algorithm for fast supervised learning", Neural
    Networks 6, 1993. The letters are the paper's: r is the negative gradient, p the direction,
    δ the scaled curvature along p, and Δ (`comparison`) the real gain over the predicted one.
    """

    name = "scg"
    sigma: Array = real(1e-4, "Step of the gradient difference.", gt=0)
    lambda_1: Array = real(1e-6, "The first scale λ.", gt=0, usual={"log": [1e-8, 10]})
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
        self.lam_bar = self.delta = self.k = np.zeros_like(here.value)
        self.n = np.full_like(here.value, here.weights.shape[1])
        self.success = np.ones_like(here.value, bool)

    def propose(self, here: Point, objective: Objective) -> Array:
        # After a success, measure the curvature along the new direction.
        if some(self.success):
            self.delta = np.where(self.success, self._curvature(here, objective), self.delta)
        weights, self.delta, self.lam, self.mu, self.alpha = _step(
            here.weights, here.gradient, self.p, self.delta, self.lam, self.lam_bar
        )
        return weights

    def _curvature(self, here: Point, objective: Objective) -> Array:
        if self.curvature == "exact":
            return objective.curvature(here, self.p, self.success)
        sigma_k = self.sigma / np.sqrt(dot(self.p, self.p))
        ahead = objective.evaluate(here.weights + sigma_k * self.p, self.success)
        return dot(self.p, ahead.gradient - here.gradient) / sigma_k

    def accept(self, here: Point, trial: Point) -> Mask:
        gain, model = here.value - trial.value, (self.delta, self.lam, self.mu, self.alpha)
        self.success, self.p, self.lam, self.lam_bar, self.k = _judge(
            self.p, here.gradient, trial.gradient, gain, *model, self.k, self.n
        )
        return self.success
