"""`conjugant replicate`."""

import importlib
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer
from typer import Argument, Option

from conjugant.reports.replication import SPECS
from conjugant_service.cli.app import client_command
from conjugant_service.cli.output import note, remark, show_table
from conjugant_service.cli.sweeps import follow, require_finished

if TYPE_CHECKING:
    from conjugant import Client, Sweep
    from conjugant.reports.replication.findings import Experiment as Findings

Experiment = Literal["epochs", "generalization", "linear", "modern"]


@client_command("replicate", trains=True)
def replicate(
    client: "Client",
    experiment: Annotated[Experiment | None, Argument(help="By default, all of them.")] = None,
    seeds: Annotated[int | None, Option(min=1, help="For each cell; by default 20 to 200.")] = None,
    output: Annotated[
        Path, Option("--output", "-o", dir_okay=False, help="The report: .html or .md.")
    ] = Path("replication.html"),
    specs: Annotated[
        Path | None, Option(help="Only copy the spec files to this new folder.")
    ] = None,
) -> None:
    """Run the published experiments, and report which claims hold."""
    if specs:
        remark(f"copied the specs to {shutil.copytree(SPECS, specs)}")
        return
    if output.suffix not in (".html", ".md") or not output.parent.is_dir():
        message = "should end in .html or .md, in a folder that exists"
        raise typer.BadParameter(message, param_hint="--output")
    from conjugant.reports.replication.lab import Lab
    from conjugant.reports.replication.report import write_report

    def wait(sweep: "Sweep") -> None:
        if sweep.is_active:
            remark(f"sweep {sweep.id}: {sweep.name}")
        follow(client, sweep, others=lab.sweeps)
        require_finished(sweep)

    lab, sections = Lab(client, seeds, wait), []
    for name in [experiment] if experiment else get_args(Experiment):
        sections.append(importlib.import_module(f"conjugant.reports.replication.{name}").run(lab))
        _show(sections[-1])
    write_report(output, sections, lab.sweeps)
    remark(f"wrote {output}")


def _show(section: "Findings") -> None:
    print(f"\n{section.title}\n{'═' * len(section.title)}")
    note(section.about)
    note(f"Reconstructed: {section.caveat}")
    for table in section.tables:
        print(f"\n{table.title}\n")
        show_table(table.content)
    print()
    for claim in section.claims:
        note(
            f"{claim.verdict.upper()}: {claim.text}. It holds if {claim.rule}: {claim.measured}.",
            "  ",
        )
    if section.answer:
        note(section.answer)
