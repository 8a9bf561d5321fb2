import numpy as np

from conjugant.arrays import Array, Column, dot, fused, log, total
from conjugant.losses.base import Fit, Loss


@fused
def _value(net: Array, outputs: Array, errors: Array, low: Column) -> Column:
    # The log-odds are twice the net input of a tanh unit, and that of a logistic one. That factor
    # is also the range of the outputs, so the gradient is the error for both.
    span = 1 - low
    log_odds, wanted = net * span, (outputs - errors - low) * (1 / span)
    # The probability of the likelier side, which the outputs already hold.
    likelier = np.abs(outputs - (low + 1) / 2) * (1 / span) + 0.5
    return total(log_odds * ((log_odds > 0) - wanted) - log(likelier))


@fused
def _curvature(outputs: Array, move: Array, low: Column) -> Column:
    slope = (1 - outputs) * (outputs - low)  # of either sigmoid
    return dot(slope * move, move)


class CrossEntropy(Loss):
    """Binary cross-entropy of each sigmoid output, read as a probability: the modern baseline.

    It works on the net inputs, where a saturated unit loses neither value nor gradient.
    """

    name = "cross_entropy"
    needs_classes = True
    on_net_input = True

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        assert fit.net is not None
        return _value(fit.net, fit.outputs, fit.errors, np.array([fit.activation.low])), fit.errors

    def curvature(self, fit: Fit, move: Array) -> Array:
        return _curvature(fit.outputs, move, np.array([fit.activation.low]))
