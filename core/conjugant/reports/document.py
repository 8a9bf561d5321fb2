"""Sections of tables and figures, as one HTML file that needs nothing else."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape

from conjugant.reports.figures import Figure, to_plotly
from conjugant.reports.formats import TextTable
from conjugant.results.records import SweepRecord

TEMPLATES = Environment(
    loader=ChoiceLoader(
        [
            PackageLoader("conjugant.reports", each)
            for each in ("templates", "replication/templates")
        ]
    ),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


@dataclass(frozen=True)
class Table:
    title: str
    content: TextTable


def table(
    title: str, header: list[str], rows: list[list[str]], *notes: str, labels: int = 1
) -> Table:
    """The first `labels` columns name the row, and the rest are figures."""
    numeric = [column >= labels for column in range(len(header))]
    return Table(title, TextTable(header, numeric, rows, list(notes)))


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    caveat: str
    tables: list[Table]
    figures: dict[str, Figure]  # by a name fit for a file
    answer: str = field(default="", kw_only=True)


def as_html(
    title: str,
    sections: Sequence[Section],
    sweeps: Sequence[SweepRecord],
    template: str = "document.html",
    **values: Any,
) -> str:
    return TEMPLATES.get_template(template).render(
        values,
        title=title,
        sections=sections,
        sweeps=sweeps,
        charts={name: to_plotly(each) for s in sections for name, each in s.figures.items()},
        plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
        as_json=partial(json.dumps, ensure_ascii=False),
    )
