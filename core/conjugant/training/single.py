"""`conjugant.train`: one run on arrays, with no server, Ray or database."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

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
from conjugant.training.blocks import Run, initial_weights, train_together
from conjugant.training.result import Result

Choice = str | type[Component] | Mapping[str, Any]
TRAIN_SETTINGS = {"hidden", "activation", "init", "max_epochs", "stop", "patience", "precision"}


def train(
    inputs: Any,
    targets: Any,
    *,
    optimizer: Choice = "scg",
    loss: Choice = "exponential",
    weights: Sequence[Any] | None = None,
    validation: tuple[Any, Any] | None = None,
    test: tuple[Any, Any] | None = None,
    seed: int = 0,
    **settings: Any,
) -> Result:
    """Train one network.

    `inputs` has one row a pattern. `targets` is a label for each, or a matrix of target outputs.
    `validation` and `test` are further pairs of the two. `optimizer` and `loss` are written as in
    a spec, with a class of your own allowed for the name. `settings` are the spec's `hidden`,
    `activation`, `init`, `max_epochs`, `stop`, `patience` and `precision`. `weights` replaces the
    initial ones: one matrix a layer, one row a unit, incoming weights and then the bias.

    >>> result = train([[0, 0], [0, 1], [1, 0], [1, 1]], ["even", "odd", "odd", "even"], hidden=4)
    >>> result.outcome, result.predict([[1, 0]]).tolist()
    ('solved', ['odd'])
    """
    for key in settings.keys() - TRAIN_SETTINGS:
        raise unknown(
            "setting", key, (*TRAIN_SETTINGS, "seed", "weights", "validation", "test"), key
        )
    data = _as_data(inputs, targets, validation, test)
    own = [_dataset_of(data)]
    spec = settings | {"dataset": own[0].name, "seeds": [seed]}
    for family, choice in (("optimizer", optimizer), ("loss", loss)):
        spec[family] = written = dict(choice) if isinstance(choice, Mapping) else {"name": choice}
        if isinstance(kind := written.get("name"), type) and issubclass(kind, Component):
            own.append(kind)
            written["name"] = kind.name
    if weights is not None:
        weights = [as_matrix(layer, "weights") for layer in weights]
        spec.setdefault("hidden", "x".join(str(len(layer)) for layer in weights[:-1]) or 0)

    catalog = BUILT_IN.extended([*load_plugins(), *own])
    cell, *others = expand(plain(spec), catalog).cells
    if others:
        raise InvalidInput('train makes one run, and a list is a sweep; two layers are "16x8"')
    scale, shift = 1.0, 0.0
    if catalog.find("loss", cell.config["loss"]["name"]).needs_classes:
        data, scale, shift = _recoded(data, OUTPUTS[cell.config["activation"]].low)
    _check_reach(data.train, cell.config["activation"])
    if weights is None:
        flat = initial_weights(Run(cell.config, cell.seeds[0]), cell.size, catalog)
    elif [layer.shape for layer in weights] == layer_shapes(cell.size.layers):
        flat = np.concatenate([layer.ravel() for layer in weights])
    else:
        raise InvalidInput(f"should have shapes {layer_shapes(cell.size.layers)}", "weights")
    [result] = train_together([cell.config], [data], flat[None], cell.size, catalog)
    return replace(result, model=replace(result.model, scale=scale, shift=shift))


def _recoded(data: Data, low: float) -> tuple[Data, float, float]:
    """Two-valued targets at the ends of the outputs' range, where a loss on classes expects them.

    The scale and shift lead back to the user's own two values.
    """
    if data.train.targets is None:
        return data, 1.0, 0.0
    least, most = float(data.train.targets.min()), float(data.train.targets.max())
    scale = (most - least) / (1 - low)

    def recode(split: Split) -> Split:
        return replace(split, targets=np.where(np.asarray(split.targets) == most, 1.0, low))

    validation, test = (split and recode(split) for split in (data.validation, data.test))
    return Data(recode(data.train), validation, test), scale, most - scale


def _check_reach(split: Split, activation: str) -> None:
    low = OUTPUTS[activation].low
    if activation == "linear" or split.targets is None:
        return
    if split.targets.min() < low or split.targets.max() > 1:
        raise InvalidInput(
            f"lie outside {low:g} to 1, where {activation} outputs cannot go; rescale them, "
            'or use activation="linear" with loss="least_squares"',
            "targets",
        )


def _as_data(inputs: Any, targets: Any, validation: Any, test: Any) -> Data:
    classes = _classes(np.asarray(targets)) if np.ndim(targets) == 1 else None
    train = _as_split(inputs, targets, classes, "")
    others = []
    for name, pair in (("validation", validation), ("test", test)):
        split = None if pair is None else _as_split(pair[0], pair[1], classes, f"{name} ", train)
        if split and split.inputs.shape[1] != train.inputs.shape[1]:
            raise InvalidInput("has other columns than the training inputs", name)
        others.append(split)
    return Data(train, others[0], others[1], classes=classes)


def _classes(labels: Array) -> tuple[Any, ...]:
    if labels.dtype.kind == "f" and np.any(labels != np.round(labels)):
        message = "are continuous or missing; for regression pass a column, `targets[:, None]`"
        raise InvalidInput(message, "targets")
    try:
        classes = tuple(np.unique(labels).tolist())
    except TypeError:
        raise InvalidInput("mix kinds of labels, or some are missing", "targets") from None
    if len(classes) < 2:
        raise InvalidInput("need at least two classes", "targets")
    return classes


def _as_split(
    inputs: Any, targets: Any, classes: tuple[Any, ...] | None, name: str, like: Split | None = None
) -> Split:
    matrix, field = as_matrix(inputs, f"{name}inputs"), f"{name}targets"
    if np.shape(targets)[:1] != (len(matrix),):
        raise InvalidInput(f"should have {len(matrix)} rows, as the inputs do", field)
    if classes is not None:
        numbers = {label: number for number, label in enumerate(classes)}
        try:
            return Split(matrix, np.array([numbers[each] for each in np.asarray(targets).tolist()]))
        except (KeyError, TypeError) as error:
            raise InvalidInput(f"hold a label that training lacks: {error}", field) from None

    # Two-valued targets are classes if there is one column, or one high value in each row.
    wanted = as_matrix(targets, field)
    reference = wanted if like is None else np.asarray(like.targets)
    if wanted.shape[1] != reference.shape[1]:
        raise InvalidInput("have other columns than the training targets", field)
    high = wanted == reference.max()
    if like is None:
        one_each = wanted.shape[1] == 1 or (high.sum(axis=1) == 1).all()
        classified = bool(one_each) and len(np.unique(wanted)) == 2
    else:
        classified = like.labels is not None
        if classified and not (high | (wanted == reference.min())).all():
            coding = f"{reference.min():g} and {reference.max():g}"
            raise InvalidInput(f"should be {coding}, as the training targets are", field)
    labels = high[:, 0].astype(int) if wanted.shape[1] == 1 else wanted.argmax(axis=1)
    return Split(matrix, labels if classified else None, wanted)


def _dataset_of(data: Data) -> type[Component]:
    class Arrays(Dataset):
        name = "the data"

        def default_dimension(self) -> int:
            return data.train.inputs.shape[1]

        def defaults(self, dimension: int) -> dict[str, Any]:
            return {"hidden": min(max(dimension, 8), 64)}

        def shape(self, dimension: int) -> Shape:
            outputs = len(data.classes) if data.classes else np.asarray(data.train.targets).shape[1]
            splits = (data.train, data.validation, data.test)
            train, validation, test = (len(split.inputs) if split else 0 for split in splits)
            return Shape(outputs, train, validation, test, data.train.labels is not None)

        def generate(self, dimension: int, rng: np.random.Generator) -> Data:
            return data

    return Arrays
