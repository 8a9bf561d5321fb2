"""A sweep's report, from the same answers as its pages."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from conjugant.errors import InvalidInput
from conjugant.reports import figures, formats
from conjugant.reports.document import Section, Table, as_html, table
from conjugant.reports.figures.facets import facet_by_method
from conjugant.reports.formats import TextTable
from conjugant.results.answers import Summary
from conjugant.results.questions import (
    AskComparison,
    AskCurves,
    AskProfiles,
    AskRanking,
    AskSummary,
    AskTuning,
)
from conjugant.results.records import SweepRecord
from conjugant.statistics.across import can_tell
from conjugant.statistics.labels import side_text, value_text
from conjugant.statistics.standings import method_fields
from conjugant.statistics.versions import VERSION_FIELDS
from conjugant.text import counted
from conjugant_service.analysis import TRIALS, Analysis
from conjugant_service.storage import runs, sweeps
from conjugant_service.storage.database import Database

MOST_ROWS = 500
CURVE_POINTS, CURVES_A_GROUP = 120, 20


def sweep_report(database: Database, sweep_id: int) -> str:
    sweep, own = SweepRecord(**sweeps.get(database, sweep_id)), ("sweep", str(sweep_id))
    analysis, sections = Analysis.of(database, [own]), list[Section]()
    if analysis.table.finished.any():
        summary = analysis.summary(AskSummary())
        for title, part in _contests(database, analysis, own).items():
            its = summary if part is analysis else part.summary(AskSummary())
            sections += (_titled(each, title) for each in _verdicts(part, its))
        sections.append(_results(analysis, summary))
    if sweep.tuning:
        sections.append(_tuning(Analysis.of(database, [own, TRIALS])))
    trials = f", after {sweep.tuning.finished:,} to tune them" if sweep.tuning else ""
    introduction = (
        f"Sweep {sweep.id}, of {sweep.created_at[:10]}, is {sweep.state}. It has results of"
        f" {sweep.counts.finished:,} of its {counted(sweep.counts.total, 'run')}{trials}."
    )
    versions = _versions(analysis, runs.platforms_of(database, sweep_id))
    return as_html(sweep.name, sections, [sweep], introduction=introduction, versions=versions)


def _contests(database: Database, analysis: Analysis, own: tuple[str, str]) -> dict[str, Analysis]:
    """Mini-batches are ranked apart where only some of the optimizers take them."""
    whole, batched = (
        {each["optimizer"] for each in analysis.table.configs if bool(each["batch_size"]) is split}
        for split in (False, True)
    )
    if not batched < whole or len(batched) < 2:
        return {"": analysis}
    return {
        title: Analysis.of(database, [own, ("batch_size__isnull", unset)])
        for title, unset in (("Whole batch", "true"), ("Mini-batches", "false"))
    }


def _titled(section: Section, part: str) -> Section:
    if not part:
        return section
    drawn = {f"{part.lower().replace(' ', '-')}-{name}": f for name, f in section.figures.items()}
    return replace(section, title=f"{part}: {section.title}", figures=drawn)


def _verdicts(analysis: Analysis, summary: Summary) -> list[Section]:
    """With enough problems for a ranking to tell, it comes first."""
    sections = list(_duel_and_ranking(analysis, summary))
    problems = {(each["dataset"], each["dimension"]) for each in analysis.table.configs}
    return sections[::-1] if can_tell(len(problems)) else sections


def _duel_and_ranking(analysis: Analysis, summary: Summary) -> Iterator[Section]:
    """A sweep of one method has neither, and one whose methods cannot be paired says so."""
    over = method_fields(summary["group_by"])
    leaders = analysis.leaders(over) if over else []
    if len(leaders) < 2:
        return
    a, b = (side_text(method) for method, _ in leaders[:2])
    with suppress(InvalidInput):
        answer = analysis.compare(AskComparison(a=[a], b=[b]))
        cells = formats.comparison_table(answer)
        picked = (
            f"These are the two leaders of {len(leaders)} methods, picked on the same seeds, so a"
            " lead may shrink on fresh ones."
        )
        yield Section(
            answer["headline"],
            answer["sentence"],
            picked if len(leaders) > 2 else "",
            [_bounded("Cell by cell", replace(cells, notes=cells.notes[1:]))],
            {"comparison": figures.comparison_figure(answer)},
        )
    try:
        ranking = analysis.rank(AskRanking(over=over))
    except InvalidInput as refusal:
        yield Section("Ranking", f"There is none: {refusal}.", "", [], {})
        return
    ranks = formats.ranking_table(ranking)
    tables = [
        Table("Mean ranks", replace(ranks, notes=ranks.notes[1:])),
        _bounded("Methods by problems", formats.problems_table(ranking)),
    ]
    drawn = {
        "critical-difference": figures.critical_difference_figure(ranking),
        "performance-profiles": figures.performance_figure(ranking),
    }
    yield Section("Ranking", "", "", tables, drawn, answer=ranking["sentence"])


def _results(analysis: Analysis, summary: Summary) -> Section:
    fields = summary["group_by"]
    facets = facet_by_method(summary, fields)
    shown = analysis.within(
        [items[0] for _, own in facets.panels for items in own.values()], fields
    )
    curves = AskCurves(
        group_by=fields,
        x="evaluations",
        center="median",
        points=CURVE_POINTS,
        max_runs=CURVES_A_GROUP,
    )
    drawn = {"curves": figures.curves_figure(shown.curves(curves))}
    if (shown.table.timed & shown.table.finished).any():
        profiles = shown.profiles(AskProfiles(group_by=fields, points=CURVE_POINTS))
        drawn["profiles"] = figures.profiles_figure(profiles)
    for name, figure in drawn.items():
        drawn[name] = replace(figure, notes=[*figure.notes, *facets.notes])
    whole = formats.summary_table(summary, "evaluations", wide=True)
    return Section("Results", "", "", [_bounded("Summary", whole)], drawn)


def _tuning(trials: Analysis) -> Section:
    answer = trials.tuning(AskTuning())
    return Section(
        "Tuning",
        "Each method's trials trained on seeds of their own. Only the winner's runs on the sweep's"
        " seeds count in the results above.",
        "",
        [_bounded("Winners", formats.tuning_table(answer))],
        {
            "sensitivity": figures.sensitivity_figure(answer),
            "expected-best": figures.expected_best_figure(answer),
        },
    )


def _bounded(title: str, content: TextTable) -> Table:
    cut = [f"The first {MOST_ROWS} of {len(content.rows):,} rows; `conjugant export` has all."]
    notes = content.notes + cut * (len(content.rows) > MOST_ROWS)
    return Table(title, replace(content, rows=content.rows[:MOST_ROWS], notes=notes))


def _versions(analysis: Analysis, platforms: list[dict[str, str]]) -> TextTable:
    rows = {
        (
            f"{config.get(field.rpartition('.')[0], '')} {field.rpartition('.')[2]}".strip(),
            value_text(config[field]),
        )
        for config in analysis.table.configs
        for field in VERSION_FIELDS
        if field in config
    }
    # The name of a machine is nobody's business, and no result depends on it.
    rows |= {(key, text) for each in platforms for key, text in each.items() if key != "host"}
    return table("", ["part", "version"], [list(row) for row in sorted(rows)], labels=2).content
