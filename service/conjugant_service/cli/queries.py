"""Commands that ask the history. None of them starts Ray."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from conjugant.results import questions
from conjugant.results.questions import PlotKind
from conjugant_service.cli.app import (
    Filters,
    Format,
    GroupBy,
    OfSweep,
    SweepId,
    client_command,
    query_of,
)
from conjugant_service.cli.output import note, remark, show_data, show_table

if TYPE_CHECKING:
    from conjugant import Client
    from conjugant.results.answers import Ranking, Summary

OrderBy = Annotated[str | None, Option(help="A field; -epochs is falling order.")]
Cost = Annotated[questions.Cost, Option(help="What the table counts.")]
Over = Annotated[str | None, Option(help="The fields that make a method; by default optimizer.")]
SideA = Annotated[str | None, Option("--a", help="A side of a comparison, such as optimizer=scg.")]
SideB = Annotated[str | None, Option("--b", help="The other side.")]
Limits = Annotated[str | None, Option(metavar="LOW,HIGH", help="Either end may be left out.")]
Scale = Annotated[questions.Scale | None, Option(help="By default, the figure chooses.")]
TABLE_ROWS = 50


@client_command("runs")
def runs(
    client: "Client",
    filters: Filters = None,
    sweep: OfSweep = None,
    order_by: OrderBy = None,
    limit: Annotated[int | None, Option(min=1, help="By default 50 in a table, else all.")] = None,
    format: Format = "table",
) -> None:
    """List runs."""
    from conjugant.spec.config import flatten

    query = query_of(filters, sweep=sweep, order_by=order_by)
    if format == "csv" and limit is None:
        sys.stdout.buffer.writelines(client.stream("runs", "csv", **query))
    elif format != "table":
        found = list(client.iter_runs(limit, **query))
        flat = [run | flatten(run["config"]) for run in found] if format == "csv" else []
        show_data(format, found, [{k: v for k, v in run.items() if k != "config"} for run in flat])
    else:
        shown = limit or TABLE_ROWS
        found = list(client.iter_runs(shown + 1, **query))
        _show_runs(found[:shown], order_by)
        if len(found) > shown:
            remark("there are more; raise --limit")


def _show_runs(found: list[dict[str, Any]], order: str | None) -> None:
    from conjugant.reports.formats import TextTable, run_columns

    if not found:
        remark("no runs match")
        return
    columns = run_columns(found, order)
    rows = [list(row) for row in zip(*(each.texts for each in columns), strict=True)]
    show_table(TextTable([c.heading for c in columns], [c.is_number for c in columns], rows, []))
    for message, run_id in {run["message"]: run["id"] for run in found if run["message"]}.items():
        note(f"run {run_id}: {message}")


def show_summary(
    answer: "Summary", format: str, cost: str = "evaluations", wide: bool = False
) -> None:
    from conjugant.reports.formats import summary_table

    if format != "table":
        show_data(format, answer, answer["items"])
    elif answer["items"]:
        show_table(summary_table(answer, cost, wide))
    else:
        remark("no runs match")


@client_command("summary")
def summary(
    client: "Client",
    filters: Filters = None,
    sweep: OfSweep = None,
    group_by: GroupBy = None,
    cost: Cost = "evaluations",
    wide: Annotated[bool, Option("--wide", help="More figures than 80 columns hold.")] = False,
    format: Format = "table",
) -> None:
    """Solved rates, costs and correct rates for each group of runs."""
    answer = client.ask("summary", **query_of(filters, sweep=sweep, group_by=group_by))
    show_summary(answer, format, cost, wide)


@client_command("compare")
def compare(
    client: "Client",
    a: Annotated[str, Argument(help="Such as optimizer=scg.")],
    b: Annotated[str, Argument(help="Such as optimizer=quickprop,optimizer.epsilon=2.")],
    filters: Filters = None,
    sweep: OfSweep = None,
    metric: Annotated[str | None, Option(help="By default, each cell's own.")] = None,
    format: Format = "table",
) -> None:
    """A against B, paired by seed and by all other settings."""
    from conjugant.reports.formats import comparison_table

    answer = client.ask("compare", a=a, b=b, **query_of(filters, sweep=sweep, metric=metric))
    if format == "table":
        note(answer["headline"])
        show_table(comparison_table(answer))
    else:
        show_data(format, answer, answer["items"])


def show_ranking(answer: "Ranking", format: str) -> None:
    from conjugant.reports.formats import problems_table, ranking_table

    if format != "table":
        show_data(format, answer, answer["items"])
        return
    show_table(problems_table(answer))
    print()
    show_table(ranking_table(answer))


@client_command("rank")
def rank(
    client: "Client",
    filters: Filters = None,
    sweep: OfSweep = None,
    over: Over = None,
    metric: Annotated[str | None, Option(help="By default, each problem's own.")] = None,
    format: Format = "table",
) -> None:
    """Rank methods over many problems."""
    show_ranking(
        client.ask("rank", **query_of(filters, sweep=sweep, over=over, metric=metric)), format
    )


@client_command("tuning")
def tuning(
    client: "Client", filters: Filters = None, sweep: OfSweep = None, format: Format = "table"
) -> None:
    """Each tuned method's winning values. CSV has every trial."""
    from conjugant.client.rows import trial_rows
    from conjugant.reports.formats import tuning_table

    query = query_of(filters, sweep=sweep)
    if format == "csv":
        show_data(format, None, trial_rows(client.ask("tuning", **query)))
    elif format == "json":
        show_data(format, client.ask("tuning", **query), [])
    elif (answer := client.ask("tuning", **query))["items"]:
        show_table(tuning_table(answer))
    else:
        remark("no tuned sweep matches; `tune=32` in a spec makes one")


