"""Numbered pages of a list that the database reads by cursors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from conjugant.errors import InvalidInput
from conjugant_service.dashboard.address import Address

MOST_SKIPPED = 100_000  # rows


@dataclass(frozen=True)
class CursorPage:
    items: list[Any]
    start: int
    previous: Address | None
    next: Address | None


def cursor_page(
    here: Address, size: int, read: Callable[[int, str | None], dict[str, Any]]
) -> CursorPage:
    """Next follows a cursor, so that new rows repeat none. Previous counts from the start.

    `read` takes a limit and a cursor, and gives `items` and the `next` cursor.
    """
    number, cursor = here.page, here.get("cursor") or None
    start = (number - 1) * size
    if start and not cursor:
        if start > MOST_SKIPPED:
            remedy = "filter the list, or reverse its order"
            raise InvalidInput(f"lies beyond the first {MOST_SKIPPED:,} rows; {remedy}", "page")
        cursor = read(start, None)["next"]
    found = read(size, cursor) if cursor or not start else {"items": [], "next": None}
    previous = here.but(page=number - 1) if number > 1 else None
    following = here.but(page=number + 1, cursor=found["next"]) if found["next"] else None
    return CursorPage(found["items"], start, previous, following)
