"""The figure of a trained layer."""

from conjugant.arrays import Array
from conjugant.reports.figures.model import Axis, Figure, HeatMap, Panel
from conjugant.reports.figures.parts import MAX_CATEGORIES


def weights_figure(layer: Array, number: int) -> Figure:
    """A heat map of one of a model's matrices: one row a unit, with its bias last."""
    units, inputs = len(layer), layer.shape[1] - 1
    rows, columns = min(units, MAX_CATEGORIES), min(inputs, MAX_CATEGORIES)
    shown = layer[:rows, [*range(columns), inputs]]
    cut = [f"Showing {rows} of {units} units and {columns} of {inputs} inputs."]
    return Figure(
        f"Layer {number}: {inputs} → {units}",
        Axis("input", categories=[*map(str, range(1, columns + 1)), "bias"]),
        Axis("unit", categories=[*map(str, range(1, rows + 1))]),
        [Panel(heat_map=HeatMap(list(shown)))],
        cut if shown.shape != layer.shape else [],
        Axis("weight"),
    )
