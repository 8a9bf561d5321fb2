"""What every view of a sweep starts from: the chosen runs, their summary and their methods."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from conjugant.errors import InvalidInput
from conjugant.reports.figures.facets import key_of
from conjugant.results.answers import Row, Summary
from conjugant.results.questions import AskSummary
from conjugant.statistics.labels import field_order, label, value_order
from conjugant.statistics.standings import method_fields, series_fields
from conjugant.statistics.strict import check_choice
from conjugant_service.analysis import Analysis
from conjugant_service.dashboard.address import Address
from conjugant_service.dashboard.results import Results

# Every other key of a sweep's URL is a filter.
VIEW_OPTIONS: tuple[str, ...] = ("view", "metric", "x", "y", "scale", "center", "cost", "target")
VIEW_OPTIONS += ("a", "b", "over", "chart", "sort", "page", "zoom", "hide")
OPTIONS = (*VIEW_OPTIONS, "group_by")


@dataclass(frozen=True)
class Control:
    """One option of a view. Without `choices` it is typed in."""

    name: str
    title: str
    value: str
    choices: dict[str, str] | None = None
    displaced: str = ""
    """What the URL asks for, where the chosen runs do not offer it and `value` stands in."""


class Selection:
    def __init__(self, sweep_id: int, read: Callable[[Address], Results], here: Address) -> None:
        """`read` gives the sweep's runs that match some filters."""
        self.here, self._read = here, read
        self.results, self.unfiltered = read(here.without(OPTIONS)), read(Address())
        self.filters = here.without(OPTIONS).but(sweep=sweep_id)
        self.group_by = here.all("group_by") or None
        self.controls: list[Control] = []

    def trials(self) -> Results:
        return self._read(self.here.without(OPTIONS).but(stage="tuning"))

    @property
    def options(self) -> Address:
        """All spelt out, since their defaults follow the runs. Every change starts from these."""
        values = {each.name: each.displaced or each.value or None for each in self.controls}
        return Address().but(values)

    def choose(
        self,
        name: str,
        title: str,
        choices: dict[str, str],
        default: str = "",
        known: Collection[str] = (),
    ) -> str:
        """An option's value. Asking for it is what puts its control on the page.

        A value that is `known`, but no choice for these runs, gives way to the default.
        """
        default = default or next(iter(choices))
        asked = self.here.get(name, default)
        displaced = asked if asked in known and asked not in choices else ""
        value = default if displaced else asked
        self.controls.append(Control(name, title, value, choices, displaced))
        check_choice(name, value, choices)
        return value

    def forget_earlier(self, *names: str) -> None:
        """Of options that clash, the one that the reader has just set holds."""
        self.here = self.here.without([self.here.earlier(*names)])

    def number(self, name: str, title: str) -> float | None:
        text = self.here.get(name)
        self.controls.append(Control(name, title, text))
        try:
            return float(text) if text else None
        except ValueError:
            raise InvalidInput(f"expected a number, not {text!r:.60}", name) from None

    @cached_property
    def summary(self) -> Summary:
        return self.results.ask(Analysis.summary, AskSummary(group_by=self.group_by))

    @cached_property
    def fields(self) -> list[str]:
        return self.summary["group_by"]

    def has(self, figure: str) -> bool:
        return any(item[figure] is not None for item in self.summary["items"])

    def runs_of(self, item: Row) -> Address:
        """The filters that find one group's runs."""
        own = {field: item[field] for field in self.fields}
        absent = {f"{field}__isnull": True for field, value in own.items() if value is None}
        return self.filters.but(own | absent)

    @cached_property
    def variant_fields(self) -> list[str]:
        """What a researcher sets against one another: optimizers, or else losses, and so on."""
        return field_order(series_fields(self.fields))

    @cached_property
    def leaders(self) -> list[tuple[Row, float]]:
        """The methods that have met a rival, the best first, with their share of rivals ahead."""
        over = method_fields(self.fields)
        ranked = self.results.ask(Analysis.leaders, over) if over else []
        return [(self._named(key), share) for key, share in ranked]

    @cached_property
    def variants(self) -> list[Row]:
        """Every method with its parameters."""
        fields = self.variant_fields
        keys = dict.fromkeys(key_of(item, fields) for item in self.summary["items"])
        return [self._named(dict(zip(fields, key, strict=True))) for key in keys]

    def _named(self, method: Mapping[str, Any]) -> Row:
        """Variants of one component go by its name too: "quickprop epsilon=2"."""
        owners = {field.partition(".")[0] for field in method}
        return {key: name for key, name in self.summary["fixed"].items() if key in owners} | {
            **method
        }


def in_order(settings: Sequence[Row]) -> list[Row]:
    return sorted(settings, key=lambda each: [value_order(value) for value in each.values()])


def name_of(settings: Row) -> str:
    """As `label`, but parameters need no family where it is the same for all."""
    return label(settings).replace("optimizer.", "").replace("loss.", "") or "default"
