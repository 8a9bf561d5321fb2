"""A view's state, which is the query of its URL."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from fastapi import Request

from conjugant.statistics.labels import value_text

POSITION = ("page", "cursor", "zoom")  # any other change starts again from the whole first page
_OPERATORS = {"": "=", "in": "in", "ne": "≠", "lt": "<", "lte": "≤", "gt": ">", "gte": "≥"}


@dataclass(frozen=True)
class Address:
    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, request: Request) -> Self:
        """A field left empty asks for nothing."""
        return cls(tuple(pair for pair in request.query_params.multi_items() if pair[1]))

    def __str__(self) -> str:
        return "?" + urlencode(self.pairs)

    def all(self, key: str) -> list[str]:
        return [value for name, value in self.pairs if name == key]

    def get(self, key: str, default: str = "") -> str:
        return next(reversed(self.all(key)), default)

    @property
    def page(self) -> int:
        text = self.get("page")[:9]
        return max(int(text), 1) if text.isdecimal() else 1

    def earlier(self, *keys: str) -> str:
        """Of these keys, the one that was set first. The page's script puts a change last."""
        return next((name for name, _ in self.pairs if name in keys), keys[0])

    def without(self, keys: Collection[str]) -> "Address":
        return Address(tuple(pair for pair in self.pairs if pair[0] not in keys))

    def but(self, changes: Mapping[str, Any] | None = None, **more: Any) -> "Address":
        """With these values in place of its own. None removes a key, and a list repeats it."""
        changes = {**(changes or {}), **more}
        added = [
            (key, value_text(value))
            for key, given in changes.items()
            for value in (given if isinstance(given, list) else [given])
            if value is not None
        ]
        return Address((*self.without({*changes, *POSITION}).pairs, *added))

    def chips(self, hidden: Iterable[str]) -> list[tuple[str, "Address"]]:
        """Each filter in words, with the address that lacks it."""
        found = []
        for key in dict(self.without({*hidden, *POSITION}).pairs):
            field, _, operator = key.partition("__")
            text = f"{field} {_OPERATORS.get(operator, operator)} {', '.join(self.all(key))}"
            found.append((text, self.but({key: None})))
        return found
