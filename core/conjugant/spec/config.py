"""A configuration: all that decides a run but its seed, with every default written out."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, TypeAlias

from conjugant.arrays import Scalar
from conjugant.components.base import VERSION_KEYS
from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.datasets.base import Dataset, Shape
from conjugant.network.outputs import OUTPUTS
from conjugant.results.metrics import MOST_EPOCHS
from conjugant.spec.axes import component_axis
from conjugant.spec.sense import check_sense
from conjugant.spec.settings import DEFAULT_EPOCHS, SETTINGS
from conjugant.spec.size import Size, check_size, size_of

Config: TypeAlias = dict[str, Any]

# Raise this with any change to the engine that alters results; a component has `numerics` of its
# own. Old runs are then kept, but not reused.
NUMERICS = 3
UPLOADED = "data-"  # how the version of an uploaded data set begins
PER_RUN = ("init", "data_seed", "weight_decay")  # runs that differ in these can share a block


def resolve(chosen: Mapping[str, Any], catalog: Catalog) -> tuple[Config, Size]:
    """Fill in what a grid point leaves to its data set, and refuse what cannot be run."""
    dataset = catalog.build("dataset", chosen["dataset"])
    given = {key: value for key, value in chosen.items() if value is not None}
    shape = dataset.shape(given.setdefault("dimension", dataset.default_dimension()))
    defaults = _defaults(given, dataset, shape)
    config = defaults | given
    for family in FAMILIES:
        if "name" not in config[family]:
            parameters = {key: [value] for key, value in config[family].items()}
            [config[family]] = component_axis(
                family, defaults[family], catalog, parameters
            ).values()
    if config["stop"] != "validation":
        config["patience"] = None
    if not shape.validation:  # there is no best epoch, so the choice must not make another run
        config["best_epoch_by"] = "rate"
    config = {key: config.get(key) for key in (*FAMILIES, *SETTINGS)} | {"numerics": NUMERICS}

    check_sense(config, shape, catalog)
    check_size(config, size := size_of(config, catalog))
    return config, size


def _defaults(given: Config, dataset: Dataset, shape: Shape) -> Config:
    own = dataset.defaults(given["dimension"])
    activation = given.get("activation", own.get("activation", "tanh"))
    is_rectifier = activation not in OUTPUTS
    output = "softmax" if shape.classified else "linear"
    output = given.get("output", own.get("output", output if is_rectifier else activation))
    loss = {"softmax": "cross_entropy", "linear": "least_squares"}.get(output, "exponential")
    general = {
        "activation": activation,
        "output": output,
        "loss": "exponential" if output == activation else loss,
        "init": "he" if is_rectifier else "uniform",
        "schedule": "constant",
        "weight_decay": 0.0,
        "max_epochs": min(given.get("max_evaluations", DEFAULT_EPOCHS), MOST_EPOCHS),
        "stop": "validation" if shape.validation else "solved" if shape.classified else "budget",
        "best_epoch_by": "rate",
    }
    if own.get("loss") == "cross_entropy" and output == "linear":
        own = own | {"loss": "least_squares"}
    if is_rectifier and own.get("activation", "tanh") in OUTPUTS:  # its `init` is for sigmoids
        own = own | {"init": "he"}
    return general | own


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def block_key(config: Config, size: Size, catalog: Catalog) -> str:
    """Equal for configurations whose runs can advance in lock step."""
    shared = {key: value for key, value in config.items() if key not in PER_RUN}
    shared["dataset"] = [config["dataset"]["name"], config["dataset"].get("version"), size.shape]
    for family in ("optimizer", "loss", "schedule"):
        parameters = catalog.find(family, config[family]["name"]).parameters()
        shared[family] = {
            key: value
            for key, value in config[family].items()
            if key not in parameters or not parameters[key].per_run
        }
    return digest(shared)


def flatten(config: Config) -> dict[str, Scalar]:
    """The settings under the names that filters and summaries use, the main ones first."""
    flat: dict[str, Scalar] = dict.fromkeys(("dataset", "dimension", "optimizer", "loss"))
    for key, value in config.items():
        if isinstance(value, dict):
            flat |= {key if name == "name" else f"{key}.{name}": value[name] for name in value}
        else:
            flat[key] = value
    return flat


def uploaded_version(config: Config) -> str | None:
    """Names the stored table that the run trains on, if its data was uploaded."""
    version = config["dataset"].get("version", "")
    return version if version.startswith(UPLOADED) else None


def plugin_code(config: Config) -> dict[str, str]:
    """By family, the version of the plug-in that the run needs, or an empty string."""
    versions = {f: config[f].get("version", "") for f in ("dataset", "optimizer", "loss")}
    return versions | ({"dataset": ""} if uploaded_version(config) else {})


def missing_code(config: Config, catalog: Catalog) -> str | None:
    """Why this catalog cannot train a stored configuration as it was."""
    if config["numerics"] != NUMERICS:
        return f"it has numerics {config['numerics']}, and this Conjugant has {NUMERICS}"
    for family in FAMILIES:
        name = config[family]["name"]
        component = catalog.families[family].get(name)
        stored = {key: config[family][key] for key in VERSION_KEYS if key in config[family]}
        if component is None or component.versions() != stored:
            return f"its {family} {name} has changed or is gone"
    return None
