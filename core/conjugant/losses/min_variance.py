import numpy as np

from conjugant.arrays import Array, Column, dot, fused
from conjugant.components.parameters import real
from conjugant.losses.base import Fit, Loss


@fused
def _evaluate(errors: Array, squares: Column, count: Column, eta: Column) -> tuple[Column, Array]:
    spread = errors * errors - squares / count
    return (squares + eta * dot(spread, spread)) / 2, errors * (1 + 2 * eta * spread)


@fused
def _curvature(errors: Array, squares: Column, count: Column, eta: Column, move: Array) -> Column:
    spread, along = errors * errors - squares / count, errors * move
    centred = dot(along, along) - np.square(dot(errors, move)) / count
    return dot(move, move) + 2 * eta * (dot(spread, move * move) + 2 * centred)


def _count(fit: Fit) -> Column:
    return np.array([float(fit.errors[0].size)])


class MinVariance(Loss):
    """Least squares plus ½ η Σ (e² − mean e²)², which evens out the errors (Møller's thesis, E.11;
    reconstructed from its printed derivative).
    """

    name = "min_variance"
    eta: Array = real(
        1.5, "Weight of the variance of the squared errors.", ge=0, usual={"log": [0.1, 100]}
    )

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        return _evaluate(fit.errors, fit.squares, _count(fit), self.eta)

    def curvature(self, fit: Fit, move: Array) -> Array:
        return _curvature(fit.errors, fit.squares, _count(fit), self.eta, move)
