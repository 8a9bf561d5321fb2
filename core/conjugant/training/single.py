"""`conjugant.train`: one run on arrays, with no server, Ray or database."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from conjugant.arrays import Array
from conjugant.components.base import Component
from conjugant.components.plugins import load_plugins
from conjugant.datasets.base import Data, Dataset, Shape, Split
from conjugant.errors import InvalidInput, unknown
from conjugant.network.layers import layer_shapes
from conjugant.network.model import as_matrix
from conjugant.network.outputs import OUTPUTS
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.spec.plain import plain
from conjugant.spec.settings import SETTINGS
from conjugant.training.blocks import Run, initial_weights, train_together
from conjugant.training.given_arrays import as_data
from conjugant.training.result import Result

Choice = str | type[Component] | Mapping[str, Any]
TRAIN_SETTINGS = {*SETTINGS, "init", "schedule"} - {"dimension", "data_seed"}


def train(
    inputs: Any,
    targets: Any,
    *,
    optimizer: Choice = "scg",
    loss: Choice | None = None,
    task: Literal["classification", "regression"] | None = None,
    weights: Sequence[Any] | None = None,
    validation: tuple[Any, Any] | None = None,
    test: tuple[Any, Any] | None = None,
    seed: int = 0,
    **settings: Any,
) -> Result:
    """Train one network on arrays, with no server, Ray or database.

    Args:
        inputs: One row a pattern.
        targets: A label or a number for each pattern, or a matrix of target outputs.
        optimizer: As in a spec, with a class of your own allowed for the name.
        loss: The same. By default it follows the targets.
        task: Whether whole numbers are classes or amounts, where they could be either.
        weights: The initial ones: one matrix a layer, one row a unit, with the bias last.
        validation: Inputs and targets that choose the best epoch.
        test: Inputs and targets that the chosen weights are judged on.
        seed: Decides the initial weights, and the order of mini-batches.
        **settings: A spec's, such as `hidden`, `activation`, `batch_size` and `max_epochs`.

    Example:
        >>> inputs, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], ["even", "odd", "odd", "even"]
        >>> result = conjugant.train(inputs, labels, hidden=4)
        >>> result.outcome, result.predict([[1, 0]]).tolist()
        ('solved', ['odd'])
    """
    for key in settings.keys() - TRAIN_SETTINGS:
        others = ("seed", "task", "weights", "validation", "test")
        raise unknown("setting", key, (*TRAIN_SETTINGS, *others), key)
    data = as_data(inputs, targets, validation, test, task)
    own = [_dataset_of(data, settings)]
    spec = settings | {"dataset": own[0].name, "seeds": [seed]}
    for family, choice in (("optimizer", optimizer), ("loss", loss)):
        if choice is None:
            continue
        spec[family] = written = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
        if isinstance(kind := written.get("name"), type) and issubclass(kind, Component):
            own.append(kind)
            written["name"] = kind.name
    if weights is not None:
        weights = [as_matrix(layer, "weights") for layer in weights]
        spec.setdefault("hidden", "x".join(str(len(layer)) for layer in weights[:-1]) or 0)

    catalog = BUILT_IN.extended([*load_plugins(), *own])
    cell, *more = expand(plain(spec), catalog).cells
    if more:
        raise InvalidInput('train makes one run, and a list is a sweep; two layers are "16x8"')
    run, output = Run(cell.config, seed), cell.config["output"]
    if data.train.labels is None:
        # Given weights, and a linear network's closed forms, refer to the targets as they are.
        if output == "linear" and weights is None and cell.config["activation"] != "linear":
            data = _standardised(data)
    elif output == "softmax":
        data = replace(data, classes=data.classes or _column_classes(data.train))
    elif catalog.find("loss", cell.config["loss"]["name"]).needs_classes:
        data = _recoded(data, OUTPUTS[output].low)
    _check_reach(data.train, output)
    if weights is None:
        flat = initial_weights(run, cell.size, catalog)
    elif [layer.shape for layer in weights] == layer_shapes(cell.size.layers):
        flat = np.concatenate([layer.ravel() for layer in weights])
    else:
        raise InvalidInput(f"should have shapes {layer_shapes(cell.size.layers)}", "weights")
    [(_, result)] = train_together([run], [data], flat[None], cell.size, catalog)
    return replace(result, model=replace(result.model, flat=np.ndim(targets) == 1))


def _column_classes(split: Split) -> tuple[Any, ...]:
    """What a matrix of targets calls its classes: one column's two values, or else the columns."""
    targets = np.asarray(split.targets)
    return tuple(np.unique(targets).tolist() if targets.shape[1] == 1 else range(targets.shape[1]))


def _with_targets(data: Data, change: Callable[[Array], Array], scale: float, shift: Any) -> Data:
    """`scale` and `shift` lead back to the user's own values."""
    train, validation, test = (
        split and replace(split, targets=change(np.asarray(split.targets)))
        for split in (data.train, data.validation, data.test)
    )
    assert train is not None
    return Data(train, validation, test, scale=scale, shift=shift)


def _standardised(data: Data) -> Data:
    """One scale for all columns, so that each keeps its part in the loss."""
    targets = np.asarray(data.train.targets)
    means, scale = targets.mean(axis=0), float(np.sqrt(targets.var(axis=0).mean())) or 1.0
    return _with_targets(data, lambda each: (each - means) / scale, scale, tuple(means.tolist()))


def _recoded(data: Data, low: float) -> Data:
    """Two-valued targets at the ends of the outputs' range, as a loss on classes expects."""
    if data.train.targets is None:
        return data
    least, most = float(data.train.targets.min()), float(data.train.targets.max())
    scale = (most - least) / (1 - low)
    return _with_targets(data, lambda each: np.where(each == most, 1.0, low), scale, most - scale)


def _check_reach(split: Split, output: str) -> None:
    low = OUTPUTS[output].low
    if output in ("linear", "softmax") or split.targets is None:
        return
    if split.targets.min() < low or split.targets.max() > 1:
        raise InvalidInput(
            f"lie outside {low:g} to 1, where {output} outputs cannot go; rescale them, "
            'or use output="linear"',
            "targets",
        )


def _dataset_of(data: Data, settings: Mapping[str, Any]) -> type[Component]:
    class Arrays(Dataset):
        name = "the data"

        def default_dimension(self) -> int:
            return data.train.inputs.shape[1]

        def defaults(self, dimension: int) -> dict[str, Any]:
            own: dict[str, Any] = {"hidden": min(max(dimension, 8), 64)}
            if data.train.labels is None and "output" not in settings:
                own["output"] = "linear"
            return own

        def shape(self, dimension: int) -> Shape:
            outputs = len(data.classes) if data.classes else np.asarray(data.train.targets).shape[1]
            splits = (data.train, data.validation, data.test)
            train, validation, test = (len(split.inputs) if split else 0 for split in splits)
            return Shape(outputs, train, validation, test, data.train.labels is not None)

        def generate(self, dimension: int, rng: np.random.Generator) -> Data:
            return data

    return Arrays
