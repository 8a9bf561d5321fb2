"""Commands that start and control sweeps."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from conjugant.text import counted
from conjugant_service.cli.app import Exit, Filters, Format, SweepId, client_command, query_of
from conjugant_service.cli.output import printable, remark, show_data, show_rows
from conjugant_service.cli.queries import show_summary

if TYPE_CHECKING:
    from conjugant import Client, Sweep


@client_command("run", trains=True)
def run(
    client: "Client",
    words: Annotated[
        list[str],
        Argument(metavar="[SPEC] [KEY=VALUE]...", help="A spec file, keys to set, or both."),
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Count the runs, and start none.")] = False,
    detach: Annotated[bool, Option("--detach", help="Queue it, and do not wait.")] = False,
    format: Format = "table",
) -> None:
    """Run a sweep and print its summary.

    For example: conjugant run dimension=8,12 optimizer=scg,quickprop seeds=20
    """
    from conjugant.spec.reading import read_assignments, read_spec_file

    has_file = "=" not in words[0] or Path(words[0]).suffix in (".yaml", ".yml", ".json")
    spec = read_spec_file(Path(words[0])) if has_file else {}
    spec |= read_assignments(words[has_file:])
    if dry_run:
        counts = client.dry_run(spec).model_dump()
        if format == "table":
            print(f"{counts['total']:,} runs, {counts['reused']:,} reused")
        else:
            show_data(format, {"counts": counts}, [counts])
        return
    sweep = submit(client, spec)
    if detach:
        print(sweep.id)
        _say_who_trains(client, sweep)
    else:
        follow(client, sweep)
        report(sweep, format)


def submit(client: "Client", spec: dict[str, Any]) -> "Sweep":
    """Store a sweep, and say how much of it is done already."""
    # A sweep counts its winners' runs only once all its trials have ended; a dry run knows sooner.
    foreseen = client.dry_run(spec).reused if spec.get("tune") else 0
    sweep = client.submit(spec, start=False)
    work, trials = sweep.record.work, sweep.record.tuning
    for_tuning = f" ({trials.total:,} for tuning)" if trials else ""
    runs = counted(work.total, "run")
    begun = "; those that had begun go on" if sweep.record.long_runs else ""
    reused = max(work.reused, foreseen)
    remark(f"sweep {sweep.id}: {runs}{for_tuning}, {reused:,} reused{begun}")
    return sweep


def follow(client: "Client", sweep: "Sweep", others: Sequence["Sweep"] = ()) -> None:
    """Wait for a sweep. Ctrl-C leaves it and `others` running on a server, or pauses them."""
    try:
        sweep.wait()
    except KeyboardInterrupt:
        # All are paused before anything is said, since the terminal may be gone.
        for each in [s.pause() if client.is_local else s for s in dict.fromkeys((sweep, *others))]:
            if each.state == "paused":
                how = f"`conjugant watch {each.id}` or the same command"
                remark(f"sweep {each.id} is paused; {how} goes on where it stopped")
            elif each.is_active:
                remark(f"sweep {each.id} goes on; `conjugant watch {each.id}` follows it")
        raise typer.Exit(Exit.INTERRUPTED) from None


def report(sweep: "Sweep", format: str) -> None:
    if sweep.record.notice:
        remark(f"sweep {sweep.id}: {sweep.record.notice}")
    show_summary(sweep.ask("summary"), format)
    require_finished(sweep)


def require_finished(sweep: "Sweep") -> None:
    count, stage = sweep.record.work.failed, "confirming" if sweep.counts.failed else "tuning"
    for failed in sweep.iter_runs(limit=1, status="failed", stage=stage) if count else ():
        remark(f"{count:,} failed; run {failed['id']}: {failed['message']}")
    if sweep.state != "finished":
        remark(f"sweep {sweep.id} is {sweep.state}")
        raise typer.Exit(Exit.FAILED_RUNS)


@client_command("watch", trains=True)
def watch(client: "Client", sweep_id: SweepId, format: Format = "table") -> None:
    """Follow a sweep to its end and print its summary. A local one is trained meanwhile."""
    sweep = client.sweep(sweep_id)
    if client.is_local and sweep.state == "paused":
        sweep.resume()
    follow(client, sweep)
    report(sweep, format)


@client_command("sweeps")
def sweeps(
    client: "Client",
    filters: Filters = None,
    search: Annotated[
        str | None, Option(help="Words of its name, note or tags, or its number.")
    ] = None,
    limit: Annotated[int, Option(min=1)] = 50,
    format: Format = "table",
) -> None:
    """List sweeps, the newest first.

    Filter by id, name, note, tag, origin, state and created_at, and by the settings that a sweep
    holds: conjugant sweeps tag=paper optimizer=muon
    """
    found = [sweep.record for sweep in client.sweeps(limit, **query_of(filters, search=search))]
    records = [record.model_dump() for record in found]
    rows: list[dict[str, Any]] = [
        {key: r[key] for key in ("id", "name", "state", "created_at")}
        | dict(record.work)
        | {"tags": ", ".join(record.tags), "note": record.note, "origin": record.origin}
        for r, record in zip(records, found, strict=True)
    ]
    if format != "table":
        show_data(format, records, rows)
        return
    brief = [
        {"id": row["id"], "name": row["name"], "tags": row["tags"] or None}
        | {key: row[key] for key in ("state", "finished", "total")}
        | {
            "failed": row["failed"] or None,
            "created (UTC)": row["created_at"][:16].replace("T", " "),
        }
        for row in rows
    ]
    show_rows(brief, "no sweeps")


@client_command("edit")
def edit(
    client: "Client",
    sweep_id: SweepId,
    name: Annotated[str | None, Option(help="Its new name.")] = None,
    note: Annotated[str | None, Option(help="Its new note; an empty one removes it.")] = None,
    tags: Annotated[str | None, Option(help="All of its tags, with commas between.")] = None,
    tag: Annotated[list[str] | None, Option(help="A tag to add.")] = None,
    untag: Annotated[list[str] | None, Option(help="A tag to remove.")] = None,
) -> None:
    """Set a sweep's name, note and tags, and show them."""
    from conjugant.spec.labels import check_tags

    sweep, kept = client.sweep(sweep_id), None
    if tags is not None or tag or untag:
        wanted = check_tags([*(sweep.tags if tags is None else [tags]), *(tag or [])], "tags")
        dropped = {each.casefold() for each in check_tags(untag or [], "untag")}
        kept = [each for each in wanted if each.casefold() not in dropped]
    sweep.edit(name, note, kept)
    lines = [f"sweep {sweep.id}: {sweep.name}"]
    lines += [f"tags: {', '.join(sweep.tags)}"] * bool(sweep.tags)
    lines += [f"imported from: {sweep.record.origin}"] * bool(sweep.record.origin)
    print("\n".join(map(printable, [*lines, *sweep.note.splitlines()])))


