"""The history of sweeps, and a sweep's page: a shell at once, and its results after it."""

import mimetypes
import tempfile
import threading
from functools import partial
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, BackgroundTasks, Request, Response

from conjugant.components.catalog import FAMILIES
from conjugant.errors import InvalidInput, NotFound
from conjugant.reports import figures
from conjugant.reports.replication import experiment_spec
from conjugant.spec.settings import SETTINGS
from conjugant.statistics.strict import check_choice
from conjugant_service.api.context import Id, Service
from conjugant_service.api.guard import wants_page
from conjugant_service.dashboard.address import Address
from conjugant_service.dashboard.cursor_pages import cursor_page
from conjugant_service.dashboard.framing import without_hidden, zoomed
from conjugant_service.dashboard.rendering import render
from conjugant_service.dashboard.results import ResultCache
from conjugant_service.dashboard.selection import OPTIONS, VIEW_OPTIONS, Selection
from conjugant_service.dashboard.spec_text import rewritten
from conjugant_service.dashboard.views import VIEWS
from conjugant_service.storage import datasets, paging, sweeps
from conjugant_service.storage.schema import STATES

router = APIRouter()

PAGE_SWEEPS = 25
MOST_TICKS = 60  # a setting with more values is filtered by typing one, or a bound
FIELDS = (*FAMILIES, *SETTINGS, "name", "note", "origin", "created_at")  # offered as filters
NEED_NO_RESULTS = ("tuning", "files")
_DRAWING = threading.Lock()  # matplotlib's style is global


@router.get("/")
def history(service: Service, request: Request) -> Response:
    here = Address.of(request)
    filters = here.but().pairs
    page = cursor_page(
        here, PAGE_SWEEPS, partial(paging.sweep_page, service.database, filters, "-id")
    )
    is_new = not page.items and not here.pairs
    first_spec = experiment_spec("published_grid") if is_new else None
    choices = {"states": STATES, "tags": sweeps.all_tags(service.database), "fields": FIELDS}
    return render(request, "sweeps", page=page, first_spec=first_spec, **choices)


@router.get("/sweeps/{sweep_id}")
def sweep_page(
    service: Service, request: Request, sweep_id: Id, afterwards: BackgroundTasks
) -> Response:
    sweep = sweeps.get(service.database, sweep_id)
    targets = []  # not for the status's refreshes
    if wants_page(request):  # its runs are read while the browser loads the scripts
        afterwards.add_task(request.app.state.results.results, sweep, Address())
        targets = datasets.targets_of(service.database, sweep_id)
    tabs = _tabs(sweep, Address.of(request))
    return render(request, "sweep", sweep=sweep, targets=targets, **tabs)


@router.get("/sweeps/{sweep_id}/results")
def results_panel(service: Service, request: Request, sweep_id: Id) -> Response:
    sweep, here = sweeps.get(service.database, sweep_id), Address.of(request)
    tabs, cache = _tabs(sweep, here), request.app.state.results
    axes = cache.results(sweep, Address()).axes
    ticked = [field for field, values in axes.items() if len(values) <= MOST_TICKS]
    shown: dict[str, Any] = {"axes": axes, "ticked": ticked}
    view = None
    try:
        view = _selection(cache, sweep, here)
        if tabs["current"] == "files":
            shown["spec"] = rewritten(sweeps.source(service.database, sweep_id), sweep["spec"])
        if tabs["current"] in NEED_NO_RESULTS or view.results.table.finished.any():
            shown |= VIEWS[tabs["current"]].parts(view)
        else:
            shown["matching"] = len(view.results.table)
    except InvalidInput as refusal:  # shown beside the controls, with which it can be mended
        shown["refusal"] = str(refusal)
    shown["controls"], shown["chosen"] = (view.controls, view.options) if view else ([], Address())
    return render(request, "results", sweep=sweep, options=OPTIONS, **tabs, **shown)


@router.get("/sweeps/{sweep_id}/figure.{kind}")
def figure_file(
    service: Service, request: Request, sweep_id: Id, kind: Literal["pdf", "svg", "png"]
) -> Response:
    """The view's chart as the reader has framed it, drawn for a paper."""
    sweep, here = sweeps.get(service.database, sweep_id), Address.of(request)
    name, view = _tabs(sweep, here)["current"], _selection(request.app.state.results, sweep, here)
    parts = (
        VIEWS[name].parts(view)
        if name in NEED_NO_RESULTS or view.results.table.finished.any()
        else {}
    )
    if "figure" not in parts:
        raise NotFound("this view has no chart")
    figure = without_hidden(zoomed(parts["figure"], here), here)
    with tempfile.TemporaryDirectory() as folder, _DRAWING:
        figures.save(figure, path := Path(folder, f"sweep-{sweep_id}-{name}.{kind}"))
        headers = {"Content-Disposition": f'attachment; filename="{path.name}"'}
        return Response(path.read_bytes(), 200, headers, mimetypes.guess_type(path)[0])


def _tabs(sweep: dict[str, Any], here: Address) -> dict[str, Any]:
    current = here.get("view", "overview")
    views = {name: view for name, view in VIEWS.items() if name != "tuning" or sweep["tuning"]}
    check_choice("view", current, views)
    return {"views": views, "current": current, "narrowed": here.without(VIEW_OPTIONS)}


def _selection(cache: ResultCache, sweep: dict[str, Any], here: Address) -> Selection:
    return Selection(sweep["id"], partial(cache.results, sweep), here)
