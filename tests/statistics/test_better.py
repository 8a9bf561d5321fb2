"""The rule for "better", on made-up runs."""

import tracemalloc

import numpy as np
import pytest

from conjugant.errors import InvalidInput
from conjugant.statistics import compare, summarize
from conjugant.statistics.groups import group_runs
from conjugant.statistics.standings import leaders, standings
from tests.statistics.tables import queued, runs, table
from tests.statistics.test_coverage import needed, simulate

A, B, C = ({"optimizer": name} for name in "abc")
FAST, SLOW = [50, 60, 80, 55, 70, 90], [200, 150, 300, 170, 400, 260]
NOISE = np.array([0, 0.01, -0.01, 0.005, 0.02, -0.015])


def places(made):
    return standings(made, group_runs(made, None)).tolist()


def validated(settings, validation, test, **more):
    rates = {"validation_correct_rate": validation + NOISE, "test_correct_rate": test + NOISE[::-1]}
    metrics = {name: list(values) for name, values in rates.items()} | more
    return runs(FAST, {"stop": "validation"} | settings, **{"outcome": "stopped"} | metrics)


def names(ranked):
    return [method["optimizer"] for method, _ in ranked]


@pytest.mark.parametrize(
    ("settings", "metrics", "chosen_by", "judged_by"),
    [
        ({}, {"outcome": "solved", "test_correct_rate": 1}, "evaluations", "evaluations"),
        ({}, {"outcome": "stalled", "correct_rate": 0.5}, "evaluations", "correct_rate"),
        (
            {"stop": "budget"},
            {"validation_correct_rate": 1, "test_correct_rate": 1, "validation_error": 1},
            "validation_correct_rate",
            "test_correct_rate",
        ),
        ({"stop": "budget"}, {"validation_correct_rate": 1}, *["validation_correct_rate"] * 2),
        (
            {"stop": "budget"},
            {"validation_error": 1, "test_error": 1},
            "validation_error",
            "test_error",
        ),
        ({"stop": "budget"}, {"validation_error": 1}, "validation_error", "validation_error"),
        (
            {"stop": "budget"},
            {"correct_rate": 1, "test_correct_rate": 1, "error": 1},
            "error",
            "error",
        ),
    ],
)
def test_what_runs_are_chosen_and_judged_by(settings, metrics, chosen_by, judged_by):
    both = table(*(runs(FAST, settings | side, **metrics) for side in (A, B)))
    item = summarize(both)["items"][0]
    assert (item["chosen_by"], item["judged_by"]) == (chosen_by, judged_by)
    assert compare(both, A, B)["metric"] == judged_by


def test_nothing_is_chosen_by_the_test_split():
    lucky, sound = (B | {"optimizer.rate": rate} for rate in (1, 2))
    made = table(validated(A, 0.7, 0.7), validated(lucky, 0.5, 0.9), validated(sound, 0.8, 0.6))
    assert compare(made, A, B)["overall"]["estimate"] == pytest.approx(0.1)
    assert places(made) == [1, 2, 0]
    assert names(leaders(made, ["optimizer"])) == ["b", "a"]


def test_a_seed_is_never_judged_with_a_setting_that_it_chose():
    # The first setting is the better on every seed but the last, which the second wins by far.
    settings = [runs([*[100] * 5, 1900], B | {"optimizer.rate": 1})]
    settings += [runs([*[101] * 5, 1], B | {"optimizer.rate": 2})]
    overall = compare(table(runs([100] * 6, A), *settings), A, B)["overall"]
    assert (overall["wins"], overall["losses"]) == (2, 0)  # the first seed is chosen by the others


def test_more_seeds_of_a_poor_setting_do_not_stand_in_for_the_best():
    best, poor = runs(FAST, B | {"optimizer.rate": 1}), runs([1900] * 60, B | {"optimizer.rate": 2})
    overall = compare(table(runs(SLOW * 10, A), best, poor), A, B)["overall"]
    assert (overall["verdict"], overall["seeds"]) == ("b", 6)


