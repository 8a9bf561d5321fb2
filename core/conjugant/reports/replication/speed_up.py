"""The thesis's speed-up: Quickprop's mean epochs over twice SCG's, as an SCG epoch costs two."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from conjugant.arrays import Array
from conjugant.reports.replication.findings import Estimate

RESAMPLES = 2000


def epochs_to_solve(runs: list[dict[str, Any]], **settings: Any) -> Array:
    """By seed, for the runs with these flat settings; NaN where a run did not solve."""
    chosen = [run for run in runs if all(run.get(key) == value for key, value in settings.items())]
    chosen.sort(key=lambda run: run["seed"])
    return np.array([run["epochs"] if run["outcome"] == "solved" else np.nan for run in chosen])


def _with_interval(seeds: int, statistic: Any) -> Estimate:
    """A percentile bootstrap over seeds, which keeps the runs of a seed together."""
    draws = np.random.default_rng(0).integers(seeds, size=(RESAMPLES, seeds))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # none solved
        value = statistic(np.arange(seeds))
        low, high = np.nanquantile(statistic(draws), [0.025, 0.975])
    if np.isnan(value):
        return Estimate(None, None, None)
    # A bootstrap of a handful of seeds is far too confident.
    return Estimate(value, low, high) if seeds >= 10 else Estimate(value, None, None)


def speed_up(rows: Sequence[tuple[Array, Array]]) -> Estimate:
    """The mean over rows, each SCG's and Quickprop's epochs on the same seeds."""

    def statistic(seeds: Array) -> Array:
        means = [[np.nanmean(epochs[seeds], axis=-1) for epochs in row] for row in rows]
        return np.mean([quickprop / (2 * scg) for scg, quickprop in means], axis=0)

    return _with_interval(len(rows[0][0]), statistic)


def mean_epochs(epochs: Array) -> Estimate:
    return _with_interval(len(epochs), lambda seeds: np.nanmean(epochs[seeds], axis=-1))


def spread_text(epochs: Array) -> str:
    """Mean ± s.d. as in the thesis, and how many solved if not all did."""
    solved = epochs[~np.isnan(epochs)]
    if not len(solved):
        return "none solved"
    spread = f" ± {solved.std(ddof=1):.0f}" if len(solved) > 1 else ""
    return f"{solved.mean():.0f}{spread}{'†' if len(solved) < len(epochs) else ''}"
