"""Møller's second experiment: how the loss bears on the test rate (figure E.3)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.client.handles import Sweep
from conjugant.reports.document import Table, table
from conjugant.reports.figures import Axis, Figure, Panel, Series, colour_of
from conjugant.reports.replication.findings import Claim, Estimate, Experiment
from conjugant.reports.replication.lab import Lab, tuned_epsilons
from conjugant.statistics import mean_interval

PUBLISHED_NEIGHBOUR = 0.9369  # the test rate of 5 nearest neighbours
LEVEL = 0.02  # rates within so much of each other count as level
PARAMETERS = {"exponential": ("alpha", "α"), "min_variance": ("eta", "η")}
Methods = dict[str, list[dict[str, Any]]]  # by label, the runs in the order of their seeds


def run(lab: Lab) -> Experiment:
    main, sizes = lab.run(lab.reported("generalization"), lab.reported("generalization_hidden"))
    methods = _by(main, _label)
    by_size = _by(sizes, lambda config: f"{_label(config)}, {config['hidden']} hidden")
    chosen = " and ".join(f"{epsilon:g}" for epsilon in tuned_epsilons(main))
    return Experiment(
        "Generalization",
        f"Four classes of overlapping clusters, with {main.record.spec['seeds']} seeds. The test "
        "rate and the epoch are taken where the validation rate is highest. Quickprop's ε has the "
        f"best validation rate on other seeds: {chosen}, without and with its offset.",
        "The data generator, the network of 10 hidden units, and stopping after 100 epochs without "
        "a gain on validation are reconstructed.",
        [_table("Test rates", methods), _table("What closes the gap: hidden units", by_size)],
        {
            "test-rate": _figure(methods, "test_correct_rate", Axis("test rate", percent=True)),
            "best-epoch": _figure(methods, "best_epoch", Axis("best epoch", log=True)),
        },
        _claims(methods),
    )


def _label(config: dict[str, Any]) -> str:
    if config["optimizer"]["name"] == "quickprop":
        return f"Quickprop {'with' if config['optimizer']['prime_offset'] else 'without'} offset"
    if parameter := PARAMETERS.get(config["loss"]["name"]):
        return f"SCG, {parameter[1]} = {config['loss'][parameter[0]]:g}"
    return "SCG, least squares"


def _by(sweep: Sweep, label: Callable[[dict[str, Any]], str]) -> Methods:
    def order(run: dict[str, Any]) -> tuple[Any, ...]:
        config = run["config"]
        loss, offset = config["loss"], config["optimizer"].get("prime_offset", 1)
        return (
            offset,
            loss["name"] != "least_squares",
            *loss.values(),
            config["hidden"],
            run["seed"],
        )

    methods: Methods = {}
    for each in sorted(sweep.iter_runs(), key=order):
        methods.setdefault(label(each["config"]), []).append(each)
    return methods


def _column(runs: list[dict[str, Any]], name: str) -> Array:
    return np.array([each[name] for each in runs], float)


def _mean(values: Array) -> Estimate:
    return Estimate(*mean_interval(values))


def _gap_to_neighbour(runs: list[dict[str, Any]]) -> Estimate:
    return _mean(_column(runs, "test_correct_rate") - _column(runs, "baseline_correct_rate"))


def _table(title: str, methods: Methods) -> Table:
    rows = [
        [
            label,
            _mean(_column(runs, "test_correct_rate")).text(1, 100),
            f"{_gap_to_neighbour(runs).value or 0:+.1%}".replace("-", "−").rstrip("%"),
            _mean(_column(runs, "best_epoch")).text(0),
        ]
        for label, runs in methods.items()
    ]
    neighbour = _mean(_column(next(iter(methods.values())), "baseline_correct_rate")).text(1, 100)
    note = (
        f"Means with 95% intervals. Nearest neighbour, with k chosen on validation, scores "
        f"{neighbour} %; the thesis gives {PUBLISHED_NEIGHBOUR:.2%} for k = 5."
    )
    return table(title, ["method", "test rate, %", "to k-NN", "best epoch"], rows, note)


def _figure(methods: Methods, field: str, axis: Axis) -> Figure:
    levels = {label: _column(runs, field) for label, runs in methods.items() if "=" not in label}
    if field == "test_correct_rate":
        levels["nearest neighbour"] = _column(
            methods["SCG, least squares"], "baseline_correct_rate"
        )
    styles: dict[str, Any] = {
        "Quickprop without offset": ("dot", colour_of("quickprop")),
        "Quickprop with offset": ("dash", colour_of("quickprop")),
        "SCG, least squares": ("dash", colour_of("scg")),
        "nearest neighbour": ("dashdot", "#555555"),
    }
    panels = []
    for loss, (parameter, letter) in PARAMETERS.items():
        own = [runs for runs in methods.values() if runs[0]["loss"] == loss]
        x = [runs[0]["config"]["loss"][parameter] for runs in own]
        y, low, high = zip(*(_mean(_column(runs, field)) for runs in own), strict=True)
        series = [Series("SCG", x, y, low, high, "bars", marker="circle", colour=colour_of("scg"))]
        for label, values in levels.items():
            line, colour = styles[label]
            series.append(Series(label, [1, 100], [values.mean()] * 2, line=line, colour=colour))
        panels.append(Panel(f"{loss}: {letter}", series))
    title = f"Figure E.3: {axis.label} against α and η"
    return Figure(title, Axis("α or η", log=True), axis, panels, ["Means with 95% intervals."])


def _claims(methods: Methods) -> list[Claim]:
    def higher(text: str, field: str, first: str, second: str) -> Claim:
        gain = _mean(
            _column(methods[f"SCG, {first}"], field) - _column(methods[f"SCG, {second}"], field)
        )
        is_rate = field == "test_correct_rate"
        rule = (
            f"the {'test rate' if is_rate else 'best epoch'} is higher at {first} than at {second}"
        )
        measured = f"{gain.text(1, 100)} points" if is_rate else f"{gain.text(0)} epochs"
        return Claim(text, rule, measured, gain.verdict(least=0))

    best = max(methods, key=lambda label: _column(methods[label], "validation_correct_rate").mean())
    gap = _gap_to_neighbour(methods[best])
    neighbour = _mean(_column(methods[best], "baseline_correct_rate"))
    return [
        higher("A larger α generalizes better", "test_correct_rate", "α = 10", "α = 1"),
        higher("A larger η generalizes better", "test_correct_rate", "η = 20", "η = 1"),
        higher("A larger α converges more slowly", "best_epoch", "α = 10", "α = 1"),
        higher("A larger η converges more slowly", "best_epoch", "η = 20", "η = 1"),
        higher("At η = 30 it gets worse again", "test_correct_rate", "η = 20", "η = 30"),
        Claim(
            "The best network is about level with nearest neighbour",
            f"the test rate of the best on validation ({best}) is within 2 points of it",
            f"{gap.text(1, 100)} points",
            gap.verdict(-LEVEL, LEVEL),
        ),
        Claim(
            f"Nearest neighbour scores {PUBLISHED_NEIGHBOUR:.1%}",
            "its test rate is within 2 points of that",
            f"{neighbour.text(1, 100)} %",
            neighbour.verdict(PUBLISHED_NEIGHBOUR - LEVEL, PUBLISHED_NEIGHBOUR + LEVEL),
        ),
    ]
