"""The whole history of runs, a page at a time."""

from typing import Any

from fastapi import APIRouter, Request, Response

from conjugant.errors import InvalidInput, NotFound
from conjugant.reports.formats.readable import listed_metrics
from conjugant.spec.config import flatten
from conjugant.statistics.groups import group_settings
from conjugant.statistics.labels import MAIN_FAMILIES, PRIMARY, label
from conjugant_service.api.context import Service
from conjugant_service.dashboard.address import Address
from conjugant_service.dashboard.rendering import render
from conjugant_service.storage import filters, paging

router = APIRouter()

PAGE_RUNS = 50


@router.get("/runs")
def runs_page(service: Service, request: Request) -> Response:
    here, catalog = Address.of(request), service.catalog()
    order, refusal = here.get("order_by", "-id"), None
    wanted = here.but(order_by=None).pairs
    try:
        page = paging.run_page(service.database, wanted, order, PAGE_RUNS, here.get("cursor"))
    except (InvalidInput, NotFound) as error:
        page, refusal = {"items": [], "next": None}, str(error)
    with service.database.read() as connection:
        settings = filters.setting_names(connection)
    choices: dict[str, Any] = {family: list(catalog.families[family]) for family in MAIN_FAMILIES}
    return render(
        request,
        "runs",
        page=page,
        order=order,
        refusal=refusal,
        shown=listed_metrics(page["items"], order, wide=True),
        details=_details(page["items"]),
        choices=choices | {name: filters.CHOICES[name] for name in ("status", "outcome")},
        fields=sorted({*settings, *filters.RUN_FIELDS, *filters.OF_SWEEP, "stage"}),
    )


def _details(runs: list[dict[str, Any]]) -> list[str]:
    """For each run, the settings beyond its columns that set it apart on this page."""
    configs = [flatten(run["config"]) for run in runs]
    fields = [field for field in group_settings(configs).fields if field not in PRIMARY]
    return [label({field: config.get(field) for field in fields}) for config in configs]
