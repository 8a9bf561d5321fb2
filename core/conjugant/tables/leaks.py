"""Columns that give the answer away. Only exact matches count: a strong input is still an input."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from conjugant.arrays import Array, Mask
from conjugant.tables.cells import Cells

_FEWEST_ROWS = 8  # In fewer, columns agree by chance.
_HEAD_ROWS = 5_000  # These rule out nearly every column, at little cost.


def indicator(cells: Cells) -> Mask | None:
    """Where the column is 1 or true, if it holds nothing but that and 0 or false."""
    if len(cells.raw[:_HEAD_ROWS].unique()) > 4 or cells.absent.any():
        return None
    codes, categories = cells.categories
    truths = [{"0": 0, "false": 0, "1": 1, "true": 1}.get(each.lower()) for each in categories]
    return None if None in truths else np.array(truths, bool)[codes]


def one_hot_group(target: int, indicators: Mapping[int, Mask]) -> list[int]:
    """The target and the columns with which it marks every row exactly once, if there are such."""
    before = sorted((index for index in indicators if index < target), reverse=True)
    after = sorted(index for index in indicators if index > target)
    # Nearest first, and from either side, since a rare input may chance to fit beside the target.
    for candidates in (before + after, after + before):
        group, marked = [target], indicators[target].copy()
        for index in candidates:
            if indicators[index].any() and not (marked & indicators[index]).any():
                group.append(index)
                marked |= indicators[index]
        if marked.all() and len(marked) >= _FEWEST_ROWS:
            return sorted(group)
    return []


def class_copies(labels: Array, inputs: Mapping[int, Array]) -> dict[int, str]:
    """The inputs that are the class under other names, alone or as its one-hot columns."""
    classes = int(labels.max()) + 1
    if len(labels) < max(_FEWEST_ROWS, 2 * classes):
        return {}
    copies, marking = {}, {}
    for index, values in inputs.items():
        if len(pd.unique(values[:_HEAD_ROWS])) > classes + 1:
            continue
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        if len(distinct) > classes + 1:
            continue
        # (values, classes): whether the two occur in one row
        together = np.zeros((len(distinct), classes), bool)
        together[codes, labels] = True
        known = ~np.isnan(distinct) if values.dtype.kind == "f" else distinct >= 0
        enough = known[codes].sum() >= max(_FEWEST_ROWS, len(labels) / 2)
        if _pairs_off(together) or (enough and _pairs_off(together[known])):
            copies[index] = "it is the class under other names"
        elif len(distinct) == 2 and together.sum() == classes and together.sum(axis=1).min() == 1:
            marking[index] = int(together[together.sum(axis=1).argmin()].argmax())
    # One column that marks a class may be a true trait of it. One for each class is its coding.
    if len(set(marking.values())) >= classes - 1:
        copies |= dict.fromkeys(marking, "it is one of the class's one-hot columns")
    return copies


def _pairs_off(together: Mask) -> bool:
    return bool((together.sum(axis=0) == 1).all() and (together.sum(axis=1) == 1).all())


def amount_copies(targets: Array, inputs: Mapping[int, Array]) -> dict[int, str]:
    """The numeric inputs that are a regression's target in other units."""

    def on_a_line(values: Array) -> bool:
        known = ~np.isnan(values)
        pair = np.array([values[known], targets[known]])
        if known.sum() < max(_FEWEST_ROWS, len(known) / 2) or not np.ptp(pair, axis=1).all():
            return False
        return bool(abs(np.corrcoef(pair / np.abs(pair).max(axis=1)[:, None])[0, 1]) > 1 - 1e-7)

    if len(inputs) == 1:  # A line through the only input is the problem itself.
        return {}
    return {
        index: "it is the target in other units"
        for index, values in inputs.items()
        if values.dtype.kind == "f" and on_a_line(values)
    }


def count_duplicates(labels: Array, values: list[Array]) -> int:
    """The rows that repeat an earlier one in every input and the target."""
    frame = pd.DataFrame(dict(enumerate([labels, *values])), copy=False)
    return int(pd.util.hash_pandas_object(frame, index=False).duplicated().sum())
