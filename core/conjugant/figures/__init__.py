"""One figure model, built from the statistics' answers, and drawn by plotly or to a file."""

from conjugant.figures.colours import colour_of
from conjugant.figures.curves import curves_figure, profiles_figure, run_figure
from conjugant.figures.forest import comparison_figure
from conjugant.figures.model import Axis, Figure, HeatMap, Panel, Series
from conjugant.figures.paper import save
from conjugant.figures.summaries import heat_map_figure, summary_figure
from conjugant.figures.web import PLOTLY_CONFIG, to_plotly
from conjugant.figures.weights import weights_figure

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
