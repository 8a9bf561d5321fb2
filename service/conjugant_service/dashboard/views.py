"""The tabs of a sweep's page, and what each shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from conjugant.reports.figures import Figure, comparison_figure
from conjugant_service.dashboard import charts, comparing, tables
from conjugant_service.dashboard.selection import Selection

Parts = dict[str, Any]


@dataclass(frozen=True)
class View:
    title: str
    parts: Callable[[Selection], Parts]


def _overview(view: Selection) -> Parts:
    crossing = tables.crossing(view)
    table = {"crossing": crossing} if crossing else {"leading": tables.leading(view)}
    return {"verdict": comparing.leaders(view), "figure": charts.against_axis(view)} | table


def _compare(view: Selection) -> Parts:
    verdict = comparing.chosen(view)
    return {
        "verdict": verdict,
        "figure": comparison_figure(verdict.answer),
        "listing": tables.comparison_listing(view, verdict.answer),
    }


def _chart(draw: Callable[[Selection], Figure]) -> Callable[[Selection], Parts]:
    return lambda view: {"figure": draw(view)}


VIEWS = {
    "overview": View("Overview", _overview),
    "table": View("Table", lambda view: {"listing": tables.listing(view)}),
    "curves": View("Curves", _chart(charts.curves)),
    "profiles": View("Profiles", _chart(charts.profiles)),
    "heat_map": View("Heat map", _chart(charts.heat_map)),
    "compare": View("Compare", _compare),
    "files": View("Spec and downloads", lambda view: {"files": view.filters}),
}
