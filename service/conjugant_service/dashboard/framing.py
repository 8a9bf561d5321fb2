"""A reader's zoom and hidden lines, which the URL holds for the page and for saved files."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

from conjugant.reports.figures import Figure, layout
from conjugant.statistics.labels import listing
from conjugant_service.dashboard.address import Address


def zoomed(figure: Figure, here: Address) -> Figure:
    """`zoom=y2,0.1,5` gives the second panel's y axis, and any that share it, those limits.

    One that fits no axis is passed over, since newer results may have changed the panels.
    """
    zooms = dict(_limits(text) for text in here.all("zoom"))
    if not zooms or not figure.panels:
        return figure
    panels = list(figure.panels)
    for position, frame in enumerate(layout.frames(figure)):
        for name, axis in (("x", frame.x), ("y", frame.y)):
            number = "" if axis.shared or not position else position + 1  # as plotly names axes
            low, high = zooms.get(f"{name}{number}", (0, 0))
            if (0 if axis.log else -math.inf) < low < high < math.inf and not axis.categories:
                own: dict[str, Any] = {name: replace(axis, limits=(low, high))}
                if axis.shared and not getattr(frame.panel, name):
                    figure = replace(figure, **own)
                else:
                    panels[position] = replace(panels[position], **own)
    return replace(figure, panels=panels)


def _limits(text: str) -> tuple[str, tuple[float, float]]:
    name, *ends = text.split(",")
    with suppress(ValueError):
        low, high = map(float, ends)
        return name, (low, high)
    return name, (0, 0)


def without_hidden(figure: Figure, here: Address) -> Figure:
    """For a file, which names the lines that it leaves out. A page keeps them in its legend."""
    names = {series.name for panel in figure.panels for series in panel.series}
    if not (hidden := [name for name in here.all("hide") if name in names]):
        return figure
    panels = [
        replace(panel, series=[series for series in panel.series if series.name not in hidden])
        for panel in figure.panels
    ]
    return replace(figure, panels=panels, notes=[*figure.notes, f"Hidden: {listing(hidden)}."])
