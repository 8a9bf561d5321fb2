"""Ranges, and the trials that `tune` draws from them."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

from conjugant.components.parameters import Parameter
from conjugant.errors import InvalidInput, unknown

SCALES = ("log", "uniform")
EXAMPLE = "{log: [1e-4, 1]} or {uniform: [0, 0.9]}"
DIGITS = 3  # of a trial's values, so that a winner can be typed again
DEFAULT_TRIAL_SEEDS = 3
FIRST_TRIAL_SEED = 2**32
MOST_TRIALS, MOST_TRIAL_SEEDS = 10_000, 1000


@dataclass(frozen=True)
class Range:
    scale: str
    low: float
    high: float
    whole: bool

    def __str__(self) -> str:
        return f"{self.scale} {self.low:g} to {self.high:g}"

    def at(self, share: float) -> float:
        """The value that lies so far along it, for a share from 0 to 1."""
        low, high = self.low, self.high + self.whole  # each whole number gets a whole step
        value = low * (high / low) ** share if self.scale == "log" else low + (high - low) * share
        if self.whole:
            return min(math.floor(value), int(self.high))
        narrowness = max(abs(low), abs(high)) / (high - low)
        digits = DIGITS + max(0, math.floor(math.log10(narrowness) + 0.5))
        return min(max(float(f"{value:.{digits}g}"), low), high)

    def share(self, value: float) -> float:
        if self.scale == "log":
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def read_range(given: Any, parameter: Parameter, field: str) -> Range:
    if len(given) != 1:
        raise InvalidInput(f"a range is written {EXAMPLE}", field)
    [(scale, ends)] = given.items()
    if scale not in SCALES:
        raise unknown("kind of range", scale, SCALES, field)
    if parameter.choices or parameter.annotation is bool:
        raise InvalidInput("takes no range, as it is not a number; list its values", field)
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise InvalidInput(f"a range has two ends, as in {EXAMPLE}", field)
    low, high = (parameter.check(end, field) for end in ends)
    if not isinstance(low, int | float) or not isinstance(high, int | float):
        raise InvalidInput(f"a range's ends must be numbers, as in {EXAMPLE}", field)
    if low >= high:
        remedy = f"write {{{scale}: [{high:g}, {low:g}]}}" if low > high else f"write {low:g} alone"
        raise InvalidInput(f"a range goes from its lower end to a higher one; {remedy}", field)
    if scale == "log" and low <= 0:
        raise InvalidInput("a log range must begin above 0; raise it, or use uniform", field)
    if not math.isfinite(high / low if scale == "log" else high - low):
        raise InvalidInput("this range is too wide to draw from; narrow it", field)
    return Range(scale, low, high, whole=isinstance(low, int))


@dataclass(frozen=True)
class Tuning:
    trials: int
    seeds: int

    @classmethod
    def read(cls, given: object, field: str) -> "Tuning | None":
        if given is None:
            return None
        written = given if isinstance(given, dict) else {"trials": given}
        for key in written.keys() - {"trials", "seeds"}:
            raise unknown("key", key, ("trials", "seeds"), f"{field}.{key}")
        counts = written.get("trials"), written.get("seeds", DEFAULT_TRIAL_SEEDS)
        for count, most in zip(counts, (MOST_TRIALS, MOST_TRIAL_SEEDS), strict=True):
            if type(count) is not int or not 1 <= count <= most:
                raise InvalidInput(
                    f"should be a number of trials up to {MOST_TRIALS:,}, such as 32, or "
                    f"{{trials: 32, seeds: 3}} with up to {MOST_TRIAL_SEEDS:,} seeds",
                    field,
                )
        return cls(*counts)  # type: ignore[arg-type]


@cache
def sobol(dimensions: int, trials: int) -> list[list[float]]:
    """The first points of one scrambled sequence, so that more trials extend fewer."""
    from scipy.stats import qmc  # slow to import

    points = qmc.Sobol(dimensions, rng=0).random_base2(math.ceil(math.log2(trials)))
    return points[:trials].tolist()
