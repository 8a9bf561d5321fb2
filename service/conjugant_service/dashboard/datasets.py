"""Uploaded data sets, what was understood of each, and a file's preview before it is stored."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from conjugant.errors import InvalidInput
from conjugant.tables.options import COLUMN_OPTIONS, ROLE_OPTIONS, ReadOptions
from conjugant_service.api.context import Service
from conjugant_service.api.datasets import File, Name, Upload, read_upload
from conjugant_service.dashboard.rendering import Page, render
from conjugant_service.storage import datasets

router = APIRouter()

PAGE_ROWS = 100
USES = {
    "": "automatic",
    "numeric": "numbers",
    "categorical": "categories",
    "keep": "an input",
    "ignore": "nothing: leave out",
}
FIELDS = {key: each for key, each in ReadOptions.model_fields.items() if key not in COLUMN_OPTIONS}


def _reading(
    options: dict[str, Any],
    understood: dict[str, Any] | None = None,
    samples: dict[str, list[str]] | None = None,
) -> dict[str, Any]:
    """What the form shows: the options in force, and a row for each column that is known."""
    columns = understood["columns"] if understood else [{"name": name} for name in samples or ()]
    listed = {option: set(options.get(option, ())) for option in ROLE_OPTIONS}
    rows = [
        column | {"use": " ".join(each for each in listed if column["name"] in listed[each])}
        for column in columns
    ]
    shown = {"options": options, "understood": understood, "samples": samples, "file_columns": rows}
    return shown | {"fields": FIELDS, "uses": USES}


@router.get("/datasets")
def datasets_page(
    service: Service, request: Request, page: Annotated[int, Query(ge=1)] = 1
) -> Response:
    stored = Page.of(datasets.listing(service.database), page, PAGE_ROWS)
    lists = {"stored": stored, "generated": service.code.describe()["datasets"]}
    return render(request, "datasets", dataset=None, **lists, **_reading({}))


@router.get("/datasets/{name}")
def dataset_page(service: Service, request: Request, name: Name) -> Response:
    dataset = datasets.get(service.database, name)
    return render(request, "datasets", dataset=dataset, **_reading(dataset["options"], dataset))


@router.post("/datasets/preview")
def preview(
    service: Service, request: Request, upload: Annotated[Upload, Query()], content: File
) -> Response:
    """What the same upload would do, with the file's columns even if it would be refused."""
    attempt = read_upload(service, upload, content)
    refusal = attempt.outcome if isinstance(attempt.outcome, InvalidInput) else None
    understood = None if refusal else attempt.table.describe()
    shown = _reading(attempt.options.stated(), understood, attempt.samples)
    return render(request, "reading", refusal=refusal, **shown)
