"""Simulations with a known truth. `pytest -s` prints the measured rates.

Each configuration is one replicate of an experiment. A rate may miss its nominal level by three
standard errors of the simulation, and Wilson's interval by its known oscillation as well.
"""

import numpy as np
import pytest
from scipy import stats

from conjugant.statistics import COLUMNS, RunTable, compare, summarize
from conjugant.statistics.table import BASICS
from tests.statistics.tables import DEFAULTS

REPLICATES = 2000
MEDIAN, SIGMA = 200, 0.5


def slack(replicates=REPLICATES):
    return 3 * np.sqrt(0.05 * 0.95 / replicates)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def simulate(*sides):
    """A side is (settings, epochs needed as cells × seeds, evaluations an epoch, other columns).

    A run that needs infinitely many stalls at epoch 5.
    """
    settings, parts = {}, []
    for own, needed, per_epoch, extra in sides:
        own = DEFAULTS | own
        cells, seeds = needed.shape
        first, needed = len(settings), np.round(needed.ravel())
        settings |= {first + cell: own | {"dimension": cell} for cell in range(cells)}
        epochs = np.where(np.isinf(needed), 5, np.minimum(needed, own["max_epochs"]))
        unsolved = np.where(np.isinf(needed), "stalled", "budget")
        parts.append(
            dict.fromkeys(COLUMNS, np.full(len(needed), np.nan))
            | {
                "config_id": first + np.repeat(np.arange(cells), seeds),
                "seed": np.tile(np.arange(seeds), cells),
                "status": np.full(len(needed), "finished"),
                "outcome": np.where(needed <= own["max_epochs"], "solved", unsolved),
                "epochs": epochs,
                "evaluations": 1 + per_epoch * epochs,
            }
            | {name: values.ravel() for name, values in extra.items()}
        )
    columns = {name: np.concatenate([part[name] for part in parts]) for name in COLUMNS}
    return RunTable(*(columns.pop(name) for name in BASICS), columns, settings)


def needed(rng, shape, stalls=0.0, median=MEDIAN):
    return np.where(rng.random(shape) < stalls, np.inf, rng.lognormal(np.log(median), SIGMA, shape))


def report(request, rate):
    print(f"\n{request.node.name}: {rate:.3f}", end="")
    return rate


def coverage(items, low, high, truth):
    bounded = [item for item in items if item[low] is not None]
    assert len(bounded) > 0.9 * len(items)
    return sum(item[low] <= truth <= (item[high] or np.inf) for item in bounded) / len(bounded)


def true_median(stalls):
    return stats.lognorm(SIGMA, scale=MEDIAN).ppf(0.5 / (1 - stalls))


@pytest.mark.parametrize(("budget", "stalls"), [(2000, 0), (2000, 0.03), (300, 0), (300, 0.2)])
def test_a_summary_covers(rng, request, budget, stalls):
    side = ({"max_epochs": budget}, needed(rng, (REPLICATES, 20), stalls), 1, {})
    items = summarize(simulate(side))["items"]
    law = stats.lognorm(SIGMA, scale=MEDIAN)
    rate = (1 - stalls) * law.cdf(budget + 0.5)
    cost = 1 + stalls * 5 + (1 - stalls) * law.sf(np.arange(budget) + 0.5).sum()
    truths = {"solved_rate": rate, "epochs_median": true_median(stalls), "ert": cost / rate}
    found = {name: coverage(items, f"{name}_low", f"{name}_high", truths[name]) for name in truths}
    print(f"\n{request.node.name}: {found}", end="")
    assert found["epochs_median"] > 0.95 - slack()
    assert found["ert"] > 0.95 - slack()
    wins = np.arange(21)
    bounds = [stats.binomtest(k, 20).proportion_ci(method="wilson") for k in wins]
    exact = stats.binom.pmf(wins, 20, rate) @ [low <= rate <= high for low, high in bounds]
    assert found["solved_rate"] == pytest.approx(exact, abs=slack())


