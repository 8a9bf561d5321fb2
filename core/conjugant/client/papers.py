"""Figures and typeset tables, made on the client's side from the API's answers."""

from collections.abc import Callable
from typing import Any, get_args

from conjugant.client.rows import ranking_rows, trial_rows
from conjugant.errors import InvalidInput, unknown
from conjugant.reports import figures, formats
from conjugant.reports.formats import TextTable
from conjugant.results.questions import PlotKind
from conjugant.statistics.labels import value_text

Ask = Callable[..., Any]

PLOT_POINTS = 1000
NOT_TUNED = "no tuned sweep matches; `tune=32` in a spec makes one"
# The options that each kind of figure takes; those of no other kind's are filters.
_OPTIONS = {
    "curves": ("metric", "x", "center", "group_by", "bands"),
    "profiles": ("cost", "target", "group_by", "bands"),
    "summary": ("metric", "x", "group_by"),
    "heat_map": ("metric", "x", "y", "group_by"),
    "comparison": ("a", "b", "metric"),
    "ranks": ("over", "metric"),
    "performance": ("over", "metric"),
    "sensitivity": (),
    "trials": (),
}


def figure_of(ask: Ask, kind: str, query: dict[str, Any]) -> figures.Figure:
    if kind not in _OPTIONS:
        raise unknown("kind", kind, get_args(PlotKind), "kind")
    for name in query.keys() - _OPTIONS[kind]:
        if takers := [other for other, own in _OPTIONS.items() if name in own]:
            raise InvalidInput(f"is for {', '.join(takers)}, and not for {kind}", name)
    bands, along = query.pop("bands", None), {"points": PLOT_POINTS}
    if kind == "curves":
        return figures.curves_figure(ask(kind, **along | query), bands=bands)
    if kind == "profiles":
        return figures.profiles_figure(ask(kind, **along | query), bands)
    if kind in ("summary", "heat_map"):
        shown = {name: query.pop(name) for name in ("metric", "x", "y") if name in query}
        answer = ask("summary", **query)
        if kind == "summary":
            return figures.summary_figure(answer, **shown)
        return figures.heat_map_figure(answer, **shown)
    if kind == "comparison":
        return figures.comparison_figure(_comparison(ask, query))
    if kind in figures.RANKING_FIGURES:
        return figures.RANKING_FIGURES[kind](ask("rank", **query))
    if not (answer := ask("tuning", **query))["items"]:
        raise InvalidInput(NOT_TUNED)
    return figures.TUNING_FIGURES[kind](answer)


def file_of(ask: Ask, what: str, format: str, query: dict[str, Any]) -> bytes:
    """A comparison, a ranking or tuning's winners: typeset, or with exact numbers."""
    if what == "comparison":
        answer = _comparison(ask, query)
        rows, tables = answer["items"], [formats.comparison_table(answer)]
        if answer["tuned"]:
            tables.append(_winners_of_sides(ask, query))
    elif what == "ranking":
        answer = ask("rank", **query)
        rows = ranking_rows(answer)
        tables = [formats.ranking_table(answer), formats.problems_table(answer)]
        tables.append(formats.settings_table(answer))
    else:
        answer = ask("tuning", **query)
        rows, tables = trial_rows(answer), [formats.tuning_table(answer)]
    if not rows:
        raise InvalidInput(NOT_TUNED)
    if format in ("markdown", "latex"):
        return "\n".join(formats.write_table(format, each) for each in tables if each.rows).encode()
    return b"".join(formats.write(format, formats.infer_columns(rows), [rows]))


def _comparison(ask: Ask, query: dict[str, Any]) -> Any:
    for side in ("a", "b"):
        if side not in query:
            raise InvalidInput("a comparison needs both sides, such as optimizer=scg", side)
    return ask("compare", **query)


def _winners_of_sides(ask: Ask, query: dict[str, Any]) -> TextTable:
    answer = ask("tuning", **{k: v for k, v in query.items() if k not in _OPTIONS["comparison"]})
    sides = [{word.strip() for word in query[side].split(",")} for side in ("a", "b")]

    def is_compared(search: dict[str, Any]) -> bool:
        own = {field: search[field] for field in answer["group_by"]}
        words = {f"{field}={value_text(value)}" for field, value in own.items()}
        return any(all(w in words for w in side if w.partition("=")[0] in own) for side in sides)

    return formats.tuning_table(answer | {"items": list(filter(is_compared, answer["items"]))})
