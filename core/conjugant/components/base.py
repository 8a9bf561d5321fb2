"""What data sets, optimizers, losses and initial weights have in common."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from conjugant.arrays import Scalar
from conjugant.components.parameters import Parameter

VERSION_KEYS = ("version", "numerics")


class Component:
    """A named class whose parameters are declared with `real`, `integer`, `flag` and `choice`."""

    name: ClassVar[str]
    family: ClassVar[str]
    # Names the code or content of a component that is not built in. It is part of a run's key.
    version: ClassVar[str | None] = None
    # Raise this in a built-in component with any change that alters its results.
    numerics: ClassVar[int] = 1
    _parameters: ClassVar[dict[str, Parameter]]

    def __init__(self, **values: Any) -> None:
        for name, parameter in self.parameters().items():
            setattr(self, name, values.get(name, parameter.default))

    def __init_subclass__(cls) -> None:
        cls._parameters = {
            name: item
            for base in reversed(cls.__mro__)
            for name, item in vars(base).items()
            if isinstance(item, Parameter)
        }

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return cls._parameters

    @classmethod
    def versions(cls) -> dict[str, Scalar]:
        """What a configuration records beside the name and the parameters."""
        own: dict[str, Scalar] = {"version": cls.version} if cls.version else {}
        return own | ({"numerics": cls.numerics} if cls.numerics > 1 else {})

    @classmethod
    def traits(cls) -> dict[str, bool]:
        """What the catalog says of it beside its parameters."""
        return {}

    @classmethod
    def about(cls) -> str:
        """The first paragraph of the docstring."""
        return " ".join(inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())

    @classmethod
    def for_block(cls, settings: Sequence[Mapping[str, Scalar]], axes: int) -> Self:
        """One instance for many runs, whose real parameters broadcast over arrays of `axes`."""
        values: dict[str, Any] = {}
        for name, parameter in cls.parameters().items():
            each = [run.get(name, parameter.default) for run in settings]
            column = (-1,) + (1,) * (axes - 1)
            values[name] = np.array(each, float).reshape(column) if parameter.per_run else each[0]
        return cls(**values)
