"""A NumPy formula as a graph, recorded by calling it with `Expression`s in place of arrays."""

from collections.abc import Callable, Container
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from conjugant.compiled import elementary

# NumPy's functions that are single instructions, by their result.
ARITHMETIC = {"add", "subtract", "multiply", "divide", "negative", "absolute", "sqrt"}
COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
LOGIC = {"bitwise_and", "bitwise_or", "invert"}
REDUCTIONS = {"total", "largest"}


class Expression(NDArrayOperatorsMixin):
    """An operation on earlier expressions and numbers, or with no operands an argument."""

    def __init__(
        self, operation: str, *operands: Any, bits: int = 64, is_column: bool = False
    ) -> None:
        self.operation, self.operands = operation, operands
        self.parts = [each for each in operands if isinstance(each, Expression)]
        self.is_mask: bool = operation in COMPARISONS | LOGIC or operation == "mask"
        if operation == "where":
            self.is_mask = getattr(operands[1], "is_mask", False)
        self.bits: int = self.parts[0].bits if operands else bits
        # A column has one value for each run.
        self.is_column: bool = is_column
        if operands:
            self.is_column = operation in REDUCTIONS or all(each.is_column for each in self.parts)

    def apply(self, operation: str, *others: Any) -> "Expression":
        return Expression(operation, _as_number(self), *others)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if method != "__call__" or options:
            raise TypeError(f"a compiled formula can only call np.{name} plainly, not in place")
        if name in LOGIC:
            return Expression(name, *operands)
        numbers = [_as_number(each) for each in operands]
        if name in ARITHMETIC | COMPARISONS:
            return Expression(name, *numbers)
        return COMPOSED[name](*numbers) if name in COMPOSED else NotImplemented

    def __array_function__(self, function: Any, _types: Any, operands: Any, _options: Any) -> Any:
        return Expression("where", *operands) if function is np.where else NotImplemented

    def __bool__(self) -> bool:
        raise TypeError("a compiled formula cannot branch on its arrays; use np.where")


def _as_number(operand: Any) -> Any:
    is_mask = isinstance(operand, Expression) and operand.is_mask
    return np.where(operand, 1, 0) if is_mask else operand


def _or_missing(chosen: Any, operand: Any) -> Any:
    return chosen | np.isnan(operand) if isinstance(operand, Expression) else chosen


COMPOSED: dict[str, Callable[..., Any]] = {
    "square": lambda x: x * x,
    "sign": lambda x: np.where(x > 0, 1, np.where(x < 0, -1, x + 0)),
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == np.inf,
    "maximum": lambda x, y: np.where(_or_missing(x < y, y), y, x),
    "minimum": lambda x, y: np.where(_or_missing(x > y, y), y, x),
    "fmax": lambda x, y: np.where(_or_missing(x < y, x), y, x),
    "fmin": lambda x, y: np.where(_or_missing(x > y, x), y, x),
    "exp": elementary.exp,
    "log": elementary.log,
    "tanh": elementary.tanh,
}


def in_order(results: list[Expression], known: Container[int] = ()) -> list[Expression]:
    """All that the results are made from, operands first, short of those whose `id` is known."""
    seen: dict[int, Expression] = {}

    def visit(expression: Expression) -> None:
        if id(expression) not in seen and id(expression) not in known:
            for part in expression.parts:
                visit(part)
            seen[id(expression)] = expression

    for result in results:
        visit(result)
    return list(seen.values())


def record(formula: Callable[..., Any], arguments: list[Expression]) -> list[Expression]:
    results = formula(*arguments)
    return list(results) if isinstance(results, tuple) else [results]
