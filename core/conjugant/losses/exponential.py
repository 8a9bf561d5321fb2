import numpy as np

from conjugant.arrays import HALF, TWO, Array, Mask, dot, some, total
from conjugant.components.parameters import real
from conjugant.losses.base import Fit, Loss


class Exponential(Loss):
    """Møller's ½ Σ exp(α(e² − β²)), which presses hardest on the largest errors (thesis, E.9)."""

    name = "exponential"
    watches_errors = True
    alpha: Array = real(1, "Steepness.", gt=0)
    beta: Array = real(0.9, "Tolerated error; halves whenever every error is within it.", ge=0)

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        gradient = self.alpha * fit.errors
        self.terms = terms = gradient * fit.errors
        terms -= self.alpha * np.square(self.beta)
        gradient *= np.exp(terms, terms)
        return total(terms) * HALF, gradient

    def curvature(self, fit: Fit, move: Array) -> Array:
        weighted = self.terms * move
        steepening = TWO * self.alpha * dot(weighted * fit.errors, move * fit.errors)
        return self.alpha * (dot(weighted, move) + steepening)

    def adapt(self, epoch: int, largest_error: Array) -> Mask:
        within = largest_error <= self.beta
        if some(within):
            # Below 1e-8, β² is lost to rounding, and halving it would only restart the optimizer.
            within &= self.beta > 1e-8
            self.beta = np.where(within, self.beta / 2, self.beta)
        return within
