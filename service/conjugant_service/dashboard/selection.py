"""What every view of a sweep starts from: the chosen runs, their summary and their methods."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from conjugant.errors import InvalidInput
from conjugant.reports.figures.facets import key_of, series_fields
from conjugant.statistics.answers import Answer, check_choice
from conjugant.statistics.labels import field_order, label, value_order
from conjugant_service.analysis import Summary
from conjugant_service.dashboard.address import Address
from conjugant_service.dashboard.results import Results

# Every other key of a sweep's URL is a filter.
VIEW_OPTIONS: tuple[str, ...] = ("view", "metric", "x", "y", "scale", "center", "cost", "target")
VIEW_OPTIONS += ("a", "b", "sort", "page")
OPTIONS = (*VIEW_OPTIONS, "group_by")


@dataclass(frozen=True)
class Control:
    """One option of a view. Without `choices` it is typed in."""

    name: str
    title: str
    value: str
    choices: dict[str, str] | None = None


class Selection:
    def __init__(self, sweep_id: int, results: Results, here: Address) -> None:
        self.results, self.here = results, here
        self.filters = here.without(OPTIONS).but(sweep=sweep_id)
        self.group_by = here.all("group_by") or None
        self.controls: list[Control] = []

    def choose(self, name: str, title: str, choices: dict[str, str], default: str = "") -> str:
        """An option's value. Asking for it is what puts its control on the page."""
        value = self.here.get(name, default or next(iter(choices)))
        self.controls.append(Control(name, title, value, choices))
        check_choice(name, value, choices)
        return value

    def number(self, name: str, title: str) -> float | None:
        text = self.here.get(name)
        self.controls.append(Control(name, title, text))
        try:
            return float(text) if text else None
        except ValueError:
            raise InvalidInput(f"expected a number, not {text!r:.60}", name) from None

    @property
    def page(self) -> int:
        text = self.here.get("page")[:9]
        return max(int(text), 1) if text.isdecimal() else 1

    @cached_property
    def summary(self) -> Answer:
        return self.results.ask(Summary(group_by=self.group_by))

    @cached_property
    def fields(self) -> list[str]:
        return self.summary["group_by"]

    def has(self, figure: str) -> bool:
        return any(item[figure] is not None for item in self.summary["items"])

    def runs_of(self, item: Answer) -> Address:
        """The filters that find one group's runs."""
        own = {field: item[field] for field in self.fields}
        absent = {f"{field}__isnull": True for field, value in own.items() if value is None}
        return self.filters.but(own | absent)

    @cached_property
    def method_fields(self) -> list[str]:
        """What a researcher sets against one another: optimizers, or else losses, and so on."""
        return field_order(series_fields(self.fields))

    @cached_property
    def methods(self) -> list[Answer]:
        """The methods' settings, by their mean rank where all else is equal: the best first."""
        others = [field for field in self.fields if field not in self.method_fields]
        contests: dict[tuple[Any, ...], list[Answer]] = defaultdict(list)
        for item in self.summary["items"]:
            contests[key_of(item, others)].append(item)
        ranks: dict[tuple[Any, ...], list[float]] = defaultdict(list)
        for contest in contests.values():
            for rank, item in enumerate(sorted(contest, key=standing)):
                ranks[key_of(item, self.method_fields)].append((rank + 1) / (len(contest) + 1))
        best_first = sorted(ranks, key=lambda key: fmean(ranks[key]))
        # Variants of one component go by its name too: "quickprop epsilon=2".
        owners = {field.partition(".")[0] for field in self.method_fields}
        named = {key: name for key, name in self.summary["fixed"].items() if key in owners}
        return [named | dict(zip(self.method_fields, key, strict=True)) for key in best_first]


def in_order(settings: Sequence[Answer]) -> list[Answer]:
    return sorted(settings, key=lambda each: [value_order(value) for value in each.values()])


def name_of(settings: Answer) -> str:
    """As `label`, but parameters need no family where it is the same for all."""
    return label(settings).replace("optimizer.", "").replace("loss.", "") or "default"


def standing(item: Answer) -> tuple[float, ...]:
    """Least for the best group: cheapest to a solution, or else most right, or else least error."""
    test, correct = item["test_correct_rate_mean"], item["correct_rate_mean"]
    figures = (item["ert"], test and -test, correct and -correct, item["error_mean"])
    return tuple(float("inf") if figure is None else figure for figure in figures)
