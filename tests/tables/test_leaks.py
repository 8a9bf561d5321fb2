"""Columns that give the answer away, and those that are merely strong."""

import numpy as np
import pandas as pd
import pytest

from tests.tables.samples import notes, read, text

RNG = np.random.default_rng(0)
KIND = pd.Series(np.array(["ash", "elm", "oak", "yew"])[RNG.permutation(80) % 4], name="kind")
INPUTS = pd.DataFrame({"x": RNG.normal(size=80), "wet": RNG.integers(2, size=80)})
CODES = KIND.map({"ash": 7, "elm": 2, "oak": 4, "yew": 1})


def table_of(*parts, **options):
    return read(pd.concat(parts, axis=1).to_csv(index=False), **options)


@pytest.mark.parametrize(
    "copy",
    [
        CODES.rename("code"),
        KIND.str[::-1].rename("latin"),
        CODES.rename("gaps").mask(np.arange(80) % 9 == 0),
        pd.get_dummies(KIND),
        pd.get_dummies(KIND, drop_first=True, dtype=int),
    ],
    ids=["numbers", "words", "gaps", "one-hot", "one-hot but the first"],
)
def test_the_class_under_other_names_is_left_out_until_kept(copy):
    table = table_of(INPUTS, copy, KIND)
    assert table.digest == table_of(INPUTS, KIND).digest
    assert table.columns[2].role == "leak" and "list it in keep" in notes(table)
    assert table_of(INPUTS, copy, KIND, keep=3).columns[2].is_input


@pytest.mark.parametrize(
    "strong",
    [CODES + RNG.normal(size=80) / 100, CODES.mask(np.arange(80) < 4, 2), KIND == "oak"],
    ids=["separates the classes", "nearly a copy", "a trait of one class"],
)
def test_a_strong_input_stays(strong):
    assert table_of(INPUTS, strong.rename("strong"), KIND).columns[2].is_input


@pytest.mark.parametrize("dtype", [int, bool, float])
@pytest.mark.parametrize("target", [None, "ash", "elm"])
def test_a_one_hot_target_is_one_column_of_classes(dtype, target):
    table = table_of(INPUTS, pd.get_dummies(KIND, dtype=dtype), target=target)
    assert table.digest == table_of(INPUTS, KIND).digest


def test_one_column_of_a_one_hot_target_can_be_predicted_alone():
    table = table_of(INPUTS, pd.get_dummies(KIND, dtype=int), ignore="ash")
    assert (table.width, table.labels.tolist()) == (2, list(KIND == "yew"))


def test_a_regression_s_target_in_other_units_is_left_out():
    celsius = pd.Series(RNG.normal(20, 8, 80).round(1), name="celsius")
    others = {"fahrenheit": (celsius * 1.8 + 32).round(2), "sensor": celsius + INPUTS.x / 10}
    table = table_of(pd.DataFrame(others), celsius)
    assert [column.role for column in table.columns] == ["leak", "numeric", "target"]


def test_duplicate_rows_are_counted():
    rows = [[at, at % 10 / 2 or "", "ab"[at % 4 > 1]] for at in range(25)]
    assert "duplicates of an earlier row: 5 of 25" in notes(read(text([["id", "x", "y"], *rows])))
    assert "duplicates" not in notes(table_of(INPUTS, KIND))
