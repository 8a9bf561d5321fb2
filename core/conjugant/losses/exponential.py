import numpy as np

from conjugant.arrays import Array, Column, Mask, dot, exp, fused, some, total
from conjugant.components.parameters import real
from conjugant.losses.base import Fit, Loss


@fused
def _evaluate(errors: Array, alpha: Column, beta: Column) -> tuple[Array, Column, Array]:
    terms = exp(alpha * (errors * errors - beta * beta))
    return terms, total(terms) / 2, alpha * errors * terms


def _second_derivatives(errors: Array, terms: Array, alpha: Column) -> Array:
    """Over α."""
    return terms * (1 + 2 * alpha * errors * errors)


@fused
def _curvature(errors: Array, terms: Array, move: Array, alpha: Column) -> Column:
    return alpha * dot(_second_derivatives(errors, terms, alpha), move * move)


class Exponential(Loss):
    """Møller's ½ Σ exp(α(e² − β²)), which presses hardest on the largest errors (thesis, E.9)."""

    name = "exponential"
    alpha: Array = real(1, "Steepness.", gt=0, usual={"log": [0.1, 10]})
    beta: Array = real(0.9, "Tolerated error; halves whenever every error is within it.", ge=0)

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        self.terms, value, gradient = _evaluate(fit.errors, self.alpha, self.beta)
        return value, gradient

    def curvature(self, fit: Fit, move: Array) -> Array:
        return _curvature(fit.errors, self.terms, move, self.alpha)

    def hessian_product(self, fit: Fit, move: Array) -> Array:
        return self.alpha * _second_derivatives(fit.errors, self.terms, self.alpha) * move

    def adapt(self, epoch: int, largest_error: Array) -> Mask:
        within = largest_error <= self.beta
        if some(within):
            # Below 1e-8, β² is lost to rounding, and halving it would only restart the optimizer.
            within &= self.beta > 1e-8
            self.beta = np.where(within, self.beta / 2, self.beta)
        return within
