"""Tables mark the method that the verdict names, at the number that decides."""

import pytest

from conjugant.reports.formats import summary_table, write_table
from conjugant.statistics import compare, summarize
from conjugant.statistics.standings import with_best
from tests.statistics.tables import queued, runs, table

ADAM = {"optimizer": "adam"}


def summary(*configurations):
    made = table(*configurations)
    return with_best(summarize(made), made)


def winners(*configurations):
    return [item["best_by"] for item in summary(*configurations)["items"]]


@pytest.mark.parametrize("cost", ["evaluations", "epochs"])
def test_fewer_epochs_do_not_win_against_fewer_evaluations(cost):
    both = runs([70, 78, 86], per_epoch=5), runs([260, 271, 282], ADAM)
    verdict = compare(table(*both), ADAM, {"optimizer": "scg"})
    assert verdict["headline"] == "adam beats scg on evaluations"
    shown = summary_table(summary(*both), cost)
    adam, scg = (dict(zip(shown.header, row, strict=True)) for row in shown.rows)
    assert (adam["evaluations"], scg["evaluations"]) == ("★272 ± 11", "391 ± 40")
    assert "**★272 ± 11**" in write_table("markdown", shown)
    assert r"\textbf{$\star$272 $\pm$ 11}" in write_table("latex", shown)


def test_a_quick_success_does_not_outweigh_many_failures():
    assert winners(runs([5, 2000, 2000], ADAM), runs([90, 90, 90])) == [None, "evaluations"]


def test_where_nothing_solved_the_correct_rate_decides():
    adam, scg = runs([2000], ADAM, correct_rate=0.9), runs([2000], correct_rate=0.6)
    assert winners(adam, scg) == ["correct_rate", None]


def test_a_method_enters_at_the_setting_that_validation_chose():
    def held_out(settings, validation, test):
        rates = {"validation_correct_rate": validation, "test_correct_rate": test}
        return runs([9], settings | {"stop": "validation"}, outcome="stopped", **rates)

    chosen, lucky = (ADAM | {"optimizer.rate": rate} for rate in (1, 2))
    made = held_out(chosen, 0.9, 0.7), held_out(lucky, 0.8, 0.99), held_out({}, 0.6, 0.8)
    assert winners(*made) == [None, None, "test_correct_rate"]


def test_each_problem_has_its_own_winner():
    made = [runs([9], ADAM), runs([20]), runs([90], ADAM | {"dimension": 9})]
    assert winners(*made, runs([50], {"dimension": 9})) == [
        "evaluations",
        None,
        None,
        "evaluations",
    ]


@pytest.mark.parametrize(
    "other",
    [runs([9], ADAM), runs([50], {"dimension": 9}), queued(1, ADAM)],
    ids=["a tie", "no rival", "no result"],
)
def test_nobody_wins_without_beating_a_rival(other):
    assert winners(runs([9]), other) == [None, None]


@pytest.mark.parametrize("metric", ["test_balanced_rate", "test_auc"])
def test_guessing_is_beaten_by_the_rate_that_is_compared(metric):
    def rare_class(settings, **rates):
        rates |= {"trivial_correct_rate": 0.96, "validation_correct_rate": 0.9}
        return runs([9] * 3, settings | {"stop": "validation"}, outcome="stopped", **rates)

    finds = rare_class(ADAM, test_correct_rate=0.9, **{metric: [0.85, 0.86, 0.87]})
    guesses = rare_class({}, test_correct_rate=0.96, **{metric: 0.5})
    said = compare(table(finds, guesses), ADAM, {"optimizer": "scg"}, metric)["sentence"]
    assert "scg is not shown to beat" in said and "adam is not shown to beat" not in said
