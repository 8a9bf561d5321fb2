"""Adding the dashboard to the API's application."""

import json
from base64 import b64encode
from hashlib import sha256
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.datastructures import MutableHeaders
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from conjugant_service.api.guard import is_api, wants_page
from conjugant_service.dashboard import (
    assets,
    datasets,
    history,
    new_sweep,
    run,
    runs,
    sign_in,
    sweeps,
)
from conjugant_service.dashboard.rendering import render
from conjugant_service.dashboard.results import ResultCache

_OWN_HOST_ONLY = (
    "default-src 'none'; connect-src 'self'; img-src 'self' data: blob:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
# Plotly's own inline styles: an empty one that it fills by script, and those of its labels'
# exponents, bold and italics.
_PLOTLY_STYLES = " ".join(
    f"'sha256-{b64encode(sha256(style).digest()).decode()}'"
    for style in (b"", b"font-size:70%", b"font-weight:bold", b"font-style:italic")
)
POLICY = f"{_OWN_HOST_ONLY}; script-src 'self'; style-src 'self' 'unsafe-hashes' {_PLOTLY_STYLES}"
# Swagger UI starts from an inline script.
DOCS_POLICY = f"{_OWN_HOST_ONLY}; script-src 'self' 'unsafe-inline'; style-src 'self'"


def mount(app: FastAPI) -> None:
    app.state.results = ResultCache(app.state.context.database)
    for module in (assets, sign_in, new_sweep, sweeps, runs, run, datasets, history):
        app.include_router(module.router, include_in_schema=False)
    for kind, handler in list(app.exception_handlers.items()):
        app.add_exception_handler(kind, _as_page(handler))
    app.add_middleware(PageHeaders)


def _as_page(problem_handler: Any) -> Any:
    """A reader gets the API's problem document as a page."""

    async def handle(request: Request, error: Exception) -> Response:
        response = await problem_handler(request, error)
        if not wants_page(request):
            return response
        return render(request, "error", response.status_code, problem=json.loads(response.body))

    return handle


class PageHeaders:
    """Compression and a Content-Security-Policy for all but the API, whose exports go at speed."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self.compressed = app, GZipMiddleware(app, compresslevel=3)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or is_api(scope["path"]):
            return await self.app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                is_docs = scope["path"] == "/docs"
                headers["Content-Security-Policy"] = DOCS_POLICY if is_docs else POLICY
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
            await send(message)

        return await self.compressed(scope, receive, with_headers)
