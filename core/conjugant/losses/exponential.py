import numpy as np

from conjugant.arrays import Array, Mask, dot, some, total
from conjugant.losses.base import Fit, Loss
from conjugant.parameters import real


class Exponential(Loss):
    """Møller's ½ Σ exp(α(e² − β²)), which presses hardest on the largest errors (thesis, E.9)."""

    name = "exponential"
    watches_errors = True
    alpha: Array = real(1, "Steepness.", gt=0)
    beta: Array = real(0.9, "Tolerated error; halves whenever every error is within it.", ge=0)

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        terms = np.square(fit.errors)
        terms -= self.beta**2
        terms *= self.alpha
        np.exp(terms, out=terms)
        self.terms = terms
        gradient = terms * fit.errors
        gradient *= self.alpha
        return total(terms) / 2, gradient

    def curvature(self, fit: Fit, move: Array) -> Array:
        along = fit.errors * move
        return self.alpha * (
            dot(self.terms * move, move) + 2 * self.alpha * dot(self.terms * along, along)
        )

    def adapt(self, epoch: int, largest_error: Array) -> Mask:
        # Below 1e-8, β² is lost to rounding, and halving it would only restart the optimizer.
        within = (largest_error <= self.beta) & (self.beta > 1e-8)
        if some(within):
            self.beta = np.where(within, self.beta / 2, self.beta)
        return within
