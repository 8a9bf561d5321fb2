"""Trained networks as rows of weights, and back. No `.npz` file is taken from a bundle."""

import io
import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, Json

from conjugant.arrays import Array
from conjugant.network import model
from conjugant.network.outputs import OUTPUTS
from conjugant.spec.config import Config
from conjugant.spec.settings import MOST_RUN_BYTES, hidden_layers
from conjugant.tables import preparation
from conjugant.tables.preparation import Encoder
from conjugant_service.bundles.layout import Entry, ModelEntry, newer, require
from conjugant_service.bundles.parquet import Rows, filled

MOST_WEIGHTS = MOST_RUN_BYTES // 128  # training holds at least sixteen numbers for each


class _Preparation(Entry):
    format: Annotated[int, Field(ge=1, le=preparation.FORMAT)]
    encoders: list[Encoder]
    classes: list[str]
    names: list[str]
    target: int
    missing: list[str]
    not_missing: list[str]


class _About(Entry):
    format: Annotated[int, Field(ge=1)]
    activation: str
    dtype: Literal["float32", "float64"]
    classes: list[str | bool | int | float] | None
    preparation: Json[_Preparation] | None
    scale: float = 1.0
    shift: float | list[float] = 0.0
    output: str | None = None
    flat: bool = False


@lru_cache(16)
def _places(sizes: tuple[int, ...]) -> Array:
    """The layer, unit and input of each weight: shape (3, weights)."""
    parts = [
        np.mgrid[layer : layer + 1, :units, : inputs + 1].reshape(3, -1)
        for layer, (inputs, units) in enumerate(pairwise(sizes))
    ]
    return np.concatenate(parts, axis=1, dtype=np.int32)


def as_rows(run_id: int, stored: bytes) -> tuple[ModelEntry, list[Array]]:
    """Its entry, and the columns of its weights."""
    with np.load(io.BytesIO(stored)) as file:
        about = json.loads(file["about"].item())
        layers = [file[f"layer_{index}"] for index in range(len(file.files) - 1)]
    places = _places((layers[0].shape[1] - 1, *map(len, layers)))
    weights = np.concatenate([layer.ravel() for layer in layers], dtype=float)
    entry = ModelEntry(run=run_id, outputs=len(layers[-1]), about=about)
    return entry, [np.full(len(weights), run_id), *places, weights]


def from_rows(entry: ModelEntry, config: Config, weights: Rows) -> bytes:
    """The stored network, if it is one that this configuration could have given."""
    sizes = (config["dimension"], *hidden_layers(config["hidden"]), entry.outputs)
    text = json.dumps(entry.about)
    _check(_About.model_validate_json(text), config, sizes)
    shapes = [(units, inputs + 1) for inputs, units in pairwise(sizes)]
    counts = [units * inputs for units, inputs in shapes]
    require(sum(counts) <= MOST_WEIGHTS, f"a network may have {MOST_WEIGHTS:,} weights")
    rows = weights.take(sum(counts))
    run, *places, values = (filled(rows, name) for name in rows.column_names)
    is_own = (run == entry.run).all() and (_places(sizes) == places).all()
    require(is_own, "the rows of its weights do not fit the run's network")
    parts = zip(np.split(values, np.cumsum(counts)[:-1]), shapes, strict=True)
    layers: Any = {f"layer_{at}": part.reshape(shape) for at, (part, shape) in enumerate(parts)}
    np.savez(file := io.BytesIO(), about=text, **layers)
    return file.getvalue()


def _check(about: _About, config: Config, sizes: Sequence[int]) -> None:
    if about.format > model.FORMAT:
        raise newer(f"model format {about.format}")
    output = about.output or about.activation
    is_same = (about.activation, output) == (config["activation"], config["output"])
    require(is_same and output in OUTPUTS, "its units are not those of its run")
    classes = {None, sizes[-1], max(sizes[-1], 2)}
    shifts = len(about.shift) if isinstance(about.shift, list) else sizes[-1]
    fits = (about.classes and len(about.classes)) in classes and shifts == sizes[-1]
    require(fits, "its classes or targets do not fit its outputs")
    if known := about.preparation:
        columns = range(1, len(known.names) + 1)
        for each in known.encoders:
            least = 1 if each.categories is None else len(each.categories)
            fits = each.position in columns and each.width >= max(least + each.flagged, 1)
            require(fits and each.dtype in ("float32", "float64"), "an encoder is unsound")
        width = sum(each.width for each in known.encoders)
        require(width == sizes[0] and known.target in columns, "its columns do not fit its inputs")
