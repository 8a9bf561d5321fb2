"""Baldi and Hornik's linear network: ordinary training against the closed forms."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugant import baldi_hornik
from conjugant.arrays import Array
from conjugant.reports.document import table
from conjugant.reports.figures import Axis, Figure, Panel, Series
from conjugant.reports.replication import experiment_spec
from conjugant.reports.replication.findings import Claim, Experiment
from conjugant.reports.replication.lab import Lab

TOLERANCE = 1e-9
ROUNDING = 1e-13  # changes below this are no rise and no fall
CASES = ("No minimum", "One minimum", "Two minima")  # in the order of the spec's data sets
COLOURS = {"training": "#0072b2", "validation": "#d55e00"}


@dataclass(frozen=True)
class Case:
    name: str
    trained: dict[str, Array]  # by split, the error summed over the modes
    theory: dict[str, Array]
    bounds: tuple[float, float]
    limit: float

    @property
    def gap(self) -> float:
        return max(float(np.abs(self.trained[key] - self.theory[key]).max()) for key in COLOURS)


def minima(errors: Array) -> list[int]:
    """The epochs at which a fall turns into a rise."""
    changes = np.diff(errors)
    moving = np.flatnonzero(np.abs(changes) > ROUNDING)
    turns = (changes[moving[:-1]] < 0) & (changes[moving[1:]] > 0)
    return (moving[:-1][turns] + 1).tolist()


def run(lab: Lab) -> Experiment:
    spec = experiment_spec("linear")
    [sweep] = lab.run(spec)
    cases = []
    for name, dataset in zip(CASES, spec["dataset"], strict=True):
        modes = [
            np.array(dataset[key].split(), float) for key in ("signal", "noise", "validation_noise")
        ]
        [found] = sweep.iter_runs(None, **{"dataset.noise": " ".join(map(str, modes[1]))})
        cases.append(_case(name, found, lab.client.run(found["id"]).curve(), *modes))
    rows = [
        [
            case.name,
            ", ".join(map(str, minima(case.trained["validation"]))) or "none",
            "–" if math.isinf(case.bounds[0]) else "{:.1f} to {:.1f}".format(*case.bounds),
            f"{case.trained['validation'].min():.5f}",
            f"{case.limit:.5f}",
            f"{case.gap:.0e}",
        ]
        for case in cases
    ]
    header = ["case", "minima at", "bounds", "least error", "limit", "gap"]
    note = "Of the validation error. The gap is the largest from theory, on either split."
    return Experiment(
        "Validation error of a linear network",
        "Gradient descent learns to recover a signal from signal plus noise, in double precision, "
        "on samples whose covariances are exactly the stated ones.",
        "The variances of the three cases are our own choice.",
        [table("Training against theory", header, rows, note)],
        {"linear": _figure(cases)},
        _claims(cases),
    )


def _case(
    name: str, run: dict[str, Any], curve: Any, signal: Array, noise: Array, other: Array
) -> Case:
    rate, epochs = run["config"]["optimizer"]["learning_rate"], curve["epoch"].to_numpy()
    columns = {"training": "error", "validation": "validation_error"}
    return Case(
        name,
        {split: curve[column].to_numpy() * run["dimension"] for split, column in columns.items()},
        {
            "training": baldi_hornik.training_error(epochs, signal, noise, rate),
            "validation": baldi_hornik.validation_error(epochs, signal, noise, other, rate),
        },
        baldi_hornik.stopping_bounds(signal, noise, other, rate),
        baldi_hornik.validation_limit(signal, noise, other),
    )


def _panel(title: str, case: Case, first: int, splits: Iterable[str]) -> Panel:
    last = len(case.trained["training"]) - 1
    line, dots = (np.unique(np.geomspace(first, last, n).round().astype(int)) for n in (300, 24))
    series = []
    for split in splits:
        colour, trained = COLOURS[split], case.trained[split][dots]
        series += [
            Series(f"{split}, theory", line, case.theory[split][line], colour=colour),
            Series(f"{split}, trained", dots, trained, line=None, marker="circle", colour=colour),
        ]
    return Panel(title, series)


def _figure(cases: list[Case]) -> Figure:
    panels = [_panel(case.name, case, 1, COLOURS) for case in cases]
    panels.append(_panel("The second minimum, enlarged", cases[-1], 60, ["validation"]))
    title = "Baldi and Hornik's curves: theory against training"
    return Figure(title, Axis("epoch", log=True), Axis("error", shared=False), panels, columns=2)


def _claims(cases: list[Case]) -> list[Claim]:
    def claim(text: str, rule: str, measured: str, holds: bool) -> Claim:
        return Claim(text, rule, measured, "reproduced" if holds else "not reproduced")

    gap = max(case.gap for case in cases)
    rises = sum(int((np.diff(case.trained["training"]) > ROUNDING).sum()) for case in cases)
    found = [minima(case.trained["validation"]) for case in cases]
    inside = [
        math.floor(case.bounds[0]) <= epoch <= math.ceil(case.bounds[1])
        for case, epochs in zip(cases, found, strict=True)
        for epoch in epochs
    ]
    counts = [len(epochs) for epochs in found]
    return [
        claim(
            "Training follows the closed form",
            "no gap exceeds 1e-9",
            f"{gap:.0e}",
            gap <= TOLERANCE,
        ),
        claim(
            "The training error falls all the way", "it never rises", f"{rises} rises", not rises
        ),
        claim(
            "The validation error may have no minimum, one, or several",
            "the three cases have 0, 1 and 2",
            ", ".join(map(str, counts)),
            counts == [0, 1, 2],
        ),
        claim(
            "Its minima lie between the modes' own",
            "each is within the bounds, rounded outwards",
            f"{sum(inside)} of {len(inside)}",
            bool(inside) and all(inside),
        ),
    ]
