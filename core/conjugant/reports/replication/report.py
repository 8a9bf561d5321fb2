"""The report: one HTML file that needs nothing else, or Markdown with its figures beside it."""

import json
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from conjugant.client.handles import Sweep
from conjugant.reports import figures
from conjugant.reports.formats import write_table
from conjugant.reports.replication.findings import Section, Table, table


def claims_table(sections: Sequence[Section]) -> Table:
    claims = [claim for section in sections for claim in section.claims]
    rows = [[claim.text, claim.verdict, claim.rule, claim.measured] for claim in claims]
    return table("Claims", ["claim", "verdict", "it holds if", "measured"], rows, labels=4)


def write_report(path: Path, sections: Sequence[Section], sweeps: Sequence[Sweep]) -> None:
    templates = Environment(
        loader=PackageLoader("conjugant.reports.replication"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    common = {"sections": sections, "sweeps": sweeps, "claims": claims_table(sections).content}
    drawn = {name: figure for section in sections for name, figure in section.figures.items()}
    if path.suffix == ".md":
        folder = path.with_suffix("")
        folder.mkdir(exist_ok=True)
        for name, figure in drawn.items():
            figures.save(figure, folder / f"{name}.png")
        text = templates.get_template("report.md").render(
            common, folder=folder.name, write=write_table
        )
    else:
        text = templates.get_template("report.html").render(
            common,
            charts={name: figures.to_plotly(figure) for name, figure in drawn.items()},
            plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
            as_json=json.dumps,
        )
    path.write_text(text, "utf-8")
