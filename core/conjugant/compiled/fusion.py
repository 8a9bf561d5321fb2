"""A formula on a block's arrays as one compiled loop, with no arrays in between."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from conjugant.compiled import instructions
from conjugant.compiled.cache import kernel
from conjugant.compiled.expressions import REDUCTIONS, Expression, in_order, record
from conjugant.compiled.instructions import INDEX, SCALARS, Builder, Value
from conjugant.compiled.lanes import LANES

DOUBLES = ir.VectorType(SCALARS[64], LANES)
# Each reduction's start, and how it takes in a value.
FOLDS = {"total": (0.0, ir.IRBuilder.fadd), "largest": (-np.inf, instructions.larger)}


def fuse(formula: Callable[..., Any], arguments: list[Expression]) -> Callable[..., Any]:
    results = record(formula, arguments)
    recipe = _spell(arguments, results)

    @intrinsic
    def body(_context: Any, arrays: Any) -> Any:
        for kind, expression in zip(arrays, arguments + results, strict=True):
            wanted = types.boolean if expression.is_mask else types.float64
            if getattr(kind, "layout", None) != "C" or kind.dtype != wanted:
                raise TypeError(f"{formula.__name__} takes contiguous {wanted}, not {kind}")

        def emit(context: Any, builder: Builder, _signature: Any, packed: Any) -> Value:
            values = zip(arrays, cgutils.unpack_tuple(builder, packed[0]), strict=True)
            opened = [context.make_array(kind)(context, builder, value) for kind, value in values]
            return _Loop(builder, arguments, results, opened).emit()

        return types.boolean(arrays), emit

    def loop(*arrays: Any) -> Any:
        return body(arrays)

    # Compiled functions of one name would be taken for each other when they are loaded.
    loop.__name__ = formula.__name__.strip("_<>")
    loop.__qualname__ = f"fused_{hashlib.sha256(recipe.encode()).hexdigest()[:16]}"
    compiled = kernel(loop, recipe)
    kinds = [(each.is_column, bool if each.is_mask else float) for each in results]
    empty, single = np.empty, len(results) == 1

    def call(*arrays: Any) -> Any:
        shape = arrays[0].shape
        shapes = shape, shape[:1] + (1,) * (len(shape) - 1)
        made = [empty(shapes[is_column], dtype) for is_column, dtype in kinds]
        if not compiled(*arrays, *made):
            found = [each.shape for each in arrays]
            raise ValueError(f"{formula.__name__} cannot combine arrays of shapes {found}")
        return made[0] if single else made

    return call


def _spell(arguments: list[Expression], results: list[Expression]) -> str:
    """The graph as text, which differs whenever the compiled code would."""
    steps = in_order(arguments + results)
    names = {id(step): f"#{number}" for number, step in enumerate(steps)}
    lines = [
        (step.operation, step.is_column, [names.get(id(each), each) for each in step.operands])
        for step in steps
    ]
    return repr([lines, [names[id(result)] for result in results]])


class _Loop:
    """For each run, as few passes along its row as the formula's reductions allow."""

    def __init__(
        self,
        builder: Builder,
        arguments: list[Expression],
        results: list[Expression],
        arrays: list[Any],
    ) -> None:
        self.builder, self.steps = builder, in_order(arguments + results)
        self.inputs = list(zip(arguments, arrays, strict=False))
        self.outputs = list(zip(results, arrays[len(arguments) :], strict=True))
        self.runs = builder.extract_value(arrays[0].shape, 0)
        self.length = self.runs.type(1)
        for size in cgutils.unpack_tuple(builder, arrays[0].shape)[1:]:
            self.length = builder.mul(self.length, size)
        # The passes that must be over before each step can be worked out.
        self.passes: dict[int, int] = {}
        for step in self.steps:
            before = max((self.passes[id(part)] for part in step.parts), default=0)
            self.passes[id(step)] = before + (step.operation in REDUCTIONS)

    def emit(self) -> Value:
        """Gives whether each array has one row for each run, or one for all."""
        builder, fitting = self.builder, cgutils.true_bit
        for argument, array in self.inputs:
            row = self._row_length(argument)
            one, each = (
                builder.icmp_signed("==", array.nitems, size)
                for size in (row, builder.mul(row, self.runs))
            )
            fitting = builder.and_(fitting, builder.or_(one, each))
        with builder.if_then(fitting), cgutils.for_range(builder, self.runs) as loop:
            self._emit_run(loop.index)
        return fitting

    def _row_length(self, expression: Expression) -> Value:
        return self.runs.type(1) if expression.is_column else self.length

    def _row(self, expression: Expression, array: Any, run: Value) -> Value:
        builder, length = self.builder, self._row_length(expression)
        shared = builder.icmp_signed("==", array.nitems, length)
        first = builder.select(shared, run.type(0), builder.mul(run, length))
        return builder.gep(array.data, [first])

    def _emit_run(self, run: Value) -> None:
        builder, columns = self.builder, {}
        for argument, array in self.inputs:
            if argument.is_column:
                number = builder.load(self._row(argument, array, run))
                if argument.is_mask:
                    number = builder.icmp_unsigned("!=", number, number.type(0))
                columns[id(argument)] = instructions.broadcast(builder, number, 1)
        for number in range(max(self.passes.values()) + 1):
            ready = [s for s in self.steps if s.is_column and self.passes[id(s)] == number]
            instructions.evaluate(builder, ready, columns, 1)
            self._emit_pass(run, number, columns)
        for result, array in self.outputs:
            if result.is_column:
                value = builder.extract_element(columns[id(result)], INDEX(0))
                value = builder.zext(value, ir.IntType(8)) if result.is_mask else value
                builder.store(value, self._row(result, array, run))

    def _emit_pass(self, run: Value, number: int, columns: dict[int, Value]) -> None:
        """Store the rows that can be worked out now, and add the reductions to `columns`."""
        builder, passes = self.builder, self.passes
        rows = [(e, a) for e, a in self.outputs if not e.is_column and passes[id(e)] == number]
        folds = [s for s in self.steps if s.operation in FOLDS and passes[id(s)] == number + 1]
        starts = [instructions.constant(DOUBLES, FOLDS[step.operation][0]) for step in folds]
        partials = [cgutils.alloca_once_value(builder, value) for value in starts]
        wanted = [result for result, _ in rows] + [step.parts[0] for step in folds]
        if not wanted:
            return
        used = {id(step) for step in in_order(wanted, columns)}
        spread = {
            key: instructions.shuffle(builder, v, v, [0] * LANES) for key, v in columns.items()
        }
        sources = [(e, self._row(e, a, run)) for e, a in self.inputs if id(e) in used]
        targets = [self._row(result, array, run) for result, array in rows]

        def emit_lanes(first: Value, count: Value | None) -> None:
            known = spread | {
                id(argument): instructions.load(builder, builder.gep(row, [first]), DOUBLES, count)
                for argument, row in sources
            }
            values = instructions.evaluate(builder, wanted, known, LANES)
            for row, value in zip(targets, values, strict=False):
                instructions.store(builder, builder.gep(row, [first]), value, count)
            for step, partial, value in zip(folds, partials, values[len(rows) :], strict=True):
                before = builder.load(partial)
                after = FOLDS[step.operation][1](builder, before, value)
                if count is not None:
                    present = instructions.first_lanes(builder, count, LANES)
                    after = builder.select(present, after, before)
                builder.store(after, partial)

        lanes = run.type(LANES)
        rest = builder.urem(self.length, lanes)
        whole = builder.sub(self.length, rest)
        with cgutils.for_range_slice(builder, run.type(0), whole, lanes) as (first, _):
            emit_lanes(first, None)
        with builder.if_then(builder.icmp_signed(">", rest, run.type(0))):
            emit_lanes(whole, rest)
        for step, partial in zip(folds, partials, strict=True):
            combine = FOLDS[step.operation][1]
            columns[id(step)] = instructions.fold(builder, [builder.load(partial)], combine)
