"""Who may ask: token holders, or with no token this machine alone; never a foreign web page."""

import hmac
import ipaddress
import secrets
import time
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from conjugant.errors import Forbidden, Unauthorized
from conjugant_service.api.problems import problem

PROBES = ("/healthz", "/readyz")  # need no token
SIGN_IN, STATIC = "/sign-in", "/static/"  # nor do the dashboard's door and its styles
SESSION_SECONDS = 14 * 86400


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_api(path: str) -> bool:
    return path.startswith("/api/") or path in (*PROBES, "/metrics")


def wants_page(request: Request) -> bool:
    """Whether a browser is opening this address, and it is not one of the API's."""
    return "text/html" in request.headers.get("accept", "") and not is_api(request.scope["path"])


def cookie_name(request: Request) -> str:
    """Browsers share cookies between a host's ports, so two servers there need two names."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"conjugant_session_{port}" if port.isdecimal() else "conjugant_session"


@dataclass(frozen=True, repr=False)
class Key:
    """The token, and the sessions that it signs: every API process knows them with no storage."""

    token: str

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self.token.encode())

    def new_session(self) -> str:
        return self._signed(f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(8)}")

    def is_session(self, given: str) -> bool:
        genuine = self._signed(given.rpartition(".")[0])
        signed = hmac.compare_digest(given.encode(), genuine.encode())
        return signed and time.time() < int(given.partition(".")[0])

    def _signed(self, claim: str) -> str:
        return f"{claim}.{hmac.digest(self.token.encode(), claim.encode(), 'sha256').hex()}"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, has_sign_in: bool) -> None:
        self.app, self.has_sign_in = app, has_sign_in
        self.key = None if token is None else Key(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._answerer(Request(scope)) if scope["type"] == "http" else self.app
        await answer(scope, receive, send)

    def _answerer(self, request: Request) -> ASGIApp:
        if refusal := self._foreign(request):
            return problem(refusal)
        if self._admits(request):
            return self.app
        if self.has_sign_in and wants_page(request):
            path, query = quote(request.scope["path"]), request.scope["query_string"]
            target = f"{path}?{query.decode('latin-1')}" if query else path
            back = urlencode({"next": target if request.method == "GET" else "/"})
            return RedirectResponse(f"{SIGN_IN}?{back}", 303)
        mend = "send the server's token as `Authorization: Bearer …`"
        return problem(Unauthorized(mend, "token"))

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

    def _admits(self, request: Request) -> bool:
        path = request.scope["path"]
        if self.key is None or path in (*PROBES, SIGN_IN) or path.startswith(STATIC):
            return True
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.key.is_token(given):
            return True
        return self.key.is_session(request.cookies.get(cookie_name(request), ""))