@pytest.mark.parametrize("metric", [None, "validation_error", "error"])
def test_a_diverged_run_is_the_worst_whatever_it_had_reached(metric):
    early = validated(A, 0.9, 0.9, outcome="diverged", validation_error=0.01, error=None)
    errors = list(0.5 + NOISE)
    sound = validated(B, 0.6, 0.6, validation_error=errors, error=errors)
    overall = compare(table(early, sound), A, B, metric)["overall"]
    assert (overall["verdict"], overall["losses"], overall["a_diverged"]) == ("b", 6, 6)
    assert places(table(early, sound)) == [1, 0]


def test_time_spent_names_no_winner_and_a_short_budget_earns_no_place():
    spent = table(
        validated(A, 0.5, 0.5, evaluations=FAST), validated(B, 0.9, 0.9, evaluations=SLOW)
    )
    answer = compare(spent, A, B, "evaluations")
    assert (answer["overall"]["p"] < 0.001, answer["overall"]["verdict"]) == (True, "inconclusive")
    assert "names no winner" in answer["sentence"]
    budgets = table(runs(SLOW, {"max_epochs": 10}, correct_rate=0.9), runs(SLOW, correct_rate=1))
    assert places(budgets) == [1, 0]


def test_cells_where_nothing_solved_do_not_dilute_a_ratio():
    hard = [runs([2000] * 6, side | {"dimension": 9}, correct_rate=0.6) for side in (A, B)]
    easy = [runs(FAST, A), runs(SLOW, B)]
    alone = compare(table(*easy), A, B)["overall"]["estimate"]
    assert compare(table(*easy, *hard), A, B, "evaluations")["overall"]["estimate"] == alone
    ratio, rate = compare(table(*easy, *hard), A, B)["by_metric"]
    assert (ratio["estimate"], ratio["where"]) == (alone, "dimension=8")
    assert (rate["metric"], rate["where"]) == ("correct_rate", "dimension=9")


def test_equals_share_a_place_and_a_method_without_results_has_none():
    made = table(queued(6, A), runs(FAST, B), runs(FAST[::-1], C), runs(SLOW, {"optimizer": "d"}))
    assert places(made) == [np.inf, 0, 0, 1]
    assert leaders(made, ["optimizer"]) == [(B, 0.25), (C, 0.25), ({"optimizer": "d"}, 1)]


def test_opposite_results_make_the_headline():
    losses = {"mse": (FAST, SLOW), "exp": (SLOW, FAST)}
    made = [
        runs(epochs, side | {"loss": loss, "dimension": size})
        for loss, sides in losses.items()
        for side, epochs in zip((A, B), sides, strict=True)
        for size in (8, 10, 12)
    ]
    headlines = [compare(table(*some), A, B)["headline"] for some in (made, made[:6])]
    assert headlines == [
        "It depends on loss: a wins with mse; b with exp",
        "a beats b on evaluations",
    ]
    won = [
        runs(each, side | {"loss": "exp", "dimension": 10}) for side, each in ((A, FAST), (B, SLOW))
    ]
    one_lost = table(*made[:6], made[6], made[9], *won)
    assert compare(one_lost, A, B)["headline"].endswith(", but loses in 1 of 5 problems")


def test_the_newest_numerics_that_both_sides_have_are_taken():
    old, new = ([runs(FAST, side | {"numerics": number}) for side in (A, B)] for number in (2, 3))
    for made, left_out in (([*new, *old], [2]), ([*old, new[0]], [3]), ([old[0], new[1]], [])):
        answer = compare(table(*made), A, B)
        assert [each["version"] for each in answer["left_out"]] == left_out
        assert answer["overall"]["pairs"] == 6
    with pytest.raises(InvalidInput, match="has the version '7'"):
        compare(table(*old), A, B, versions={"numerics": "7"})


def test_many_cells_take_little_memory():
    rng = np.random.default_rng(0)
    made = simulate(
        *(
            (side | {"optimizer.rate": rate}, needed(rng, (1, 500)), 1, {})
            for side in (A, B)
            for rate in range(60)
        )
    )
    tracemalloc.start()
    answer = compare(made, A, B)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(item["pairs"] for item in answer["items"]) == 60 * 60 * 500
    assert peak < 60 * 60 * 500 * 40  # one copy of each pair's rows and values would take 48
