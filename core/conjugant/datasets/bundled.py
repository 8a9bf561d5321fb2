"""The tables that come with scikit-learn, which is imported only when one of them trains."""

from functools import cache
from typing import Any, ClassVar

import numpy as np

from conjugant.datasets.tabular import Tabular
from conjugant.tables.table import Column, Table


def _classes(inputs: int, counts: dict[str, int]) -> dict[str, Any]:
    rows = sum(counts.values())
    return {"rows": rows, "inputs": inputs, "classes": list(counts), "class_counts": counts}


class Bundled(Tabular):
    """Every column is an input, even a constant one, so that the width is the published one."""

    loader_options: ClassVar[dict[str, Any]] = {}

    @classmethod
    @cache
    def load(cls) -> Table:
        from sklearn import datasets

        bunch = getattr(datasets, f"load_{cls.name}")(**cls.loader_options)
        classes = tuple(map(str, bunch.get("target_names", ())))
        columns = [
            Column(str(name), position, "numeric", "numbers")
            for position, name in enumerate(bunch.feature_names, 1)
        ]
        target = Column("target", len(columns) + 1, "target", "as published", categories=classes)
        values = tuple(np.ascontiguousarray(bunch.data.T))
        lines = np.arange(len(bunch.target)) + 1
        return Table((*columns, target), values, bunch.target, lines=lines, unit="row")


class Iris(Bundled):
    """Three species of iris by 4 measurements, 150 rows (R. A. Fisher; from scikit-learn)."""

    name = "iris"
    description = _classes(4, {"setosa": 50, "versicolor": 50, "virginica": 50})


class Wine(Bundled):
    """Three cultivators' wines by 13 chemical measurements, 178 rows (M. Forina and others, UCI;
    from scikit-learn).
    """

    name = "wine"
    description = _classes(13, {"class_0": 59, "class_1": 71, "class_2": 48})


class BreastCancer(Bundled):
    """Malignant or benign by 30 features of cell nuclei, 569 rows (W. H. Wolberg, W. N. Street and
    O. L. Mangasarian, UCI; from scikit-learn).
    """

    name = "breast_cancer"
    description = _classes(30, {"malignant": 212, "benign": 357})


class Digits(Bundled):
    """Handwritten digits of 8 × 8 pixels, 1,797 rows (E. Alpaydin, UCI; from scikit-learn)."""

    name = "digits"
    description = _classes(
        64, dict(zip("0123456789", (178, 182, 177, 183, 181, 182, 181, 179, 174, 180), strict=True))
    )


class Diabetes(Bundled):
    """Regression: the disease's progress after a year by 10 measurements, 442 rows (B. Efron,
    T. Hastie, I. Johnstone and R. Tibshirani, 2004; from scikit-learn).
    """

    name = "diabetes"
    description = _classes(10, {}) | {"rows": 442}
    loader_options: ClassVar = {"scaled": False}  # its own scaling has seen the test rows
