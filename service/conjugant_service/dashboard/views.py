"""The tabs of a sweep's page, and what each shows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from conjugant.errors import InvalidInput
from conjugant.reports import formats
from conjugant.reports.figures import RANKING_FIGURES, TUNING_FIGURES, Figure, comparison_figure
from conjugant.results.questions import AskRanking, AskTuning
from conjugant.statistics.standings import method_fields
from conjugant_service.analysis import Analysis
from conjugant_service.dashboard import charts, comparing, tables
from conjugant_service.dashboard.selection import Selection

Parts = dict[str, Any]


@dataclass(frozen=True)
class View:
    title: str
    parts: Callable[[Selection], Parts]
    table_title: str = "Summary"


def _overview(view: Selection) -> Parts:
    crossing = tables.crossing(view)
    table = {"crossing": crossing} if crossing else {"leading": tables.leading(view)}
    return {"verdict": comparing.leaders(view), "figure": charts.against_axis(view)} | table


def _compare(view: Selection) -> Parts:
    verdict = comparing.chosen(view)
    return {
        "verdict": verdict,
        "figure": comparison_figure(verdict.answer),
        "listing": tables.paged(formats.comparison_table(verdict.answer), view.here.page, True),
    }


def _ranking(view: Selection) -> Parts:
    if not view.fields:
        raise InvalidInput("A ranking needs a setting that varies, and these runs have none.")
    usual = ",".join(method_fields(view.fields))
    choices, asked = {each: each for each in (usual, *view.fields)}, view.here.get("over")
    is_known = set(asked.split(",")) <= set(view.unfiltered.settings)
    over = view.choose("over", "Methods differ in", choices, known=[asked] * is_known)
    answer = view.results.ask(Analysis.rank, AskRanking(over=[over]))
    return {
        "ranking": answer,
        "ranks": tables.paged(formats.ranking_table(answer), 1, True),
        "figure": _one_of(view, answer, RANKING_FIGURES),
        "listing": tables.paged(formats.problems_table(answer), view.here.page),
    }


def _tuning(view: Selection) -> Parts:
    answer = view.trials().ask(Analysis.tuning, AskTuning())
    if not answer["items"]:
        raise InvalidInput("No tuning trial matches these filters.")
    return {
        "figure": _one_of(view, answer, TUNING_FIGURES),
        "listing": tables.paged(formats.tuning_table(answer), view.here.page),
    }


def _one_of(view: Selection, answer: Any, kinds: Mapping[str, Callable[[Any], Figure]]) -> Figure:
    return kinds[view.choose("chart", "Show", charts.named(list(kinds)))](answer)


def _chart(draw: Callable[[Selection], Figure]) -> Callable[[Selection], Parts]:
    return lambda view: {"figure": draw(view)}


VIEWS = {
    "overview": View("Overview", _overview),
    "table": View("Table", lambda view: {"listing": tables.listing(view)}),
    "curves": View("Curves", _chart(charts.curves)),
    "profiles": View("Profiles", _chart(charts.profiles)),
    "heat_map": View("Heat map", _chart(charts.heat_map)),
    "compare": View("Compare", _compare, "Cell by cell"),
    "ranking": View("Ranking", _ranking, "Methods by problems"),
    "tuning": View("Tuning", _tuning, "Winners"),
    "files": View("Spec and downloads", lambda view: {"files": view.filters}),
}
