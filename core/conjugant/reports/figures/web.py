"""A figure as plotly's JSON, built without importing plotly."""

import html
import math
from typing import Any, TypeAlias
from zlib import crc32

import numpy as np

from conjugant.arrays import Array
from conjugant.reports.figures import heat_scale, layout
from conjugant.reports.figures.colours import GREY
from conjugant.reports.figures.layout import Trace
from conjugant.reports.figures.model import Axis, Figure, Panel
from conjugant.reports.figures.ticks import tick_texts, ticks
from conjugant.statistics.strict import plain

Json: TypeAlias = dict[str, Any]

PLOTLY_CONFIG = {"responsive": True, "displaylogo": False, "showSendToCloud": False}

_ROOMY = 60  # digits along an axis, below which plotly's own ticks of a log axis collide
# Heights in pixels.
_LINE, _GAP, _TITLE, _LEGEND_ROW, _BELOW_AXIS = 16, 84, 36, 29, 56


def to_plotly(figure: Figure, columns: int | None = None, captioned: bool = True) -> Json:
    """`data`, `layout` and `config` for `Plotly.react`, with at most `columns` panels a row.

    The reader's zoom survives a redraw with newer results. Give a narrow window `columns=1`,
    which also wraps the text to fit it. Unless `captioned`, the page sets the title and the notes.
    """
    frames, rows, across = layout.grid(figure, columns)
    narrow = columns == 1
    row_height = 34 if narrow or figure.x.categories else 24
    panel_height = max(
        300 if len(frames) == 1 else 230 if rows == 1 else 100 if frames[0].y.categories else 190,
        *(row_height * len(each.y.categories) for each in frames),
    )
    height = rows * panel_height + (rows - 1) * _GAP
    own_y = not frames[0].y.shared
    same_y = all(each.y.label == frames[0].y.label for each in frames)
    gutter = (0.3 if own_y else 0.1) / across
    room = (40 if narrow else 90 if columns == 2 else 130) / across * (0.7 if own_y else 0.9)
    page = _frame(figure, height, narrow, captioned)
    scale = (
        heat_scale.ColourScale.of(figure) if any(each.heat_map for each in figure.panels) else None
    )
    data: list[Json] = []
    named: set[str] = set()
    for position, frame in enumerate(frames):
        panel, (row, column) = frame.panel, divmod(position, across)
        top, left = 1 - row * (panel_height + _GAP) / height, column * (1 + gutter) / across
        number = str(position + 1) if position else ""
        x, y = f"x{number}", f"y{number}"
        xs = layout.span(frames if frame.x.shared else [frame], "x")
        ys = layout.span(frames if frame.y.shared else [frame], "y")
        page[f"xaxis{number}"] = _axis(frame.x, x, xs, narrow, room) | {
            "anchor": y,
            "domain": [left, min(left + (1 + gutter) / across - gutter, 1)],
            "title": _axis_title(frame.x, bool(panel.x) or position + across >= len(frames)),
        }
        page[f"yaxis{number}"] = _axis(frame.y, y, ys, narrow, None) | {
            "anchor": x,
            "domain": [max(top - panel_height / height, 0), top],
            "title": _axis_title(frame.y, not same_y or not column),
            "showticklabels": own_y or not column,
        }
        page["shapes"] += _rule(frame.x, x, y) + _rule(frame.y, y, x)
        if panel.title:
            title = _text(layout.lines(panel.title, 40, 2))
            place = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0.5, "y": 1}
            page["annotations"].append(_annotation(title, place | {"yanchor": "bottom"}))
        behind = [_heat_map(figure, panel, scale)] if scale and panel.heat_map else []
        drawn: list[Json] = []
        for trace in frame.traces:
            name = trace.series.name
            parts = [_points(trace, frame.x) | {"showlegend": name not in named}]
            parts += [*_band(trace), *_open_ends(trace)]
            # By its uid, a series that the reader has hidden stays so while others arrive.
            identity = crc32(f"{panel.title} {name}".encode())
            parts = [part | {"uid": f"s{position}-{identity}-{n}"} for n, part in enumerate(parts)]
            behind, drawn = behind + parts[1:], [*drawn, parts[0]]
            named.add(name)
        data += [entry | {"xaxis": x, "yaxis": y} for entry in behind + drawn]
    if scale:
        page["coloraxis"] = _colour_axis(figure, scale, panel_height)
    return {"data": data, "layout": page, "config": dict(PLOTLY_CONFIG)}


