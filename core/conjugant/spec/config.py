"""A configuration: all that decides a run but its seed, with every default written out."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from conjugant.arrays import Scalar
from conjugant.components.base import VERSION_KEYS
from conjugant.components.catalog import FAMILIES, Catalog
from conjugant.datasets.base import Data, Shape
from conjugant.errors import InvalidInput
from conjugant.network.layers import layer_shapes
from conjugant.spec.axes import component_axis
from conjugant.spec.settings import (
    MOST_RUN_BYTES,
    MOST_RUN_OPERATIONS,
    SETTINGS,
    hidden_layers,
)

Config: TypeAlias = dict[str, Any]

# Raise this with any change to the engine that alters results; a component has `numerics` of its
# own. Old runs are then kept, but not reused.
NUMERICS = 3
EPOCH_BYTES = 96  # of a curve while it is in training
UPLOADED = "data-"  # how the version of an uploaded data set begins


@dataclass(frozen=True)
class Size:
    """What one run of a configuration takes, by arithmetic alone."""

    layers: tuple[int, ...]
    shape: Shape

    @property
    def weights(self) -> int:
        return sum(units * fan_in for units, fan_in in layer_shapes(self.layers))

    @property
    def patterns(self) -> int:
        return self.shape.train + self.shape.validation + self.shape.test

    @property
    def operations(self) -> int:
        """Multiply-adds in an epoch, with a sigmoid counted as thirty."""
        return 3 * self.patterns * (self.weights + 30 * sum(self.layers[1:]))

    @property
    def data_bytes(self) -> int:
        return 8 * self.patterns * (self.layers[0] + self.layers[-1])

    def working_bytes(self, config: Config) -> int:
        """A generous bound on the arrays of one run, apart from its data and its curve."""
        item = 4 if config["precision"] == "single" else 8
        activities = self.patterns * (2 * item * sum(self.layers[1:-1]) + 96 * self.layers[-1])
        vectors = 16 + 2 * config["optimizer"].get("memory", 0)
        return int(activities + 8 * vectors * self.weights)

    def check(self, data: Data) -> None:
        """Refuse data that is not what its data set declared, which would train in silence."""
        inputs, outputs = self.layers[0], self.layers[-1]
        for name in ("train", "validation", "test"):
            split, rows = getattr(data, name), getattr(self.shape, name)
            found = np.shape(split.inputs) if split else (0, inputs)
            if found != (rows, inputs):
                raise InvalidInput(f"its {name} inputs are {found}, not {rows, inputs}", "dataset")
            if not split:
                continue
            if self.shape.classified != (split.labels is not None):
                raise InvalidInput("must give labels if and only if it is `classified`", "dataset")
            has_targets = split.labels is None or split.targets is not None
            if has_targets and np.shape(split.targets) != (rows, outputs):
                raise InvalidInput(f"its {name} targets should be {rows, outputs}", "dataset")
            numbers = (each for each in (split.inputs, split.targets) if each is not None)
            if not all(np.isfinite(each).all() for each in numbers):
                raise InvalidInput(f"its {name} split holds a missing or infinite value", "dataset")
            if split.labels is not None:
                classes = np.arange(max(outputs, 2))
                if np.shape(split.labels) != (rows,) or not np.isin(split.labels, classes).all():
                    message = f"its {name} labels should be {rows} numbers from 0 to {classes[-1]}"
                    raise InvalidInput(message, "dataset")

    def likely_seconds(self, config: Config) -> float:
        """A first guess at a run's time, which sizes tasks until one has been measured."""
        epochs = min(config["max_epochs"], math.inf if config["stop"] == "budget" else 500)
        return 1.5e-4 + (epochs + 1) * (1.5e-6 + 1.2e-11 * self.operations)


def size_of(config: Config, catalog: Catalog) -> Size:
    shape = catalog.build("dataset", config["dataset"]).shape(config["dimension"])
    return Size((config["dimension"], *hidden_layers(config["hidden"]), shape.outputs), shape)


def resolve(chosen: Mapping[str, Any], catalog: Catalog) -> tuple[Config, Size]:
    """Fill in what a grid point leaves to its data set, and refuse what cannot be run."""
    dataset = catalog.build("dataset", chosen["dataset"])
    dimension = chosen["dimension"] or dataset.default_dimension()
    shape = dataset.shape(dimension)
    stop = "validation" if shape.validation else "solved" if shape.classified else "budget"
    config = {"activation": "tanh", "init": "uniform", "stop": stop} | dataset.defaults(dimension)
    config["dimension"] = dimension
    own_init = config["init"]
    config |= {key: value for key, value in chosen.items() if value is not None}
    if "name" not in chosen["init"]:
        axis = component_axis(
            "init", own_init, catalog, {k: [v] for k, v in chosen["init"].items()}
        )
        [config["init"]] = axis.values()
    if config["stop"] != "validation":
        config["patience"] = None
    config = {key: config.get(key) for key in (*FAMILIES, *SETTINGS)} | {"numerics": NUMERICS}

    _check_pairing(config, shape, catalog)
    size = Size((dimension, *hidden_layers(config["hidden"]), shape.outputs), shape)
    _check_size(config, size)
    return config, size


def _check_pairing(config: Config, shape: Shape, catalog: Catalog) -> None:
    dataset, loss = config["dataset"]["name"], catalog.find("loss", config["loss"]["name"])
    mend = "change it, or drop the pair with `exclude`"
    if config["stop"] == "validation" and not shape.validation:
        raise InvalidInput(f"{dataset} has no validation split; use solved or budget", "stop")
    if config["stop"] == "solved" and not shape.classified:
        raise InvalidInput(f"{dataset} has no classes to get right; use budget", "stop")
    if loss.needs_classes and not shape.classified:
        message = f"{loss.name} needs classes, and {dataset} has continuous targets; {mend}"
        raise InvalidInput(message, "loss")
    if loss.on_net_input and config["activation"] == "linear":
        message = f"{loss.name} reads outputs as probabilities, which linear units are not; {mend}"
        raise InvalidInput(message, "loss")


def _check_size(config: Config, size: Size) -> None:
    network = f"a {'-'.join(map(str, size.layers))} network on {size.patterns:,} patterns"
    needed = size.data_bytes + size.working_bytes(config) + EPOCH_BYTES * config["max_epochs"]
    if needed > MOST_RUN_BYTES:
        raise InvalidInput(
            f"{network} needs about {needed / 2**30:,.0f} GiB a run, and the limit is "
            f"{MOST_RUN_BYTES // 2**30}; lower dimension or hidden",
            "dimension" if size.data_bytes > MOST_RUN_BYTES / 2 else "hidden",
        )
    if (operations := size.operations * config["max_epochs"]) > MOST_RUN_OPERATIONS:
        raise InvalidInput(
            f"{network} may take {operations:.1e} operations a run, and the limit is "
            f"{MOST_RUN_OPERATIONS:.0e}; lower max_epochs or hidden",
            "max_epochs",
        )


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def block_key(config: Config, size: Size, catalog: Catalog) -> str:
    """Equal for configurations whose runs can advance in lock step."""
    shared = {key: value for key, value in config.items() if key not in ("init", "data_seed")}
    shared["dataset"] = [config["dataset"]["name"], config["dataset"].get("version"), size.shape]
    for family in ("optimizer", "loss"):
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
