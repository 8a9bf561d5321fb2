"""The built-in losses."""

from conjugant.losses.cross_entropy import CrossEntropy
from conjugant.losses.exponential import Exponential
from conjugant.losses.least_squares import LeastSquares
from conjugant.losses.makram_ebeid import MakramEbeid
from conjugant.losses.min_variance import MinVariance
from conjugant.losses.yu_simmons import YuSimmons

LOSSES = (LeastSquares, Exponential, MinVariance, MakramEbeid, YuSimmons, CrossEntropy)
