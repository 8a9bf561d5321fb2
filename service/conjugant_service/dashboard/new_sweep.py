"""The form for a new sweep, and the count of its runs as the reader types."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from starlette.datastructures import QueryParams

from conjugant.components.parameters import LARGEST_INTEGER
from conjugant.errors import InvalidInput
from conjugant.spec.grid import expand
from conjugant.spec.labels import LABELS
from conjugant.spec.reading import MOST_SPEC_BYTES
from conjugant.spec.settings import DEFAULT_SEEDS, SETTINGS
from conjugant.text import counted
from conjugant_service.api.context import Service, read_body
from conjugant_service.dashboard.rendering import render
from conjugant_service.dashboard.spec_form import Reading, ticks, to_fields
from conjugant_service.dashboard.spec_text import Spec, is_json, read_mapping, rewritten
from conjugant_service.storage import submission, sweeps

router = APIRouter()

STARTER = {"optimizer": ["scg", "quickprop"], "seeds": 10}


@router.get("/new")
def new_sweep_page(
    service: Service,
    request: Request,
    like: Annotated[int | None, Query(ge=0, le=LARGEST_INTEGER)] = None,
    dataset: str | None = None,
    spec: str | None = None,
    text: bool = False,
) -> Response:
    """It starts from a `spec`, or is `like` an earlier sweep, or is for a `dataset`."""
    start, source = STARTER | ({"dataset": dataset} if dataset else {}), ""
    if like is not None:
        start = _spec_now(sweeps.get(service.database, like))
        source = sweeps.source(service.database, like)
    if spec is not None and not text:  # as text, it is shown even with a mistake
        start, source = read_mapping(spec), spec
    catalog = service.catalog()
    return render(
        request,
        "new_sweep",
        text=(rewritten(source, start) if spec is None else spec) if text else None,
        source=source,
        fields=to_fields(start, catalog),
        families=catalog.families,
        settings=SETTINGS,
        default_seeds=DEFAULT_SEEDS,
        ticks=ticks,
    )


def _spec_now(sweep: dict[str, Any]) -> Spec:
    """With the labels as they have been edited since. A name that was made up is made up anew."""
    labels = {key: sweep[key] for key in LABELS if key != "name" or key in sweep["spec"]}
    return {key: v for key, v in (sweep["spec"] | labels).items() if v or key not in LABELS}


async def _form(request: Request) -> QueryParams:
    return QueryParams(await read_body(request, 3 * MOST_SPEC_BYTES))  # %-encoded


@router.post("/new/preview")
def preview(service: Service, form: Annotated[QueryParams, Depends(_form)]) -> dict[str, Any]:
    """The form's spec, with its count or its errors. The API then starts that spec."""
    catalog, count, detail = service.catalog(), "", ""
    reading = Reading({key: form.getlist(key) for key in form}, catalog)
    if not reading.errors:
        try:
            plan = expand(reading.spec, catalog)
        except InvalidInput as error:
            reading.blame(error)
        else:
            counts = submission.dry_run(service.database, plan)["counts"] or {}
            count = f"{counted(plan.total, 'run')}, {counts['reused']:,} reused"
            tuned = (
                f", {len(plan.searches):,} tuned on {counted(len(plan.trials), 'trial')} in all"
                * bool(plan.searches)
            )
            detail = (
                f"{counted(len(plan.cells) + len(plan.searches), 'configuration')}{tuned};"
                f" {counted(plan.total - counts['reused'], 'run')} to train."
            )
    text = form["spec"] if "spec" in form else rewritten(form.get("source", ""), reading.spec)
    body = text if reading.spec else "{}"  # an empty box asks for the defaults
    to_send = {"body": body, "media_type": f"application/{'json' if is_json(body) else 'yaml'}"}
    return {"errors": reading.errors, "count": count, "detail": detail, "text": text} | to_send
