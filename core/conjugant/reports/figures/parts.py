"""What the figures of all answers share."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from conjugant.reports.figures.facets import Facets, Style, facet_by_method
from conjugant.reports.figures.model import Axis, Figure, Panel, Series, Values
from conjugant.results.answers import Grouped, Row
from conjugant.results.metrics import METRICS
from conjugant.statistics.labels import FAILURES, failures_text, label, listing, sweeps_text, words

MAX_CATEGORIES = 40
NOTHING = "No finished runs to show."
MOST_GROUPS_NAMED = 4
SHARES = (-0.03, 1.03)  # so that lines along 0 and 1 show
MOST_BANDS = 3  # in a panel; more would hide the lines
MOST_PLAIN_LINES = 3  # more get markers


def faceted_figure(
    title: str,
    x: Axis,
    y: Axis,
    answer: Grouped,
    series: Callable[[Style, list[Row]], Series],
    notes: list[str],
) -> Figure:
    facets = facet_by_method(answer, answer["group_by"])
    panels = [
        Panel(name, [series(style, items) for style, items in members.items()])
        for name, members in facets.panels
    ]
    notes = notes + common_notes(answer, facets) if panels else [NOTHING]
    return Figure(title, x, y, panels, notes, columns=facets.columns)


def styled_series(style: Style, x: Values, *figures: Values) -> Series:
    y, low, high = figures
    line = Series(style.name, x, y, low, high, line=style.line, colour=style.colour)
    return replace(line, marker=style.marker, marks_all=False)


def told_apart(figure: Figure, band: str = "", bands: bool | None = None) -> Figure:
    """Few lines keep their bands and go without markers, and many the other way round."""
    most = max((len(panel.series) for panel in figure.panels), default=0)
    banded = most <= MOST_BANDS if bands is None else bands

    def line(series: Series) -> Series:
        # Among many lines a remark would be illegible, and the notes count the failures too.
        series = (
            replace(series, remarks=()) if most > MOST_PLAIN_LINES else replace(series, marker=None)
        )
        return series if banded else replace(series, low=(), high=())

    panels = [replace(each, series=list(map(line, each.series))) for each in figure.panels]
    notes = list(figure.notes)
    if band and most and (banded or bands is None):
        notes[0] += f" Band: {band}." if banded else f" Bands need {MOST_BANDS} lines or fewer."
    return replace(figure, panels=panels, notes=notes)


def with_failures(series: Series, group: Row) -> Series:
    """A line that says at its end how many of its runs diverged or stalled."""
    if not (text := failures_text(group)) or not len(series.x):
        return series
    return replace(series, remarks=[*[""] * (len(series.x) - 1), text])


def runs_text(items: Sequence[Row]) -> str:
    counts = [item["runs"] for item in items] or [0]
    least, most = min(counts), max(counts)
    span = f"{most}" if least == most else f"{least} to {most}"
    return f"{span} {'run' if most == 1 else 'runs'} a group"


def common_notes(answer: Grouped, facets: Facets) -> list[str]:
    notes = []
    for outcome in FAILURES:
        groups = [
            f"{item[outcome]:,} of {item['runs']:,} runs"
            + (f" ({name})" if (name := label({f: item[f] for f in answer["group_by"]})) else "")
            for item in sorted(answer["items"], key=lambda item: -item.get(outcome, 0))
            if item.get(outcome)
        ]
        if groups:
            notes.append(f"{outcome.capitalize()}: {listing(groups, MOST_GROUPS_NAMED)}.")
    if answer["pooled"]:
        notes.append(f"Groups pool runs that differ in {', '.join(answer['pooled'])}.")
    if len(answer["sweeps"]) > 1:
        notes.append(f"From {sweeps_text(answer['sweeps'])}.")
    return notes + ["Partial: some runs have no result."] * answer["partial"] + facets.notes


def metric_axis(name: str, log: bool) -> Axis:
    """For a metric, or a summary's statistic of one."""
    metric, _, statistic = name.rpartition("_")
    if statistic in ("mean", "median"):
        text = f"{statistic} {words(metric)}"
    else:
        metric, text = name, words(name).replace("error", "mean squared error")
    is_rate = METRICS[metric].is_rate if metric in METRICS else name == "solved_rate"
    return Axis("expected evaluations to a solution" if name == "ert" else text, log, is_rate)
