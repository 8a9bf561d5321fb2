"""A trained network, which predicts and is kept as an `.npz` file."""

import io
import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np

from conjugant.arrays import Array
from conjugant.errors import InvalidInput
from conjugant.network.activations import ACTIVATIONS
from conjugant.network.outputs import OUTPUTS, Output, predicted

if TYPE_CHECKING:
    from conjugant.tables.options import ReadOptions
    from conjugant.tables.preparation import Preparation

FORMAT = 2  # the first had no `scale`, `shift`, `output` and `flat`


def as_matrix(values: Any, field: str) -> Array:
    """Finite numbers, one row a pattern."""
    try:
        matrix = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InvalidInput("should be a matrix of numbers, one row a pattern", field) from None
    if matrix.ndim != 2 or not matrix.size:
        raise InvalidInput(f"should have one row a pattern, not shape {matrix.shape}", field)
    if not np.isfinite(matrix).all():
        row = np.flatnonzero(~np.isfinite(matrix).all(axis=1))[0]
        raise InvalidInput(f"row {row} holds a missing or infinite value", field)
    return matrix


@dataclass(frozen=True)
class Model:
    """A trained network. It needs no database, and one of a table prepares raw rows itself.

    Attributes:
        weights: One matrix a layer, one row a unit: its incoming weights, and then its bias.
        classes: The labels, in the order of `predict_proba`. None for a regression.

    Example:
        >>> [layer.shape for layer in model.weights]
        [(4, 3), (2, 5)]
    """

    weights: list[Array]
    activation: str
    dtype: str
    classes: tuple[Any, ...] | None = None
    preparation: "Preparation | None" = None  # of raw rows, if it was trained on uploaded data
    # From an output unit's value to the units of the user's own targets.
    scale: float = 1.0
    shift: float | tuple[float, ...] = 0.0
    output: str | None = None  # the output units' function, unless it is `activation`
    flat: bool = False  # whether a regression's targets were a vector, as predictions then are

    def outputs(self, inputs: Any) -> Array:
        """The output units' values, coded as the targets were, one row a pattern.

        Args:
            inputs: One row a pattern. A model of a table takes raw rows: a file's path, a data
                frame or an array.

        Example:
            >>> model.outputs([[0, 1]]).shape
            (1, 2)
        """
        return self._forward(inputs)[1].T * self.scale + self.shift

    def predict(self, inputs: Any, reading: "ReadOptions | None" = None) -> Array:
        """Labels, or for a regression numbers in the targets' own units.

        Args:
            inputs: One row a pattern. A model of a table takes raw rows: a file's path, a data
                frame or an array.
            reading: Settles what is ambiguous in a file.

        Example:
            >>> model.predict([[0, 1], [1, 1]]).tolist()
            ['odd', 'even']
        """
        net, outputs = self._forward(inputs, reading)
        if self.classes is None:
            values = outputs.T * self.scale + self.shift
            return values[:, 0] if self.flat else values
        return np.array(self.classes)[predicted(net, outputs, self._output.midpoint)]

    def predict_proba(self, inputs: Any, reading: "ReadOptions | None" = None) -> Array:
        """Each row's probability of each of `classes`. Other outputs than softmax are rescaled.

        Args:
            inputs: One row a pattern. A model of a table takes raw rows: a file's path, a data
                frame or an array.
            reading: Settles what is ambiguous in a file.

        Example:
            >>> model.predict_proba([[0, 1]]).shape
            (1, 2)
        """
        if self.classes is None:
            raise InvalidInput("was not trained on labels, so it has no probabilities", "model")
        return self._output.probabilities(self._forward(inputs, reading)[1]).T

    def probability_columns(self, inputs: Any) -> dict[str, Array]:
        """`predict_proba` as a table's columns, each named `p_` and its class.

        :meta private:
        """
        columns = self.predict_proba(inputs).T.copy()
        return {f"p_{name}": each for name, each in zip(self.classes or (), columns, strict=True)}

    @property
    def _output(self) -> Output:
        return OUTPUTS[self.output or self.activation]

    def _forward(self, inputs: Any, reading: "ReadOptions | None" = None) -> tuple[Array, Array]:
        matrix = self.prepared(inputs, reading) if self.preparation else as_matrix(inputs, "inputs")
        if matrix.shape[1] != (width := self.weights[0].shape[1] - 1):
            raise InvalidInput(f"has {matrix.shape[1]} columns; the network has {width}", "inputs")
        # In NumPy, so that nothing is compiled. It agrees with training to within rounding.
        with np.errstate(all="ignore"):
            values = matrix.T.astype(self.dtype)
            for layer in self.weights:
                weights = layer.astype(self.dtype)
                net = weights[:, :-1] @ values + weights[:, -1:]
                values = ACTIVATIONS[self.activation].apply(net)
            net = net.astype(float)
            return net, self._output.apply(net)

    def prepared(self, rows: Any, reading: "ReadOptions | None") -> Array:
        """A table's raw rows as the network's inputs.

        :meta private:
        """
        from conjugant.tables.reader import frame_to_bytes, read_inputs

        assert self.preparation is not None
        if isinstance(rows, str | PathLike):
            rows = Path(rows).read_bytes()
        content = rows if isinstance(rows, bytes) else frame_to_bytes(rows)
        return read_inputs(content, self.preparation, reading)

    def to_bytes(self) -> bytes:
        """What `save` would write.

        Example:
            >>> copy = conjugant.Model.load(model.to_bytes())
        """
        about = {
            "format": FORMAT,
            "activation": self.activation,
            "dtype": self.dtype,
            "classes": self.classes,
            "scale": self.scale,
            "shift": self.shift,
            "output": self.output,
            "flat": self.flat,
            "preparation": self.preparation and self.preparation.to_json(),
        }
        layers: dict[str, Any] = {f"layer_{i}": layer for i, layer in enumerate(self.weights)}
        np.savez(file := io.BytesIO(), about=json.dumps(about), **layers)
        return file.getvalue()

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as `.npz`, which NumPy reads without Conjugant.

        Args:
            path: The file.

        Example:
            >>> model.save("xor.npz")
        """
        Path(path).write_bytes(self.to_bytes())

    @classmethod
    def load(cls, source: str | PathLike[str] | bytes) -> "Model":
        """Read what `save` or `conjugant weights` wrote.

        Args:
            source: A path, or the file's bytes.

        Example:
            >>> model.save("xor.npz")
            >>> conjugant.Model.load("xor.npz").classes
            ('even', 'odd')
        """
        from conjugant.tables.preparation import Preparation

        try:
            with np.load(io.BytesIO(source) if isinstance(source, bytes) else source) as file:
                about = json.loads(file["about"].item())
                weights = [file[f"layer_{index}"] for index in range(len(file.files) - 1)]
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
            raise InvalidInput("is not an .npz file of Conjugant's", "model") from None
        if about["format"] > FORMAT:
            raise InvalidInput("was saved by a newer Conjugant; upgrade to read it", "model")
        classes = about["classes"] and tuple(about["classes"])
        preparation = about["preparation"] and Preparation.from_json(about["preparation"])
        later = {key: about[key] for key in ("scale", "shift", "output", "flat") if key in about}
        return cls(weights, about["activation"], about["dtype"], classes, preparation, **later)
