"""`conjugant benchmark`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from conjugant.errors import unknown
from conjugant_service.cli.app import client_command
from conjugant_service.cli.output import note, remark
from conjugant_service.cli.queries import show_ranking
from conjugant_service.cli.sweeps import follow, require_finished, submit

if TYPE_CHECKING:
    from conjugant import Client, Sweep

PARTS = {"Whole batch": True, "Mini-batches": False}  # and whether `batch_size` is unset


@client_command("benchmark", trains=True)
def benchmark(
    client: "Client",
    against: Annotated[
        str | None, Option(help="Built-in optimizers, with commas between. By default all.")
    ] = None,
    trials: Annotated[int | None, Option(min=1, help="For each method; by default 32.")] = None,
    seeds: Annotated[int | None, Option(min=2, help="To confirm on; by default 20.")] = None,
    output: Annotated[Path, Option("--output", "-o", dir_okay=False, help="The report.")] = Path(
        "benchmark.html"
    ),
) -> None:
    """Tune your optimizers and the built-in ones alike, rank them, and write the report."""
    from conjugant.reports.suite import suite_spec

    if not output.parent.is_dir():
        raise typer.BadParameter("should be in a folder that exists", param_hint="--output")
    known = {each["name"]: each for each in client.catalog()["optimizers"]}
    own = [name for name, each in known.items() if each["version"]]
    names = [name.strip() for name in against.split(",")] + own if against else list(known)
    for name in set(names) - known.keys():
        raise unknown("optimizer", name, known, "--against")
    if len(set(names)) < 2:
        raise typer.BadParameter("a ranking needs two optimizers", param_hint="--against")
    spec = suite_spec({name: known[name]["takes_batches"] for name in names})
    spec["seeds"], spec["tune"]["trials"] = seeds or spec["seeds"], trials or spec["tune"]["trials"]
    for name in own:
        if not any("usual" in each for each in known[name]["parameters"].values()):
            remark(f"{name} declares no `usual` range, so it alone is not tuned")

    sweep = submit(client, spec)
    follow(client, sweep)
    require_finished(sweep)
    for title, whole in PARTS.items():
        entrants = {name for name in names if whole or known[name]["takes_batches"]}
        if len(entrants) > 1:
            print(f"{title}\n")
            _show_part(sweep, whole, [name for name in own if name in entrants])
            print()
    sweep.report(output)
    remark(f"wrote {output}")


def _show_part(sweep: "Sweep", whole: bool, own: list[str]) -> None:
    from conjugant.statistics.sentences import against_the_rest

    show_ranking(ranking := sweep.ask("rank", batch_size__isnull=whole), "table")
    for name in own:
        print()
        note(against_the_rest(ranking, name))
