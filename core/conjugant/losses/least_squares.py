from conjugant.arrays import Array, dot
from conjugant.losses.base import Fit, Loss


class LeastSquares(Loss):
    """Half the sum of squared errors."""

    name = "least_squares"
    weighs_patterns = True

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        weighed = fit.weighed(fit.errors)
        return (fit.squares if fit.weights is None else dot(weighed, fit.errors)) / 2, weighed

    def hessian_product(self, fit: Fit, move: Array) -> Array:
        return fit.weighed(move)
