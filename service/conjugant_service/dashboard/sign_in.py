"""Trading the server's token for a session cookie."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import QueryParams

from conjugant.errors import InvalidInput
from conjugant_service.api.context import Service, read_body
from conjugant_service.api.guard import DOWNLOAD, SIGN_IN, Key, cookie_name, is_api
from conjugant_service.dashboard.rendering import render
from conjugant_service.storage import sessions

router = APIRouter()


def own_page(target: str) -> str:
    """The target if it is a page of this server. Browsers read `//` and `/\\` as another host."""
    is_local = re.fullmatch(r"/(?!/)[!-\[\]-~]*", target)
    return target if is_local and not is_api(target) else "/"


async def _form(request: Request) -> QueryParams:
    return QueryParams(await read_body(request, 2**16))


@router.get(SIGN_IN)
def sign_in_page(service: Service, request: Request, next: str = "/") -> Response:
    if service.settings.token is None:
        return RedirectResponse(own_page(next), 303)
    # A link on another site arrives without the strict cookie; a step from our own page has it.
    retry = request.headers.get("sec-fetch-site") == "cross-site"
    return render(request, "sign_in", target=own_page(next), refused=False, retry=retry)


@router.post(SIGN_IN)
def sign_in(
    service: Service, request: Request, form: Annotated[QueryParams, Depends(_form)]
) -> Response:
    target = own_page(form.get("next", "/"))
    response = RedirectResponse(target, 303)
    if service.settings.token is None:
        return response
    key = Key(service.settings.token.get_secret_value())
    if not key.is_token(form.get("token", "")):
        return render(request, "sign_in", 401, target=target, refused=True, retry=False)
    # Behind a proxy that ends TLS, the browser's Origin tells what the request's scheme does not.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        cookie_name(request),
        key.new_cookie(),
        sessions.LIFETIME_SECONDS,
        secure=secure,
        httponly=True,
        samesite="strict",
    )
    return response


@router.get(DOWNLOAD)
def download_page(request: Request, file: str) -> Response:
    """It waits for a click: another site may link here, and some reads of the API start work."""
    if not file.startswith("/api/"):
        raise InvalidInput("should be an address of this server's API", "file")
    return render(request, "download", file=file)


@router.post("/sign-out")
def sign_out(service: Service, request: Request) -> Response:
    token = service.settings.token
    if token and (session := Key(token.get_secret_value()).session_of(request)):
        sessions.end(service.database, session)
    response = RedirectResponse(SIGN_IN, 303)
    response.delete_cookie(cookie_name(request), httponly=True, samesite="strict")
    return response
