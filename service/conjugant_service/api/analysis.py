"""Statistics and files, over the same filters as `/runs`."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse

from conjugant.reports.formats import FORMATS
from conjugant.results.answers import Comparison, Curves, Profiles, Ranking, Summary, Tuning
from conjugant.results.questions import (
    AskComparison,
    AskCurves,
    AskProfiles,
    AskRanking,
    AskSummary,
    AskTuning,
)
from conjugant_service.analysis import TRIALS, Analysis
from conjugant_service.api.context import Id, Service, filters_of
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


@_question("/rank", Ranking, "Methods ranked over problems, with their table and profiles.")
def rank(service: Service, request: Request, ask: Annotated[AskRanking, Query()]) -> Response:
    return JSONResponse(Analysis.for_verdict(service.database, filters_of(request, ask)).rank(ask))


@_question("/tuning", Tuning, "Each search's trials and winner.")
def tuning(service: Service, request: Request) -> Response:
    filters = [each for each in filters_of(request, AskTuning()) if each != TRIALS]
    return JSONResponse(Analysis.of(service.database, [*filters, TRIALS]).tuning(AskTuning()))


@router.get("/sweeps/{sweep_id}/report", response_class=HTMLResponse)
def report(service: Service, sweep_id: Id) -> Response:
    """Verdict, ranking, tables, curves, tuning and the spec, as one self-contained HTML file."""
    from conjugant_service.report import sweep_report  # most commands need no templates

    headers = {"Content-Disposition": f'attachment; filename="sweep-{sweep_id}.html"'}
    return HTMLResponse(sweep_report(service.database, sweep_id), headers=headers)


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
