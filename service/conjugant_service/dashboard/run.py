"""One run: its figures, curves, configuration, provenance and weights."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response

from conjugant.network.model import Model
from conjugant.reports.figures import Axis, run_figure, weights_figure
from conjugant.spec.config import flatten
from conjugant.statistics import thin
from conjugant.statistics.curves import COST_OF_AXIS
from conjugant.statistics.strict import check_choice
from conjugant_service import provenance
from conjugant_service.api.context import Context, Id, Service
from conjugant_service.dashboard.charts import named
from conjugant_service.dashboard.rendering import render
from conjugant_service.dashboard.spec_text import spec_text
from conjugant_service.storage import replays, runs

router = APIRouter()

CURVE_POINTS = 1000
LAYERS_DRAWN = 4


@router.get("/runs/{run_id}")
def run_page(service: Service, request: Request, run_id: Id, x: str = "epoch") -> Response:
    check_choice("x", x, COST_OF_AXIS)
    run = runs.get(service.database, run_id)
    config = {key: value for key, value in run["config"].items() if value is not None}
    flat = flatten(config)
    settings = {name: flat[name] for key in config for name in flat if name.split(".")[0] == key}
    spec = {key: value for key, value in config.items() if key != "numerics"}
    again = spec_text(spec | {"seeds": [run["seed"]]}, one_line=True)
    result = _result(service, run, x) if run["status"] == "finished" else {}
    result["sources"] = provenance.sources_of(service.database, run["config"])
    result["has_table"] = provenance.has_table(service.database, service.code, run["config"])
    return render(request, "run", run=run, settings=settings, again=again, x=x, **result)


def _result(service: Context, run: dict[str, Any], x: str) -> dict[str, Any]:
    curve = runs.curve(service.database, run["id"])
    kept = thin(len(curve["epoch"]), CURVE_POINTS)
    alone = runs.table(service.database, [("id", str(run["id"]))])
    along = {**curve, "epoch": alone.costs_along(0, curve, COST_OF_AXIS[x])}
    figure = run_figure({name: column[kept] for name, column in along.items()}, run["optimizer"])
    replay, stored = replays.with_model(service.database, run["id"])
    weights = Model.load(stored).weights if stored else []
    layers = [weights_figure(layer, at + 1) for at, layer in enumerate(weights[:LAYERS_DRAWN])]
    chart = {"figure": replace(figure, x=Axis(x)), "axes": named(list(COST_OF_AXIS))}
    return chart | {"replay": replay, "layers": layers, "depth": len(weights)}
