import numpy as np

from conjugant.arrays import Array, Column, fused, log, total
from conjugant.losses.base import Fit, Loss
from conjugant.network.outputs import Softmax


@fused
def _sigmoid_terms(net: Array, outputs: Array, errors: Array, low: Column) -> Array:
    # The log-odds are twice the net input of a tanh unit, and that of a logistic one. That factor
    # is also the range of the outputs, so the gradient is the error for both.
    span = 1 - low
    log_odds, wanted = net * span, (outputs - errors - low) * (1 / span)
    # The probability of the likelier side, which the outputs already hold.
    likelier = np.abs(outputs - (low + 1) / 2) * (1 / span) + 0.5
    return log_odds * ((log_odds > 0) - wanted) - log(likelier)


@fused
def _softmax_terms(log_p: Array, outputs: Array, errors: Array) -> Array:
    return np.where(errors < outputs, -log_p, 0)  # where the target is 1


@fused
def _times_slope(outputs: Array, move: Array, low: Column) -> Array:
    return (1 - outputs) * (outputs - low) * move  # of either sigmoid


class CrossEntropy(Loss):
    """−log p of the right class for softmax outputs, and each sigmoid output's binary
    cross-entropy otherwise: the modern baseline.

    It works on the net inputs, where a saturated unit loses neither value nor gradient.
    """

    name = "cross_entropy"
    needs_classes = True
    on_net_input = True
    weighs_patterns = True

    def evaluate(self, fit: Fit) -> tuple[Array, Array]:
        assert fit.net is not None
        if isinstance(fit.activation, Softmax):
            terms = _softmax_terms(fit.net, fit.outputs, fit.errors)
        else:
            terms = _sigmoid_terms(fit.net, fit.outputs, fit.errors, np.array([fit.activation.low]))
        return total(fit.weighed(terms)), fit.weighed(fit.errors)

    def hessian_product(self, fit: Fit, move: Array) -> Array:
        if isinstance(fit.activation, Softmax):
            return fit.weighed(fit.activation.backward(fit.outputs, move, np.zeros((1, 1))))
        return fit.weighed(_times_slope(fit.outputs, move, np.array([fit.activation.low])))
