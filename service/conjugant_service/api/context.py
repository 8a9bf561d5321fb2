"""What every route works with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Path, Request
from pydantic import BaseModel

from conjugant.components.catalog import Catalog
from conjugant.components.parameters import LARGEST_INTEGER
from conjugant.errors import TooLarge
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
    """The body, refused as soon as it is known to be past the limit."""
    refusal = TooLarge(f"may have {limit:,} bytes", "body")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise refusal
    return b"".join(chunks)
