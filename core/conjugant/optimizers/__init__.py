"""The built-in optimizers, and the schedules of their steps."""

from conjugant.optimizers.adam import Adam
from conjugant.optimizers.adamw import AdamW
from conjugant.optimizers.gradient_descent import GradientDescent
from conjugant.optimizers.lbfgs import LBFGS
from conjugant.optimizers.levenberg_marquardt import LevenbergMarquardt
from conjugant.optimizers.lion import Lion
from conjugant.optimizers.muon import Muon
from conjugant.optimizers.quickprop import Quickprop
from conjugant.optimizers.rprop import Rprop
from conjugant.optimizers.scg import ScaledConjugateGradient

OPTIMIZERS = (
    *(ScaledConjugateGradient, Quickprop, GradientDescent, Rprop, Adam, LBFGS),
    *(AdamW, Lion, Muon, LevenbergMarquardt),
)
