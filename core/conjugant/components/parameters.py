"""A parameter is declared once; validation, the JSON schema and the catalog follow from it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from conjugant.arrays import Scalar
from conjugant.errors import InvalidInput, reason, unknown

LARGEST_INTEGER = 2**63 - 1  # what both databases hold exactly


@dataclass(frozen=True)
class Parameter:
    default: Scalar
    about: str
    annotation: Any
    choices: tuple[str, ...] = ()
    per_run: bool = False  # whether runs that differ in it can share a block
    usual: Mapping[str, Sequence[float]] | None = None  # the range that `tune` searches
    # If it was added after a release: from a configuration, the value that means "as before".
    before: Callable[[Mapping[str, Any]], Scalar] | None = None

    @cached_property
    def _adapter(self) -> TypeAdapter[Scalar]:
        return TypeAdapter(self.annotation)

    def __getstate__(self) -> dict[str, Any]:
        return {name: item for name, item in vars(self).items() if name != "_adapter"}

    def check(self, value: object, field: str) -> Scalar:
        """The value in its one canonical spelling, so that 1, 1.0 and 1e0 are the same run."""
        if self.choices and value not in self.choices:
            raise unknown(field.rpartition(".")[2], value, self.choices, field)
        if isinstance(value, bool) and self.annotation is not bool:
            raise InvalidInput(f"expected a number, not {str(value).lower()}", field)
        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            raise InvalidInput(f"{reason(error.errors()[0])} (got {value!r:.60})", field) from None

    def schema(self) -> dict[str, Any]:
        default = {} if self.default is None else {"default": self.default}
        usual = {"usual": self.usual} if self.usual else {}
        return self._adapter.json_schema() | {"description": self.about} | default | usual


def as_meant(number: float) -> float:
    """0.3 for 0.1 + 0.2: a number within rounding error of a short decimal is that decimal."""
    short = float(f"{number:.10g}")
    return (short if math.isclose(short, number, rel_tol=1e-13) else number) + 0.0


def added(parameter: Parameter, before: Scalar | Callable[[Mapping[str, Any]], Scalar]) -> Any:
    """A setting or built-in parameter that earlier runs lack, and the value that they had.

    That value, or a function of the configuration that gives it, is left out of a run's key and
    filled in for stored runs. So they are still reused, and still pair with new ones.
    """
    return replace(parameter, before=before if callable(before) else lambda _config: before)


def real(default: float, about: str, *, usual: Any = None, **bounds: Any) -> Any:
    """Declare a number. In an optimizer or loss it becomes an array with one row for each run.

    Args:
        default: Its value where a spec gives none.
        about: One line for the catalog and the dashboard's form.
        usual: The range that `tune` searches, as `{"log": [a, b]}` or `{"uniform": [a, b]}`.
        **bounds: Any of `gt`, `ge`, `lt` and `le`.

    Example:
        >>> rate = conjugant.real(0.01, "The size of a step.", gt=0, usual={"log": [1e-4, 1]})
    """
    # Before the bounds, which 1.0000000000000002 from a range is then within.
    meant = BeforeValidator(lambda given: as_meant(given) if isinstance(given, float) else given)
    annotation = Annotated[float, Field(allow_inf_nan=False, **bounds), meant]
    return Parameter(float(default), about, annotation, per_run=True, usual=usual)


def integer(
    default: int | None, about: str, *, ge: int = 0, le: int = LARGEST_INTEGER, usual: Any = None
) -> Any:
    """Declare a whole number, which is the same for all runs of a block.

    Args:
        default: Its value where a spec gives none.
        about: One line for the catalog and the dashboard's form.
        ge: The least value.
        le: The greatest.
        usual: The range that `tune` searches, as for `real`.

    Example:
        >>> memory = conjugant.integer(10, "Steps remembered.", ge=1, le=100)
    """
    return Parameter(default, about, Annotated[int, Field(ge=ge, le=le)], usual=usual)


def flag(default: bool, about: str) -> Any:
    """Declare a switch, which is the same for all runs of a block.

    Args:
        default: Its value where a spec gives none.
        about: One line for the catalog and the dashboard's form.

    Example:
        >>> nesterov = conjugant.flag(False, "Whether momentum looks ahead.")
    """
    return Parameter(default, about, bool)


def choice(default: str | None, about: str, among: tuple[str, ...]) -> Any:
    """Declare one of a few words, which is the same for all runs of a block.

    Args:
        default: Its value where a spec gives none.
        about: One line for the catalog and the dashboard's form.
        among: The words allowed.

    Example:
        >>> formula = conjugant.choice("pr", "The formula for β.", ("pr", "fr"))
    """
    return Parameter(default, about, Literal[among], choices=among)
