"""A reader's own limits and scales for a figure's axes."""

import math
from dataclasses import replace
from typing import Any

from conjugant.errors import InvalidInput
from conjugant.reports.figures.model import Axis, Figure, Limits
from conjugant.statistics.strict import check_choice


def with_axis(figure: Figure, name: str, limits: Limits | None, scale: str | None) -> Figure:
    """The figure with these limits and this scale on its x or y axis, in every panel."""
    if limits is None and scale is None:
        return figure
    if scale is not None:
        check_choice(f"{name}scale", scale, ("log", "linear"))

    def changed(axis: Axis) -> Axis:
        if axis.categories:
            field = f"{name}{'lim' if limits else 'scale'}"
            raise InvalidInput(f"the {name} axis of this figure has names, and no numbers", field)
        log = axis.log if scale is None else scale == "log"
        # The figure's own limits suit only its own scale.
        kept = axis.limits if log == axis.log else (None, None)
        return replace(axis, log=log, limits=_checked(limits, log, name) if limits else kept)

    def with_changed(owner: Any) -> Any:
        axis = getattr(owner, name)
        return replace(owner, **{name: changed(axis)}) if axis else owner

    drawn: Figure = with_changed(figure)
    return replace(drawn, panels=list(map(with_changed, figure.panels)))


def _checked(limits: Limits, log: bool, name: str) -> Limits:
    field = f"{name}lim"
    try:
        low, high = (None if end is None else float(end) for end in limits)
    except (TypeError, ValueError):
        raise InvalidInput("should be two numbers, of which one may be left out", field) from None
    given = [end for end in (low, high) if end is not None]
    if not all(map(math.isfinite, given)) or given != sorted(set(given)):
        raise InvalidInput("should be finite, with the lower limit first", field)
    if log and min(given, default=1) <= 0:
        raise InvalidInput(f"must be above 0 on a log axis; set {name}scale to linear", field)
    return low, high
