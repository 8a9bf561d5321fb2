"""Sweeps as files, out of a database and into one."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from conjugant.components.parameters import LARGEST_INTEGER
from conjugant.errors import Unavailable
from conjugant.results.provenance import MOST_BUNDLE_BYTES, MOST_VERIFIED, Imported, ImportedSweep
from conjugant.text import check_name
from conjugant_service.api.context import Context, Id, Service, spooled_body
from conjugant_service.api.datasets import FILE
from conjugant_service.api.streaming import PIECE_BYTES, streamed
from conjugant_service.storage import sweeps

router = APIRouter(tags=["bundles"])

ZIP = {"application/zip": {"schema": {"type": "string", "format": "binary"}}}
AS_ZIP: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": ZIP}}}


class BundleOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt option must not hand out the tables
    tables: bool = Field(True, description="Whether the rows of uploaded tables are inside.")


class ManyOptions(BundleOptions):
    sweep: list[Annotated[int, Field(ge=0, le=LARGEST_INTEGER)]] = Field(
        [], description="Unset, the whole history, with the tables that no sweep uses."
    )


class ImportOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")
    origin: str | None = Field(None, description="What its sweeps and runs are marked with.")
    verify: int = Field(0, ge=0, le=MOST_VERIFIED, description="Runs to queue for a replay.")


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="conjugant-bundle-") as folder:
            yield Path(folder)
    except OSError as error:
        problem = f"the server cannot work in {tempfile.gettempdir()}: {error.strerror or error}"
        raise Unavailable(f"{problem}; make room there, or set its TMPDIR") from None


def _bundle(service: Context, sweep_ids: Sequence[int], tables: bool) -> Response:
    from conjugant_service.bundles import writing  # Arrow is slow to import

    def pieces() -> Iterator[bytes]:
        with _scratch() as folder:  # the open file outlasts its folder
            file = writing.write(service.database, sweep_ids or None, tables, folder).open("rb")
        with file:
            yield from iter(lambda: file.read(PIECE_BYTES), b"")

    name = f"sweep-{sweep_ids[0]}" if len(sweep_ids) == 1 else "sweeps"
    disposition = f'attachment; filename="{name}.zip"'
    return streamed(pieces(), "application/zip", {"Content-Disposition": disposition})


@router.get("/sweeps/{sweep_id}/bundle", **AS_ZIP)
def bundle_sweep(
    service: Service, sweep_id: Id, options: Annotated[BundleOptions, Query()]
) -> Response:
    """One zip file with its spec, notes, runs, curves, weights, trials, tables and sources."""
    return _bundle(service, [sweep_id], options.tables)


@router.get("/bundle", **AS_ZIP)
def bundle_sweeps(service: Service, options: Annotated[ManyOptions, Query()]) -> Response:
    """Several sweeps, or the whole history, as one zip file."""
    return _bundle(service, options.sweep, options.tables)


@router.post(
    "/bundles",
    status_code=201,
    responses={200: {"model": ImportedSweep | Imported, "description": "It held nothing new."}},
    openapi_extra={"requestBody": {"required": True, "content": FILE}},
)
def import_bundle(
    service: Service,
    response: Response,
    options: Annotated[ImportOptions, Query()],
    file: Annotated[IO[bytes], spooled_body(MOST_BUNDLE_BYTES)],
) -> ImportedSweep | Imported:
    """Store all of a bundle, or nothing. Gives its first sweep, under an id of this database."""
    from conjugant_service.bundles import reading
    from conjugant_service.storage import importing

    origin = options.origin and check_name(options.origin, "origin")
    with _scratch() as folder, reading.read(file, service.code, folder) as contents:
        origin = origin or f"a bundle of {contents.manifest.created_at.date()}"
        record = importing.store(service.database, contents, origin, service.code, options.verify)
    if not (record.new_sweeps or record.new_results or record.new_datasets):
        response.status_code = 200
    if not record.sweeps:
        return Imported(imported=record)
    return ImportedSweep(**sweeps.get(service.database, record.sweeps[0]), imported=record)
