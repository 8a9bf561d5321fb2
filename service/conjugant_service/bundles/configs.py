"""Configurations as flat lines, and back as a spec could have given them."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from conjugant.arrays import Scalar
from conjugant.components.base import VERSION_KEYS
from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.components.parameters import LARGEST_INTEGER, Parameter
from conjugant.components.sources import VERSION
from conjugant.datasets.uploaded import Uploaded
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.config import NUMERICS, PER_RUN, UPLOADED, Config, digest, flatten
from conjugant.spec.identity import filled
from conjugant.spec.settings import SETTINGS
from conjugant.text import LONGEST_NAME, is_plain
from conjugant_service.bundles.layout import LARGEST_ID, newer, require

MOST_SETTINGS = 500
# Resolving a spec gives these a value. The others may stay unset.
ALWAYS_SET: tuple[str, ...] = (
    "dimension",
    "hidden",
    "activation",
    "output",
    "weight_decay",
    "class_weight",
)
ALWAYS_SET += ("max_epochs", "stop", "best_epoch_by", "precision")


def as_line(config_id: int, config: Config) -> str:
    return json.dumps({"config": config_id} | flatten(config))


def from_line(line: bytes, code: Catalog) -> tuple[int, Config]:
    """Its id, and the configuration with any settings that were added since."""
    flat = json.loads(line)
    require(isinstance(flat, dict) and len(flat) <= MOST_SETTINGS, "should map settings to values")
    config_id = flat.pop("config", None)
    require(type(config_id) is int and 0 < config_id <= LARGEST_ID, "config should be its number")
    config: Config = {}
    for key, value in flat.items():
        family, _, parameter = key.partition(".")
        require(_is_scalar(value), f"{key:.100} should be a number or a short text")
        if family in FAMILIES:
            config.setdefault(family, {})[parameter or "name"] = value
        elif key in SETTINGS or key == "numerics":
            config[key] = value
        else:
            raise newer(f"the setting {key!r}")
    try:
        for family in config.keys() & FAMILIES:
            _check_names(family, config[family])
        config = filled(config)
        _check_numerics(config["numerics"], NUMERICS, "numerics")
        _check_values(config, SETTINGS, "")
        require(None not in map(config.get, ALWAYS_SET), "lacks the value of a setting")
        for family in FAMILIES:
            _check_component(family, config[family], code)
    except KeyError as error:
        require(False, f"lacks {error}")
    return config_id, config


def lane_key(config: Config) -> str:
    """Like `block_key`, but without the components' code, and so at times finer."""
    shared = {key: value for key, value in config.items() if key not in PER_RUN}
    for family in ("optimizer", "loss", "schedule"):  # the real parameters may differ
        shared[family] = {k: [] if type(v) is float else v for k, v in config[family].items()}
    return digest(shared)


def _is_scalar(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= 10 * LONGEST_NAME and is_plain(value)
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or (isinstance(value, int) and abs(value) <= LARGEST_INTEGER)


def _check_names(family: str, part: Config) -> None:
    version = part.get("version", "0" * 12)
    versions = f"{VERSION}|{UPLOADED}[0-9a-f]{{16}}" if family == "dataset" else VERSION
    is_version = isinstance(version, str) and re.fullmatch(versions, version)
    require(is_version, f"{family}.version is no version")
    require(isinstance(part["name"], str) and part["name"], f"{family} should be a name")
    require(all(key.isidentifier() for key in part), f"a parameter of {family} has no proper name")


def _check_component(family: str, part: Config, code: Catalog) -> None:
    name, version = part["name"], part.get("version")
    component: Any = (code if version else BUILT_IN).families[family].get(name)
    if version and version.startswith(UPLOADED):
        component = Uploaded
    elif version and getattr(component, "version", None) != version:
        require(re.fullmatch(r"[a-z][a-z0-9_]*", name), f"{family} has no proper name")
        return  # a plug-in that is not loaded, whose parameters only its code knows
    elif component is None:
        raise newer(f"the {family} {name!r}")
    _check_numerics(part.get("numerics", 1), component.numerics, f"{family}.numerics")
    for key in part.keys() - {"name", *VERSION_KEYS, *component.parameters()}:
        raise newer(f"the parameter {family}.{key}")
    _check_values(part, component.parameters(), f"{family}.")


def _check_numerics(given: Any, own: int, field: str) -> None:
    require(type(given) is int and given > 0, f"{field} should be a whole number")
    if given > own:
        raise newer(f"{field} {given}")


def _check_values(
    values: Mapping[str, Scalar], parameters: Mapping[str, Parameter], prefix: str
) -> None:
    for name, parameter in parameters.items():
        if (value := values[name]) is None and (not prefix or parameter.default is None):
            continue
        checked = parameter.check(value, prefix + name)
        # An early release kept reals that are now rounded, as 0.30000000000000004 is.
        is_same = type(checked) is type(value) and (checked == value or type(value) is float)
        require(is_same, f"{prefix}{name} should be written {checked!r}")
