"""The sources and tables behind runs."""

from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Path, Response
from fastapi.responses import PlainTextResponse

from conjugant.components.sources import VERSION
from conjugant.errors import NotFound
from conjugant.reports.formats import FORMATS
from conjugant.results.provenance import PluginVersion, RunSource, SourceRecord
from conjugant_service import provenance
from conjugant_service.api.context import Id, Service
from conjugant_service.api.paging import Page
from conjugant_service.api.streaming import streamed
from conjugant_service.storage import runs, sources

router = APIRouter(tags=["provenance"])

Version = Annotated[str, Path(pattern=f"^{VERSION}$")]


@router.get("/sources", response_model=Page[PluginVersion])
def list_sources(service: Service) -> Any:
    """Every version of every plug-in that a sweep uses, each plug-in's oldest first."""
    return {"items": sources.listing(service.database), "next": None}


@router.get("/sources/{version}")
def get_source(service: Service, version: Version) -> SourceRecord:
    """A plug-in's files, as text. The service never runs them."""
    return provenance.source(service.database, version)


@router.get(
    "/sources/{version}/files/{path:path}",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def get_source_file(service: Service, version: Version, path: str) -> Response:
    """One of its files, byte for byte."""
    for file in provenance.source(service.database, version).files:
        if file.path == path:
            disposition = f"attachment; filename*=UTF-8''{quote(path.rpartition('/')[2])}"
            headers = {"Content-Disposition": disposition}
            return Response(
                file.text.encode(file.encoding), 200, headers, "application/octet-stream"
            )
    raise NotFound(f"version {version} has no such file")


@router.get("/sources/{version}/diff/{other}", response_class=PlainTextResponse)
def compare_sources(service: Service, version: Version, other: Version) -> str:
    """What changed from one version to the other, as a unified diff."""
    return provenance.difference(service.database, version, other)


@router.get("/runs/{run_id}/sources", response_model=Page[RunSource])
def get_run_sources(service: Service, run_id: Id) -> Any:
    """The plug-ins that the run used, each with its files."""
    config = runs.get(service.database, run_id)["config"]
    return {"items": provenance.sources_of(service.database, config), "next": None}


@router.get(
    "/runs/{run_id}/table",
    response_class=Response,
    responses={200: {"content": {each.media_type: {} for each in FORMATS.values()}}},
)
def get_run_table(
    service: Service, run_id: Id, format: Literal["csv", "jsonl", "parquet"] = "csv"
) -> Response:
    """The inputs and the target of the table that the run trained on, also if it was replaced."""
    config, kind = runs.get(service.database, run_id)["config"], FORMATS[format]
    content = provenance.table_rows(service.database, service.code, config, format)
    disposition = f'attachment; filename="table-{run_id}{kind.extension}"'
    return streamed(content, kind.media_type, {"Content-Disposition": disposition})
