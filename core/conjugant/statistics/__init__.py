"""Statistics over runs, each a strict-JSON answer. `docs/statistics.md` defines them."""

from conjugant.statistics.comparison import compare
from conjugant.statistics.curves import lazy_curves, mean_curves, thin
from conjugant.statistics.intervals import mean_interval
from conjugant.statistics.ranking import rank
from conjugant.statistics.solved_share import profiles
from conjugant.statistics.summary import summarize
from conjugant.statistics.table import COLUMNS, Curve, CurveLoader, RunTable
from conjugant.statistics.tuning import describe_tuning

__all__ = [
    "COLUMNS",
    "Curve",
    "CurveLoader",
    "RunTable",
    "compare",
    "describe_tuning",
    "lazy_curves",
    "mean_curves",
    "mean_interval",
    "profiles",
    "rank",
    "summarize",
    "thin",
]
