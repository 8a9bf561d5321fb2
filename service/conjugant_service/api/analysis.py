"""Statistics and files, over the same filters as `/runs`."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from conjugant.reports.formats import FORMATS
from conjugant.results.answers import Comparison, Curves, Profiles, Ranking, Summary, Tuning
from conjugant.results.questions import (
    AskComparison,
    AskCurves,
    AskProfiles,
    AskRanking,
    AskSummary,
    AskTuning,
    Question,
)
from conjugant_service import answers
from conjugant_service.analysis import TRIALS, Analysis
from conjugant_service.api.context import Context, Id, Service, filters_of
from conjugant_service.api.paging import FILTERS
from conjugant_service.api.streaming import streamed
from conjugant_service.exports import Export
from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import Filters

router = APIRouter(tags=["statistics"])

Route = Callable[..., Response]


def _question(path: str, answer: type, about: str) -> Callable[[Route], Route]:
    """Answers are strict JSON already, so the model documents them and need not check them."""
    return router.get(path, response_model=answer, description=f"{about} {FILTERS}")


def _answer(
    service: Context,
    read: Callable[[Database, Filters], Analysis],
    ask: Callable[[Analysis, Any], Mapping[str, Any]],
    filters: Filters,
    question: Question,
) -> Response:
    job = partial(answers.statistic, read, ask, filters, question)
    with_curves = isinstance(question, AskCurves | AskProfiles)
    content = answers.of_runs(job, service.database, filters, with_curves=with_curves)
    return streamed(content, "application/json")


@_question("/summary", Summary, "Rates and costs for each group of runs.")
def summary(service: Service, request: Request, ask: Annotated[AskSummary, Query()]) -> Response:
    return _answer(service, Analysis.of, Analysis.summary, filters_of(request, ask), ask)


@_question("/compare", Comparison, "A against B, paired by seed and settings.")
def compare(service: Service, request: Request, ask: Annotated[AskComparison, Query()]) -> Response:
    return _answer(service, Analysis.for_verdict, Analysis.compare, filters_of(request, ask), ask)


@_question("/curves", Curves, "Each group's mean or median learning curve.")
def curves(service: Service, request: Request, ask: Annotated[AskCurves, Query()]) -> Response:
    return _answer(service, Analysis.of, Analysis.lazy_curves, filters_of(request, ask), ask)


@_question("/profiles", Profiles, "The share of runs solved against cost.")
def profiles(service: Service, request: Request, ask: Annotated[AskProfiles, Query()]) -> Response:
    return _answer(service, Analysis.of, Analysis.profiles, filters_of(request, ask), ask)


@_question("/rank", Ranking, "Methods ranked over problems, with their table and profiles.")
def rank(service: Service, request: Request, ask: Annotated[AskRanking, Query()]) -> Response:
    return _answer(service, Analysis.for_verdict, Analysis.rank, filters_of(request, ask), ask)


@_question("/tuning", Tuning, "Each search's trials and winner.")
def tuning(service: Service, request: Request) -> Response:
    filters = [each for each in filters_of(request, AskTuning()) if each != TRIALS]
    return _answer(service, Analysis.of, Analysis.tuning, [*filters, TRIALS], AskTuning())


@router.get("/sweeps/{sweep_id}/report", response_class=HTMLResponse)
def report(service: Service, sweep_id: Id) -> Response:
    """Verdict, ranking, tables, curves, tuning and the spec, as one self-contained HTML file."""
    headers = {"Content-Disposition": f'attachment; filename="sweep-{sweep_id}.html"'}
    own, job = ("sweep", str(sweep_id)), partial(answers.report, sweep_id)
    content = answers.of_runs(job, service.database, [own], [own, TRIALS], with_curves=True)
    return streamed(content, "text/html", headers)


@router.get(
    "/export",
    description=f"Runs, curves or the summary as a file. {FILTERS}",
    response_class=StreamingResponse,
    responses={200: {"content": {each.media_type: {} for each in FORMATS.values()}}},
)
def export(service: Service, request: Request, ask: Annotated[Export, Query()]) -> Response:
    kind, filters = FORMATS[ask.format], filters_of(request, ask)
    name = f"{_subject(filters)}{ask.what}{kind.extension}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return streamed(ask.stream(service.database, filters), kind.media_type, headers)


def _subject(filters: Filters) -> str:
    """The start of a file's name, such as "run-12-", if it is about one run or one sweep."""
    for field, noun in (("id", "run"), ("sweep", "sweep")):
        if re.fullmatch("[0-9]+", number := ",".join(v for key, v in filters if key == field)):
            return f"{noun}-{number}-"
    return ""
