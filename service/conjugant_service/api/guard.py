"""Who may ask: token holders, or with no token this machine alone; never a foreign web page."""

import hmac
import ipaddress

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from conjugant.errors import ConjugantError, Forbidden, Unauthorized
from conjugant_service.api.problems import problem

PROBES = ("/healthz", "/readyz")  # need no token


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (problem(refusal) if refusal else self.app)(scope, receive, send)

    def _refusal(self, request: Request) -> ConjugantError | None:
        headers = request.headers
        host = headers.get("host", "")
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        # A foreign name that resolves to loopback would make a foreign page look like our own.
        if self.token is None and not is_loopback(name):
            return Forbidden("without a token, only localhost is served", "Host")
        foreign_origin = headers.get("origin", f"//{host}").partition("//")[2] != host
        embedded = headers.get("sec-fetch-dest", "document") != "document"
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign_origin or (from_elsewhere and embedded):
            return Forbidden("requests from other web sites are refused", "Origin")
        if self.token is None or request.scope["path"] in PROBES:
            return None
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.token.encode()):
            return None
        return Unauthorized("send the server's token as `Authorization: Bearer …`", "token")
