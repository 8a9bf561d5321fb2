import json

import numpy as np
import pytest
from pydantic import TypeAdapter
from scipy import stats

from conjugant.errors import InvalidInput
from conjugant.reports import figures
from conjugant.reports.formats import problems_table, ranking_table
from conjugant.results.answers import Ranking
from conjugant.statistics import compare, rank
from conjugant.statistics.sentences import against_the_rest
from tests.statistics.tables import queued, runs, table
from tests.statistics.test_coverage import needed, simulate, slack

SPREAD = np.array([0.9, 1, 1.1, 0.95, 1.05])


def of_costs(costs):
    """One problem a row and one method a column; NaN leaves a method's runs queued."""
    made = []
    for (problem, method), cost in np.ndenumerate(costs):
        settings = {"dimension": problem, "optimizer": "abcdefghij"[method]}
        epochs = np.roll(cost * SPREAD, method).round().tolist()
        made.append(queued(5, settings) if np.isnan(cost) else runs(epochs, settings))
    return table(*made)


def values(answer):
    return np.array([[entry["value"] for entry in row["entries"]] for row in answer["table"]])


@pytest.fixture
def costs():
    rng = np.random.default_rng(0)
    costs = (rng.lognormal(5, 0.3, (14, 4)) * [2, 1, 1.1, 4]).round()
    costs[:3, 2] = costs[:3, 1]  # ties
    return costs


def test_the_numbers_are_scipys(costs):
    answer = rank(of_costs(costs))
    TypeAdapter(Ranking).validate_python(
        json.loads(json.dumps(answer, allow_nan=False)), strict=True
    )
    logs, names = np.log(values(answer)).round(9), [item["method"] for item in answer["items"]]
    assert names[2:] == ["a", "d"]
    assert [i["mean_rank"] for i in answer["items"]] == pytest.approx(
        stats.rankdata(logs, axis=1).mean(0)
    )
    assert (answer["statistic"], answer["p"]) == pytest.approx(
        tuple(stats.friedmanchisquare(*logs.T))
    )
    for pair in answer["pairs"]:
        differences = logs[:, names.index(pair["a"])] - logs[:, names.index(pair["b"])]
        assert pair["p"] == pytest.approx(stats.wilcoxon(differences[differences != 0]).pvalue)
    least = min(answer["pairs"], key=lambda pair: pair["p"])
    assert least["p_adjusted"] == pytest.approx(6 * least["p"])
    assert answer["not_told_apart"] == [names[:2]]
    assert (
        f"{names[0]} beats a and d, and is not shown to be better than {names[1]}"
        in answer["sentence"]
    )


def test_performance_profiles_count_the_problems_within_each_factor(costs):
    costs[0, 3] = 5000  # it never solves there
    answer = rank(of_costs(costs))
    factors = values(answer) / values(answer).min(axis=1, keepdims=True)
    factors[0, 3] = np.inf
    for profile, own in zip(answer["profiles"], factors.T, strict=True):
        assert profile["share"] == [np.mean(own <= factor) for factor in profile["factor"]]
    assert answer["profiles"][3]["share"][-1] == 13 / 14


def test_few_problems_are_too_few_to_say(costs):
    answer = rank(of_costs(costs[:7]))
    assert "too few problems to say which is better in general; that takes 8" in answer["sentence"]
    assert {pair["verdict"] for pair in answer["pairs"]} == {"inconclusive"}


def test_a_missing_method_is_named_and_its_problem_left_out(costs):
    whole = rank(of_costs(costs[1:]))
    costs[0, 0] = np.nan
    answer = rank(of_costs(costs))
    assert (answer["problems"], answer["p"]) == (13, whole["p"])
    assert "a has no result on dimension=0. The ranks leave out 1 problem" in answer["sentence"]
    assert "missing" in problems_table(answer).rows[0]
    costs[:, 0] = np.nan
    nothing = rank(of_costs(costs))
    assert (nothing["p"], nothing["items"][0]["mean_rank"]) == (None, None)
    assert ranking_table(nothing).notes[0].startswith("No problem has results of every method")


