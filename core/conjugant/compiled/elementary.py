"""exp, log and tanh of an `Expression`, to within a few units in the last place.

A system's own versions differ in the last bit from one processor and library to the next.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

LN_2 = Fraction("0.693147180559945309417232121458176568")
FLOATS: dict[int, Any] = {32: np.finfo(np.float32), 64: np.finfo(np.float64)}
# By precision, where each Taylor series may stop.
EXP_DEGREE = {32: 7, 64: 13}
LOG_TERMS = {32: 4, 64: 10}


def exp(x: Any) -> Any:
    kind = FLOATS[x.bits]
    # Beyond these bounds the result is 0 or infinite anyway.
    x = _clip(x, (kind.minexp - kind.nmant - 2) * float(LN_2), (kind.maxexp + 1) * float(LN_2))
    power, rest = _split(x)
    half = _nearest_whole(power, 0.5)  # 2^power itself may be out of range
    return (rest + 1) * half.apply("power_of_two") * (power - half).apply("power_of_two")


def tanh(x: Any) -> Any:
    """(e²ˣ − 1)/(e²ˣ + 1), with a numerator that keeps its digits near 0."""
    power, rest = _split(_clip(x + x, -40, 40))
    scale = power.apply("power_of_two")
    numerator = rest.apply("fma", scale, scale - 1)
    return numerator / (numerator + 2)


def log(x: Any) -> Any:
    """k ln 2 + ln m for x = 2ᵏm with m near 1, where ln m = 2 artanh s for s = (m − 1)/(m + 1)."""
    kind = FLOATS[x.bits]
    subnormal = x < float(kind.smallest_normal)
    normal: Any = np.where(subnormal, x * 2**kind.nmant, x)
    mantissa = normal.apply("mantissa")
    large = mantissa > math.sqrt(2)
    power = normal.apply("exponent") + large - subnormal * kind.nmant
    excess = np.where(large, mantissa * 0.5, mantissa) - 1
    s = excess / (excess + 2)
    series = _polynomial(s * s, [2 / (2 * term + 3) for term in range(LOG_TERMS[x.bits])])
    near_one = excess - s * (excess - s * s * series)  # 2s is excess − s × excess
    high, low = _ln_2(x.bits)
    result = power.apply("fma", high, power.apply("fma", low, near_one))
    beyond = np.where(x == 0, -np.inf, np.where(x < 0, np.nan, x))
    return np.where((x > 0) & (x < np.inf), result, beyond)


def _split(x: Any) -> tuple[Any, Any]:
    """A whole k and a small r with eˣ = 2ᵏ(1 + r)."""
    power = _nearest_whole(x, float(1 / LN_2))
    high, low = _ln_2(x.bits)
    small = power.apply("fma", -low, power.apply("fma", -high, x))
    degrees = range(1, EXP_DEGREE[x.bits] + 1)
    return power, small * _polynomial(small, [1 / math.factorial(each) for each in degrees])


def _ln_2(bits: int) -> tuple[float, float]:
    """ln 2 as the sum of two floats."""
    high = float(FLOATS[bits].dtype.type(float(LN_2)))
    return high, float(LN_2 - Fraction(high))


def _nearest_whole(x: Any, factor: float) -> Any:
    """Of x × factor. Adding a number this large rounds the fraction away."""
    large = 1.5 * 2 ** FLOATS[x.bits].nmant
    return x.apply("fma", factor, large) - large


def _polynomial(x: Any, coefficients: list[float]) -> Any:
    """By Horner's rule. The constant term comes first."""
    value: Any = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        value = x.apply("fma", value, coefficient)
    return value


def _clip(x: Any, low: float, high: float) -> Any:
    return np.minimum(np.maximum(x, low), high)
