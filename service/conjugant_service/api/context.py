"""What every route works with."""

import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import IO, Annotated, Any

from fastapi import Depends, Path, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from conjugant.components.catalog import Catalog
from conjugant.components.parameters import LARGEST_INTEGER
from conjugant.errors import InvalidInput, TooLarge, Unavailable
from conjugant_service.api.turns import turn_given_up
from conjugant_service.settings import Settings
from conjugant_service.storage import datasets
from conjugant_service.storage.database import Database


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    code: Catalog  # built-in components and plug-ins

    def catalog(self) -> Catalog:
        """The code, and the data sets uploaded so far."""
        return datasets.with_uploaded(self.database, self.code)


async def _context(request: Request) -> Context:
    return request.app.state.context


Service = Annotated[Context, Depends(_context)]
Id = Annotated[int, Path(ge=0, le=LARGEST_INTEGER)]


def filters_of(request: Request, options: BaseModel) -> list[tuple[str, str]]:
    """Every query parameter that is not one of the route's options is a filter."""
    own = type(options).model_fields
    return [(key, value) for key, value in request.query_params.multi_items() if key not in own]


async def read_body(request: Request, limit: int) -> bytes:
    """A small body, in memory."""
    async with turn_given_up(request):
        return b"".join([chunk async for chunk in _chunks(request, limit)])


def spooled_body(limit: int) -> Any:
    """A dependency for a large body: an unnamed temporary file, open until the route has ended."""

    async def spool(request: Request) -> AsyncIterator[IO[bytes]]:
        with tempfile.TemporaryFile(buffering=0) as file:
            async with turn_given_up(request):
                async for chunk in _chunks(request, limit):
                    await run_in_threadpool(_append, file, chunk)
            file.seek(0)
            yield file

    return Depends(spool)


def _append(file: IO[bytes], chunk: bytes) -> None:
    try:
        while chunk:
            chunk = chunk[file.write(chunk) :]
    except OSError as error:
        problem = f"the server cannot keep the file in {tempfile.gettempdir()}: {error.strerror}"
        raise Unavailable(f"{problem}; make room there, or set its TMPDIR") from None


async def _chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    """The body, refused as soon as it is known to be past the limit."""
    refusal, size = TooLarge(f"may have {limit:,} bytes", "body"), 0
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    try:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > limit:
                raise refusal
            yield chunk
    except ClientDisconnect:
        raise InvalidInput("was broken off", "body") from None
