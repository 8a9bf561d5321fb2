"""Statistics and files, over the same filters as `/runs`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, StreamingResponse

from conjugant.reports.formats import FORMATS
from conjugant_service.analysis import Comparison, Curves, Profiles, Summary
from conjugant_service.api.context import Context, Service, filters_of
from conjugant_service.api.paging import FILTERS
from conjugant_service.exports import Export

router = APIRouter(tags=["statistics"])


def _answer(
    service: Context, request: Request, question: Summary | Comparison | Curves | Profiles
) -> JSONResponse:
    return JSONResponse(question.answer(service.database, filters_of(request, question)))


@router.get("/summary", description=f"Rates and costs for each group of runs. {FILTERS}")
def summary(service: Service, request: Request, ask: Annotated[Summary, Query()]) -> JSONResponse:
    return _answer(service, request, ask)


@router.get("/compare", description=f"A against B, paired by seed and settings. {FILTERS}")
def compare(
    service: Service, request: Request, ask: Annotated[Comparison, Query()]
) -> JSONResponse:
    return _answer(service, request, ask)


@router.get("/curves", description=f"Each group's mean or median learning curve. {FILTERS}")
def curves(service: Service, request: Request, ask: Annotated[Curves, Query()]) -> JSONResponse:
    return _answer(service, request, ask)


@router.get("/profiles", description=f"The share of runs solved against cost. {FILTERS}")
def profiles(service: Service, request: Request, ask: Annotated[Profiles, Query()]) -> JSONResponse:
    return _answer(service, request, ask)


@router.get(
    "/export",
    description=f"Runs, curves or the summary as a file. {FILTERS}",
    response_class=StreamingResponse,
    responses={200: {"content": {each.media_type: {} for each in FORMATS.values()}}},
)
def export(
    service: Service, request: Request, ask: Annotated[Export, Query()]
) -> StreamingResponse:
    kind = FORMATS[ask.format]
    headers = {"Content-Disposition": f'attachment; filename="{ask.what}{kind.extension}"'}
    content = ask.stream(service.database, filters_of(request, ask))
    return StreamingResponse(content, headers=headers, media_type=kind.media_type)
