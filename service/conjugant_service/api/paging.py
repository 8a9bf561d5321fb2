"""The options and the answer of every list."""

from typing import Generic, TypeVar

from pydantic import BaseModel, Field

Item = TypeVar("Item")

FILTERS = (
    "Every other query parameter is a filter: `optimizer=scg`, `dimension__in=8,10`, "
    "`epochs__lt=100`, `optimizer.epsilon__gte=2`, `error__isnull=true`."
)


class PageOptions(BaseModel):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, description="The `next` of the page before.")
    order_by: str | None = Field(None, description="A field, with `-` before it for falling order.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None
