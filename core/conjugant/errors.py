"""The errors that users meet, the same in the library, the API and the client."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any


class ConjugantError(Exception):
    """The base of all of Conjugant's errors. Its message is fit to show without a traceback.

    Args:
        message: The cause, and what to do about it.
        field: The key, option or column at fault, if there is one.

    Example:
        >>> try:
        ...     client.submit({"seeds": -1})
        ... except conjugant.ConjugantError as error:
        ...     print(error.field)
        seeds
    """

    status = 500

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message, field)
        self.message = message
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InvalidInput(ConjugantError, ValueError):
    """A spec, query or file is wrong. It is also a `ValueError`.

    Example:
        >>> client.submit({"optimizer": "adan"})
        Traceback (most recent call last):
        conjugant.errors.InvalidInput: optimizer: unknown optimizer 'adan'; did you mean 'adam'?
    """

    status = 422


class TooLarge(InvalidInput):
    """A body or file is past its stated size."""

    status = 413


class Unauthorized(ConjugantError):
    """The server's token is missing or wrong.

    Example:
        >>> try:
        ...     sweeps = client.sweeps()
        ... except conjugant.Unauthorized:
        ...     print("set CONJUGANT_TOKEN")
    """

    status = 401


class Forbidden(ConjugantError):
    """The request comes from a foreign host or web page."""

    status = 403


class NotFound(ConjugantError):
    """No such sweep, run or data set.

    Example:
        >>> client.sweep(999)
        Traceback (most recent call last):
        conjugant.errors.NotFound: there is no sweep 999
    """

    status = 404


class Conflict(ConjugantError):
    """The request is sound, but what is stored does not allow it.

    Example:
        >>> try:
        ...     curve = run.curve()
        ... except conjugant.Conflict:
        ...     print("it has not finished")
    """

    status = 409


class Unavailable(ConjugantError):
    """The server or its database cannot be reached now. Trying again later may work.

    Example:
        >>> try:
        ...     sweeps = client.sweeps()
        ... except conjugant.Unavailable as error:
        ...     print(error)
    """

    status = 503


def reason(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors, worded to follow a field's name."""
    return str(problem["msg"]).removeprefix("Value error, ").removeprefix("Input ")


def unknown(kind: str, name: object, known: Iterable[str], field: str | None) -> InvalidInput:
    """The error for a misspelt name, with the nearest known one or else all of them."""
    names = sorted(known)
    shown = str(name)[:80]
    folded = {each.casefold(): each for each in names}
    if near := get_close_matches(shown.casefold(), folded, n=1):
        remedy = f"did you mean {folded[near[0]]!r}?"
    else:
        remedy = f"choose from {', '.join(names)}" if names else "there are none"
    return InvalidInput(f"unknown {kind} {shown!r}; {remedy}", field)
