"""Dealing an answer's items out to a bounded number of panels and series."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias, get_args

from conjugant.arrays import Scalar
from conjugant.reports.figures.colours import colour_of, ramp
from conjugant.reports.figures.model import Line, Marker
from conjugant.results.answers import Grouped, Row
from conjugant.statistics.curves import thin
from conjugant.statistics.labels import MAIN_FAMILIES, field_order, label

MAX_PANELS = 24
MAX_SERIES = 8

Key: TypeAlias = tuple[Scalar, ...]


@dataclass(frozen=True)
class Style:
    name: str
    colour: str
    line: Line
    marker: Marker


@dataclass(frozen=True)
class Facets:
    panels: list[tuple[str, dict[Style, list[Row]]]]
    """Each panel's title, and the items of each of its series."""
    columns: int | None
    notes: list[str]


def series_fields(fields: Sequence[str]) -> list[str]:
    """What one panel sets side by side: optimizers, or else losses, or else the last field."""
    for family in ("optimizer", "loss"):
        if chosen := [field for field in fields if field.partition(".")[0] == family]:
            return chosen
    return list(fields[-1:])


def method_fields(fields: Sequence[str]) -> list[str]:
    """What makes a method: optimizers or losses go by name, each at its best parameters."""
    own = field_order(series_fields(fields))
    return own[:1] if own and own[0] in MAIN_FAMILIES else own


def facet_by_method(answer: Grouped, fields: Sequence[str]) -> Facets:
    """Methods share a panel. Where one has too many variants, its first parameters get panels."""
    by_series = series_fields(fields)
    while (
        len(by_series) > 1
        and by_series[0] not in MAIN_FAMILIES
        and len(_keys(answer["items"], by_series)) > MAX_SERIES
    ):
        by_series = by_series[1:]
    return facet(answer, fields, by_series)


def facet(answer: Grouped, fields: Sequence[str], by_series: Sequence[str]) -> Facets:
    """One series for each value of `by_series`, and one panel for each of the other fields'."""
    by_panel = [field for field in fields if field not in by_series]
    items = answer["items"]
    panel_keys, series_keys = _keys(items, by_panel), _keys(items, by_series)
    styles = styles_of(_shown(series_keys, by_series), by_series, answer["fixed"])
    panels: dict[Key, dict[Style, list[Row]]] = {key: {} for key in panel_keys[:MAX_PANELS]}
    for item in items:
        panel, style = panels.get(key_of(item, by_panel)), styles.get(key_of(item, by_series))
        if panel is not None and style is not None:
            panel.setdefault(style, []).append(item)

    notes = [
        f"Showing {shown} of {len(keys)} {what}; filter the runs to see the others."
        for what, shown, keys in (
            ("panels", len(panels), panel_keys),
            ("series", len(styles), series_keys),
        )
        if shown < len(keys)
    ]
    # A row of panels holds one value of the first field, where that fits.
    row = sum(key[:1] == panel_keys[0][:1] for key in panels)
    titles = [label(dict(zip(by_panel, key, strict=True))) for key in panels]
    titled = list(zip(titles, panels.values(), strict=True))
    return Facets(titled, row if 2 <= row <= 4 else None, notes)


def key_of(item: Row, fields: Sequence[str]) -> Key:
    return tuple(item[field] for field in fields)


def _keys(items: Sequence[Row], fields: Sequence[str]) -> list[Key]:
    return list(dict.fromkeys(key_of(item, fields) for item in items))


def _shown(keys: list[Key], fields: Sequence[str]) -> list[Key]:
    """Of too many values of a parameter, some from all of its range."""
    if fields and fields[0] in MAIN_FAMILIES:
        return _fair_share(keys)
    return [keys[position] for position in thin(len(keys), MAX_SERIES)]


def _fair_share(keys: list[Key]) -> list[Key]:
    """Keep every method's first variant before any method's second."""
    seen: Counter[Key] = Counter()
    turn = {}
    for key in keys:
        turn[key] = seen[key[:1]]
        seen[key[:1]] += 1
    kept = set(sorted(keys, key=turn.__getitem__)[:MAX_SERIES])
    return [key for key in keys if key in kept]


def styles_of(keys: list[Key], fields: Sequence[str], fixed: Row) -> dict[Key, Style]:
    """Series of one colour differ in their dashes and markers, for as long as those last."""
    lines, markers = get_args(Line), get_args(Marker)
    uses: Counter[str] = Counter()
    styles = {}
    for position, key in enumerate(keys):
        settings = dict(zip(fields, key, strict=True))
        name = label(settings) or ("default" if fields else fixed.get("optimizer") or "all runs")
        named = not fields or fields[0] in MAIN_FAMILIES
        colour = colour_of(name) if named else ramp(position, len(keys))
        if (turn := uses[colour]) < len(lines):
            styles[key] = Style(name, colour, lines[turn], markers[turn])
        uses[colour] += 1
    return styles
