"""Uploaded data sets, and the catalog."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Depends, Path, Query, Request
from pydantic import ConfigDict, Field

from conjugant.errors import unknown
from conjugant.spec.settings import SETTINGS
from conjugant.tables.limits import MAX_FILE_BYTES
from conjugant.tables.options import ReadOptions
from conjugant_service.api.context import Context, Service, read_body
from conjugant_service.api.paging import PageOptions
from conjugant_service.storage import datasets

if TYPE_CHECKING:
    from conjugant.tables.reader import Attempt

router = APIRouter(tags=["data sets"])

FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
Name = Annotated[str, Path(pattern=r"^[^\x00]+$")]


class Upload(ReadOptions):
    name: str = Field(description="What specs call it. An earlier one of this name is replaced.")
    forget: list[str] = Field(
        default=[],
        description="Options of the data set that is replaced to drop, or `all`. "
        "The others hold unless they are given anew.",
    )


class ByName(PageOptions):
    model_config = ConfigDict(extra="forbid")
    order_by: Literal["name", "-name"] = "name"


async def _file(request: Request) -> bytes:
    return await read_body(request, MAX_FILE_BYTES)


File = Annotated[bytes, Depends(_file)]


def read_upload(service: Context, upload: Upload, content: bytes) -> "Attempt":
    from conjugant.tables.reader import attempt  # Arrow is slow to import

    forgotten = {part.strip() for item in upload.forget for part in item.split(",")}
    for option in forgotten - (known := {"all", *ReadOptions.model_fields}):
        raise unknown("option", option, known, "forget")
    earlier = {} if "all" in forgotten else datasets.options_of(service.database, upload.name)
    return attempt(content, upload, {key: earlier[key] for key in earlier if key not in forgotten})


@router.post(
    "/datasets", status_code=201, openapi_extra={"requestBody": {"required": True, "content": FILE}}
)
def add_dataset(
    service: Service, upload: Annotated[Upload, Query()], content: File
) -> dict[str, Any]:
    """Store a table in any format that is read. The answer shows what was understood."""
    datasets.check_name(upload.name, service.code)
    attempt = read_upload(service, upload, content)
    return datasets.add(service.database, upload.name, attempt.table, attempt.options.stated())


@router.get("/datasets")
def list_datasets(service: Service, page: Annotated[ByName, Query()]) -> dict[str, Any]:
    found = sorted(datasets.listing(service.database), key=lambda each: each["name"])
    if falling := page.order_by == "-name":
        found.reverse()
    if page.cursor:
        found = [
            d for d in found if (d["name"] < page.cursor if falling else d["name"] > page.cursor)
        ]
    following = found[page.limit - 1]["name"] if len(found) > page.limit else None
    return {"items": found[: page.limit], "next": following}


@router.get("/datasets/{name}")
def get_dataset(service: Service, name: Name) -> dict[str, Any]:
    return datasets.get(service.database, name)


@router.delete("/datasets/{name}", status_code=204)
def delete_dataset(service: Service, name: Name) -> None:
    """Delete its rows. Finished runs keep their figures, curves and weights."""
    datasets.remove(service.database, name)


@router.get("/catalog", tags=["sweeps"])
def catalog(service: Service) -> dict[str, Any]:
    """Every data set, optimizer, loss and setting, with parameters and defaults."""
    settings = {name: parameter.schema() for name, parameter in SETTINGS.items()}
    return {**service.catalog().describe(), "settings": settings}
