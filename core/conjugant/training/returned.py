"""Checks on what a method returns, since NumPy would broadcast a wrong shape over the block."""

from functools import partial
from typing import Any

from conjugant.arrays import Array, Mask, each_array
from conjugant.components.base import Component


def shaped(values: Any, shape: tuple[int, ...], method: Component, what: str) -> Array:
    if getattr(values, "shape", None) != shape:
        raise _fault(method, what, f"an array of shape {shape}", values)
    return values


def one_a_run(values: Any, runs: int, method: Component, what: str, shared: bool = False) -> Array:
    """As (runs, 1). If it may be `shared`, one row also serves for all."""
    shape = getattr(values, "shape", ())
    if not shape or values.size != shape[0] or not (shape[0] == runs or (shared and shape[0] == 1)):
        wanted = f"one value for each of its {runs} runs, as `total` and `dot` give"
        raise _fault(method, what, wanted, values)
    return values.reshape(-1, 1)


def marks(values: Any, runs: int, method: Component, what: str) -> Mask | bool:
    """True or False for all runs, or one for each as (runs,).

    NumPy's own truth values are refused: `.any()` and `.all()` give them, which mix the runs.
    """
    if values is True or values is False:
        return values
    return one_a_run(values, runs, method, what)[:, 0].astype(bool, copy=False)


def check_state(method: Component, runs: int) -> None:
    """Rows are dropped from every array that a method keeps, so each needs one for each run."""

    def check(name: str, array: Array) -> None:
        if array.shape[:1] != (runs,):
            raise ValueError(
                f"{method.name}'s `{name}` has shape {array.shape}, and should have one row for "
                f"each of its {runs} runs"
            )

    for name, item in vars(method).items():
        each_array(partial(check, name), item)


def _fault(method: Component, what: str, wanted: str, values: Any) -> ValueError:
    shape = getattr(values, "shape", None)
    found = f"shape {shape}" if shape else "one value" if shape == () else type(values).__name__
    return ValueError(f"{method.name}'s `{what}` must return {wanted}, not {found}")
