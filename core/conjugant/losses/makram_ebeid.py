import numpy as np

from conjugant.arrays import Array, Column, Mask, dot, fused
from conjugant.components.parameters import integer, real
from conjugant.losses.base import Fit, Loss


@fused
def _discount(
    outputs: Array, errors: Array, midpoint: Column, gamma: Column, values: Array
) -> tuple[Array, Column]:
    """The values times γ where output and target lie on one side, and Σ discounted × plain."""
    agree = (outputs - midpoint) * (outputs - errors - midpoint) > 0
    discounted = np.where(agree, gamma * values, values)
    return discounted, dot(discounted, values)


class MakramEbeid(Loss):
    """Least squares that discounts outputs on the right side of the midpoint by γ, which rises
    from 0 to 1 (Møller's thesis, E.7; the rate is reconstructed).
    """

    name = "makram_ebeid"
    needs_classes = True
    gamma: Array = real(0, "The first γ.", ge=0, le=1, usual={"uniform": [0, 1]})
    rise: Array = real(0.1, "What γ gains at each change.", ge=0, le=1)
    every: int = integer(100, "Epochs between changes.", ge=1)

    def _discounted(self, fit: Fit, values: Array) -> tuple[Array, Column]:
        midpoint = np.array([fit.activation.midpoint])
        return _discount(fit.outputs, fit.errors, midpoint, self.gamma, values)

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        gradient, squares = self._discounted(fit, fit.errors)
        return squares / 2, gradient

    def hessian_product(self, fit: Fit, move: Array) -> Array:
        return self._discounted(fit, move)[0]

    def adapt(self, epoch: int, largest_error: Array) -> Mask | bool:
        if epoch == 0 or epoch % self.every:
            return False
        rising = ~self.settled()
        self.gamma = np.minimum(self.gamma + self.rise, 1)
        return rising

    def settled(self) -> Mask:
        return (self.gamma == 1) | (self.rise == 0)
