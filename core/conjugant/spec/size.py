"""What one run of a configuration takes, and the limits on that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from conjugant.components.catalog import Catalog
from conjugant.datasets.base import Data, Shape
from conjugant.errors import InvalidInput
from conjugant.network.layers import layer_shapes
from conjugant.spec.settings import MOST_RUN_BYTES, MOST_RUN_OPERATIONS, hidden_layers

EPOCH_BYTES = 96  # of a curve while it is in training
SCRATCH_BYTES = 2**15  # that the kernels take for each unit of the widest layer
STEP_OPERATIONS = 100  # an optimizer's update of one weight takes as long as so many multiply-adds


@dataclass(frozen=True)
class Size:
    """Known by arithmetic alone."""

    layers: tuple[int, ...]
    shape: Shape
    batch: int = 0  # patterns in a mini-batch; 0 without
    optimizer_numbers: int = 0

    @property
    def weights(self) -> int:
        return sum(units * fan_in for units, fan_in in layer_shapes(self.layers))

    @property
    def patterns(self) -> int:
        return self.shape.train + self.shape.validation + self.shape.test

    @property
    def operations(self) -> int:
        """Multiply-adds in an epoch, with a sigmoid counted as thirty."""
        updates = STEP_OPERATIONS * self.weights * self.steps if self.batch else 0
        return 3 * self.patterns * (self.weights + 30 * sum(self.layers[1:])) + updates

    @property
    def steps(self) -> int:
        """In an epoch."""
        return -(-self.shape.train // self.batch) if self.batch else 1

    @property
    def data_bytes(self) -> int:
        return 8 * self.patterns * (self.layers[0] + self.layers[-1])

    def working_bytes(self, config: Mapping[str, Any]) -> int:
        """A generous bound on the arrays of one run, apart from its data and its curve."""
        item = 4 if config["precision"] == "single" else 8
        per_pattern = 2 * item * sum(self.layers[1:-1]) + 96 * self.layers[-1]
        activities = (self.batch or self.patterns) * per_pattern
        return activities + 8 * (16 * self.weights + self.optimizer_numbers)

    @property
    def measuring_bytes(self) -> int:
        """What a run on mini-batches needs beside that once an epoch, to score whole splits."""
        return 48 * self.patterns * self.layers[-1] if self.batch else 0

    def peak_bytes(self, config: Mapping[str, Any]) -> int:
        """A bound on all that one run holds while it trains."""
        item = 4 if config["precision"] == "single" else 8
        # The network has its own layout of the data, and mini-batches are drawn from another.
        copies = (
            self.patterns * (item * self.layers[0] + 16 * self.layers[-1]) * (1 + bool(self.batch))
        )
        # An optimizer's state is copied whenever it is shifted or some runs leave the block.
        spare = 8 * self.optimizer_numbers + SCRATCH_BYTES * max(self.layers[1:])
        own = self.working_bytes(config) + self.measuring_bytes + EPOCH_BYTES * config["max_epochs"]
        return self.data_bytes + copies + spare + own

    def check(self, data: Data) -> None:
        """Refuse data that is not what its data set declared, which would train in silence."""
        inputs, outputs = self.layers[0], self.shape.outputs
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

    def likely_seconds(self, config: Mapping[str, Any]) -> float:
        """A first guess at a run's time, which sizes tasks until one has been measured."""
        epochs = min(config["max_epochs"], math.inf if config["stop"] == "budget" else 500)
        return 1.5e-4 + (epochs + 1) * (1.5e-6 * self.steps + 1.2e-11 * self.operations)


def size_of(config: Mapping[str, Any], catalog: Catalog) -> Size:
    shape = catalog.build("dataset", config["dataset"]).shape(config["dimension"])
    # Two classes may share one sigmoid, but each needs a probability of its own from softmax.
    outputs = max(shape.outputs, 2) if config["output"] == "softmax" else shape.outputs
    layers = (config["dimension"], *hidden_layers(config["hidden"]), outputs)
    size = Size(layers, shape, min(config["batch_size"] or 0, shape.train))
    optimizer = catalog.build("optimizer", config["optimizer"])
    need = optimizer.memory_need(size.weights, outputs * (size.batch or shape.train))
    return replace(size, optimizer_numbers=int(need))


def check_size(config: Mapping[str, Any], size: Size) -> None:
    network = f"a {'-'.join(map(str, size.layers))} network on {size.patterns:,} patterns"
    needed = size.peak_bytes(config)
    if 32 * size.optimizer_numbers > needed:
        network += f" with {config['optimizer']['name']}"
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
