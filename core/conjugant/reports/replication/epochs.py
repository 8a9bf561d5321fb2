"""Møller's first experiment: epochs until every pattern is right (tables E.3 and E.4)."""

from dataclasses import replace
from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.client.handles import Sweep
from conjugant.losses.base import Fit
from conjugant.losses.exponential import Exponential
from conjugant.network.outputs import OUTPUTS
from conjugant.reports.document import Table, table
from conjugant.reports.figures import Axis, Figure, Panel, Series, colour_of, curves_figure
from conjugant.reports.replication.findings import Claim, Estimate, Experiment, all_of
from conjugant.reports.replication.lab import Lab, tuned_epsilons
from conjugant.reports.replication.speed_up import (
    epochs_to_solve,
    mean_epochs,
    speed_up,
    spread_text,
)
from conjugant.spec.config import flatten

METHODS = {"scg": "SCG", "quickprop": "Quickprop"}
# By loss and dimension: SCG's mean and s.d., Quickprop's, and the speed-up.
PUBLISHED = {
    ("exponential", 8): ((76, 3), (249, 28), 1.6),
    ("min_variance", 8): ((82, 13), (265, 68), 1.6),
    ("min_variance", 10): ((147, 23), (758, 226), 2.6),
    ("min_variance", 12): ((111, 10), (840, 184), 3.8),
    ("min_variance", 14): ((81, 5), (414, 90), 2.6),
    ("min_variance", 16): ((94, 13), (524, 78), 2.8),
    ("min_variance", 18): ((89, 4), (470, 36), 2.6),
}
TABLES = {
    "exponential": "Table E.3: exponential loss",
    "min_variance": "Table E.4: minimum variance",
}
Rows = dict[tuple[str, int], tuple[Array, Array]]

SOLVED_ONLY = "† Over the solved runs only, as is the speed-up."


def run(lab: Lab) -> Experiment:
    grid, offset = lab.run(lab.reported("epochs"), lab.reported("epochs_offset"))
    [tuned] = tuned_epsilons(grid, loss="min_variance", dimension=12)
    optimizers = ["scg", {"name": "quickprop", "epsilon": tuned}]
    [variations] = lab.run(lab.reported("epochs_variations", optimizer=optimizers))
    runs = _flat_runs(grid)
    rows = {
        (loss, dimension): _pair(runs, loss=loss, dimension=dimension)
        for loss in TABLES
        for dimension in grid.record.spec["dimension"]
    }
    by_loss = {loss: tuned_epsilons(grid, loss=loss) for loss in (*TABLES, "least_squares")}
    chosen = ", ".join(f"{min(own):g} to {max(own):g} for {loss}" for loss, own in by_loss.items())
    tune = grid.record.spec["tune"]
    return Experiment(
        "Epochs until every pattern is right",
        f"SCG against Quickprop on noisy bit strings, with {len(rows['exponential', 8][0])} seeds "
        f"a cell. In each cell, Quickprop's ε is the best of {tune['trials']} on {tune['seeds']} "
        f"other seeds: {chosen}.",
        "The data generator, the network and the minimum-variance loss are reconstructed. The flip "
        "rate and tanh were chosen for landing near the published rows at dimensions 8 and 14, so "
        "agreement there is calibration, not confirmation.",
        [
            *(_published_table(loss, rows) for loss in TABLES),
            _variations_table(_flat_runs(variations), tuned),
        ],
        {"epochs": _epochs_figure(rows), **_curve_figures(grid), "loss-shape": _shape_figure()},
        _claims(grid, offset, rows),
    )


def _flat_runs(sweep: Sweep) -> list[dict[str, Any]]:
    return [each | flatten(each["config"]) for each in sweep.iter_runs()]


def _pair(
    runs: list[dict[str, Any]], epsilon: float | None = None, **where: Any
) -> tuple[Array, Array]:
    step: dict[str, Any] = {"optimizer.epsilon": epsilon} if epsilon else {}
    scg = epochs_to_solve(runs, optimizer="scg", **where)
    return scg, epochs_to_solve(runs, optimizer="quickprop", **step, **where)


def _published_table(loss: str, rows: Rows) -> Table:
    lines = []
    for (own_loss, dimension), pair in rows.items():
        if own_loss == loss:
            line = [str(dimension)]
            published = PUBLISHED.get((loss, dimension))
            for side, epochs in enumerate(pair):
                line += ["{} ± {}".format(*published[:2][side]) if published else "–"]
                line += [spread_text(epochs)]
            lines.append([*line, str(published[2]) if published else "–", speed_up([pair]).text()])
    header = ["dim", "SCG", "here", "Quickprop", "here", "speed-up", "here"]
    pairs = [pair for (own_loss, _), pair in rows.items() if own_loss == loss]
    scg, quickprop = np.isfinite(pairs).sum(axis=(0, 2))
    return table(
        TABLES[loss],
        header,
        lines,
        "Epochs as mean ± s.d.: each published figure, then the one measured here. The speed-up is "
        "Quickprop's mean over twice SCG's, with a 95% bootstrap interval.",
        f"{SOLVED_ONLY} SCG solved {scg} and Quickprop {quickprop} of {np.size(pairs) // 2}.",
    )


