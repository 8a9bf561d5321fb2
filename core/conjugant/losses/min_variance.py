import numpy as np

from conjugant.arrays import HALF, ONE, TWO, Array, constant, dot
from conjugant.components.parameters import real
from conjugant.losses.base import Fit, Loss


class MinVariance(Loss):
    """Least squares plus ½ η Σ (e² − mean e²)², which evens out the errors (Møller's thesis, E.11;
    reconstructed from its printed derivative).
    """

    name = "min_variance"
    eta: Array = real(1.5, "Weight of the variance of the squared errors.", ge=0)

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        self.spread = np.square(fit.errors)
        self.spread -= fit.squares / constant(fit.errors[0].size)
        gradient = self.spread * (TWO * self.eta)
        gradient += ONE
        gradient *= fit.errors
        return (fit.squares + self.eta * dot(self.spread, self.spread)) * HALF, gradient

    def curvature(self, fit: Fit, move: Array) -> Array:
        along, moved = fit.errors * move, np.square(move)
        centred = dot(along, along) - np.square(dot(fit.errors, move)) / constant(along[0].size)
        return dot(move, move) + TWO * self.eta * (dot(self.spread, moved) + TWO * centred)
