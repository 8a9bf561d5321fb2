from conjugant.arrays import Array, dot
from conjugant.losses.base import Fit, Loss


class LeastSquares(Loss):
    """Half the sum of squared errors."""

    name = "least_squares"

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        return fit.squares / 2, fit.errors

    def curvature(self, fit: Fit, move: Array) -> Array:
        return dot(move, move)
