"""The built-in optimizers."""

from conjugant.optimizers.adam import Adam
from conjugant.optimizers.gradient_descent import GradientDescent
from conjugant.optimizers.lbfgs import LBFGS
from conjugant.optimizers.quickprop import Quickprop
from conjugant.optimizers.rprop import Rprop
from conjugant.optimizers.scg import ScaledConjugateGradient

OPTIMIZERS = (ScaledConjugateGradient, Quickprop, GradientDescent, Rprop, Adam, LBFGS)
