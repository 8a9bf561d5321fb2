import numpy as np

from conjugant.arrays import Array, dot, total
from conjugant.losses.base import Fit, Loss


class CrossEntropy(Loss):
    """Binary cross-entropy of each sigmoid output, read as a probability: the modern baseline.

    It works on the net inputs, where a saturated unit loses neither value nor gradient.
    """

    name = "cross_entropy"
    needs_classes = True
    on_net_input = True

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        assert fit.net is not None
        # The log-odds are twice the net input of a tanh unit, and that of a logistic one. That
        # factor is also the range of the outputs, so the gradient is the error for both.
        span = 1 - fit.activation.low
        log_odds, wanted = fit.net * span, (fit.targets - fit.activation.low) / span
        # −log of the probability of the likelier side, which the outputs already hold.
        likelier = np.abs(fit.outputs - fit.activation.midpoint) / span + 0.5
        return total(log_odds * ((log_odds > 0) - wanted) - np.log(likelier)), fit.errors

    def curvature(self, fit: Fit, move: Array) -> Array:
        return dot(fit.activation.slope(fit.outputs) * move, move)