def _variations_table(runs: list[dict[str, Any]], tuned: float) -> Table:
    usual: dict[str, Any] = {"epsilon": tuned, "hidden": 12, "data_seed": None}
    changes: dict[str, dict[str, Any]] = {"as in table E.4": {}}
    for key, field, label in (
        ("epsilon", "optimizer.epsilon", "ε = {:g}"),
        ("hidden", "hidden", "{} hidden units"),
        ("data_seed", "data_seed", "one data set, no. {}"),
    ):
        values = {run.get(field) for run in runs} - {None, usual[key]}
        changes |= {label.format(value): {key: value} for value in sorted(values)}  # type: ignore[type-var]
    lines, ratios = [], {}
    for label, change in changes.items():
        pair = _pair(runs, **usual | change)
        solved = "/".join(str(np.isfinite(epochs).sum()) for epochs in pair)
        ratio = speed_up([pair])
        lines.append([label, *map(spread_text, pair), solved, ratio.text()])
        ratios[label] = ratio.value or 0
    highest = max(ratios, key=ratios.__getitem__)
    return table(
        "What moves the speed-up: minimum variance at dimension 12",
        ["change", "SCG", "Quickprop", "solved", "speed-up"],
        lines,
        f"Published: 111 ± 10, 840 ± 184 and 3.8. The highest speed-up here is for {highest}.",
        f"Solved: SCG's and Quickprop's, of {len(pair[0])} each. {SOLVED_ONLY}",
    )


def _epochs_figure(rows: Rows) -> Figure:
    panels = []
    for loss, title in TABLES.items():
        series = []
        dimensions = [dimension for own, dimension in rows if own == loss]
        printed = {key[1]: row for key, row in PUBLISHED.items() if key[0] == loss}
        for side, (method, name) in enumerate(METHODS.items()):
            means = (mean_epochs(rows[loss, dimension][side]) for dimension in dimensions)
            y, low, high = zip(*means, strict=True)
            colour, old = colour_of(method), [row[:2][side][0] for row in printed.values()]
            series += [
                Series(name, dimensions, y, low, high, "bars", marker="circle", colour=colour),
                Series(
                    f"{name}, published", list(printed), old, line="dot", marker="x", colour=colour
                ),
            ]
        panels.append(Panel(title, series))
    return Figure(
        "Epochs to solve, measured and published",
        Axis("dimension", ticks=dimensions),
        Axis("mean epochs", log=True),
        panels,
        ["Means over the solved runs, with 95% bootstrap intervals."],
    )


def _curve_figures(grid: Sweep) -> dict[str, Figure]:
    figures = {}
    for metric, words in (("error", "error"), ("correct_rate", "correct rate")):
        query = {"dimension": 12, "points": 400, "group_by": "optimizer,loss"}
        figure = curves_figure({**grid.ask("curves", metric=metric, **query), "pooled": []})
        title = f"Figure E.1: mean {words} at dimension 12"
        figures[f"{words.replace(' ', '-')}-curves"] = replace(figure, title=title)
    return figures


def _shape_figure() -> Figure:
    errors = np.linspace(-1.05, 1.05, 121)
    series = [Series("least squares", errors, errors**2 / 2, line="dash", colour="#000000")]
    for alpha, colour in ((1, "#56b4e9"), (2, "#009e73"), (5, "#aa4499")):
        each = errors[:, None, None]  # a block of runs with one error each
        loss = Exponential.for_block([{"alpha": alpha}], 3)
        values, _ = loss.evaluate(Fit(each, each, OUTPUTS["tanh"]))
        series.append(Series(f"α = {alpha}", errors, values.ravel(), colour=colour))
    title = "Figure E.2: the exponential loss of one output, at β = 0.9"
    return Figure(title, Axis("output − target"), Axis("loss"), [Panel("", series)])


def _claims(grid: Sweep, offset: Sweep, rows: Rows) -> list[Claim]:
    claims = []
    for loss in TABLES:
        answer = grid.ask(
            "compare", a="optimizer=quickprop", b="optimizer=scg", loss=loss, metric="evaluations"
        )
        ratio = Estimate.of(answer["overall"], "estimate")
        rule = "Quickprop's evaluations over SCG's, paired and with unsolved runs counted, exceed 1"
        text = f"SCG is faster than Quickprop on the {loss} loss"
        claims.append(Claim(text, rule, ratio.text(2), ratio.verdict(least=1)))

    average = speed_up(list(rows.values()))
    rule = "the mean speed-up of both tables is within a fifth of 3"
    claims.append(
        Claim("The speed-up is about 3", rule, average.text(2), average.verdict(2.4, 3.6))
    )

    verdicts = [
        mean_epochs(rows[key][side]).verdict(mean - 2 * spread, mean + 2 * spread)
        for key, row in PUBLISHED.items()
        for side, (mean, spread) in enumerate(row[:2])
    ]
    inside, outside = verdicts.count("reproduced"), verdicts.count("not reproduced")
    counts = f"{inside} of {len(verdicts)} are, and {outside} are not"
    rule = "every measured mean is within two published s.d. of the published one"
    claims.append(
        Claim("The epochs are those of tables E.3 and E.4", rule, counts, all_of(verdicts))
    )

    def solved(**filters: Any) -> Estimate:
        [item] = grid.ask("summary", group_by="dataset", **filters)["items"]
        return Estimate.of(item, "solved_rate")

    share = solved(loss=list(TABLES))
    text, rule = "Every run gets all patterns right on those losses", "more than 95% are solved"
    claims.append(Claim(text, rule, share.text(1, 100) + " %", share.verdict(least=0.95)))
    share = solved(loss="least_squares", optimizer="scg")
    text, rule = "On least squares SCG often ends short of that", "fewer than 75% are solved"
    claims.append(Claim(text, rule, share.text(1, 100) + " %", share.verdict(most=0.75)))

    sides = {"a": "optimizer.prime_offset=0.1", "b": "optimizer.prime_offset=0"}
    gain = Estimate.of(offset.ask("compare", metric="correct_rate", **sides)["overall"], "estimate")
    text = "Its prime offset gets Quickprop further on least squares"
    rule = "at dimension 12 the correct rate is higher with it than without"
    return [*claims, Claim(text, rule, gain.text(2, 100) + " points", gain.verdict(least=0))]
