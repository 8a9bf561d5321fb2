"""Commands that write sweeps as one file, and store such a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from conjugant.text import counted
from conjugant_service.cli.app import Exit, Format, client_command
from conjugant_service.cli.output import note, remark, show_data

if TYPE_CHECKING:
    from conjugant import Client
    from conjugant.client.history import Import

MOST_LINES = 10  # of each kind


@client_command("bundle")
def bundle(
    client: "Client",
    sweep_ids: Annotated[list[int] | None, Argument(metavar="[SWEEP]...")] = None,
    everything: Annotated[bool, Option("--all", help="The whole history, and all tables.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="By default sweep-N.zip.")] = None,
    tables: Annotated[bool, Option(help="Whether uploaded tables' rows are inside.")] = True,
) -> None:
    """Write sweeps as one zip file, with their runs, curves, weights, tables and sources."""
    if bool(sweep_ids) == everything:
        raise typer.BadParameter("name sweeps, or pass --all")
    name = f"sweep-{sweep_ids[0]}" if sweep_ids and len(sweep_ids) == 1 else "sweeps"
    held = client.bundle(output := output or Path(f"{name}.zip"), sweep_ids or None, tables)
    size = f"{output.stat().st_size / 1e6:,.2f} MB"
    remark(f"wrote {output}: {counted(held.sweeps, 'sweep')}, {counted(held.runs, 'run')}, {size}")
    absent = "which were deleted" if tables else "whose column names and scales its networks hold"
    for names, text in (
        (held.tables, "it holds the rows of these tables, which --no-tables leaves out"),
        (held.tables_left_out, f"it lacks the rows of these tables, {absent}"),
        (held.plugins, "it holds the source of these plug-ins"),
        (held.plugins_left_out, "it lacks the source of these plug-ins, which was never stored"),
    ):
        if names:
            remark(f"{text}: {', '.join(names)}")


@client_command("import", trains=True)
def import_bundle(
    client: "Client",
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help="From `conjugant bundle`.")],
    verify: Annotated[bool, Option("--verify", help="Train 20 runs again, and compare.")] = False,
    sample: Annotated[int | None, Option(min=1, help="Verify so many runs instead.")] = None,
    origin: Annotated[str | None, Option(help="Its mark; by default the file's name.")] = None,
    format: Format = "table",
) -> None:
    """Store a bundle's sweeps, all or none. Nothing is overwritten, and no sweep starts."""
    done = client.import_bundle(file, origin, sample or verify)
    if format == "table":
        _show(done, bool(sample or verify))
    else:
        replays = [each.model_dump() for each in done.replays]
        rows = [
            {"id": each.id, "name": each.name, "state": each.state}
            | {"new": each.id in done.record.new_sweeps}
            for each in done.sweeps
        ]
        show_data(format, done.record.model_dump() | {"replays": replays}, rows)
    if done.record.disagreeing or ((sample or verify) and not done.verified):
        raise typer.Exit(Exit.FAILED_RUNS)


def _some(lines: list[str], count: int, what: str) -> list[str]:
    more = [f"and {count - MOST_LINES:,} more {what}"] * (count > MOST_LINES)
    return lines[:MOST_LINES] + more


def _show(done: "Import", verifying: bool) -> None:
    record, new = done.record, set(done.record.new_sweeps)
    lines = [
        f"sweep {each.id}{'' if each.id in new else ', here already'}: {each.name}"
        + f" ({each.state}; `conjugant resume {each.id}` trains the rest)"
        * (each.state == "paused")
        for each in done.sweeps
    ]
    lines = _some(lines, len(lines), "sweeps")
    lines += [
        f"{counted(record.new_results, 'result')} added, {record.known_results:,} here already"
    ]
    lines += [f"added the data set {name}" for name in record.new_datasets] + record.notes
    differing = [f"run {each.run_id} disagrees: {each.message}" for each in record.disagreements]
    lines += _some(differing, record.disagreeing, "disagree")
    lines += ["the results that were here stay as they were"] * bool(differing)
    if verifying:
        lines += [
            f"{counted(count, 'run')} cannot be verified: {why}"
            for why, count in record.unverifiable.items()
        ]
        wrong = [
            f"run {r.run_id} does not match: {r.message}" for r in done.replays if not r.matches
        ]
        lines += _some(wrong, len(wrong), "do not match")
        trained, matched = counted(len(done.replays), "run"), len(done.replays) - len(wrong)
        lines += [f"trained {trained} again, and {matched:,} matched to the last bit"]
        lines += ["later sweeps would reuse its runs; `conjugant delete` removes them"] * bool(
            wrong
        )
    for line in lines:
        note(line, "  ")
