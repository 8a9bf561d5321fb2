"""A figure as a file fit for a paper, drawn by matplotlib."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import unknown
from conjugant.reports.figures import heat_scale, layout
from conjugant.reports.figures.colours import GREY
from conjugant.reports.figures.layout import Frame, Trace
from conjugant.reports.figures.model import Axis, Figure, Panel
from conjugant.reports.figures.ticks import tick_texts, ticks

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
    "cross": "P",
    "star": "*",
    "pentagon": "p",
    "triangle-left": "<",
    "triangle-right": ">",
    None: "",
}
# Matplotlib's carets, whose tips lie on the point.
_ARROWS = {"left": 4, "right": 5, "up": 6, "down": 7}
_BACKING = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.3}
DIGITS_AN_INCH = 14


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
    frames, rows, across = layout.grid(figure, columns)
    width = 5.5 if across == 1 else max(7, 2.2 * across)
    names = [layout.lines(text, 32, 2) for each in frames for text in each.y.categories]
    most_names = max(len(each.y.categories) for each in frames)
    row_height = 0.08 + 0.11 * max(map(len, names), default=1) + 0.12 * _has_remarks(figure)
    least_height = 0 if names and not figure.x.categories else 3 if len(frames) == 1 else 2
    page.set_size_inches(width, rows * max(least_height, row_height * most_names + 0.7) + 0.3)
    share_x, share_y = frames[0].x.shared, frames[0].y.shared
    cells = page.subplots(rows, across, sharex=share_x, sharey=share_y, squeeze=False)
    handles: dict[str, Any] = {}
    scale = (
        heat_scale.ColourScale.of(figure) if any(each.heat_map for each in figure.panels) else None
    )
    image, same_y = None, all(each.y.label == frames[0].y.label for each in frames)
    for position, (axes, frame) in enumerate(zip(cells.flat, frames, strict=False)):
        panel = frame.panel
        axes.set_title("\n".join(layout.lines(panel.title, int(12 * width / across), 3)))
        if scale and panel.heat_map:
            image = _heat_map(axes, figure, panel, scale)
        for turn, trace in enumerate(frame.traces):
            handles.setdefault(trace.series.name, _trace(axes, trace, turn / len(frame.traces)))
        if panel.x or position + across >= len(frames):
            axes.set_xlabel("\n".join(layout.lines(frame.x.label, int(12 * width / across))))
            axes.tick_params(labelbottom=True)
        if not same_y or position % across == 0:
            axes.set_ylabel("\n".join(layout.lines(frame.y.label, 28 if len(frames) > 1 else 44)))
    names_take = max((len(line) for name in names for line in name), default=0)
    room = (DIGITS_AN_INCH * width - names_take) / across - 9
    for axes, frame in zip(cells.flat, frames, strict=False):
        _axis(axes, "x", frame.x, room)
        _axis(axes, "y", frame.y, None)
    for axes, frame in zip(cells.flat, frames, strict=False):
        _remarks(axes, frame)
    for axes in cells.flat[len(frames) :]:
        axes.set_visible(False)

    if scale:
        bar = page.colorbar(image, ax=cells[0], label=figure.z.label)
        positions, texts = scale.bar_ticks(figure)
        bar.set_ticks(positions, labels=texts)
    _caption(page, figure, handles if figure.legend else {})


def _has_remarks(figure: Figure) -> bool:
    maps = (panel.heat_map for panel in figure.panels if panel.heat_map)
    return any(any(row) for each in maps for row in each.remarks)


def _caption(page: Any, figure: Figure, handles: dict[str, Any]) -> None:
    """The title, legend and notes lie outside the page, which grows to hold them when saved."""
    width, top = page.get_figwidth(), 1.0
    if handles:
        names = [
            "\n".join(layout.lines(name, int(DIGITS_AN_INCH * width) - 10)) for name in handles
        ]
        fit = max(int(DIGITS_AN_INCH * 1.1 * width) // (max(map(len, names)) + 8), 1)
        across = -(-len(names) // -(-len(names) // fit))  # as even as the rows can be
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0}
        style = {"frameon": False, "handlelength": 3, "columnspacing": 1.2}
        legend = page.legend(handles.values(), names, ncols=across, **place, **style)
        top = legend.get_window_extent().y1 / page.bbox.height
    title = "\n".join(layout.lines(figure.title, int(12 * width)))
    page.text(0.5, top + 0.05 / page.get_figheight(), title, ha="center", va="bottom", size=10)
    notes = [line for note in layout.notes(figure) for line in layout.lines(note, int(18 * width))]
    page.text(0.01, 0, "\n".join(notes), va="top", size=7, color="#444444")


def _axis(axes: Any, name: str, axis: Axis, room: float | None) -> None:
    ruler, limit = getattr(axes, f"{name}axis"), getattr(axes, f"set_{name}lim")
    if count := len(axis.categories):
        names = ["\n".join(layout.lines(text, 32, 2)) for text in axis.categories]
        is_tight = room is not None and count * (max(map(len, names)) + 1) > room
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_tight else {}
        stride = int(2.2 * count / room) + 1 if room else 1
        ruler.set_ticks(range(0, count, stride), names[::stride], **slant)
        limit((count - 0.5, -0.5) if name == "y" else (-0.5, count - 0.5))
        return
    if axis.reference is not None:
        (axes.axvline if name == "x" else axes.axhline)(axis.reference, color=GREY, linewidth=0.8)
    # A log scale needs something positive to span.
    if is_log := axis.log and ruler.get_data_interval()[1] > 0:
        axes.set(**{f"{name}scale": "log"})
        ruler.minorticks_off()  # they would take half the time to draw
    least, most = ruler.get_view_interval()
    if axis.ticks and not axis.log:  # they have their place even where they have no point
        least, most = min(least, *axis.ticks), max(most, *axis.ticks)
    if axis.limits != (None, None):
        least, most = _limited(axis, *ruler.get_data_interval())
    shown = replace(axis, log=is_log)
    values = ticks(shown, least, most, room)
    ruler.set_ticks(values, tick_texts(values, shown))
    limit(least, most)
    ruler.grid(True)


def _limited(axis: Axis, least: float, most: float) -> tuple[float, float]:
    """The axis's limits. A free end lies a margin past the values, and past the other end."""
    low, high = axis.limits
    scale, back = (np.log10, lambda v: 10**v) if axis.log else (float, float)
    ends = [end for end in (least, most) if np.isfinite(end) and (end > 0 or not axis.log)]
    ends = [end for end in ends if (low is None or end > low) and (high is None or end < high)]
    first, *_, last = sorted(map(scale, [*ends, *(e for e in axis.limits if e is not None)] * 2))
    margin = 0.05 * (last - first) or 1
    return back(first - margin) if low is None else low, back(
        last + margin
    ) if high is None else high


