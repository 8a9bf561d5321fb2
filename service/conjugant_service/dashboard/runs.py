"""The whole history of runs, a page at a time."""

from dataclasses import replace
from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response

from conjugant.errors import InvalidInput, NotFound
from conjugant.reports.formats import RunColumn, run_columns
from conjugant.results.answers import Row
from conjugant.statistics.labels import MAIN_FAMILIES
from conjugant_service.api.context import Service
from conjugant_service.dashboard.address import Address
from conjugant_service.dashboard.cursor_pages import cursor_page
from conjugant_service.dashboard.rendering import render
from conjugant_service.storage import filters, paging, run_lists
from conjugant_service.storage.database import Database

router = APIRouter()

PAGE_RUNS = 50
CONFIGURATIONS_COMPARED = 500


@router.get("/runs")
def runs_page(service: Service, request: Request) -> Response:
    here, catalog, database = Address.of(request), service.catalog(), service.database
    order, wanted = here.get("order_by", "-id"), here.but(order_by=None)
    shown: dict[str, Any]
    try:
        page = cursor_page(here, PAGE_RUNS, partial(paging.run_page, database, wanted.pairs, order))
        shown = {"page": page, "total": run_lists.count(database, wanted.pairs)}
        shown["listed"] = _columns(database, page.items, wanted, order)
    except (InvalidInput, NotFound) as error:
        shown = {"refusal": str(error), "total": 0}
    with database.read() as connection:
        settings = filters.setting_names(connection)
    choices: dict[str, Any] = {family: list(catalog.families[family]) for family in MAIN_FAMILIES}
    return render(
        request,
        "runs",
        order=order,
        choices=choices | {name: filters.CHOICES[name] for name in ("status", "outcome")},
        fields=sorted({*settings, *filters.RUN_FIELDS, *filters.OF_SWEEP, "stage"}),
        **shown,
    )


def _columns(database: Database, page: list[Row], wanted: Address, order: str) -> list[RunColumn]:
    """A page may hold one configuration's seeds, so a sweep's runs are told from all its others."""
    configs = run_lists.configs_of_sweeps(database, wanted.pairs, CONFIGURATIONS_COMPARED)
    others = [run | {"config": config} for run in page[:1] for config in configs]
    columns = run_columns([*page, *others], order, wide=True)
    return [replace(column, texts=column.texts[: len(page)]) for column in columns]
