"""Templates, and the wording of the values in them."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from conjugant.reports.figures import Figure, colour_of, to_plotly
from conjugant.reports.figures.layout import notes
from conjugant.results.metrics import METRICS
from conjugant.results.records import SweepRecord
from conjugant.statistics.labels import metric_value_text, number_text, value_text, words
from conjugant.text import counted
from conjugant.waiting import duration
from conjugant_service.dashboard.address import Address
from conjugant_service.dashboard.assets import asset_url, map_style_id
from conjugant_service.dashboard.framing import zoomed


@dataclass(frozen=True)
class Page:
    """One stretch of a list."""

    items: list[Any]
    number: int
    last: int
    start: int
    total: int

    @classmethod
    def of(cls, items: list[Any], number: int, size: int) -> "Page":
        last = max(1, -(-len(items) // size))
        start = (min(number, last) - 1) * size
        return cls(items[start : start + size], min(number, last), last, start, len(items))


def age(timestamp: str) -> str:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(timestamp)).total_seconds()
    if seconds < 90:
        return "just now"
    return f"{duration(seconds)} ago" if seconds < 7 * 86400 else timestamp[:10]


def figure_text(value: float | None) -> str:
    return f"{value:,}" if isinstance(value, int) else number_text(value)


def chart_attribute(figure: Figure, columns: int | None) -> Markup:
    """For a single-quoted attribute, in which JSON's own quotes can stay as they are."""
    drawn = json.dumps(to_plotly(figure, columns, captioned=False), separators=(",", ":"))
    return Markup(drawn.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;"))


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"asset": asset_url, "map_style_id": map_style_id, "Address": Address}
TEMPLATES.globals["metrics"] = METRICS
TEMPLATES.filters |= {
    "age": age,
    "chart": chart_attribute,
    "colour": colour_of,
    "counted": counted,
    "duration": duration,
    "figure": figure_text,
    "notes": notes,
    "showing": metric_value_text,
    "value": value_text,
    "words": words,
    "zoomed": zoomed,
    "work": lambda sweep: SweepRecord(**sweep).work,
}


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    shared = {
        "path": request.scope["path"],
        "here": Address.of(request),
        "has_token": request.app.state.context.settings.token is not None,
        # How many panels of a chart fit side by side, which the page's script knows.
        "columns": {"1": 1, "2": 2}.get(request.headers.get("x-chart-columns", "")),
    }
    page = TEMPLATES.get_template(f"{template}.html").render(shared | values)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
