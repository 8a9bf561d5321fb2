"""Who may ask: token holders, or with no token this machine alone; never a foreign web page."""

import hashlib
import hmac
import ipaddress
import secrets
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from itsdangerous import BadSignature, TimestampSigner
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from conjugant.errors import Forbidden, Unauthorized, Unavailable
from conjugant_service.api.problems import problem
from conjugant_service.storage import sessions

PROBES = ("/healthz", "/readyz")  # need no token
SIGN_IN, STATIC = "/sign-in", "/static/"  # nor do the dashboard's door and its styles
DOWNLOAD = "/download"  # the page that leads to a file of the API after signing in


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_api(path: str) -> bool:
    return path.startswith("/api/") or path in (*PROBES, "/metrics")


def _is_opened(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def wants_page(request: Request) -> bool:
    """Whether a browser is opening this address, and it is not one of the API's."""
    return _is_opened(request) and not is_api(request.scope["path"])


def _way_back(request: Request) -> str | None:
    """The page that a browser goes on to once it has signed in. A program has none."""
    path, query = quote(request.scope["path"]), request.scope["query_string"].decode("latin-1")
    target = f"{path}?{query}" if query else path
    if wants_page(request):
        return target if request.method == "GET" else "/"
    is_link = _is_opened(request) and request.method == "GET" and path.startswith("/api/")
    if is_link and "authorization" not in request.headers:
        return f"{DOWNLOAD}?{urlencode({'file': target})}"
    return None


def cookie_name(request: Request) -> str:
    """Browsers share cookies between a host's ports, so two servers there need two names."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"conjugant_session_{port}" if port.isdecimal() else "conjugant_session"


@dataclass(frozen=True, repr=False)
class Key:
    """The token, and the session cookies that it signs."""

    token: str

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self.token.encode())

    def new_cookie(self) -> str:
        return self._signer.sign(secrets.token_hex(16)).decode()

    def session_of(self, request: Request) -> str | None:
        """The id in a cookie that is genuine and has not expired. It may have signed out."""
        cookie = request.cookies.get(cookie_name(request), "")
        with suppress(BadSignature):
            return self._signer.unsign(cookie, sessions.LIFETIME_SECONDS).decode()
        return None

    @property
    def _signer(self) -> TimestampSigner:
        return TimestampSigner(self.token, "session", digest_method=hashlib.sha256)


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, has_sign_in: bool) -> None:
        self.app, self.has_sign_in = app, has_sign_in
        self.key = None if token is None else Key(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = await self._answerer(Request(scope)) if scope["type"] == "http" else self.app
        await answer(scope, receive, send)

    async def _answerer(self, request: Request) -> ASGIApp:
        if refusal := self._foreign(request):
            return problem(refusal)
        try:
            if await self._admits(request):
                return self.app
        except Unavailable as error:  # the database, which knows who has signed out
            return problem(error)
        if self.has_sign_in and (page := _way_back(request)):
            return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': page})}", 303)
        remedy = "send the server's token as `Authorization: Bearer …`"
        return problem(Unauthorized(remedy, "token"))

    def _foreign(self, request: Request) -> Forbidden | None:
        headers = request.headers
        host = headers.get("host", "")
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        # A foreign name that resolves to loopback would make a foreign page look like our own.
        if self.key is None and not is_loopback(name):
            return Forbidden("without a token, only localhost is served", "Host")
        foreign_origin = headers.get("origin", f"//{host}").partition("//")[2] != host
        followed_link = headers.get("sec-fetch-dest", "document") == "document"
        # Only to a page: some reads of the API set work going, such as a replay for weights.
        followed_link &= request.method in ("GET", "HEAD") and not is_api(request.scope["path"])
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign_origin or (from_elsewhere and not followed_link):
            return Forbidden("requests from other web sites are refused", "Origin")
        return None

    async def _admits(self, request: Request) -> bool:
        path = request.scope["path"]
        if self.key is None or path in (*PROBES, SIGN_IN) or path.startswith(STATIC):
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.key.is_token(given):
            return True
        if not (session := self.key.session_of(request)):
            return False
        database = request.app.state.context.database
        return not await run_in_threadpool(sessions.has_ended, database, session)
