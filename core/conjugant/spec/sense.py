"""Refusing settings that make no sense together."""

from collections.abc import Mapping
from typing import Any

from conjugant.components.catalog import Catalog
from conjugant.datasets.base import Shape
from conjugant.errors import InvalidInput


def check_sense(config: Mapping[str, Any], shape: Shape, catalog: Catalog) -> None:
    dataset, optimizer, loss = (
        catalog.find(family, config[family]["name"]) for family in ("dataset", "optimizer", "loss")
    )
    if config["stop"] == "validation" and not shape.validation:
        raise InvalidInput(f"{dataset.name} has no validation split; use solved or budget", "stop")
    if config["stop"] == "solved" and not shape.classified:
        raise InvalidInput(f"{dataset.name} has no classes to get right; use budget", "stop")

    def refuse(faulty: object, field: str, reason: str) -> None:
        if faulty:
            raise InvalidInput(f"{reason}; change it, or drop the pair with `exclude`", field)

    output, balanced = config["output"], config["class_weight"] == "balanced"
    if not shape.classified:
        lack = f"needs classes, and {dataset.name} has continuous targets"
        refuse(loss.needs_classes, "loss", f"{loss.name} {lack}")
        refuse(output == "softmax", "output", f"softmax {lack}")
        refuse(balanced, "class_weight", f"balanced {lack}")
        own = catalog.build("dataset", config["dataset"]).defaults(config["dimension"])
        refuse(
            own.get("output") == "linear" != output,
            "output",
            f"{output} outputs are bounded, and cannot reach the targets of {dataset.name}",
        )
    refuse(
        loss.on_net_input and output == "linear",
        "loss",
        f"{loss.name} reads outputs as probabilities, which linear units are not",
    )
    refuse(
        balanced and not loss.weighs_patterns,
        "class_weight",
        f"{loss.name} cannot weigh patterns, as cross_entropy and least_squares can",
    )
    if not optimizer.takes_batches():
        refuse(
            config["batch_size"],
            "batch_size",
            f"{optimizer.name} compares each step with the last, so it needs the whole batch",
        )
        refuse(
            config["schedule"]["name"] != "constant",
            "schedule",
            f"{optimizer.name} works out the size of its own steps, which a schedule would upset",
        )
