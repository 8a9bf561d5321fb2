"""The components that specs may name."""

from collections.abc import Iterable
from typing import Any

from conjugant.components.base import Component
from conjugant.errors import unknown

FAMILIES = ("dataset", "optimizer", "loss", "init", "schedule")
# The first release's components. No name joins them, since a user's plug-in or table may hold it
# already: that one then stands in place of the later built-in.
RESERVED: dict[str, set[str]] = {
    "dataset": {
        "bit_clusters",
        "gaussian_clusters",
        "noisy_signal",
        "parity",
        "encoder",
        "two_spirals",
    },
    "optimizer": {"scg", "quickprop", "gradient_descent", "rprop", "adam", "lbfgs"},
    "loss": {
        "least_squares",
        "exponential",
        "min_variance",
        "makram_ebeid",
        "yu_simmons",
        "cross_entropy",
    },
    "init": {"uniform", "fan_in", "diagonal"},
    "schedule": set(),
}


class Catalog:
    def __init__(self, components: Iterable[type[Component]]) -> None:
        self.families: dict[str, dict[str, type[Component]]] = {name: {} for name in FAMILIES}
        for component in components:
            self.families[component.family][component.name] = component

    def components(self) -> list[type[Component]]:
        return [component for family in self.families.values() for component in family.values()]

    def extended(self, components: Iterable[type[Component]]) -> "Catalog":
        return Catalog([*self.components(), *components])

    def find(self, family: str, name: object, field: str | None = None) -> Any:
        """The class of that name."""
        known = self.families[family]
        if not isinstance(name, str) or name not in known:
            raise unknown(family, name, known, field or family)
        return known[name]

    def build(self, family: str, settings: dict[str, Any]) -> Any:
        """An instance for one run, from its part of a resolved configuration."""
        return self.find(family, settings["name"])(**settings)

    def describe(self) -> dict[str, list[dict[str, Any]]]:
        plurals = ("datasets", "optimizers", "losses", "inits", "schedules")
        return {
            plural: [
                {
                    "name": name,
                    "about": component.about(),
                    "version": component.version,
                    **component.traits(),
                    "parameters": {
                        key: parameter.schema() for key, parameter in component.parameters().items()
                    },
                }
                for name, component in family.items()
            ]
            for plural, family in zip(plurals, self.families.values(), strict=True)
        }
