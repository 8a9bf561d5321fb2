"""An `Expression` as LLVM instructions on vectors, and the loads, stores and sums around it."""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils

from conjugant.compiled.elementary import FLOATS
from conjugant.compiled.expressions import Expression, in_order

Value: TypeAlias = Any  # of LLVM
Builder: TypeAlias = Any

INDEX = ir.IntType(32)
SCALARS = {32: ir.FloatType(), 64: ir.DoubleType()}


def bits_of(vector: Any) -> int:
    return 32 if vector.element == SCALARS[32] else 64


def constant(vector: Any, number: float) -> Value:
    return vector([number] * vector.count)


def shuffle(builder: Builder, first: Value, second: Value, lanes: list[int]) -> Value:
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(lanes))(lanes))


def broadcast(builder: Builder, number: Value, width: int) -> Value:
    single = builder.insert_element(ir.VectorType(number.type, 1)(None), number, INDEX(0))
    return shuffle(builder, single, single, [0] * width)


def convert(builder: Builder, value: Value, scalar: Any) -> Value:
    if value.type.element == scalar:
        return value
    change = builder.fpext if scalar == SCALARS[64] else builder.fptrunc
    return change(value, ir.VectorType(scalar, value.type.count))


def call(builder: Builder, name: str, vector: Any, *values: Value, result: Any = None) -> Value:
    """One of LLVM's intrinsic functions, in its version for this type of vector."""
    kind = ir.FunctionType(result or vector, [value.type for value in values])
    full_name = f"llvm.{name}.v{vector.count}f{bits_of(vector)}" + ".p0" * ("masked" in name)
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), values)


def first_lanes(builder: Builder, count: Value, width: int) -> Value:
    """A mask of the first `count` lanes."""
    count = builder.select(
        builder.icmp_signed("<", count, count.type(width)), count, count.type(width)
    )
    count = builder.trunc(count, INDEX)
    lanes = ir.VectorType(INDEX, width)(list(range(width)))
    return builder.icmp_signed("<", lanes, broadcast(builder, count, width))


def load(builder: Builder, pointer: Value, vector: Any, count: Value | None = None) -> Value:
    """Lanes from `count` on are 0, and their memory is not touched."""
    address = builder.bitcast(pointer, vector.as_pointer())
    if count is None:
        return builder.load(address, typ=vector, align=4)
    loaded = cgutils.alloca_once(builder, vector)
    with _whole_or_part(builder, count, vector) as (whole, part):
        with whole:
            builder.store(load(builder, pointer, vector), loaded)
        with part:
            masked = address, INDEX(4), first_lanes(builder, count, vector.count), vector(None)
            builder.store(call(builder, "masked.load", vector, *masked), loaded)
    return builder.load(loaded)


def store(builder: Builder, pointer: Value, value: Value, count: Value | None = None) -> None:
    address = builder.bitcast(pointer, value.type.as_pointer())
    if count is None:
        builder.store(value, address, align=4)
        return
    with _whole_or_part(builder, count, value.type) as (whole, part):
        with whole:
            store(builder, pointer, value)
        with part:
            masked = value, address, INDEX(4), first_lanes(builder, count, value.type.count)
            call(builder, "masked.store", value.type, *masked, result=ir.VoidType())


def _whole_or_part(builder: Builder, count: Value, vector: Any) -> Any:
    """A branch, since masked loads and stores are slow on processors before AVX-512."""
    return builder.if_else(builder.icmp_signed(">=", count, count.type(vector.count)), likely=True)


def larger(builder: Builder, first: Value, second: Value) -> Value:
    """NaN if either is."""
    keep = builder.or_(
        builder.fcmp_ordered(">", first, second), builder.fcmp_unordered("uno", first, first)
    )
    return builder.select(keep, first, second)


def fold(builder: Builder, vectors: list[Value], combine: Callable[..., Value]) -> Value:
    """A vector with one lane for each of these, whose upper half is combined with its lower half
    until one number is left. Vectors share instructions as they shrink.
    """
    length = vectors[0].type.count
    while length > 1:
        length //= 2
        if len(vectors) > 1:
            pairs, lanes = zip(vectors[::2], vectors[1::2], strict=True), 2 * vectors[0].type.count
        else:
            pairs, lanes = zip(vectors, vectors, strict=True), vectors[0].type.count
        halves = [[i for i in range(lanes) if i // length % 2 == half] for half in (0, 1)]
        vectors = [
            combine(builder, *(shuffle(builder, *pair, half) for half in halves)) for pair in pairs
        ]
    return vectors[0]


def evaluate(
    builder: Builder, results: list[Expression], known: dict[int, Value], width: int
) -> list[Value]:
    """`known` has the values of arguments, by `id`, and gains those worked out here."""
    for expression in in_order(results, known):
        vector = ir.VectorType(SCALARS[expression.bits], width)
        operands = [
            known[id(each)] if isinstance(each, Expression) else constant(vector, float(each))
            for each in expression.operands
        ]
        known[id(expression)] = _instruction(builder, expression.operation, vector, operands)
    return [known[id(result)] for result in results]


METHODS = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
METHODS |= {"negative": "fneg", "where": "select"}
METHODS |= {"bitwise_and": "and_", "bitwise_or": "or_", "invert": "not_"}
INTRINSICS = {"absolute": "fabs", "sqrt": "sqrt", "fma": "fma"}
ORDERED = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "=="}


def _instruction(builder: Builder, operation: str, vector: Any, operands: list[Value]) -> Value:
    if operation in METHODS:
        return getattr(builder, METHODS[operation])(*operands)
    if operation in INTRINSICS:
        return call(builder, INTRINSICS[operation], vector, *operands)
    if operation in ORDERED:
        return builder.fcmp_ordered(ORDERED[operation], *operands)
    if operation == "not_equal":
        return builder.fcmp_unordered("!=", *operands)
    return _on_bits(builder, operation, vector, *operands)


def _on_bits(builder: Builder, operation: str, vector: Any, value: Value) -> Value:
    """The `exponent` k or `mantissa` m of a positive 2ᵏm, or its lowest bits as an exponent."""
    kind = FLOATS[bits_of(vector)]
    integers = ir.VectorType(ir.IntType(kind.bits), vector.count)
    bits, digits = builder.bitcast(value, integers), constant(integers, kind.nmant)
    if operation == "shift_to_exponent":
        return builder.bitcast(builder.shl(bits, digits), vector)
    power = builder.sub(builder.lshr(bits, digits), constant(integers, kind.maxexp - 1))
    if operation == "mantissa":
        return builder.bitcast(builder.sub(bits, builder.shl(power, digits)), vector)
    return builder.sitofp(builder.trunc(power, ir.VectorType(INDEX, vector.count)), vector)