def _trace(axes: Any, trace: Trace, turn: float) -> Any:
    series = trace.series
    if series.interval == "band":
        step = "post" if series.steps else None
        style = {"color": trace.colour, "alpha": layout.BAND_OPACITY, "linewidth": 0}
        axes.fill_between(trace.x, trace.low, trace.high, step=step, **style)
    elif len(trace.x):
        ends = np.array([trace.at(trace.low), trace.at(trace.high)])  # (end, x or y, point)
        axes.plot(ends[:, 0], ends[:, 1], color=trace.colour, linewidth=0.8)
    for way, x, y in trace.arrows():
        axes.plot(x, y, linestyle="none", marker=_ARROWS[way], markersize=4, color=trace.colour)
    spacing = 1 / layout.MARKERS_A_LINE
    return axes.plot(
        trace.x,
        trace.y,
        color=trace.colour,
        linewidth=1.2,
        linestyle=_LINES[series.line],
        marker=_MARKERS[series.marker or (None if series.line else "circle")],
        markersize=5 if series.marker == "star" else 3.5,
        markevery=None if series.marks_all else (turn * spacing, spacing),
        drawstyle="steps-post" if series.steps else "default",
        zorder=3,
    )[0]


def _remarks(axes: Any, frame: Frame) -> None:
    """Each lies towards the panel's middle, and is left to the notes if it would hit another."""
    taken: list[Array] = []
    to_share = axes.transData + axes.transAxes.inverted()
    for trace in frame.traces:
        for x, y, remark in zip(trace.x, trace.y, trace.series.remarks, strict=False):
            if not remark or np.isnan(x + y):
                continue
            at = to_share.transform((x, y))
            if not any((np.abs(at - other) < (0.02 * len(remark), 0.05)).all() for other in taken):
                taken.append(at)
                side = -1 if at[0] > 0.3 else 1
                place = {"xytext": (3 * side, 3), "textcoords": "offset points"}
                align = "right" if side < 0 else "left"
                style = {"color": trace.colour, "size": 6, "bbox": _BACKING, "zorder": 4}
                axes.annotate(remark, (x, y), ha=align, **place, **style)


def _heat_map(axes: Any, figure: Figure, panel: Panel, scale: heat_scale.ColourScale) -> Any:
    positions = scale(heat_scale.heat_values(panel))
    if positions.size <= heat_scale.MAX_LABELLED_CELLS:
        texts = heat_scale.cell_texts(figure, panel)
        for (row, column), position in np.ndenumerate(positions):
            colour, text = "white" if position <= 0.55 else "black", "\n".join(texts[row][column])
            axes.text(column, row, text, ha="center", va="center", size=6, color=colour)
    return axes.imshow(positions, vmin=0, vmax=1, aspect="auto", interpolation="nearest")
