"""Submitting, reading and controlling sweeps."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict

from conjugant.results.records import SweepRecord
from conjugant.spec.grid import expand
from conjugant.spec.labels import read_labels
from conjugant.spec.reading import MOST_SPEC_BYTES, decode_spec, read_spec
from conjugant.text import check_name
from conjugant_service.api.context import Id, Service, filters_of, read_body
from conjugant_service.api.paging import Page, PageOptions
from conjugant_service.storage import datasets, deletion, paging, submission, sweeps

router = APIRouter(tags=["sweeps"])

SPEC_REFERENCE = {"schema": {"$ref": "#/components/schemas/Spec"}}
SPEC_BODY = {
    "required": True,
    "content": {"application/json": SPEC_REFERENCE, "application/yaml": SPEC_REFERENCE},
}


class SubmitOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt dry run must not start a real one
    dry_run: bool = False


class Labels(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: str | None = None
    note: str | None = None
    tags: list[str] | None = None


async def _spec_bytes(request: Request) -> bytes:
    return await read_body(request, MOST_SPEC_BYTES)


@router.post(
    "/sweeps",
    status_code=201,
    response_model=SweepRecord,
    responses={200: {"description": "A dry run: both stages' `counts`, and `tuning`."}},
    openapi_extra={"requestBody": SPEC_BODY},
)
def submit_sweep(
    service: Service,
    request: Request,
    body: Annotated[bytes, Depends(_spec_bytes)],
    options: Annotated[SubmitOptions, Query()],
    idempotency_key: Annotated[str | None, Header()] = None,
) -> Response:
    """Queue a grid of runs, in JSON or YAML. Finished runs of earlier sweeps are reused."""
    text, is_json = decode_spec(body), "json" in request.headers.get("content-type", "")
    spec = read_spec(text, is_json)
    plan = expand(spec, service.catalog())
    if options.dry_run:
        return JSONResponse(submission.dry_run(service.database, plan))
    key = check_name(idempotency_key, "Idempotency-Key") if idempotency_key else None
    commented = text if "#" in text and not is_json else None
    sweep = submission.submit(service.database, plan, spec, key, commented)
    return JSONResponse(sweep, 201, {"Location": f"{request.url.path}/{sweep['id']}"})


@router.get("/sweeps", response_model=Page[SweepRecord])
def list_sweeps(service: Service, request: Request, page: Annotated[PageOptions, Query()]) -> Any:
    """The newest first.

    Filter by `id`, `name`, `note`, `tag`, `origin`, `state` and `created_at`, and by settings that
    a sweep holds, as in `optimizer=muon`. `search` finds words in names, notes and tags, or a
    sweep by its number.
    """
    filters, order = filters_of(request, page), page.order_by or "-id"
    return paging.sweep_page(service.database, filters, order, page.limit, page.cursor)


@router.get("/sweeps/{sweep_id}", response_model=SweepRecord)
def get_sweep(service: Service, sweep_id: Id) -> Any:
    return sweeps.get(service.database, sweep_id)


@router.patch("/sweeps/{sweep_id}", response_model=SweepRecord)
def edit_sweep(service: Service, sweep_id: Id, labels: Labels) -> Any:
    """Set its name, note or tags. What is left out stays, and so does the spec as submitted."""
    return sweeps.edit(service.database, sweep_id, read_labels(labels.model_dump()))


@router.delete("/sweeps/{sweep_id}", status_code=204)
def delete_sweep(service: Service, sweep_id: Id) -> None:
    """Delete the sweep, and the runs that no other sweep shares."""
    deletion.delete_sweep(service.database, sweep_id)


def _controller(action: str) -> Callable[..., Any]:
    def control(service: Service, sweep_id: Id) -> Any:
        return sweeps.control(service.database, sweep_id, action)

    return control


for action, function in sweeps.ACTIONS.items():
    route = router.post(
        f"/sweeps/{{sweep_id}}/{action}",
        name=f"{action}_sweep",
        description=function.__doc__,
        response_model=SweepRecord,
    )
    route(_controller(action))


@router.post("/reclaim", status_code=204)
def reclaim_space(service: Service) -> None:
    """Give the space of deleted sweeps back to the file system. Writers wait meanwhile."""
    with service.database.write_to_delete() as connection:
        datasets.remove_unused_tables(connection)
    service.database.reclaim()
