"""A user's arrays as the splits of one data set."""

from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.datasets.base import Data, Split
from conjugant.errors import InvalidInput, unknown
from conjugant.network.model import as_matrix
from conjugant.tables.target import whole_numbers_task

TASKS = ("classification", "regression")


def as_data(inputs: Any, targets: Any, validation: Any, test: Any, task: str | None) -> Data:
    if task not in (None, *TASKS):
        raise unknown("task", task, TASKS, "task")
    classes = None
    if np.ndim(targets) == 1:
        task = task or _task_of(np.asarray(targets))
        classes = _classes(np.asarray(targets)) if task == "classification" else None
    train = _as_split(inputs, targets, classes, "", task)
    if task == "classification" and train.labels is None:
        raise InvalidInput("should be labels, or have two values and one high one a row", "targets")
    others = []
    for name, pair in (("validation", validation), ("test", test)):
        split = None
        if pair is not None:
            split = _as_split(pair[0], pair[1], classes, f"{name} ", task, train)
        if split and split.inputs.shape[1] != train.inputs.shape[1]:
            raise InvalidInput("has other columns than the training inputs", name)
        others.append(split)
    return Data(train, others[0], others[1], classes=classes)


def _task_of(targets: Array) -> str:
    if targets.dtype.kind not in "fiu":
        return "classification"
    if np.any(targets != np.round(targets)):
        return "regression"
    if task := whole_numbers_task(*np.unique(targets, return_counts=True)):
        return task
    raise InvalidInput(
        "are many different whole numbers, which may be classes or amounts; pass "
        'task="classification" or task="regression"',
        "targets",
    )


def _classes(labels: Array) -> tuple[Any, ...]:
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise InvalidInput("have a missing label", "targets")
    try:
        classes = tuple(np.unique(labels).tolist())
    except TypeError:
        raise InvalidInput("mix kinds of labels, or some are missing", "targets") from None
    if len(classes) < 2:
        raise InvalidInput("need at least two classes", "targets")
    return classes


def _as_split(
    inputs: Any,
    targets: Any,
    classes: tuple[Any, ...] | None,
    name: str,
    task: str | None,
    like: Split | None = None,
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
    wanted = as_matrix(np.reshape(targets, (-1, 1)) if np.ndim(targets) == 1 else targets, field)
    reference = wanted if like is None else np.asarray(like.targets)
    if wanted.shape[1] != reference.shape[1]:
        raise InvalidInput("have other columns than the training targets", field)
    high = wanted == reference.max()
    if like is None:
        one_each = wanted.shape[1] == 1 or (high.sum(axis=1) == 1).all()
        classified = task != "regression" and bool(one_each) and len(np.unique(wanted)) == 2
    else:
        classified = like.labels is not None
        if classified and not (high | (wanted == reference.min())).all():
            coding = f"{reference.min():g} and {reference.max():g}"
            raise InvalidInput(f"should be {coding}, as the training targets are", field)
    labels = high[:, 0].astype(int) if wanted.shape[1] == 1 else wanted.argmax(axis=1)
    return Split(matrix, labels if classified else None, wanted)
