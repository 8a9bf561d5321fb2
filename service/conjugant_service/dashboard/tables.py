"""A sweep's summary as tables of bounded size, in the words of `conjugant.formats`."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from conjugant.reports.figures.facets import key_of
from conjugant.reports.formats import TextTable, summary_table
from conjugant.reports.text_table import BEST
from conjugant.results.answers import Row
from conjugant.results.metrics import COSTS
from conjugant.statistics.labels import MAIN_FAMILIES, failures_text, rate_text, value_text
from conjugant_service.dashboard.address import Address
from conjugant_service.dashboard.charts import named
from conjugant_service.dashboard.rendering import Page
from conjugant_service.dashboard.selection import Selection, in_order, name_of

PAGE_ROWS = 100
MOST_ROWS, MOST_COLUMNS, LEADING_ROWS = 24, 8, 10  # on the overview


@dataclass(frozen=True)
class Listing:
    """One row a group, with the filters that find its runs."""

    table: TextTable
    page: Page
    links: list[Address]


@dataclass(frozen=True)
class Entry:
    text: str
    solved: str  # such as 7/10, unless all did
    failures: str
    best: bool
    link: Address


@dataclass(frozen=True)
class Crossing:
    """Methods across and problems down, as the papers set their results out."""

    title: str
    row_fields: list[str]
    columns: list[list[str]]  # each heading's lines
    coloured: bool  # whether those begin with a method's name
    rows: list[tuple[list[str], list[Entry | None]]]
    notes: list[str]


def listing(view: Selection) -> Listing:
    cost = view.choose("cost", "Cost", named(list(COSTS)), "evaluations")
    order = view.choose("sort", "Order", {"settings": "by settings", "best": "best first"})
    items = _best_first(view) if order == "best" else view.summary["items"]
    return _listing(view, Page.of(items, view.here.page, PAGE_ROWS), cost)


def leading(view: Selection) -> Listing:
    return _listing(view, Page.of(_best_first(view), 1, LEADING_ROWS))


def _best_first(view: Selection) -> list[Row]:
    return sorted(view.summary["items"], key=lambda item: (item["place"] is None, item["place"]))


def _listing(view: Selection, page: Page, cost: str = "evaluations") -> Listing:
    table = summary_table({**view.summary, "items": page.items}, cost, wide=True)
    return Listing(table, page, [view.runs_of(item) for item in page.items])


def paged(table: TextTable, number: int, has_sentence: bool = False) -> Listing:
    """Without the table's first note if that is a sentence, which the page shows above it."""
    page = Page.of(table.rows, number, PAGE_ROWS)
    return Listing(replace(table, rows=page.items, notes=table.notes[has_sentence:]), page, [])


def crossing(view: Selection) -> Crossing | None:
    """None where the grid has no such shape, or is too large for it."""
    items = view.summary["items"]
    if len(items) > MOST_ROWS * MOST_COLUMNS or any(item["solved"] is None for item in items):
        return None
    for across in (view.variant_fields, view.fields[-1:]):
        down = [field for field in view.fields if field not in across]
        columns = {key_of(item, across): {f: item[f] for f in across} for item in items}
        height = len({key_of(item, down) for item in items})
        if 2 <= len(columns) <= MOST_COLUMNS and 2 <= height <= MOST_ROWS:
            return _crossing(view, down, in_order(list(columns.values())))
    return None


def _crossing(view: Selection, down: list[str], columns: list[Row]) -> Crossing | None:
    table = summary_table(view.summary, "evaluations")
    if "evaluations" not in table.header:
        return None
    text_at, across = table.header.index("evaluations"), list(columns[0])
    groups: dict[tuple[Any, ...], list[tuple[Row, str]]] = defaultdict(list)
    for item, texts in zip(view.summary["items"], table.rows, strict=True):
        groups[key_of(item, down)].append((item, texts[text_at]))
    rows = []
    for key, members in groups.items():
        by_rate = any(item["best_by"] == "correct_rate" for item, _ in members)  # nothing solved
        entries = {
            key_of(item, across): Entry(
                (_correct(item) if by_rate else text) + "*" * item["partial"],
                "" if item["solved"] == item["runs"] else f"{item['solved']}/{item['runs']}",
                failures_text(item),
                bool(item["best_by"]),
                view.runs_of(item),
            )
            for item, text in members
        }
        names = ["" if value is None else value_text(value) for value in key]
        rows.append((names, [entries.get(key_of(column, across)) for column in columns]))
    notes = [
        "Mean ± s.d., after the number solved unless all did.",
        *(note for note in table.notes if not note.startswith("evaluations:")),
    ]
    headings = [name_of(column).split(", ") for column in columns]
    coloured = across[0] in MAIN_FAMILIES
    return Crossing("Evaluations to solve", down, headings, coloured, rows, notes)


def _correct(item: Row) -> str:
    return f"{BEST * bool(item['best_by'])}{rate_text(item['correct_rate_mean'])} correct"
