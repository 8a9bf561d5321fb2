"""A against B: the sides on offer, and the comparison of two."""

from dataclasses import dataclass

from conjugant.errors import InvalidInput
from conjugant.results.answers import Comparison
from conjugant.results.questions import AskComparison
from conjugant.statistics.better import COMPARABLE, SOLVED
from conjugant.statistics.labels import label, listing, side_text, value_text
from conjugant_service.analysis import Analysis
from conjugant_service.dashboard.charts import OWN_METRIC, named
from conjugant_service.dashboard.results import Results
from conjugant_service.dashboard.selection import Control, Selection, in_order, name_of

MOST_SIDES = 60  # of one kind


@dataclass(frozen=True)
class Verdict:
    answer: Comparison
    hint: str = ""


def _picked(view: Selection) -> str:
    """How the two leaders were found, where there were others."""
    if len(view.leaders) < 3:
        return ""
    level = [name_of(method) for method, share in view.leaders[2:] if share == view.leaders[1][1]]
    tie = f" {name_of(view.leaders[1][0])} ties with {listing(level, 4)}." if level else ""
    return (
        f"The leaders of {len(view.leaders):,} methods, picked on these same seeds, so a lead may"
        f" shrink on fresh ones.{tie}"
    )


def leaders(view: Selection) -> Verdict | None:
    """The best method against the next, where they can be paired."""
    if len(view.leaders) < 2:
        return None
    a, b = (side_text(method) for method, _ in view.leaders[:2])
    try:
        return Verdict(
            view.results.ask(Analysis.compare, AskComparison(a=[a], b=[b])), _picked(view)
        )
    except InvalidInput:
        return None


def chosen(view: Selection) -> Verdict:
    if len(view.variants) < 2:
        raise InvalidInput("A comparison needs a setting that varies, and these runs have none.")
    sides = {side_text(method): name_of(method) for method in in_order(view.variants[:MOST_SIDES])}
    for field, values in view.results.axes.items():
        sides |= {side_text({field: value}): label({field: value}) for value in values[:MOST_SIDES]}

    a, b = _pair(view, sides)
    offered = [
        name
        for name, metric in COMPARABLE.items()
        if metric.is_cost or view.has(name if metric is SOLVED else f"{name}_mean")
    ]
    metrics = {OWN_METRIC: "each cell's own metric"} | named(offered)
    metric = view.choose("metric", "By", metrics, known=COMPARABLE)
    question = AskComparison(a=[a], b=[b], metric=None if metric == OWN_METRIC else metric)
    are_leaders = {a, b} == {side_text(method) for method, _ in view.leaders[:2]}
    return Verdict(view.results.ask(Analysis.compare, question), _picked(view) * are_leaders)


def _pair(view: Selection, offered: dict[str, str]) -> tuple[str, str]:
    """The sides that were asked for, or others where filters have left one without a rival."""
    if _members(view.unfiltered, view.here.get("a")) & _members(
        view.unfiltered, view.here.get("b")
    ):
        view.forget_earlier("a", "b")
    asked = [view.here.get("a"), view.here.get("b")]
    usable = [
        "" if _divides(view.unfiltered, side) and not _divides(view.results, side) else side
        for side in asked
    ]
    a = usable[0] or _rival(view, usable[1])
    b = usable[1] or _rival(view, a)
    for name, side, wanted in zip("ab", (a, b), asked, strict=True):
        choices = offered | {side: offered.get(side, side)}  # a URL may name any that the API takes
        view.controls.append(Control(name, name.upper(), side, choices, wanted * (wanted != side)))
    return a, b


def _members(results: Results, side: str) -> set[int]:
    """The positions of a side's configurations."""
    wanted = [word.partition("=")[::2] for word in side.split(",")]
    return {
        position
        for position, config in enumerate(results.table.configs)
        if all(value_text(config.get(field)) == text for field, text in wanted)
    }


def _divides(results: Results, side: str) -> bool:
    return 0 < len(_members(results, side)) < len(results.table.configs)


def _rival(view: Selection, side: str) -> str:
    """The best other method, or for a side that is no method, another value of its setting."""
    methods = [
        side_text(method) for method in (*(each for each, _ in view.leaders), *view.variants)
    ]
    field = side.partition("=")[0]
    values = [] if side in methods else view.results.axes.get(field, [])
    candidates = [*(side_text({field: value}) for value in values), *methods]
    apart = (each for each in candidates if not _holds(each, side) and not _holds(side, each))
    return next(apart, candidates[0])


def _holds(wider: str, side: str) -> bool:
    return set(wider.split(",")) <= set(side.split(","))
