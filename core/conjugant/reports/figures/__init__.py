"""One figure model, built from the statistics' answers, and drawn by plotly or to a file."""

from conjugant.reports.figures.colours import colour_of
from conjugant.reports.figures.curves import curves_figure, profiles_figure, run_figure
from conjugant.reports.figures.forest import comparison_figure
from conjugant.reports.figures.model import Axis, Figure, HeatMap, Panel, Series
from conjugant.reports.figures.paper import save
from conjugant.reports.figures.summaries import heat_map_figure, summary_figure
from conjugant.reports.figures.web import PLOTLY_CONFIG, to_plotly
from conjugant.reports.figures.weights import weights_figure

__all__ = [
    "PLOTLY_CONFIG",
    "Axis",
    "Figure",
    "HeatMap",
    "Panel",
    "Series",
    "colour_of",
    "comparison_figure",
    "curves_figure",
    "heat_map_figure",
    "profiles_figure",
    "run_figure",
    "save",
    "summary_figure",
    "to_plotly",
    "weights_figure",
]
