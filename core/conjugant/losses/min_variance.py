import numpy as np

from conjugant.arrays import Array, dot, total
from conjugant.losses.base import Fit, Loss
from conjugant.parameters import real


class MinVariance(Loss):
    """Least squares plus ½ η Σ (e² − mean e²)², which evens out the errors (Møller's thesis, E.11;
    reconstructed from its printed derivative).
    """

    name = "min_variance"
    eta: Array = real(1.5, "Weight of the variance of the squared errors.", ge=0)

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        squares, spread = _spread(fit.errors)
        value = (squares + self.eta * dot(spread, spread)) / 2
        spread *= 2 * self.eta
        spread += 1
        return value, np.multiply(spread, fit.errors, out=spread)

    def curvature(self, fit: Fit, move: Array) -> Array:
        along, moved = fit.errors * move, np.square(move)
        centred = dot(along, along) - total(along) ** 2 / along[0].size
        return total(moved) + self.eta * (2 * dot(_spread(fit.errors)[1], moved) + 4 * centred)


def _spread(errors: Array) -> tuple[Array, Array]:
    """Σ e², and e² − mean e²."""
    squares, spread = dot(errors, errors), np.square(errors)
    spread -= squares / errors[0].size
    return squares, spread
