"""Uploaded data sets, and what was understood of each."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from conjugant.tables.options import ReadOptions
from conjugant_service.api.context import Service
from conjugant_service.api.datasets import Name
from conjugant_service.dashboard.rendering import Page, render
from conjugant_service.storage import datasets

router = APIRouter()

PAGE_ROWS = 100
# The options that name columns, as the choices beside each column.
ROLES = {
    "target": "the target",
    "numeric": "numbers",
    "categorical": "categories",
    "keep": "an input",
    "ignore": "nothing: leave out",
}
PageNumber = Annotated[int, Query(ge=1)]


def _form() -> dict[str, Any]:
    fields = ReadOptions.model_fields.items()
    options = {name: field for name, field in fields if name == "target" or name not in ROLES}
    return {"options": options, "roles": ROLES}


@router.get("/datasets")
def datasets_page(service: Service, request: Request, page: PageNumber = 1) -> Response:
    stored = Page.of(datasets.listing(service.database), page, PAGE_ROWS)
    generated = service.code.describe()["datasets"]
    return render(request, "datasets", stored=stored, generated=generated, dataset=None, **_form())


@router.get("/datasets/{name}")
def dataset_page(service: Service, request: Request, name: Name, page: PageNumber = 1) -> Response:
    dataset = datasets.get(service.database, name)
    shown = Page.of(dataset["columns"], page, PAGE_ROWS)
    return render(request, "datasets", dataset=dataset, file_columns=shown, **_form())
