"""The checks that every built-in component passes, for authors of their own.

    def test_my_optimizer():
        conjugant.testing.check_optimizer(MyOptimizer, rate=[0.01, 0.1])

Each check raises `AssertionError` with what is wrong. Keywords are parameters, as in a spec.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from conjugant.arrays import dot
from conjugant.components.base import Component
from conjugant.components.catalog import Catalog
from conjugant.datasets.base import Dataset
from conjugant.losses.base import Loss
from conjugant.optimizers.base import Optimizer
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import Cell, expand
from conjugant.spec.plain import plain
from conjugant.training.blocks import (
    Run,
    assemble,
    data_for,
    initial_weights,
    train_runs,
)
from conjugant.training.result import Result
from conjugant.training.seeding import DATA_STREAM, generator
from conjugant.training.slices import Slice

SMALL = {"dimension": 4, "seeds": 4, "max_epochs": 60}
SLICED_EPOCHS = 12


def check_optimizer(optimizer: type[Optimizer], **parameters: Any) -> None:
    """Check that it lowers the loss, and that a run's result depends on nothing but the run.

    Args:
        optimizer: The class.
        **parameters: Its own, as in a spec. A list tries each value.

    Example:
        >>> conjugant.testing.check_optimizer(type(optimizer))
    """
    spec, catalog = _with(optimizer, parameters)
    results = check_independence(SMALL | spec | {"loss": "least_squares"}, catalog)
    lowered = [each.curve["loss"][-1] < each.curve["loss"][0] for each in results if each.epochs]
    _require(any(lowered), f"{optimizer.name} lowered the loss of no run")
    # This loss changes as it goes, which restarts the optimizer for some runs and not for others.
    changing = {"loss": {"name": "yu_simmons", "epsilon": [1.2, 3]}, "stop": "budget"}
    check_independence(SMALL | spec | changing, catalog)


def check_loss(loss: type[Loss], **parameters: Any) -> None:
    """Check that value, gradient and curvature agree, and that its runs are independent.

    Args:
        loss: The class.
        **parameters: Its own, as in a spec. A list tries each value.

    Example:
        >>> conjugant.testing.check_loss(type(loss))
    """
    spec, catalog = _with(loss, parameters)
    check_derivatives(SMALL | spec | {"output": ["tanh", "logistic", "softmax"]}, catalog)
    check_independence(SMALL | spec, catalog)


def check_dataset(dataset: type[Dataset], dimension: int | None = None, **parameters: Any) -> None:
    """Check that it has the shape that it declares, follows its generator, and can be trained on.

    Args:
        dataset: The class.
        dimension: The number of inputs to try. By default its own.
        **parameters: Its own, as in a spec. A list tries each value.

    Example:
        >>> conjugant.testing.check_dataset(type(dataset), dimension=4)
    """
    spec, catalog = _with(dataset, parameters)
    spec |= {"dimension": dimension, "seeds": 2, "max_epochs": 5}
    for cell in _cells(spec, catalog):
        instance, size = catalog.build("dataset", cell.config["dataset"]), cell.size
        data, again = (instance.generate(size.layers[0], generator(0, DATA_STREAM)) for _ in "12")
        size.check(data)
        for name in ("train", "validation", "test"):
            if split := getattr(data, name):
                pairs = zip(vars(split).values(), vars(getattr(again, name)).values(), strict=True)
                same = all(np.array_equal(first, second) for first, second in pairs)
                _require(same, f"the {name} split differs between two calls; draw from `rng` alone")
    check_independence(spec, catalog)


def check_derivatives(spec: dict[str, Any], catalog: Catalog = BUILT_IN) -> None:
    """Gradient and curvature against central differences along a random direction."""
    step = 1e-6
    # He's zero biases would put some relu units exactly on their kink.
    for cell in _cells(
        {"init": "uniform"} | spec | {"precision": "double", "optimizer": "scg"}, catalog
    ):
        runs = [Run(cell.config, seed) for seed in cell.seeds]
        data = [data_for(run, catalog) for run in runs]
        objective = assemble(runs, data, cell.size, catalog).objective
        weights = np.stack([initial_weights(run, cell.size, catalog) for run in runs])
        direction = np.random.default_rng(0).standard_normal(weights.shape)
        direction /= np.sqrt(dot(direction, direction))
        ahead, behind = (objective.evaluate(weights + s * direction) for s in (step, -step))
        here = objective.evaluate(weights)
        for what, given, change in (
            ("gradient", dot(here.gradient, direction), ahead.value - behind.value),
            (
                "curvature",
                objective.curvature(here, direction),
                dot(ahead.gradient - behind.gradient, direction),
            ),
        ):
            measured = change / (2 * step)
            _require(
                np.allclose(given, measured, rtol=1e-5, atol=1e-8 * np.abs(here.value).max()),
                f"the {what} is {given.ravel()}, but differences give {measured.ravel()}",
            )


def check_independence(spec: dict[str, Any], catalog: Catalog = BUILT_IN) -> list[Result]:
    """Each run gives the same bits twice, alone as in a block, and in slices. Returns them."""
    blocks: dict[str, list[Run]] = {}
    for cell in _cells(spec, catalog):
        blocks.setdefault(cell.block_key, []).extend(Run(cell.config, s) for s in cell.seeds)
    results = []
    for runs in blocks.values():
        for run, together in zip(runs, whole := _train(runs, catalog), strict=True):
            [alone] = _train([run], catalog)
            if not _identical(alone, together):
                repeats = _identical(alone, _train([run], catalog)[0])
                _require(repeats, f"seed {run.seed} gives another result each time")
                _require(False, f"seed {run.seed} depends on its block; keep each run to its row")
            results.append(together)
        same = all(map(_identical, whole, _train_in_slices(runs, catalog)))
        _require(same, "a run changes when it is saved and goes on; keep all state on `self`")
    return results


def _with(component: type[Component], values: dict[str, Any]) -> tuple[dict[str, Any], Catalog]:
    return {component.family: {"name": component.name} | values}, BUILT_IN.extended([component])


def _cells(spec: dict[str, Any], catalog: Catalog) -> list[Cell]:
    return expand(plain(spec), catalog).cells


def _train(runs: Sequence[Run], catalog: Catalog) -> list[Result]:
    by_position = dict(train_runs(runs, catalog))
    return [by_position[position] for position in range(len(runs))]


def _train_in_slices(runs: Sequence[Run], catalog: Catalog) -> list[Result]:
    """Saved after each of the first epochs, and then split, as when more cores come free."""
    numbered, results = [replace(run, id=at) for at, run in enumerate(runs)], dict[int, Result]()
    waiting: list[tuple[list[Run], bytes | None, int]] = [(numbered, None, 0)]
    while waiting:
        block, earlier, epoch = waiting.pop()
        turn = Slice(0 if epoch < SLICED_EPOCHS else math.inf, earlier=earlier, work_per_handover=0)
        results |= {block[at].id: result for at, result in train_runs(block, catalog, turn)}
        if turn.obstacle:
            warnings.warn(f"a long run cannot be paused, since {turn.obstacle}", stacklevel=4)
        if saved := turn.checkpoint:
            left, epoch = [numbered[at] for at in saved.position.run_ids], saved.position.epoch
            parts = (left[::2], left[1::2]) if epoch == SLICED_EPOCHS else (left,)
            waiting += [(part, saved.content, epoch) for part in parts if part]
            if rest := [run for run in block if run.id not in results and run not in left]:
                waiting.append((rest, earlier, 0))
    return [results[at] for at in range(len(runs))]


def _identical(first: Result, second: Result) -> bool:
    arrays = ([*each.curve.values(), *each.weights] for each in (first, second))
    return first.outcome == second.outcome and all(
        np.array_equal(left, right, equal_nan=True) for left, right in zip(*arrays, strict=True)
    )


def _require(condition: object, message: str) -> None:
    if not condition:
        raise AssertionError(message)
