import numpy as np

from conjugant.arrays import Array, Mask, dot, total
from conjugant.components.parameters import flag, real
from conjugant.losses.base import Fit, Loss


class YuSimmons(Loss):
    """Least squares that ignores errors within ε, which shrinks once all are (Møller's thesis,
    E.8; the first ε and its factor are reconstructed).
    """

    name = "yu_simmons"
    watches_errors = True
    epsilon: Array = real(0.5, "The first ε.", ge=0)
    shrink: Array = real(0.5, "The factor on ε whenever every error is within it.", gt=0, lt=1)
    continuous: bool = flag(False, "Møller's variant, which subtracts ε² to remove the jump.")

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        outside = np.abs(fit.errors) > self.epsilon
        gradient = fit.errors * outside
        jumps = total(outside) * self.epsilon**2 if self.continuous else 0
        return (dot(gradient, gradient) - jumps) / 2, gradient

    def curvature(self, fit: Fit, move: Array) -> Array:
        return dot(move * (np.abs(fit.errors) > self.epsilon), move)

    def adapt(self, epoch: int, largest_error: Array) -> Mask:
        within = largest_error < self.epsilon
        self.epsilon = np.where(within, self.epsilon * self.shrink, self.epsilon)
        return within