def _say_who_trains(client: "Client", sweep: "Sweep") -> None:
    if client.is_local and sweep.is_active and sweep.record.waiting_for:
        remark(f"`conjugant watch {sweep.id}` trains it here")


def _control(action: str) -> Callable[..., None]:
    def control(client: "Client", sweep_id: SweepId) -> None:
        sweep = getattr(client.sweep(sweep_id), action)()
        done = f"{sweep.record.work.finished:,} of {sweep.record.work.total:,} runs finished"
        remark(f"sweep {sweep.id} is {sweep.state}: {done}")
        _say_who_trains(client, sweep)

    return control


for _action, _about in {
    "pause": "Free a sweep's cores. Runs that have begun are saved.",
    "resume": "Go on with a paused or cancelled sweep.",
    "cancel": "Stop a sweep. Its finished runs are kept.",
    "retry": "Queue a sweep's failed runs again.",
}.items():
    _command = _control(_action)
    _command.__doc__ = _about
    client_command(_action)(_command)


@client_command("delete")
def delete(
    client: "Client",
    sweep_ids: Annotated[list[int] | None, Argument(metavar="[SWEEP]...")] = None,
    reclaim: Annotated[bool, Option("--reclaim", help="Then shrink the database.")] = False,
) -> None:
    """Delete sweeps, and the runs that no other sweep shares."""
    if not sweep_ids and not reclaim:
        raise typer.BadParameter("name a sweep, or pass --reclaim")
    for sweep in [client.sweep(sweep_id) for sweep_id in sweep_ids or []]:
        sweep.delete()
        remark(f"deleted sweep {sweep.id}")
    if reclaim:
        client.reclaim()
