"""exp, log and tanh of an `Expression`, to within a few units in the last place.

A system's own versions differ in the last bit from one processor and library to the next.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

LN_2 = Fraction("0.693147180559945309417232121458176568")
FLOATS: dict[int, Any] = {32: np.finfo(np.float32), 64: np.finfo(np.float64)}
# By precision, where each series may stop.
EXP_TERMS = {32: 6, 64: 11}
LOG_TERMS = {32: 4, 64: 10}


def exp(x: Any) -> Any:
    kind = FLOATS[x.bits]
    # Beyond these bounds the result is 0 or infinite anyway.
    x = _clip(x, (kind.minexp - kind.nmant - 2) * float(LN_2), (kind.maxexp + 1) * float(LN_2))
    power = _nearest_whole(x, float(1 / LN_2))
    high, low = _ln_2(x.bits)
    small = power.apply("fma", -low, power.apply("fma", -high, x))
    value = small.apply("fma", _polynomial(small, _expm1_series(x.bits, 1)), 1)
    half = _nearest_whole(power, 0.5)  # 2^power itself may be out of range
    return value * _power_of_two(half) * _power_of_two(power - half)


def tanh(x: Any) -> Any:
    """(e²ˣ − 1)/(e²ˣ + 1), with a numerator that keeps its digits near 0."""
    x, offset = _clip(x, -20, 20), _exponent_offset(x.bits)
    marked = x.apply("fma", float(2 / LN_2), offset)
    # One float of ln 2 is enough, since tanh is flat where the multiple of it is large.
    small = (marked - offset).apply("fma", float(-LN_2 / 2), x)
    scale = marked.apply("shift_to_exponent")
    rest = _polynomial(small, _expm1_series(x.bits, 2))
    numerator = (small * scale).apply("fma", rest, scale - 1)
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


def _expm1_series(bits: int, rate: int) -> list[float]:
    """Of (exp(rate × r) − 1)/r for |rate × r| ≤ ½ ln 2.

    Taylor's series, whose highest terms are traded for lower ones along Chebyshev's polynomials.
    """
    terms, reach = EXP_TERMS[bits], LN_2 / 2
    series = [reach**power / math.factorial(power + 1) for power in range(terms + 4)]
    while len(series) > terms:
        chebyshev = np.polynomial.chebyshev.cheb2poly([0] * (len(series) - 1) + [1])
        share = series.pop() / int(chebyshev[-1])
        series = [each - share * int(part) for each, part in zip(series, chebyshev, strict=False)]
    return [float(rate * each * (rate / reach) ** power) for power, each in enumerate(series)]


def _exponent_offset(bits: int) -> float:
    """Added to a number, it leaves the nearest whole one in the lowest bits, as an exponent."""
    return 1.5 * 2 ** FLOATS[bits].nmant + FLOATS[bits].maxexp - 1


def _power_of_two(whole: Any) -> Any:
    return (whole + _exponent_offset(whole.bits)).apply("shift_to_exponent")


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
