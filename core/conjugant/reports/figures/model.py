"""What a figure shows, apart from how it is drawn. All text is plain, and None is a gap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from conjugant.arrays import Array

Values: TypeAlias = Sequence[float | None] | Array
Line: TypeAlias = Literal["solid", "dash", "dot", "dashdot", "longdash", "longdashdot"]
Marker: TypeAlias = Literal[
    "circle",
    "square",
    "diamond",
    "triangle-up",
    "x",
    "triangle-down",
    "cross",
    "star",
    "pentagon",
    "triangle-left",
    "triangle-right",
]
Limits: TypeAlias = tuple[float | None, float | None]


@dataclass(frozen=True)
class Axis:
    label: str
    log: bool = False
    percent: bool = False
    """Show values from 0 to 1 as percentages."""
    categories: Sequence[str] = ()
    """Names for the positions 0, 1, …; on a y axis they read downwards."""
    ticks: Sequence[float] = ()
    reference: float | None = None
    """Where to rule a line, such as at a ratio of 1."""
    shared: bool = True
    """Whether all panels have the same range, as long as that flattens none of them."""
    limits: Limits = (None, None)
    """The ends of the range; None follows the values."""
    crops: bool = False
    """Whether a line that goes far beyond the others may leave the panel."""


@dataclass(frozen=True)
class Series:
    """Points, with an interval if `low` and `high` are given. One name is one legend entry.

    An infinite `low` or `high` is an interval that has no end there.
    """

    name: str
    x: Values
    y: Values
    low: Values = ()
    high: Values = ()
    interval: Literal["band", "bars", "x_bars"] = "band"
    line: Line | None = "solid"
    marker: Marker | None = None
    marks_all: bool = True
    """False where a few markers only serve to tell the line from others."""
    steps: bool = False
    colour: str | None = None
    """As #rrggbb; by default, the colour of the name."""
    remarks: Sequence[str] = ()
    """A few words beside each point, most of them empty."""


@dataclass(frozen=True)
class HeatMap:
    """One row of values for each category of the y axis."""

    values: Sequence[Values]
    remarks: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Panel:
    title: str = ""
    series: Sequence[Series] = ()
    heat_map: HeatMap | None = None
    y: Axis | None = None
    """An axis of its own, for a panel that shows another quantity than the figure's."""
    x: Axis | None = None


@dataclass(frozen=True)
class Figure:
    title: str
    x: Axis
    y: Axis
    panels: Sequence[Panel]
    notes: Sequence[str] = ()
    z: Axis = Axis("")
    """The colour scale of heat maps."""
    columns: int | None = None
    """How many panels stand side by side, where there is room."""
    legend: bool = True
