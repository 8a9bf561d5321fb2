"""Errors as RFC 9457 problem documents."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from conjugant.errors import ConjugantError, InvalidInput, Unauthorized, Unavailable, reason

MEDIA_TYPE = "application/problem+json"
_SCHEMA = {
    "type": "object",
    "required": ["title", "status", "detail"],
    "properties": {
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string", "description": "The cause, and how to mend it."},
        "field": {"type": ["string", "null"], "description": "The key or parameter at fault."},
    },
}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "A refusal.", "content": {MEDIA_TYPE: {"schema": _SCHEMA}}}
}


def problem(error: ConjugantError) -> Response:
    headers = {Unauthorized: {"WWW-Authenticate": "Bearer"}, Unavailable: {"Retry-After": "1"}}
    return _document(error.status, str(error), error.field, headers.get(type(error)))


def _document(
    status: int, detail: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    return Response(json.dumps(body | {"field": field}), status, headers, MEDIA_TYPE)


def as_invalid_input(error: RequestValidationError) -> InvalidInput:
    first = error.errors()[0]
    field = str(first["loc"][1] if len(first["loc"]) > 1 else first["loc"][0])
    if first["type"] == "extra_forbidden":
        return InvalidInput("is not an option here; /docs lists them", field)
    return InvalidInput(reason(first), field)


def install(app: FastAPI) -> None:
    @app.exception_handler(ConjugantError)
    async def known(_request: Request, error: ConjugantError) -> Response:
        return problem(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        return problem(as_invalid_input(error))

    @app.exception_handler(HTTPException)
    async def unrouted(_request: Request, error: HTTPException) -> Response:
        return _document(error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(Exception)
    async def broken(_request: Request, _error: Exception) -> Response:
        return _document(500, "the server broke on this request; its log has the cause")