def test_the_table_marks_the_best_and_those_not_told_from_it():
    [row] = rank(of_costs(np.array([[102.0, 100, 300]])))["table"]
    standings = {entry["method"]: entry["standing"] for entry in row["entries"]}
    assert standings == {"b": "best", "a": "not told from the best", "c": "behind"}


def test_each_problem_has_its_own_metric_and_each_method_its_best_setting():
    def held_out(name, rate, validation, test):
        settings = {"dimension": 9, "stop": "validation", "optimizer": name, "optimizer.rate": rate}
        rates = {"validation_correct_rate": validation, "test_correct_rate": test}
        return runs([5] * 4, settings, outcome="stopped", **rates)

    timed = [runs([cost] * 4, {"optimizer": name}) for name, cost in (("a", 50), ("b", 20))]
    made = table(
        *timed, held_out("a", 1, 0.9, 0.8), held_out("a", 2, 0.5, 1.0), held_out("b", 1, 0.9, 0.7)
    )
    answer = rank(made)
    assert [row["metric"] for row in answer["table"]] == ["evaluations", "test_correct_rate"]
    assert values(answer) == pytest.approx(np.array([[51, 21], [0.8, 0.7]]))
    assert answer["table"][1]["entries"][0]["setting"] == "rate=1"
    assert rank(made, metric="epochs")["problems"] == 1


def test_equal_methods_are_rarely_told_apart_across_problems():
    rng, replicates, found = np.random.default_rng(0), 150, []
    for _ in range(replicates):
        # Each method suits each problem in its own way, which more seeds would only confirm.
        sides = [({"optimizer": name}, needed(rng, (14, 1)).repeat(2, 1), 1, {}) for name in "abc"]
        found.append(
            any(pair["verdict"] != "inconclusive" for pair in rank(simulate(*sides))["pairs"])
        )
    assert np.mean(found) < 0.05 + slack(replicates)


@pytest.mark.parametrize(
    ("leads", "reach"),
    [
        ([2], "That holds for this problem."),
        ([2, 2, 2], "too few to say more"),
        ([2] * 8, "That also holds across problems (Wilcoxon over 8 problems, p = 0.0078)."),
        ([9, 9, 9, 0.9, 0.8, 0.85, 0.95], "is not shown across problems"),
    ],
)
def test_a_pairwise_verdict_says_how_far_it_holds(leads, reach):
    costs = 100 * np.column_stack((np.ones(len(leads)), leads))
    assert reach in compare(of_costs(costs), {"optimizer": "a"}, {"optimizer": "b"})["sentence"]


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("methods", [2, 10])
@pytest.mark.parametrize("kind", figures.RANKING_FIGURES)
def test_its_figures_show_every_method(kind, methods, tmp_path):
    answer = rank(of_costs(np.random.default_rng(0).integers(20, 900, (12, methods)).astype(float)))
    figure = figures.RANKING_FIGURES[kind](answer)
    assert {item["method"] for item in answer["items"]} <= {s.name for s in figure.panels[0].series}
    json.dumps(figures.to_plotly(figure), allow_nan=False)
    figures.save(figure, tmp_path / "figure.png")


def test_mistakes_are_explained(costs):
    with pytest.raises(InvalidInput, match=r"over: .*did you mean 'optimizer'"):
        rank(of_costs(costs), ["optimiser"])
    with pytest.raises(InvalidInput, match="makes 1 method"):
        rank(of_costs(costs), ["loss"])


def test_a_method_singled_out_is_adjusted_for_its_own_pairs_alone():
    pairs = [
        {"a": "best", "b": "mine", "wins": 9, "losses": 1, "p": 0.012},
        {"a": "mine", "b": "worst", "wins": 10, "losses": 0, "p": 0.002},
        {"a": "mine", "b": "alike", "wins": 6, "losses": 4, "p": 0.5},
        *(
            {"a": "best", "b": other, "wins": 5, "losses": 5, "p": 1}
            for other in ("worst", "alike")
        ),
        {"a": "alike", "b": "worst", "wins": 5, "losses": 5, "p": 1},
    ]
    said = against_the_rest({"pairs": pairs, "problems": 10}, "mine")
    assert "mine is better than worst; worse than best; not told from alike." in said
