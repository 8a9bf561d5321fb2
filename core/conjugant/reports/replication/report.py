"""The report: one HTML file that needs nothing else, or Markdown with its figures beside it."""

from collections.abc import Sequence
from pathlib import Path

from conjugant.client.handles import Sweep
from conjugant.reports import figures
from conjugant.reports.document import TEMPLATES, Table, as_html, table
from conjugant.reports.formats import write_table
from conjugant.reports.replication.findings import Experiment


def claims_table(sections: Sequence[Experiment]) -> Table:
    claims = [claim for section in sections for claim in section.claims]
    rows = [[claim.text, claim.verdict, claim.rule, claim.measured] for claim in claims]
    return table("Claims", ["claim", "verdict", "it holds if", "measured"], rows, labels=4)


def write_report(path: Path, sections: Sequence[Experiment], sweeps: Sequence[Sweep]) -> None:
    claims = claims_table(sections).content
    if path.suffix == ".md":
        folder = path.with_suffix("")
        folder.mkdir(exist_ok=True)
        for name, figure in (each for section in sections for each in section.figures.items()):
            figures.save(figure, folder / f"{name}.png")
        text = TEMPLATES.get_template("report.md").render(
            sections=sections, claims=claims, folder=folder.name, write=write_table
        )
    else:
        records = [sweep.record for sweep in sweeps]
        title = "Which published claims hold?"
        text = as_html(title, sections, records, "report.html", claims=claims)
    path.write_text(text, "utf-8")
