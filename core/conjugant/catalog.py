"""The components that specs may name."""

from collections.abc import Iterable
from typing import Any

from conjugant.components import Component
from conjugant.datasets import DATASETS
from conjugant.errors import unknown
from conjugant.initial_weights import INITS
from conjugant.losses import LOSSES
from conjugant.optimizers import OPTIMIZERS

FAMILIES = ("dataset", "optimizer", "loss", "init")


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
        plurals = ("datasets", "optimizers", "losses", "inits")
        return {
            plural: [
                {
                    "name": name,
                    "about": component.about(),
                    "version": component.version,
                    "parameters": {
                        key: parameter.schema() for key, parameter in component.parameters().items()
                    },
                }
                for name, component in family.items()
            ]
            for plural, family in zip(plurals, self.families.values(), strict=True)
        }


BUILT_IN = Catalog([*DATASETS, *OPTIMIZERS, *LOSSES, *INITS])
