"""The application, put together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from conjugant.components.plugins import load_plugins
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.schema import spec_schema
from conjugant_service.api import (
    analysis,
    bundles,
    datasets,
    operations,
    problems,
    provenance,
    runs,
    sweeps,
)
from conjugant_service.api.context import Context
from conjugant_service.api.guard import Guard
from conjugant_service.api.turns import IN_TURN, Turns
from conjugant_service.settings import Settings
from conjugant_service.storage import packs, sources
from conjugant_service.storage.database import Database

PREFIX = "/api/v1"


def open_context(settings: Settings) -> Context:
    code = BUILT_IN.extended(load_plugins(settings.plugins))
    database = Database(settings.database.get_secret_value())
    sources.catch_up(database)
    packs.catch_up(database)
    return Context(settings, database, code)


def create_app(context: Context, dashboard: bool = True) -> FastAPI:
    app = FastAPIOffline(
        title="Conjugant",
        summary="Sweeps that compare neural-network training methods.",
        version=version("conjugant"),
        redoc_url=None,
        dependencies=IN_TURN,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.context, app.state.turns = context, Turns()
    for module in (sweeps, runs, analysis, datasets, bundles, provenance):
        app.include_router(module.router, prefix=PREFIX, responses=problems.DOCUMENTED)
    app.include_router(operations.router)
    problems.install(app)
    if dashboard:
        from conjugant_service.dashboard.mount import mount  # local commands skip its imports

        mount(app)
    token = context.settings.token
    app.add_middleware(Guard, token.get_secret_value() if token else None, has_sign_in=dashboard)

    routes_document = app.openapi

    def document() -> dict[str, Any]:
        schema = routes_document()
        schema["components"]["schemas"]["Spec"] = spec_schema(context.code)
        if token:
            schema["components"]["securitySchemes"] = {
                "token": {"type": "http", "scheme": "bearer"}
            }
            schema["security"] = [{"token": []}]
        return schema

    app.openapi = document  # type: ignore[method-assign]
    return app
