"""The charts of a sweep, each with its options."""

from collections.abc import Sequence
from dataclasses import replace

from conjugant.errors import InvalidInput
from conjugant.reports import figures
from conjugant.reports.figures import Figure
from conjugant.reports.figures.facets import facet_by_method, key_of
from conjugant.reports.figures.heat_maps import heat_map_fields
from conjugant.reports.figures.parts import metric_axis
from conjugant.reports.figures.summaries import x_fields
from conjugant.reports.figures.summary_parts import default_metric
from conjugant.results.answers import Row
from conjugant.results.metrics import COSTS, METRICS
from conjugant.results.questions import AskCurves, AskProfiles, AskSummary
from conjugant.statistics.curves import CURVE_METRICS
from conjugant.statistics.labels import words
from conjugant_service.analysis import Analysis
from conjugant_service.dashboard.selection import Selection

SUMMARY_METRICS = [f"{cost}_median" for cost in sorted(COSTS, key="evaluations".__ne__)]
SUMMARY_METRICS += ["ert", "solved_rate"]
SUMMARY_METRICS += [f"{name}_mean" for name, metric in METRICS.items() if metric.averaged]
OWN_METRIC = "auto"
SCALES = {"auto": None, "log": True, "linear": False}
# What one chart may take, whatever the size of its sweep.
CURVES_READ, LEAST_CURVES_A_GROUP = 1000, 10
POINTS_DRAWN, LEAST_POINTS, MOST_POINTS = 6000, 40, 300
MOST_RUNS_TO_TARGET = 20_000
NO_CURVE: Row = {"runs": 0, "runs_available": 0, "x": [], "y": [], "low": [], "high": []}


def named(names: Sequence[str]) -> dict[str, str]:
    return {name: words(name) for name in names}


def against_axis(view: Selection) -> Figure:
    metric, fields = _summary_metric(view, by_problem=True), x_fields(view.summary)
    choices = {field: field for field in fields}
    x = view.choose("x", "Against", choices, known=view.unfiltered.settings) if fields else None
    return figures.summary_figure(view.summary, metric, x, _log(view))


def heat_map(view: Selection) -> Figure:
    # Where filters leave too few that vary, a setting with one value makes a single row.
    wanted = (view.here.get("x"), view.here.get("y"), *view.unfiltered.axes)
    spare = [field for field in wanted if field in view.results.settings]
    fields = list(dict.fromkeys([*view.fields, *spare]))[: max(len(view.fields), 2)]
    if len(fields) < 2:
        raise InvalidInput("A heat map needs two settings that vary, and these runs have fewer.")
    summary = view.summary
    if fields != view.fields:
        summary = view.results.ask(Analysis.summary, AskSummary(group_by=fields))
    metric = _summary_metric(view)
    if view.here.get("x") == view.here.get("y"):
        view.forget_earlier("x", "y")

    def side(name: str, title: str, taken: str) -> str:
        free = next(field for field in heat_map_fields(summary) if field != taken)
        return view.choose(name, title, {f: f for f in fields}, free, view.unfiltered.settings)

    x = side("x", "Across", view.here.get("y"))
    return figures.heat_map_figure(summary, x, side("y", "Down", x), metric, _log(view))


def curves(view: Selection) -> Figure:
    recorded = [name for name in CURVE_METRICS if name in METRICS and view.has(f"{name}_mean")]
    metrics = ["error", "loss", *recorded]
    groups, notes = _shown_groups(view)
    options = {
        "metric": view.choose("metric", "Show", named(metrics), known=CURVE_METRICS),
        "x": view.choose("x", "Against", named(["evaluations", "epoch", "seconds"])),
        "center": view.choose("center", "Line", named(["median", "mean"])),
        "max_runs": max(CURVES_READ // len(groups), LEAST_CURVES_A_GROUP),
    }
    log = _log(view)
    question = AskCurves.model_validate(options | _drawn(view, groups))
    answer = view.results.ask(Analysis.curves, question, groups)
    # Groups with no result yet keep their places, so that no panel moves from under a zoom.
    found = {key_of(item, view.fields): item for item in answer["items"]}
    items = [found.get(key_of(group, view.fields), group | NO_CURVE) for group in groups]
    figure = figures.curves_figure({**answer, "items": items}, log)
    # One slow group would squeeze every other panel's curves against its axis.
    return replace(figure, x=replace(figure.x, shared=False), notes=[*figure.notes, *notes])


def profiles(view: Selection) -> Figure:
    cost = view.choose("cost", "Against", named(["evaluations", "epochs", "seconds"]))
    percent = view.number("target", "Solved at % correct")
    if percent is None and not view.has("solved"):
        raise InvalidInput("These runs do not stop on solving. Give a correct rate to reach.")
    if percent is not None and not 0 < percent <= 100:
        raise InvalidInput("must be above 0 and at most 100", "target")
    groups, notes = _shown_groups(view)
    most = max(item["runs"] for item in view.summary["items"]) * len(groups)
    if percent and most > MOST_RUNS_TO_TARGET:
        raise InvalidInput(
            f"A target reads every run's curve, so this page takes up to {MOST_RUNS_TO_TARGET:,}"
            " runs. Filter them, for example by seed."
        )
    options = {"cost": cost, "target": percent and percent / 100} | _drawn(view, groups)
    answer = view.results.ask(Analysis.profiles, AskProfiles.model_validate(options), groups)
    figure = figures.profiles_figure(answer)
    return replace(figure, notes=[*figure.notes, *notes])


def _summary_metric(view: Selection, by_problem: bool = False) -> str | None:
    """None lets each panel show what its own problem is judged by."""
    usual = default_metric(view.summary)
    offered = [name for name in SUMMARY_METRICS if name == usual or view.has(name)]
    titles = {name: metric_axis(name, False).label for name in offered}
    if by_problem:
        titles, usual = {OWN_METRIC: "each problem's own metric"} | titles, OWN_METRIC
    metric = view.choose("metric", "Show", titles, usual, SUMMARY_METRICS)
    return None if metric == OWN_METRIC else metric


def _log(view: Selection) -> bool | None:
    return SCALES[view.choose("scale", "Scale", named(list(SCALES)))]


def _shown_groups(view: Selection) -> tuple[list[Row], list[str]]:
    """The groups that a chart has room for, so that no others' curves are read."""
    facets = facet_by_method(view.summary, view.fields)
    shown = (items[0] for _, series in facets.panels for items in series.values())
    return [{field: item[field] for field in view.fields} for item in shown], facets.notes


def _drawn(view: Selection, groups: list[Row]) -> Row:
    points = min(max(POINTS_DRAWN // len(groups), LEAST_POINTS), MOST_POINTS)
    return {"group_by": view.fields, "points": points}
