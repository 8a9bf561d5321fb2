"""What an experiment reports, and the rules that turn intervals into verdicts."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from conjugant.reports.document import Section

Verdict = Literal["reproduced", "not reproduced", "inconclusive"]


class Estimate(NamedTuple):
    """A figure with its 95% interval, which is None where there are too few runs."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, item: Mapping[str, Any], name: str) -> "Estimate":
        """From an item of a summary, or for "estimate", of a comparison."""
        prefix = "" if name == "estimate" else f"{name}_"
        return cls(item[name], item[f"{prefix}low"], item[f"{prefix}high"])

    def text(self, digits: int = 1, scale: float = 1) -> str:
        value, low, high = (None if n is None else f"{n * scale:.{digits}f}" for n in self)
        shown = "–" if value is None else value if low is None else f"{value} ({low} to {high})"
        return shown.replace("-", "−")

    def verdict(self, least: float = -math.inf, most: float = math.inf) -> Verdict:
        """Reproduced if the whole interval is in the claimed range; not, if none of it is."""
        if self.low is None or self.high is None:
            return "inconclusive"
        if least < self.low and self.high < most:
            return "reproduced"
        return "not reproduced" if self.high < least or most < self.low else "inconclusive"


def all_of(verdicts: list[Verdict]) -> Verdict:
    if "not reproduced" in verdicts:
        return "not reproduced"
    return "inconclusive" if "inconclusive" in verdicts else "reproduced"


@dataclass(frozen=True)
class Claim:
    text: str
    rule: str
    measured: str
    verdict: Verdict


@dataclass(frozen=True)
class Experiment(Section):
    """Its caveat is what was reconstructed, and its answer is to a question of our own."""

    claims: list[Claim] = field(default_factory=list)
