"""A against B: the sides on offer, and the verdict."""

from collections import Counter
from dataclasses import dataclass

from conjugant.errors import InvalidInput
from conjugant.statistics.answers import Answer
from conjugant.statistics.labels import field_text, label, value_text, words
from conjugant_service.analysis import Comparison
from conjugant_service.dashboard.charts import named
from conjugant_service.dashboard.results import distinct
from conjugant_service.dashboard.selection import Control, Selection, in_order, name_of

MOST_SIDES = 60  # of one kind
MOST_NAMED = 8  # values in a headline


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    picked_from: int  # the number of methods whose two leaders these are, or 0 if the reader chose

    @property
    def headline(self) -> str:
        """Where each side wins somewhere, an average over the cells would hide the finding."""
        answer, cells = self.answer, self.answer["items"]
        a, b, winner = answer["a"], answer["b"], answer["overall"]["verdict"]
        won = {side: [cell for cell in cells if cell["verdict"] == side] for side in "ab"}
        is_mixed = all(won.values())
        for field in answer["group_by"] if is_mixed else ():
            of_a, of_b = (_strongholds(cells, won[side], field) for side in "ab")
            if of_a and of_b and not {*of_a} & {*of_b} and len(of_a + of_b) <= MOST_NAMED:
                with_a, with_b, setting = ", ".join(of_a), ", ".join(of_b), field_text(field)
                return f"It depends on {setting}: {a} wins with {with_a}; {b} with {with_b}"
        if winner == "inconclusive" and is_mixed:
            return f"It depends on the settings: {a} and {b} each win somewhere"
        if winner == "inconclusive":
            return f"No clear difference overall between {a} and {b}"
        ahead, behind, lost = (a, b, won["b"]) if winner == "a" else (b, a, won["a"])
        metric = "runs solved" if answer["metric"] == "solved" else words(answer["metric"])
        exception = f", but loses in {len(lost)} of {len(cells)} cells" if lost else ""
        return f"{ahead} beats {behind} on {metric}{exception}"


def _strongholds(cells: list[Answer], won: list[Answer], field: str) -> list[str]:
    """The field's values at which a side wins, if it wins most of the cells at each of them."""
    values = distinct(won, field)
    wins, sizes = (Counter(cell[field] for cell in some) for some in (won, cells))
    holds = all(2 * wins[value] > sizes[value] for value in values)
    return list(map(value_text, values)) if holds else []


def _side(settings: Answer) -> str:
    """Without the parameters that belong to other components."""
    given = {key: value for key, value in settings.items() if value is not None or "." not in key}
    return ",".join(f"{field}={value_text(value)}" for field, value in given.items())


def _metrics(view: Selection) -> list[str]:
    """What the runs can be compared by, the most telling first."""
    costs = ["evaluations", "epochs"]
    names = ("test_correct_rate", "validation_correct_rate", "correct_rate")
    rates = [name for name in names if view.has(f"{name}_mean")]
    return [*costs, "solved", *rates] if view.has("solved") else [*rates, *costs]


def leaders(view: Selection) -> Verdict | None:
    """The best method against the next, where they can be paired."""
    # Without classes there is only time spent to compare, which says nothing of who is best.
    if len(view.methods) < 2 or not view.has("correct_rate_mean"):
        return None
    a, b = map(_side, view.methods[:2])
    try:
        answer = view.results.ask(Comparison(a=[a], b=[b], metric=_metrics(view)[0]))
    except InvalidInput:
        return None
    return Verdict(answer, len(view.methods))


def chosen(view: Selection) -> Verdict:
    if len(view.methods) < 2:
        raise InvalidInput("A comparison needs a setting that varies, and these runs have none.")
    methods = in_order(view.methods[:MOST_SIDES])
    sides = {_side(method): name_of(method) for method in methods}
    for field, values in view.results.axes.items():
        sides |= {_side({field: value}): label({field: value}) for value in values[:MOST_SIDES]}

    a = view.here.get("a") or _rival(view, view.here.get("b"))
    b = view.here.get("b") or _rival(view, a)
    for name, side in (("a", a), ("b", b)):
        # A URL may name any side that the API takes.
        view.controls.append(
            Control(name, name.upper(), side, sides | {side: sides.get(side, side)})
        )
    metric = view.choose("metric", "By", named(_metrics(view)))
    answer = view.results.ask(Comparison(a=[a], b=[b], metric=metric))
    return Verdict(answer, 0 if view.here.get("a") and view.here.get("b") else len(view.methods))


def _rival(view: Selection, side: str) -> str:
    """The best other method, or for a side that is no method, another value of its setting."""
    methods, field = list(map(_side, view.methods)), side.partition("=")[0]
    values = [] if side in methods else view.results.axes.get(field, [])
    return next(each for each in (*(_side({field: v}) for v in values), *methods) if each != side)
