"""The figure of a summary's metric over two settings."""

from conjugant.errors import InvalidInput
from conjugant.reports.figures.facets import facet
from conjugant.reports.figures.model import Figure, HeatMap, Panel
from conjugant.reports.figures.parts import (
    common_notes,
)
from conjugant.reports.figures.summary_parts import (
    category_axis,
    check_field,
    default_metric,
    follows,
    metric_notes,
    value_axis,
    values_of,
)
from conjugant.results.answers import Row, Summary
from conjugant.statistics.labels import (
    distinct,
    failures_text,
    number_text,
)


def heat_map_fields(answer: Summary) -> list[str]:
    """The grouping fields, those with the most values first."""
    return sorted(answer["group_by"], key=lambda field: -len(distinct(answer["items"], field)))


def heat_map_figure(
    answer: Summary,
    x: str | None = None,
    y: str | None = None,
    metric: str | None = None,
    log: bool | None = None,
) -> Figure:
    """A figure of `summarize` over two grouping fields, with one panel for each of the rest."""
    metric = metric or default_metric(answer)
    notes = metric_notes(answer, answer["items"], metric)
    free = (field for field in heat_map_fields(answer) if field not in (x, y))
    x, y = x or next(free, None), y or next(free, None)
    if x is None or y is None:
        raise InvalidInput("A heat map needs two settings that vary, and these runs have fewer.")
    check_field(answer, x, "x")
    check_field(answer, y, "y")
    if x == y:
        raise InvalidInput("a heat map needs two different fields", "y")
    x_axis, across = category_axis(x, values_of(answer["items"], x), notes)
    y_axis, down = category_axis(y, values_of(answer["items"], y), notes)
    rest = [field for field in answer["group_by"] if not follows(answer["items"], field, [x, y])]
    facets = facet(answer, rest, [])
    panels = []
    for title, members in facets.panels:
        cells = {(item[y], item[x]): item for items in members.values() for item in items}
        rows = [[cells.get((row, column), {}) for column in across] for row in down]
        values = [[item.get(metric) for item in row] for row in rows]
        remarks = [[_cell_remark(item, metric) for item in row] for row in rows]
        panels.append(Panel(title, heat_map=HeatMap(values, remarks)))
    z = value_axis(answer["items"], metric, log)
    notes += common_notes(answer, facets)
    return Figure(z.label.capitalize(), x_axis, y_axis, panels, notes, z, facets.columns)


def _cell_remark(item: Row, metric: str) -> str:
    above = item.get(f"{metric}_above")
    return ", ".join(filter(None, (above and f"> {number_text(above)}", failures_text(item))))
