import math
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from conjugant.arrays import Array, dot, matmul
from conjugant.components.parameters import Parameter, as_meant, flag, integer
from conjugant.datasets.base import Data, Dataset, Shape, Split, standard_normal
from conjugant.errors import InvalidInput


def _spell(variances: float | str) -> str:
    try:
        numbers = [as_meant(float(word)) for word in str(variances).split()]
    except ValueError:
        numbers = []
    if not 0 < len(numbers) <= 1000 or not all(0 <= number < math.inf for number in numbers):
        raise ValueError('should be variances of at least 0 with spaces between, as in "1 0.01"')
    return " ".join(map(repr, numbers))


def variances(default: str, about: str) -> Any:
    # Text, because a list in a spec is an axis.
    annotation = Annotated[float | str, AfterValidator(_spell)]
    return Parameter(_spell(default), f"{about}: one for all modes, or one each.", annotation)


class NoisySignal(Dataset):
    """A signal to recover from signal plus noise, for Baldi and Hornik's linear network."""

    name = "noisy_signal"
    signal: str = variances("1 0.01", "Variances λ of the signal")
    noise: str = variances("0.1 0.001", "Variances ν of the training noise")
    validation_noise: str = variances("1 0.01", "Variances ν̃ of the validation noise")
    samples: int = integer(100, "Patterns in each of the two splits.", ge=1)
    exact: bool = flag(True, "Make the samples' covariances exactly these, rather than by chance.")

    def _modes(self) -> dict[str, Array]:
        names = ("signal", "noise", "validation_noise")
        return {name: np.array(getattr(self, name).split(), float) for name in names}

    def default_dimension(self) -> int:
        return max(map(len, self._modes().values()))

    def defaults(self, dimension: int) -> dict[str, Any]:
        return {"hidden": 0, "activation": "linear", "init": "diagonal"}

    def shape(self, dimension: int) -> Shape:
        for name, modes in self._modes().items():
            if len(modes) not in (1, dimension):
                message = f"has {len(modes)} variances; give one, or {dimension} as the dimension"
                raise InvalidInput(message, f"dataset.{name}")
        if self.exact and self.samples <= 2 * dimension:
            message = f"exact covariances need more than {2 * dimension} samples"
            raise InvalidInput(message, "dataset.samples")
        return Shape(dimension, self.samples, self.samples, classified=False)

    def generate(self, dimension: int, rng: np.random.Generator) -> Data:
        signal, noise, validation_noise = self._modes().values()
        splits = []
        for noise_variances in (noise, validation_noise):
            draws = standard_normal(rng, (self.samples, 2 * dimension))
            if self.exact:  # centred and orthogonal columns of mean square 1
                draws = _orthonormal((draws - draws.mean(axis=0)).T).T * np.sqrt(self.samples)
            clean = draws[:, :dimension] * np.sqrt(signal)
            noisy = clean + draws[:, dimension:] * np.sqrt(noise_variances)
            splits.append(Split(noisy, targets=clean))
        return Data(splits[0], splits[1])


def _orthonormal(vectors: Array) -> Array:
    """Gram–Schmidt on the rows, since the last bits of LAPACK's QR depend on the processor."""
    basis = vectors.copy()
    for index, vector in enumerate(basis):
        for _ in range(2 if index else 0):  # the second time removes what rounding left
            vector -= matmul(dot(basis[:index], vector).T, basis[:index])[0]
        vector /= np.sqrt(dot(vector, vector))
    return basis
