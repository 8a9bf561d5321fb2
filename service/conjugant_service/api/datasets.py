"""Uploaded data sets, and the catalog."""

from typing import IO, TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Path, Query
from pydantic import ConfigDict

from conjugant.spec.settings import SETTINGS
from conjugant.tables.limits import MAX_FILE_BYTES
from conjugant_service import uploads
from conjugant_service.api.context import Context, Service, spooled_body
from conjugant_service.api.paging import PageOptions
from conjugant_service.storage import datasets
from conjugant_service.uploads import Upload as Upload

if TYPE_CHECKING:
    from conjugant.tables.reader import Attempt

router = APIRouter(tags=["data sets"])

FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
Name = Annotated[str, Path(pattern=r"^[^\x00]+$")]


class ByName(PageOptions):
    model_config = ConfigDict(extra="forbid")
    order_by: Literal["name", "-name"] = "name"


File = Annotated[IO[bytes], spooled_body(MAX_FILE_BYTES)]


def read_upload(service: Context, upload: Upload, content: IO[bytes]) -> "Attempt":
    return uploads.preview(service.database, upload, content)


@router.post(
    "/datasets", status_code=201, openapi_extra={"requestBody": {"required": True, "content": FILE}}
)
def add_dataset(
    service: Service, upload: Annotated[Upload, Query()], content: File
) -> dict[str, Any]:
    """Store a table in any format that is read. The answer shows what was understood."""
    datasets.check_name(upload.name, service.code)
    return uploads.store(service.database, upload, content)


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
