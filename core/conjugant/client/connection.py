"""Requests to the API, with typed errors and safe retries."""

import io
import ipaddress
import json
import os
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol

import httpx

from conjugant import errors
from conjugant.results.questions import QUESTIONS
from conjugant.spec.plain import plain

ERRORS = {kind.status: kind for kind in errors.ConjugantError.__subclasses__()}
ERRORS[errors.TooLarge.status] = errors.TooLarge
# Every request can be repeated: a submission carries a key, and the rest change nothing twice.
RETRY_PAUSES = (0.1, 0.3, 0.9)
BUSY = (502, 503, 504)
PAGE = 1000
# Those that None leaves at their default. A filter that is None is more likely a mistake.
OPTIONS = {"cursor", "order_by", *(name for each in QUESTIONS for name in each.model_fields)}


class LocalService(Protocol):
    def transport(self) -> httpx.BaseTransport: ...

    def need_workers(self, sweeps: Iterable[int], replays: Iterable[int]) -> None: ...

    def close(self) -> None: ...


class Connection:
    def __init__(self, url: str | None, token: str | None, **local_options: Any) -> None:
        if not url and not local_options.get("database"):
            url = os.environ.get("CONJUGANT_URL")
        given = [name for name, value in local_options.items() if value]
        if url and given:
            raise errors.InvalidInput(
                "is the server's own setting; leave it out with a URL or CONJUGANT_URL", given[0]
            )
        self.local: LocalService | None = None
        if url:
            self._open = partial(_remote, url, token or os.environ.get("CONJUGANT_TOKEN"))
        else:
            [service] = entry_points(group="conjugant.services", name="local")
            self.local = local = service.load()(**local_options)
            self._open = partial(_in_process, local)
        # By process: a forked one that used its parent's sockets would read its parent's answers.
        self._clients = {os.getpid(): self._open()}
        self.close = weakref.finalize(self, _close, self._clients, self.local, os.getpid())

    @property
    def http(self) -> httpx.Client:
        if (process := os.getpid()) not in self._clients:
            self._clients[process] = self._open()
        return self._clients[process]

    def need_workers(self, *, sweeps: Iterable[int] = (), replays: Iterable[int] = ()) -> None:
        """A local service trains these, and nothing that it has not been asked for."""
        if self.local:
            self.local.need_workers(sweeps, replays)

    def request(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        stream: bool = False,
        **parts: Any,
    ) -> httpx.Response:
        try:
            request = self.http.build_request(
                method, path, params=_parameters(query or {}), **parts
            )
        except httpx.InvalidURL:
            raise errors.InvalidInput(
                "the query is too long; use a range, such as seed__lt"
            ) from None
        for pause in (*RETRY_PAUSES, None):
            if isinstance(content := parts.get("content"), io.IOBase):
                content.seek(0)
            try:
                response = self.http.send(request, stream=stream)
                if response.status_code not in BUSY or pause is None:
                    break
                response.close()
            except httpx.TransportError as error:
                if pause is None:
                    raise self.unreachable(error) from None
            time.sleep(pause or 0)
        if not response.is_success:
            raise _error_of(response)
        return response

    def unreachable(self, error: httpx.TransportError) -> errors.Unavailable:
        address = self.http.base_url.netloc.decode()
        if isinstance(error, httpx.RemoteProtocolError):
            return errors.Unavailable(f"{address} broke off its answer ({error}); see its log")
        return errors.Unavailable(
            f"cannot reach {address} ({error}); is `conjugant serve` running?"
        )

    def json(
        self, method: str, path: str, query: Mapping[str, Any] | None = None, **parts: Any
    ) -> Any:
        try:
            return self.request(method, path, query, **parts).json()
        except json.JSONDecodeError:
            raise errors.Unavailable(f"{self.http.base_url.host} is no Conjugant server") from None

    def upload(
        self, path: str, query: Mapping[str, Any], source: bytes | str | os.PathLike[str]
    ) -> Any:
        """Post bytes, or a file as it is read. A pipe is read first, so that it can be resent."""
        if isinstance(source, bytes):
            return self.json("POST", path, query, content=source)
        with Path(source).open("rb") as file:
            return self.json("POST", path, query, content=file if file.seekable() else file.read())

    def pages(self, path: str, query: Mapping[str, Any], limit: int | None) -> Iterator[Any]:
        """The items of a list, page after page, up to `limit`."""
        cursor, left = None, float("inf") if limit is None else limit
        while left:
            page = self.json("GET", path, {**query, "limit": min(left, PAGE), "cursor": cursor})
            yield from page["items"]
            if (cursor := page["next"]) is None:
                return
            left -= len(page["items"])


def _remote(url: str, token: str | None) -> httpx.Client:
    if token and not (token.isascii() and token.isprintable() and token == token.strip()):
        raise errors.InvalidInput("should be printable ASCII with no space around it", "token")
    try:
        base = httpx.URL(url.rstrip("/") + "/api/v1")
    except httpx.InvalidURL:
        base = httpx.URL()
    if base.scheme not in ("http", "https") or not base.host:
        raise errors.InvalidInput("should look like http://127.0.0.1:8000", "url")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # A proxy cannot reach this machine's loopback, and would be handed the token.
    direct = httpx.HTTPTransport() if _is_this_machine(base.host) else None
    timeout = httpx.Timeout(900, connect=5)
    try:
        return httpx.Client(base_url=base, headers=headers, timeout=timeout, transport=direct)
    except (ValueError, httpx.InvalidURL):  # its text may hold the proxy's password
        remedy = "HTTP_PROXY, HTTPS_PROXY and ALL_PROXY take http://, https:// and socks5:// URLs"
        raise errors.InvalidInput(f"{remedy}, and NO_PROXY host names", "proxy") from None


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.rstrip('.')}".endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _in_process(local: LocalService) -> httpx.Client:
    return httpx.Client(
        base_url="http://localhost/api/v1", transport=local.transport(), timeout=None
    )


def _close(clients: dict[int, httpx.Client], local: LocalService | None, owner: int) -> None:
    if http := clients.get(os.getpid()):
        http.close()
    if local and os.getpid() == owner:
        local.close()


def _parameters(query: Mapping[str, Any]) -> dict[str, Any]:
    """A list repeats its parameter, which makes a set of a filter."""
    for key in query.keys() - OPTIONS:
        if query[key] is None:
            raise errors.InvalidInput(f"None is no filter; leave it out, or use {key}__isnull", key)
    given = {key: plain(value) for key, value in query.items() if value is not None}
    for key, value in given.items():
        if value == []:
            raise errors.InvalidInput("an empty list would match everything; give a value", key)
    return {
        key: ",".join(map(str, value))
        if key.endswith("__in") and isinstance(value, list)
        else value
        for key, value in given.items()
    }


def _error_of(response: httpx.Response) -> errors.ConjugantError:
    status = response.status_code
    try:
        problem = json.loads(response.read())
        field, detail = problem["field"], problem["detail"]
    except (ValueError, KeyError, TypeError):
        answer = f"{response.url.host} answered {status} {response.reason_phrase}"
        return errors.Unavailable(f"{answer}; is it a Conjugant server, and is it up?")
    return ERRORS.get(status, errors.ConjugantError)(detail.removeprefix(f"{field}: "), field)
