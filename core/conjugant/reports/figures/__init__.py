"""One figure model, built from the statistics' answers, and drawn by plotly or to a file."""

from conjugant.reports.figures.axes import with_axis
from conjugant.reports.figures.colours import colour_of
from conjugant.reports.figures.curves import curves_figure, profiles_figure, run_figure
from conjugant.reports.figures.forest import comparison_figure
from conjugant.reports.figures.heat_maps import heat_map_figure
from conjugant.reports.figures.model import Axis, Figure, HeatMap, Panel, Series
from conjugant.reports.figures.paper import save
from conjugant.reports.figures.ranking import critical_difference_figure, performance_figure
from conjugant.reports.figures.summaries import summary_figure
from conjugant.reports.figures.tuning import expected_best_figure, sensitivity_figure
from conjugant.reports.figures.web import PLOTLY_CONFIG, to_plotly
from conjugant.reports.figures.weights import weights_figure

RANKING_FIGURES = {"ranks": critical_difference_figure, "performance": performance_figure}
TUNING_FIGURES = {"sensitivity": sensitivity_figure, "trials": expected_best_figure}

__all__ = [
    "PLOTLY_CONFIG",
    "RANKING_FIGURES",
    "TUNING_FIGURES",
    "Axis",
    "Figure",
    "HeatMap",
    "Panel",
    "Series",
    "colour_of",
    "comparison_figure",
    "critical_difference_figure",
    "curves_figure",
    "expected_best_figure",
    "heat_map_figure",
    "performance_figure",
    "profiles_figure",
    "run_figure",
    "save",
    "sensitivity_figure",
    "summary_figure",
    "to_plotly",
    "weights_figure",
    "with_axis",
]
