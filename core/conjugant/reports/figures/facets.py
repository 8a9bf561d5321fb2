"""Dealing an answer's items out to a bounded number of panels and series."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeAlias, get_args

from conjugant.arrays import Scalar
from conjugant.reports.figures.colours import PALETTE, colours_of, first_word, ramp, shade
from conjugant.reports.figures.model import Line, Marker
from conjugant.results.answers import Grouped, Row
from conjugant.statistics.labels import MAIN_FAMILIES, label, listing
from conjugant.statistics.standings import series_fields

MAX_PANELS = 24
MAX_SERIES = 10
MOST_OF_ONE_COLOUR = 3  # more variants of a method get shades of it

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


def facet(
    answer: Grouped, fields: Sequence[str], by_series: Sequence[str], most: int = MAX_SERIES
) -> Facets:
    """One series for each value of `by_series`, and one panel for each of the other fields'."""
    by_panel = [field for field in fields if field not in by_series]
    items = answer["items"]
    panel_keys, series_keys = _keys(items, by_panel), _keys(items, by_series)
    best_first = _best_first(answer, by_series) if len(series_keys) > most else series_keys
    kept = set(best_first[:most])
    styles = styles_of([key for key in series_keys if key in kept], by_series, answer["fixed"])
    panels: dict[Key, dict[Style, list[Row]]] = {key: {} for key in panel_keys[:MAX_PANELS]}
    for item in items:
        panel, style = panels.get(key_of(item, by_panel)), styles.get(key_of(item, by_series))
        if panel is not None and style is not None:
            panel.setdefault(style, []).append(item)

    notes = [
        f"Showing {shown} of {len(keys):,} {what}. Filter the runs to see"
        f" {listing([_name(key, own) for key in keys[count:]], 6)}."
        for what, shown, count, keys, own in (
            ("panels", MAX_PANELS, MAX_PANELS, panel_keys, by_panel),
            ("series", f"the best {most}", most, best_first, by_series),
        )
        if count < len(keys)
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


def _name(key: Key, fields: Sequence[str]) -> str:
    return label(dict(zip(fields, key, strict=True))) or "default"


def _best_first(answer: Grouped, fields: Sequence[str]) -> list[Key]:
    """By the mean share of rivals ahead, with every method's best variant before any second."""
    others = [field for field in answer["group_by"] if field not in fields]
    contests: dict[Key, dict[Key, float]] = defaultdict(dict)
    for item in answer["items"]:
        if (place := item.get("place")) is not None:
            contests[key_of(item, others)][key_of(item, fields)] = place
    shares: dict[Key, list[float]] = defaultdict(list)
    for places in contests.values():
        in_order = sorted(places.values())
        for key, place in places.items():
            shares[key].append(bisect_left(in_order, place) / len(places))
    keys = sorted(_keys(answer["items"], fields), key=lambda key: fmean(shares[key] or [1]))
    if fields[0] not in MAIN_FAMILIES:
        return keys
    seen: Counter[Key] = Counter()
    turn = {}
    for key in keys:
        turn[key] = seen[key[:1]]
        seen[key[:1]] += 1
    return sorted(keys, key=turn.__getitem__)


def styles_of(keys: list[Key], fields: Sequence[str], fixed: Row) -> dict[Key, Style]:
    """No two have the same dashes and marker, so that they differ in grey print too."""
    lines, markers = get_args(Line), get_args(Marker)
    names = [_name(key, fields) if fields else fixed.get("optimizer") or "all runs" for key in keys]
    if not fields or fields[0] in MAIN_FAMILIES:
        colours = _by_method(list(map(first_word, names)))
    elif any(isinstance(value, str) for key in keys for value in key) or len(keys) < 3:
        colours = [PALETTE[at % len(PALETTE)] for at in range(len(keys))]
    else:
        colours = [ramp(at, len(keys)) for at in range(len(keys))]
    return {
        key: Style(name, colour, lines[at % len(lines)], markers[at % len(markers)])
        for at, (key, name, colour) in enumerate(zip(keys, names, colours, strict=True))
    }


def _by_method(methods: list[str]) -> list[str]:
    own, variants = colours_of(methods), Counter(methods)
    return [
        shade(own[method], methods[:at].count(method), variants[method])
        if variants[method] > MOST_OF_ONE_COLOUR
        else own[method]
        for at, method in enumerate(methods)
    ]
