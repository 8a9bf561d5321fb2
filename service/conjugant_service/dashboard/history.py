"""The pages that bundle and import sweeps, and show the sources of plug-ins."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from conjugant.components.parameters import LARGEST_INTEGER
from conjugant.components.sources import VERSION
from conjugant.results.provenance import USUALLY_VERIFIED
from conjugant_service import provenance
from conjugant_service.api.context import Service
from conjugant_service.api.provenance import Version
from conjugant_service.dashboard.rendering import render
from conjugant_service.storage import datasets, sources, sweeps

router = APIRouter()

LONGEST_SHOWN = 500_000  # characters of a source or a difference; the downloads are whole


@router.get("/bundles")
def bundles_page(
    service: Service,
    request: Request,
    sweep: Annotated[int | None, Query(ge=0, le=LARGEST_INTEGER)] = None,
) -> Response:
    chosen = None if sweep is None else sweeps.get(service.database, sweep)
    tables = datasets.stored_names(service.database, sweep)
    return render(request, "bundles", sweep=chosen, tables=tables, sample=USUALLY_VERIFIED)


@router.get("/sources")
def sources_page(service: Service, request: Request) -> Response:
    return render(request, "sources", versions=sources.listing(service.database), source=None)


@router.get("/sources/{version}")
def source_page(
    service: Service,
    request: Request,
    version: Version,
    since: Annotated[str | None, Query(pattern=f"^{VERSION}$")] = None,
) -> Response:
    source, listed = provenance.source(service.database, version), sources.listing(service.database)
    names = [each["name"] for each in listed if each["version"] == version]
    shown = {"source": source, "names": names, "since": since, "longest": LONGEST_SHOWN}
    changes = since and provenance.difference(service.database, since, version)
    versions = [each for each in listed if each["name"] in names]
    return render(request, "sources", versions=versions, changes=changes, **shown)
