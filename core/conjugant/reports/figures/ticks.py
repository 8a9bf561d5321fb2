"""Where an axis has its ticks, and what they read, so that there are several and none collide."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from conjugant.reports.figures.model import Axis
from conjugant.statistics.labels import value_text

MOST_TICKS = 8
LEAST_GAP_DOWN = 0.08  # between the ticks of a vertical axis, as a share of it
NARROW = 3  # a log axis whose ends have a smaller ratio is ticked in even steps
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def tick_texts(values: Sequence[float], axis: Axis) -> list[str]:
    """All as decimals, or all as powers of ten."""
    if axis.percent:
        return [f"{round(100 * value, 8):g}%" for value in values]
    if all(value == 0 or 1e-4 <= abs(value) < 1e6 for value in values):
        return [value_text(float(f"{value:.10g}")) for value in values]
    return list(map(_as_power, values))


def _as_power(value: float) -> str:
    digits, _, exponent = f"{value:.8e}".partition("e")
    factor, power = value_text(float(digits)), "10" + str(int(exponent)).translate(_RAISED)
    return factor if int(exponent) == 0 else power if factor == "1" else f"{factor}×{power}"


def ticks(axis: Axis, least: float, most: float, room: float | None = None) -> list[float]:
    """The axis's own ticks if they fit, and else the closest round ones that do.

    `room` is the length of a horizontal axis, in digits.
    """
    along = np.log if axis.log else np.asarray

    def fit(values: list[float]) -> bool:
        gaps = np.diff(along(values)) / (along(most) - along(least))
        if room is None:
            return bool((gaps >= LEAST_GAP_DOWN).all())
        widths = np.array(list(map(len, tick_texts(values, axis))))
        return bool((gaps * room >= (widths[1:] + widths[:-1]) / 2 + 1).all())

    def within(values: Sequence[float]) -> list[float]:
        return [float(value) for value in values if least <= value <= most]

    if least >= most:
        return [least]
    if (own := within(axis.ticks)) and fit(own):
        return own
    is_wide = axis.log and most > NARROW * least
    best = [least, most]
    for values in map(within, (_round_logs if is_wide else _round_steps)(least, most)):
        if len(values) < 2:
            break
        best = values
        if len(values) <= MOST_TICKS and fit(values):
            break
    return best


def _round_steps(least: float, most: float) -> Iterator[list[float]]:
    """Ever wider steps of 1, 2 or 5 times a power of ten."""
    first = math.floor(math.log10(most - least)) - 1
    for step in (factor * 10.0**power for power in (first, first + 1) for factor in (1, 2, 5)):
        yield [step * at for at in range(math.floor(least / step), math.ceil(most / step) + 1)]


def _round_logs(least: float, most: float) -> Iterator[list[float]]:
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    for factors in ((1, 1.5, 2, 3, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3)):
        yield [float(f"{factor}e{power}") for power in powers for factor in factors]
    for stride in (1, 2, 3, 4, 5, 10, 20, 50, 100):
        yield [float(f"1e{power}") for power in powers if power % stride == 0]
