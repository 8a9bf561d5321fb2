"""The paired test of A against B, for many cells at once."""

import numpy as np
import scipy

from conjugant.arrays import Array, Mask
from conjugant.results.metrics import Metric
from conjugant.statistics.better import COMPARABLE, ROUNDING, Contests, badness
from conjugant.statistics.groups import greatest
from conjugant.statistics.intervals import ALPHA, Means, Units, divide, holm, t_margin
from conjugant.statistics.pairing import Pairs
from conjugant.statistics.table import RunTable

Columns = dict[str, Array]


class Measured:
    """Pairs of runs, with each cell's metric and each run's value of it."""

    def __init__(
        self, table: RunTable, pairs: Pairs, metric: str | None, own: Array | None = None
    ) -> None:
        """Without a `metric`, each cell has its `own`, or else the one that the rule gives it."""
        self.table, self.pairs = table, pairs
        rows, index = np.concatenate((pairs.a, pairs.b)), np.tile(pairs.index, 2)
        cells = Contests(table, rows, index, pairs.count)
        self.metric = (
            np.full(pairs.count, metric) if metric else cells.judged_by if own is None else own
        )
        cost = metric if metric and COMPARABLE[metric].is_cost else "evaluations"
        is_cost = _of_metrics(self.metric, "is_cost")
        self.none_solved = cells.none_solved(cost) & (is_cost | (metric is None))
        self.horizon = np.where(is_cost | self.none_solved, cells.horizon(cost), np.nan)
        self.measure = np.full(pairs.count, None)
        self.overlap, values = np.zeros(pairs.count), np.full(len(rows), np.nan)
        for name in np.unique(self.metric).tolist():
            uses, declared = self.metric == name, COMPARABLE[name]
            values = np.where(uses[index], cells.values(name), values)
            self.overlap[uses] = cells.overlap(declared.split)[uses]
            self.measure[uses] = _measure(declared, cells.timed)[uses]
        values[(is_cost & self.none_solved)[index]] = np.nan  # all would tie at the horizon
        self.a, self.b = np.split(values, 2)
        self.usable = ~np.isnan(self.a - self.b)
        self.capped = np.split(cells.capped(cost) & is_cost[index], 2)

    def cells(self) -> Columns:
        """Each cell's test, and what only a single cell can say."""
        table, pairs = self.table, self.pairs
        columns = self.test(np.arange(pairs.count), pairs.count)
        for side, rows in (("a", pairs.a), ("b", pairs.b)):
            beats = Contests(table, rows, pairs.index, pairs.count).beat_trivial(self.metric)
            columns[f"{side}_beats_trivial"] = beats
        return columns | {"horizon": self.horizon, "none_solved": self.none_solved}

    def test(self, pool: Array, pools: int) -> Columns:
        """Student's test on one mean difference a seed. `pool` joins cells of one metric."""
        table, pairs, usable = self.table, self.pairs, self.usable
        first_cell = np.unique(pool, return_index=True)[1]
        metric, measure, group = (
            self.metric[first_cell],
            self.measure[first_cell],
            pool[pairs.index],
        )
        is_ratio, sign = _of_metrics(metric, "compared_as") == "ratio", _badness(metric)
        difference = self.a - self.b
        difference[is_ratio[group] & (np.abs(difference) < ROUNDING)] = 0

        units = Units.of(group[usable], table.seed_index[pairs.a[usable]], pools)
        seeds, size = Units(np.arange(len(units.group)), units.group, pools), len(units.group)
        count, overlap = (
            np.bincount(units.index, minlength=size),
            greatest(self.overlap, pool, pools),
        )
        a, b, means = (
            Means.of(divide(np.bincount(units.index, each[usable], size), count), seeds, overlap)
            for each in (self.a, self.b, difference)
        )
        centre, error = np.where(
            metric == "solved",
            _with_one_win_and_one_loss(means),
            (means.mean, means.standard_error),
        )
        # Seeds that all differ alike give no spread to test by, but their signs still count.
        alike = error < 1e-12
        error = np.where(alike, np.nan, error)
        independent = means.seeds / (1 + means.seeds * overlap)
        signs = np.where(np.abs(centre) < 1e-12, 1, np.minimum(0.5 ** (independent - 1), 1))
        # Errors do not differ alike by chance: the seed then plays no part, and the lead is exact.
        signs = np.where((measure == "error") & (signs < 1), 0, signs)
        student = 2 * scipy.special.stdtr(means.seeds - 1, -np.abs(centre) / error)
        margin = t_margin(error, means.seeds)

        numbers = np.array([a.mean, b.mean, means.mean, centre - margin, centre + margin])
        with np.errstate(over="ignore"):
            numbers = np.where(is_ratio, np.exp(numbers), numbers)
        numbers = np.where(_of_metrics(metric, "is_rate"), np.clip(numbers, -1, 1), numbers)
        gain = -sign[group] * difference
        # Two runs that both count as the horizon differ if only one of them diverged.
        sounder = table.diverged[pairs.b].astype(int) - table.diverged[pairs.a]
        gain = np.where(gain == 0, sounder, gain)
        counted: dict[str, Mask] = {"pairs": usable, "wins": gain > 0, "ties": gain == 0}
        counted["losses"] = gain < 0
        for side, rows, capped in zip("ab", (pairs.a, pairs.b), self.capped, strict=True):
            counted[f"{side}_capped"] = capped & usable
            counted[f"{side}_diverged"] = table.diverged[rows]
            counted[f"{side}_stalled"] = table.stalled[rows]
        return {
            "metric": metric,
            "kind": np.where(is_ratio, "ratio", "difference"),
            "measure": measure,
            **dict(zip(("a_mean", "b_mean", "estimate", "low", "high"), numbers, strict=True)),
            "p": np.where(alike, signs, student),
            "seeds": means.seeds,
            **{name: np.bincount(group[of], minlength=pools) for name, of in counted.items()},
        }


def with_verdicts(tests: Columns) -> Columns:
    """Adjusted for the number of tests. Time spent without solving names no winner."""
    adjusted, level = holm(tests["p"]), np.where(tests["kind"] == "ratio", 1, 0)
    a_is_ahead = _badness(tests["metric"]) * (tests["estimate"] - level) < 0
    decided = (adjusted < ALPHA) & (tests["measure"] != "time spent")
    verdict = np.where(decided, np.where(a_is_ahead, "a", "b"), "inconclusive")
    return tests | {"p_adjusted": adjusted, "verdict": verdict}


def _measure(metric: Metric, timed: Mask) -> Array:
    if metric.is_cost:
        return np.where(timed, "time to solve", "time spent")
    kind = "rate" if metric.is_rate else "error" if metric.better == "lower" else "score"
    return np.full(len(timed), kind)


def _of_metrics(names: Array, attribute: str) -> Array:
    return np.array([getattr(COMPARABLE[name], attribute) for name in names.tolist()])


def _badness(names: Array) -> Array:
    return np.array([badness(COMPARABLE[name]) for name in names.tolist()])


def _with_one_win_and_one_loss(means: Means) -> tuple[Array, Array]:
    """Bonett and Price's adjustment, without which rare disagreements give too short intervals."""
    size = means.seeds + 2
    centre = means.mean * means.seeds / size
    squares = means.sd**2 * (means.seeds - 1) + means.seeds * means.mean**2 + 2
    return centre, np.sqrt((squares / size - centre**2) / size)
