import numpy as np

from conjugant.arrays import Array, Mask, dot
from conjugant.components.parameters import integer, real
from conjugant.losses.base import Fit, Loss


class MakramEbeid(Loss):
    """Least squares that discounts outputs on the right side of the midpoint by γ, which rises
    from 0 to 1 (Møller's thesis, E.7; the rate is reconstructed).
    """

    name = "makram_ebeid"
    needs_classes = True
    gamma: Array = real(0, "The first γ.", ge=0, le=1)
    rise: Array = real(0.1, "What γ gains at each change.", ge=0, le=1)
    every: int = integer(100, "Epochs between changes.", ge=1)

    def _weights(self, fit: Fit) -> Array:
        midpoint = fit.activation.midpoint
        agree = (fit.outputs - midpoint) * (fit.targets - midpoint) > 0
        return 1 - agree * (1 - self.gamma)

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        gradient = self._weights(fit) * fit.errors
        return dot(gradient, fit.errors) / 2, gradient

    def curvature(self, fit: Fit, move: Array) -> Array:
        return dot(self._weights(fit) * move, move)

    def adapt(self, epoch: int, largest_error: Array) -> Mask | bool:
        if epoch == 0 or epoch % self.every:
            return False
        rising = ~self.settled()
        self.gamma = np.minimum(self.gamma + self.rise, 1)
        return rising

    def settled(self) -> Mask:
        return (self.gamma == 1) | (self.rise == 0)
