"""Runs, their curves, their replays and their weights."""

import asyncio
import time
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from conjugant.errors import Conflict
from conjugant.reports.formats import FORMATS
from conjugant.results.records import ReplayRecord, RunDetail, RunRecord
from conjugant.statistics import thin
from conjugant_service.answers import json_chunks
from conjugant_service.api.context import Context, Id, Service, filters_of
from conjugant_service.api.paging import FILTERS, Page, PageOptions
from conjugant_service.api.streaming import streamed
from conjugant_service.api.turns import turn
from conjugant_service.predictions import AskPredictions
from conjugant_service.storage import paging, replays, runs

router = APIRouter(tags=["runs"])
REPLAYING: dict[int | str, Any] = {202: {"description": "A replay is making them; ask again."}}


@router.get("/runs", response_model=Page[RunRecord], description=FILTERS)
def list_runs(service: Service, request: Request, page: Annotated[PageOptions, Query()]) -> Any:
    filters, order = filters_of(request, page), page.order_by or "id"
    return paging.run_page(service.database, filters, order, page.limit, page.cursor)


@router.get("/runs/{run_id}", response_model=RunDetail)
def get_run(service: Service, run_id: Id) -> Any:
    """The run, with its platform and the sweeps that share it."""
    return runs.get(service.database, run_id)


@router.get("/runs/{run_id}/curve")
def get_curve(
    service: Service, run_id: Id, points: Annotated[int | None, Query(ge=2)] = None
) -> Response:
    """Columns of equal length from epoch 0, unless thinned to `points`. Non-finite is null."""
    curve = runs.curve(service.database, run_id)
    if points:
        kept = thin(len(curve["epoch"]), points)
        curve = {name: column[kept] for name, column in curve.items()}
    return streamed(json_chunks(curve), "application/json")


@router.post("/runs/{run_id}/replay", status_code=202, response_model=ReplayRecord)
def replay_run(service: Service, run_id: Id) -> Any:
    """Queue the run to be trained again and compared, bit for bit, with its stored result."""
    return replays.request(service.database, run_id, service.catalog())


@router.get("/runs/{run_id}/replay", response_model=ReplayRecord)
def get_replay(service: Service, run_id: Id) -> Any:
    return replays.get(service.database, run_id)


@router.get(
    "/runs/{run_id}/weights",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}, **REPLAYING},
)
async def get_weights(
    service: Service,
    request: Request,
    run_id: Id,
    wait: Annotated[float, Query(ge=0, le=60, description="Seconds to wait for a replay.")] = 30,
) -> Response:
    """The trained network as `.npz`. Unless it is stored, a replay makes and verifies it."""
    if (model := await _awaited_model(service, request, run_id, wait)) is None:
        return _ask_again()
    disposition = {"Content-Disposition": f'attachment; filename="run-{run_id}.npz"'}
    return Response(model, headers=disposition, media_type="application/octet-stream")


@router.get(
    "/runs/{run_id}/predictions",
    response_class=Response,
    responses={200: {"content": {each.media_type: {} for each in FORMATS.values()}}, **REPLAYING},
)
async def get_predictions(
    service: Service, request: Request, run_id: Id, ask: Annotated[AskPredictions, Query()]
) -> Response:
    """Each row of the run's splits, with its target, its prediction and any probabilities."""
    if (model := await _awaited_model(service, request, run_id, ask.wait)) is None:
        return _ask_again()
    async with turn(request):
        return await run_in_threadpool(_predictions, service, run_id, ask, model)


def _predictions(service: Context, run_id: int, ask: AskPredictions, model: bytes) -> Response:
    run, kind = runs.get(service.database, run_id), FORMATS[ask.format]
    content = ask.stream(service.database, service.code, run, model)
    disposition = f'attachment; filename="predictions-{run_id}{kind.extension}"'
    return streamed(content, kind.media_type, {"Content-Disposition": disposition})


def _ask_again() -> Response:
    return JSONResponse({"detail": "a replay is making the weights"}, 202, {"Retry-After": "1"})


async def _awaited_model(
    service: Context, request: Request, run_id: int, wait: float
) -> bytes | None:
    deadline = time.monotonic() + wait
    while True:
        async with turn(request):
            model = await run_in_threadpool(_verified_model, service, run_id)
        if model or time.monotonic() >= deadline:
            return model
        await asyncio.sleep(0.05)


def _verified_model(service: Context, run_id: int) -> bytes | None:
    replay, model = replays.with_model(service.database, run_id)
    if model:
        return model
    if replay is None:
        replays.request(service.database, run_id, service.catalog())
    elif replay["status"] in ("finished", "failed"):
        message = f"a replay did not reproduce run {run_id}, so its weights are unknown"
        raise Conflict(f"{message}: {replay['message']}. A new replay tries again.")
    return None