@client_command("report")
def report(
    client: "Client",
    sweep_id: SweepId,
    output: Annotated[
        Path | None, Option("--output", "-o", help="By default sweep-N.html.")
    ] = None,
) -> None:
    """Write a sweep's verdict, ranking, tables, curves and spec as one HTML file."""
    client.sweep(sweep_id).report(output := output or Path(f"sweep-{sweep_id}.html"))
    remark(f"wrote {output}")


@client_command("export")
def export(
    client: "Client",
    filters: Filters = None,
    sweep: OfSweep = None,
    what: Annotated[
        Literal["runs", "curves", "summary", "comparison", "ranking", "tuning"], Option()
    ] = "runs",
    output: Annotated[Path | None, Option("--output", "-o", help="By default, stdout.")] = None,
    format: Annotated[
        Literal["csv", "jsonl", "parquet", "markdown", "latex"] | None,
        Option("--format", "-f", help="By default that of the file's ending, or CSV."),
    ] = None,
    group_by: GroupBy = None,
    order_by: OrderBy = None,
    cost: Annotated[questions.Cost | None, Option(help="What a typeset summary counts.")] = None,
    a: SideA = None,
    b: SideB = None,
    metric: Annotated[str | None, Option(help="Of a comparison or a ranking.")] = None,
    over: Over = None,
) -> None:
    """Write runs or curves to a file, or a table of results, also as Markdown or LaTeX."""
    options = {"group_by": group_by, "order_by": order_by, "cost": cost, "metric": metric}
    query = query_of(filters, sweep=sweep, a=a, b=b, over=over, **options)
    if output:
        client.export(output, what, format, **query)
        remark(f"wrote {output}")
    else:
        sys.stdout.buffer.writelines(client.stream(what, format or "csv", **query))


@client_command("plot")
def plot(
    client: "Client",
    filters: Filters = None,
    sweep: OfSweep = None,
    kind: Annotated[PlotKind, Option()] = "curves",
    output: Annotated[Path | None, Option("--output", "-o", help="A .pdf, .svg or .png.")] = None,
    metric: Annotated[str | None, Option(help="What is shown, or compared by.")] = None,
    x: Annotated[str | None, Option(help="A cost for curves; else a setting.")] = None,
    y: Annotated[str | None, Option(help="The setting down a heat map.")] = None,
    center: Annotated[Literal["mean", "median"] | None, Option(help="Of curves.")] = None,
    cost: Annotated[questions.Cost | None, Option(help="Of profiles.")] = None,
    target: Annotated[float | None, Option(help="The correct rate that profiles count.")] = None,
    group_by: GroupBy = None,
    over: Over = None,
    a: SideA = None,
    b: SideB = None,
    bands: Annotated[bool | None, Option(help="By default, up to three lines have them.")] = None,
    xlim: Limits = None,
    ylim: Limits = None,
    xscale: Scale = None,
    yscale: Scale = None,
) -> None:
    """Draw curves, profiles, a summary, a comparison, a ranking or tuning, fit for a paper."""
    options = {"metric": metric, "x": x, "y": y, "center": center, "cost": cost, "target": target}
    query = query_of(filters, sweep=sweep, group_by=group_by, over=over, a=a, b=b, **options)
    query |= {"xlim": _ends(xlim), "ylim": _ends(ylim), "xscale": xscale, "yscale": yscale}
    client.plot(output := output or Path(f"{kind}.pdf"), kind, bands=bands, **query)
    remark(f"wrote {output}")


def _ends(limits: str | None) -> list[str | None] | None:
    return None if limits is None else [end.strip() or None for end in limits.split(",")]
