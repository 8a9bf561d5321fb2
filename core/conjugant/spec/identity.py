"""A configuration's key, which stays the same when later versions add settings."""

from collections.abc import Iterator

from conjugant.components.base import Component
from conjugant.components.catalog import FAMILIES
from conjugant.components.parameters import Parameter
from conjugant.datasets.uploaded import Uploaded
from conjugant.spec import config as engine
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.config import Config, digest, uploaded_version
from conjugant.spec.settings import SETTINGS

# Families that earlier runs lack, each with the component that means "as before".
ADDED_FAMILIES = {"schedule": {"name": "constant"}}


def key_of(config: Config) -> str:
    """Stored runs are found by it."""
    bare, as_before = _copy(config), ADDED_FAMILIES.items()
    for values, name, parameter in _settings(bare):
        if parameter.before and values[name] == parameter.before(config):
            del values[name]
    return digest({key: value for key, value in bare.items() if (key, value) not in as_before})


def filled(config: Config) -> Config:
    """A stored configuration, with the settings that have been added since at their old values."""
    whole = _copy(ADDED_FAMILIES | config)
    for values, name, parameter in _settings(whole):
        if parameter.before and name not in values:
            values[name] = parameter.before(config)
    return whole


def added_settings() -> set[str]:
    """Names all that `filled` can fill in."""
    owners = {"": SETTINGS, "uploaded.": Uploaded.parameters()}
    owners |= {f"{each.family}.{each.name}.": each.parameters() for each in BUILT_IN.components()}
    return ADDED_FAMILIES.keys() | {
        owner + name for owner, own in owners.items() for name, each in own.items() if each.before
    }


def generation() -> int:
    """It rises with the engine's numerics, and with those of every built-in component."""
    components: list[type[Component]] = [*BUILT_IN.components(), Uploaded]
    return engine.NUMERICS + sum(each.numerics - 1 for each in components)


def with_current_numerics(config: Config) -> Config:
    """What the settings of a stored configuration ask for today."""
    current = _copy(config) | {"numerics": engine.NUMERICS}
    for values, component in _built_in_parts(current):
        if "numerics" in component.versions():
            values["numerics"] = component.numerics
    return current


def _copy(config: Config) -> Config:
    return config | {family: dict(config[family]) for family in FAMILIES if family in config}


def _settings(config: Config) -> Iterator[tuple[Config, str, Parameter]]:
    """Each setting and built-in parameter, after the mapping that holds it and its name."""
    owners = [(config, SETTINGS)]
    owners += [(values, component.parameters()) for values, component in _built_in_parts(config)]
    return ((values, *each) for values, parameters in owners for each in parameters.items())


def _built_in_parts(config: Config) -> Iterator[tuple[Config, type[Component]]]:
    if uploaded_version(config):
        yield config["dataset"], Uploaded
    for family in config.keys() & FAMILIES:
        component = BUILT_IN.families[family].get(config[family]["name"])
        if component and "version" not in config[family]:
            yield config[family], component
