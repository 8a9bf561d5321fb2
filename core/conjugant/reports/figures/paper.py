"""A figure as a file fit for a paper, drawn by matplotlib."""

from pathlib import Path
from typing import Any

import numpy as np

from conjugant.errors import unknown
from conjugant.reports.figures import layout
from conjugant.reports.figures.colours import GREY
from conjugant.reports.figures.layout import Trace
from conjugant.reports.figures.model import Axis, Figure, Panel

# Without dates, the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
    "png": {},
}
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "text.parse_math": False,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "conjugant",
}
_LINES = {
    "solid": "-",
    "dash": "--",
    "dot": ":",
    "dashdot": "-.",
    "longdash": (0, (8, 2)),
    "longdashdot": (0, (8, 2, 1, 2)),
    None: "none",
}
_MARKERS = {
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "triangle-up": "^",
    "triangle-down": "v",
    "x": "X",
    None: "",
}


def save(figure: Figure, path: str | Path, columns: int | None = None) -> None:
    """Write a PDF, SVG or PNG, as the path's extension says."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise unknown("file type", kind, _METADATA, "path")
    # Matplotlib takes most of a second to import.
    import matplotlib
    import matplotlib.figure

    with matplotlib.rc_context(_STYLE):
        page = matplotlib.figure.Figure(layout="constrained")
        _draw(page, figure, columns)
        page.savefig(path, format=kind, dpi=200, metadata=_METADATA[kind], bbox_inches="tight")


def _draw(page: Any, figure: Figure, columns: int | None) -> None:
    panels, rows, across = layout.grid(figure, columns)
    width = 5.5 if across == 1 else max(7, 2.2 * across)
    panel_height = max(3 if len(panels) == 1 else 1.9, 0.19 * len(figure.y.categories) + 0.6)
    page.set_size_inches(width, rows * panel_height + 0.4)
    share_y = figure.y.shared and not any(panel.y for panel in panels)
    cells = page.subplots(
        rows,
        across,
        sharex=figure.x.shared and not any(panel.x for panel in panels),
        sharey=share_y,
        squeeze=False,
    )
    handles: dict[str, Any] = {}
    image = None
    for position, (axes, panel) in enumerate(zip(cells.flat, panels, strict=False)):
        y_axis = panel.y or figure.y
        axes.set_title("\n".join(layout.lines(panel.title, int(14 * width / across), 2)))
        if panel.heat_map:
            image = _heat_map(axes, figure, panel)
        for trace in layout.traces(figure, panel):
            handles.setdefault(trace.series.name, _trace(axes, trace))
        if panel.x or position + across >= len(panels):
            axes.set_xlabel((panel.x or figure.x).label)
            axes.tick_params(labelbottom=True)
        if not share_y or position % across == 0:
            axes.set_ylabel(y_axis.label)
    for axes, panel in zip(cells.flat, panels, strict=False):
        _axis(axes, "x", panel.x or figure.x)
        _axis(axes, "y", panel.y or figure.y)
    for axes in cells.flat[len(panels) :]:
        axes.set_visible(False)

    if image is not None:
        bar = page.colorbar(image, ax=cells[0], label=figure.z.label)
        if figure.z.percent:
            bar.ax.yaxis.set_major_formatter(_percent)
    # The title, legend and notes lie outside the page, which grows to hold them when saved.
    handles = handles if figure.legend else {}
    legend_rows = -(-len(handles) // 4)
    if handles:
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0}
        page.legend(handles.values(), handles, ncols=4, frameon=False, **place)
    above = 1 + (0.08 + 0.18 * legend_rows) / page.get_figheight()
    page.text(0.5, above, figure.title, ha="center", va="bottom", size=10)
    notes = [line for note in layout.notes(figure) for line in layout.lines(note, int(19 * width))]
    page.text(0.01, 0, "\n".join(notes), va="top", size=7, color="#444444")


def _percent(value: float, _position: int) -> str:
    return f"{round(100 * value, 8):g}%"


def _axis(axes: Any, name: str, axis: Axis) -> None:
    from matplotlib import ticker

    ruler = getattr(axes, f"{name}axis")
    if axis.reference is not None:
        (axes.axvline if name == "x" else axes.axhline)(axis.reference, color=GREY, linewidth=0.8)
    # A log scale needs something positive to span.
    if axis.log and ruler.get_data_interval()[1] > 0:
        axes.set(**{f"{name}scale": "log"})
        least, most = ruler.get_view_interval()
        if most < 200 * least:
            steps = (1, 2, 5) if most > 5 * least else (1, 1.5, 2, 3, 4, 5, 7)
            ruler.set_major_locator(ticker.LogLocator(subs=steps))
        # The default labels are TeX, which is off so that users' dollars stay dollars.
        ruler.set_major_formatter("{x:g}")
        ruler.minorticks_off()  # they would take half the time to draw
    if axis.percent:
        ruler.set_major_formatter(_percent)
    if len(axis.ticks):
        ruler.set_ticks(axis.ticks)
    if count := len(axis.categories):
        names = ["".join(layout.lines(text, 60, 1)) for text in axis.categories]
        slant = {"rotation": 30, "ha": "right"} if name == "x" and len("".join(names)) > 24 else {}
        ruler.set_ticks(range(count), names, **slant)
        axes.set(**{f"{name}lim": (count - 0.5, -0.5) if name == "y" else (-0.5, count - 0.5)})
    else:
        ruler.grid(True)


def _trace(axes: Any, trace: Trace) -> Any:
    series = trace.series
    if series.interval == "band":
        step = "post" if series.steps else None
        style = {"color": trace.colour, "alpha": layout.BAND_OPACITY, "linewidth": 0}
        axes.fill_between(trace.x, trace.low, trace.high, step=step, **style)
    elif len(trace.x):
        bars = {"xerr" if series.interval == "x_bars" else "yerr": trace.bars()}
        axes.errorbar(trace.x, trace.y, fmt="none", ecolor=trace.colour, elinewidth=0.9, **bars)
    place = {"xytext": (0, 4), "textcoords": "offset points", "ha": "right"}
    for x, y, remark in zip(trace.x, trace.y, series.remarks, strict=False):
        if remark and not np.isnan(x + y):
            axes.annotate(remark, (x, y), color=trace.colour, size=6, **place)
    return axes.plot(
        trace.x,
        trace.y,
        color=trace.colour,
        linewidth=1.3,
        linestyle=_LINES[series.line],
        marker=_MARKERS[series.marker or (None if series.line else "circle")],
        markersize=3.5,
        drawstyle="steps-post" if series.steps else "default",
    )[0]


def _heat_map(axes: Any, figure: Figure, panel: Panel) -> Any:
    values = layout.heat_values(figure, panel)
    least, most = layout.heat_range(figure)
    if values.size <= layout.MAX_LABELLED_CELLS:
        texts = layout.cell_texts(figure, panel)
        for (row, column), value in np.ndenumerate(values):
            colour = "white" if value <= (least + most) / 2 else "black"
            text = "\n".join(texts[row][column])
            axes.text(column, row, text, ha="center", va="center", size=7, color=colour)
    return axes.imshow(values, vmin=least, vmax=most, aspect="auto", interpolation="nearest")
