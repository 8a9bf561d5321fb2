import numpy as np

from conjugant.arrays import Array, Column, Mask, dot, fused, total
from conjugant.components.parameters import flag, real
from conjugant.losses.base import Fit, Loss


@fused
def _outside(errors: Array, epsilon: Column, values: Array) -> tuple[Array, Column, Column]:
    """The values whose errors exceed ε and else 0, their sum of squares, and their number."""
    outside = np.abs(errors) > epsilon
    kept = values * outside
    return kept, dot(kept, kept), total(outside)


class YuSimmons(Loss):
    """Least squares that ignores errors within ε, which shrinks once all are (Møller's thesis,
    E.8; the first ε and its factor are reconstructed).
    """

    name = "yu_simmons"
    epsilon: Array = real(0.5, "The first ε.", ge=0, usual={"log": [0.05, 1.5]})
    shrink: Array = real(0.5, "The factor on ε whenever every error is within it.", gt=0, lt=1)
    continuous: bool = flag(False, "Møller's variant, which subtracts ε² to remove the jump.")

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        gradient, squares, count = _outside(fit.errors, self.epsilon, fit.errors)
        jumps = count * self.epsilon**2 if self.continuous else 0
        return (squares - jumps) / 2, gradient

    def hessian_product(self, fit: Fit, move: Array) -> Array:
        return _outside(fit.errors, self.epsilon, move)[0]

    def adapt(self, epoch: int, largest_error: Array) -> Mask:
        within = largest_error < self.epsilon
        self.epsilon = np.where(within, self.epsilon * self.shrink, self.epsilon)
        return within