def test_the_median_covers_when_budgets_differ(rng, request):
    short = simulate(({"max_epochs": 150}, needed(rng, (REPLICATES, 15), 0.1), 1, {}),
                     ({"max_epochs": 2000}, needed(rng, (REPLICATES, 15), 0.1), 1, {}))  # fmt: skip
    short.seed[len(short) // 2 :] += 15
    items = summarize(short, ["dimension"])["items"]
    rate = coverage(items, "epochs_median_low", "epochs_median_high", true_median(0.1))
    assert report(request, rate) > 0.95 - slack()


@pytest.mark.parametrize("copies", [1, 4])
def test_a_mean_covers_also_when_pooled_runs_share_seeds(rng, request, copies):
    shape = (REPLICATES, 10)
    of_seed = rng.normal(0.8, 0.03, shape)
    sides = [
        ({"hidden": n}, needed(rng, shape), 1, {"test_correct_rate": rng.normal(of_seed, 0.01)})
        for n in range(copies)
    ]
    items = summarize(simulate(*sides), ["dimension"])["items"]
    rate = coverage(items, "test_correct_rate_mean_low", "test_correct_rate_mean_high", 0.8)
    assert report(request, rate) == pytest.approx(0.95, abs=slack())


def versus(a, b, metric="evaluations"):
    a, b = ({**a[0], "optimizer": "a"}, *a[1:], {}), ({**b[0], "optimizer": "b"}, *b[1:], {})
    return compare(simulate(a, b), {"optimizer": "a"}, {"optimizer": "b"}, metric)


@pytest.mark.parametrize(
    ("seeds", "budget", "stalls"), [(5, 2000, 0), (20, 2000, 0), (20, 200, 0), (20, 300, 0.2)]
)
@pytest.mark.parametrize("metric", ["evaluations", "solved"])
def test_equal_methods_are_rarely_told_apart(rng, request, seeds, budget, stalls, metric):
    sides = [({"max_epochs": budget}, needed(rng, (REPLICATES, seeds), stalls), 1) for _ in "ab"]
    items = versus(*sides, metric)["items"]
    assert report(request, np.mean([(item["p"] or 1) < 0.05 for item in items])) < 0.05 + slack()


def test_a_larger_budget_in_evaluations_is_no_advantage(rng, request):
    shape, budget = (REPLICATES, 20), {"max_epochs": 200}
    items = versus((budget, needed(rng, shape, median=100), 2), (budget, needed(rng, shape), 1))
    rate = np.mean([item["p"] < 0.05 for item in items["items"]])
    assert report(request, rate) < 0.05 + slack()


@pytest.mark.parametrize(("budget", "stalls"), [(2000, 0), (300, 0.1)])
def test_a_ratio_covers(rng, request, budget, stalls):
    def sides(shape):
        return [needed(rng, shape, stalls, median) for median in (120, 240)]

    a, b = (np.log(np.minimum(side, budget)).mean() for side in sides(10**6))
    answer = versus(*(({"max_epochs": budget}, n, 1) for n in sides((REPLICATES, 20))), "epochs")
    rate = coverage(answer["items"], "low", "high", np.exp(a - b))
    assert report(request, rate) == pytest.approx(0.95, abs=slack())
    assert np.mean([item["p"] < 0.05 for item in answer["items"]]) > 0.5


def test_a_difference_in_solved_rate_covers(rng, request):
    sides = [({}, needed(rng, (REPLICATES, 20), stalls), 1) for stalls in (0.02, 0.15)]
    rate = coverage(versus(*sides, "solved")["items"], "low", "high", 0.13)
    assert report(request, rate) > 0.95 - slack()


def test_cells_that_share_seeds_give_few_false_verdicts(rng, request):
    replicates, overall, any_cell = 600, [], []
    for _ in range(replicates):
        luck = rng.lognormal(0, SIGMA, (2, 1, 12))
        answer = versus(*(({"max_epochs": 400}, needed(rng, (6, 12)) * of, 1) for of in luck))
        overall.append(answer["overall"]["verdict"] != "inconclusive")
        any_cell.append(any(item["verdict"] != "inconclusive" for item in answer["items"]))
    assert report(request, np.mean(overall)) < 0.05 + slack(replicates)
    assert report(request, np.mean(any_cell)) < 0.05 + slack(replicates)


@pytest.mark.parametrize(("settings", "seeds"), [(2, 10), (5, 20), (30, 100)])
def test_the_best_of_equal_settings_is_no_better(rng, request, settings, seeds):
    replicates = 600 if settings < 30 else 300
    sides = [({"optimizer": "a"}, needed(rng, (replicates, seeds)), 1, {})]
    sides += [
        ({"optimizer": "b", "optimizer.rate": rate}, needed(rng, (replicates, seeds)), 1, {})
        for rate in range(settings)
    ]
    problems = compare(simulate(*sides), {"optimizer": "a"}, {"optimizer": "b"})["at_best"]
    assert report(request, np.mean([each["p"] < 0.05 for each in problems])) < 0.05 + slack(
        replicates
    )
