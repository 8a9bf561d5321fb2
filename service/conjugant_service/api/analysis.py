"""Statistics and files, over the same filters as `/runs`."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from conjugant.reports.formats import FORMATS
from conjugant.results.answers import Comparison, Curves, Profiles, Summary
from conjugant.results.questions import AskComparison, AskCurves, AskProfiles, AskSummary
from conjugant_service.analysis import Analysis
from conjugant_service.api.context import Service, filters_of
from conjugant_service.api.paging import FILTERS
from conjugant_service.exports import Export

router = APIRouter(tags=["statistics"])

Route = Callable[..., Response]


def _question(path: str, answer: type, about: str) -> Callable[[Route], Route]:
    """Answers are strict JSON already, so the model documents them and need not check them."""
    return router.get(path, response_model=answer, description=f"{about} {FILTERS}")


@_question("/summary", Summary, "Rates and costs for each group of runs.")
def summary(service: Service, request: Request, ask: Annotated[AskSummary, Query()]) -> Response:
    return JSONResponse(Analysis.of(service.database, filters_of(request, ask)).summary(ask))


@_question("/compare", Comparison, "A against B, paired by seed and settings.")
def compare(service: Service, request: Request, ask: Annotated[AskComparison, Query()]) -> Response:
    runs = Analysis.for_verdict(service.database, filters_of(request, ask))
    return JSONResponse(runs.compare(ask))


@_question("/curves", Curves, "Each group's mean or median learning curve.")
def curves(service: Service, request: Request, ask: Annotated[AskCurves, Query()]) -> Response:
    return JSONResponse(Analysis.of(service.database, filters_of(request, ask)).curves(ask))


@_question("/profiles", Profiles, "The share of runs solved against cost.")
def profiles(service: Service, request: Request, ask: Annotated[AskProfiles, Query()]) -> Response:
    return JSONResponse(Analysis.of(service.database, filters_of(request, ask)).profiles(ask))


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