def _frame(figure: Figure, height: int, narrow: bool, captioned: bool) -> Json:
    """The title and legend above the panels, and the notes below them."""
    width = 48 if narrow else 100
    notes = [
        line for note in layout.notes(figure) * captioned for line in layout.lines(note, width)
    ]
    place = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "yshift": -_BELOW_AXIS}
    style = {"xanchor": "right", "yanchor": "top", "align": "right", "font": {"size": 11}}
    names = {series.name for panel in figure.panels for series in panel.series if figure.legend}
    titled = 36 if any(panel.title for panel in figure.panels) else 8
    top = _TITLE * captioned + _LEGEND_ROW * _legend_rows(names, width) + titled
    bottom = _BELOW_AXIS + _LINE * (len(notes) + captioned)
    axes = [figure.x, figure.y, *(panel.x for panel in figure.panels[:1])]
    title = {"x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 10}}
    return {
        "title": {"text": _text([figure.title] * captioned)} | title,
        "annotations": [_annotation(_text(notes), place | style)] if notes else [],
        "shapes": [],
        "height": height + top + bottom,
        "margin": {"l": 64, "r": 16, "t": top, "b": bottom},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#222222"},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": bool(names),
        "legend": {"orientation": "h", "x": 0, "y": 1 + titled / height, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "uirevision": _text([figure.title, *(axis.label for axis in axes if axis)]),
    }


def _legend_rows(names: set[str], width: int) -> int:
    """Plotly gives every entry the room of the longest: its name, and a sample of its line."""
    across = max(width // (max(map(len, names), default=0) + 8), 1)
    return -(-len(names) // across)


def _text(lines: list[str]) -> str:
    """Plotly reads tags in any label, and TeX between dollars if the page has MathJax."""
    return "<br>".join(html.escape(line, quote=False).replace("$", "&#36;") for line in lines)


def _annotation(text: str, place: Json) -> Json:
    return {"text": text, "showarrow": False} | place


def _axis_title(axis: Axis, shown: bool) -> Json:
    return {"text": _text([axis.label]) if shown else "", "standoff": 8}


def _axis(
    axis: Axis, name: str, span: tuple[float, float] | None, narrow: bool, room: float | None
) -> Json:
    drawn: Json = {
        "type": "log" if axis.log else "linear",
        "automargin": True,
        "showline": True,
        "linecolor": GREY,
        "gridcolor": "#ececec",
        "zeroline": False,
        "exponentformat": "e",
    }
    if not axis.categories:
        drawn["tickangle"] = 0
    if axis.log:
        drawn["tickformat"] = "~g"
        # Left alone, plotly labels every digit of a decade or two, and the labels collide.
        least, most = (own or end for own, end in zip(axis.limits, span or (1, 1), strict=True))
        if 4 < most / least < 10 or (room and room < _ROOMY and most > least):
            drawn["tickvals"] = values = ticks(axis, least, most, room)
            drawn["ticktext"] = tick_texts(values, axis)
        elif 10 <= most / least < 200:
            drawn["dtick"] = "D2"
    if axis.limits != (None, None):
        scale = math.log10 if axis.log else float
        drawn["range"] = [None if end is None else scale(end) for end in axis.limits]
    if axis.shared and len(name) > 1:
        drawn["matches"] = name[0]
    if axis.percent:
        drawn["tickformat"] = ".4~%"
    if len(axis.ticks):
        ends = (*axis.ticks, *(span or ()))
        drawn["tickvals"] = values = ticks(axis, min(ends), max(ends), room)
        drawn["ticktext"] = tick_texts(values, axis)
    if count := len(axis.categories):
        drawn["tickvals"] = list(range(count))
        fit = (26, 2) if narrow else (60, 1)
        drawn["ticktext"] = [_text(layout.lines(text, *fit)) for text in axis.categories]
        drawn["range"] = [count - 0.5, -0.5] if name[0] == "y" else [-0.5, count - 0.5]
        drawn["showgrid"] = False
    return drawn


def _rule(axis: Axis, name: str, other: str) -> list[Json]:
    if axis.reference is None:
        return []
    along, over = name[0], other[0]
    rule = {f"{along}ref": name, f"{along}0": axis.reference, f"{along}1": axis.reference}
    span = {f"{over}ref": f"{other} domain", f"{over}0": 0, f"{over}1": 1}
    return [{"type": "line", "line": {"color": GREY, "width": 1}, **rule, **span}]


def _short(values: Array) -> list[float | None]:
    """Six digits are more than a screen shows, in a third of the bytes."""
    return [value and float(f"{value:.6g}") for value in plain(values)]


def _scatter(trace: Trace) -> Json:
    name = _text([trace.series.name])
    return {"type": "scatter", "name": name, "legendgroup": name}


def _points(trace: Trace, x_axis: Axis) -> Json:
    series = trace.series
    parts = {"lines": series.line, "markers": series.marker or not series.line}
    parts["text"] = any(series.remarks)
    drawn: Json = _scatter(trace) | {
        "x": plain(trace.x),
        "y": _short(trace.y),
        "mode": "+".join(part for part, shown in parts.items() if shown),
        "line": {
            "color": trace.colour,
            "width": 2,
            "dash": series.line or "solid",
            "shape": "hv" if series.steps else "linear",
        },
        "marker": {"color": trace.colour, "size": 7, "symbol": series.marker or "circle"},
    }
    if not series.marks_all:
        drawn["marker"]["maxdisplayed"] = layout.MARKERS_A_LINE
    if series.interval == "bars":  # they stand a little to the side of their x
        places, names = plain(np.array(series.x, float)), x_axis.categories
        drawn["customdata"] = [_text([names[int(at)]]) for at in places] if names else places
        drawn["hovertemplate"] = "(%{customdata}, %{y})"
    if any(series.remarks):
        drawn["text"] = [_text([remark]) for remark in series.remarks]
        drawn |= {"textposition": "top left", "textfont": {"color": trace.colour, "size": 11}}
        drawn["cliponaxis"] = False
    if series.interval != "band":
        centre = trace.x if trace.along == "x" else trace.y
        below, above = np.fmax(centre - trace.low, 0), np.fmax(trace.high - centre, 0)
        bars = {"array": plain(above), "arrayminus": plain(below), "symmetric": False}
        style = {"color": trace.colour, "thickness": 1.2, "width": 0}
        drawn[f"error_{trace.along}"] = bars | style
    return drawn


def _open_ends(trace: Trace) -> list[Json]:
    """Arrowheads, and the bars of which only a bound is known, as they have no point to hang on."""
    quiet = _scatter(trace) | {"hoverinfo": "skip", "showlegend": False}
    style = {"color": trace.colour, "size": 9}
    parts = [
        {"x": plain(x), "y": plain(y), "mode": "markers"}
        | {"marker": style | {"symbol": f"arrow-{way}"}}
        for way, x, y in trace.arrows()
    ]
    alone = np.isnan(trace.x + trace.y) & ~np.isnan(trace.low + trace.high)
    if parts and alone.any():
        gap = np.full((2, len(alone)), np.nan)
        x, y = np.stack([trace.at(trace.low), trace.at(trace.high), gap], axis=2)[:, alone]
        line = {"color": trace.colour, "width": 1.2}
        parts.append({"x": plain(x.ravel()), "y": plain(y.ravel()), "mode": "lines", "line": line})
    return [quiet | part for part in parts]


def _band(trace: Trace) -> list[Json]:
    known = ~np.isnan(trace.x + trace.low + trace.high)
    if trace.series.interval != "band" or not known.any():
        return []
    red, green, blue = bytes.fromhex(trace.colour[1:])
    edge = _scatter(trace) | {
        "x": plain(trace.x[known]),
        "mode": "lines",
        "line": {"width": 0, "shape": "hv" if trace.series.steps else "linear"},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    fill = {"fill": "tonexty", "fillcolor": f"rgba({red},{green},{blue},{layout.BAND_OPACITY})"}
    return [edge | {"y": _short(trace.low[known])}, edge | fill | {"y": _short(trace.high[known])}]


def _heat_map(figure: Figure, panel: Panel, scale: heat_scale.ColourScale) -> Json:
    values = scale(heat_scale.heat_values(panel))
    return {
        "type": "heatmap",
        "z": list(map(_short, values)),
        "text": [list(map(_text, row)) for row in heat_scale.cell_texts(figure, panel)],
        "texttemplate": "%{text}" if values.size <= heat_scale.MAX_LABELLED_CELLS else "",
        "hovertemplate": "%{x}, %{y}: %{text}<extra></extra>",
        "hoverongaps": False,
        "coloraxis": "coloraxis",
        "xgap": 1,
        "ygap": 1,
    }


def _colour_axis(figure: Figure, scale: heat_scale.ColourScale, length: int) -> Json:
    positions, texts = scale.bar_ticks(figure)
    bar = {
        "title": {"text": _text([figure.z.label]), "side": "right"},
        "tickvals": positions,
        "ticktext": texts,
        "lenmode": "pixels",
        "len": length,
        "y": 1,
        "yanchor": "top",
        "thickness": 12,
    }
    return {"colorscale": "Viridis", "cmin": 0, "cmax": 1, "colorbar": bar}
