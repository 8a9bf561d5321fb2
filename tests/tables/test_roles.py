"""What each column is taken for."""

import json
from collections.abc import Iterable

import numpy as np
import pytest

from tests.tables.samples import HEADER, ROWS, changed, notes, read, refusal, text

RNG = np.random.default_rng(0)
COUNT = 200


def with_first(name: str | None, values: Iterable[object]) -> str:
    """A file sorted by class, whose first column is the one in question."""
    rows = [[value, row % 7 / 2, "ab"[row >= COUNT / 2]] for row, value in enumerate(values)]
    return text([[name, "x", "y"], *rows] if name is not None else rows)


def with_repeats(values: Iterable[int]) -> list[int]:
    listed = list(values)
    return [listed[row - (row % 12 == 11)] for row in range(COUNT)]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("", range(COUNT)),
        ("n", RNG.permutation(COUNT) + 1),
        ("patientId", [row // 4 for row in range(COUNT)]),
        ("Sample code number", RNG.integers(10**6, size=COUNT)),
        (None, with_repeats(RNG.integers(10**6, 2 * 10**6, COUNT))),
        (None, [row * 3 for row in range(COUNT)]),
        (None, [f"P{row}_ECOLI" for row in range(COUNT)]),
    ],
)
def test_an_identifier_is_left_out_until_kept(name: str | None, values: Iterable[object]) -> None:
    content = with_first(name, values)
    table = read(content)
    assert (table.columns[0].role, table.width) == ("identifier", 1)
    assert "list it in keep" in notes(table)
    assert read(content, keep=1).columns[0].is_input


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("income", np.sort(RNG.integers(20_000, 900_000, COUNT))),
        ("body mass index", RNG.integers(15, 45, COUNT)),
        ("number of cells", RNG.integers(10**6, size=COUNT)),
        ("lipid", RNG.integers(10**4, size=COUNT)),
        (None, RNG.integers(1_000, 90_000, COUNT) * 100),
        (None, RNG.integers(20_000, 90_000, COUNT)),
        (None, np.sort(RNG.normal(size=COUNT))),
    ],
)
def test_a_measurement_is_an_input(name: str | None, values: Iterable[object]) -> None:
    assert read(with_first(name, values)).columns[0].role == "numeric"


def test_a_possible_identifier_is_used_with_a_warning() -> None:
    table = read(with_first("account", range(5000, 5000 + 7 * COUNT, 7)))
    assert "'account' is an input, but" in notes(table)


def test_the_description_accounts_for_every_column() -> None:
    header = ["note", "day", "same", "blank", *HEADER]
    rows = [["x", f"2024-01-{1 + at % 9:02}", 1, "", *row] for at, row in enumerate(ROWS)]
    rows[0][4], rows[1][4], rows[2][6], rows[3][7] = "?", "NA", "", "?"
    described = read(text([header, *rows]), ignore="NOTE").describe()
    assert json.loads(json.dumps(described, allow_nan=False)) == described
    assert [(each["role"], each["missing"]) for each in described["columns"]] == [
        ("ignored", 0),
        ("date", 0),
        ("constant", 0),
        ("empty", 29),
        ("numeric", 2),
        ("numeric", 0),
        ("categorical", 1),
        ("target", 0),
    ]
    assert (described["rows"], described["inputs"], described["missing"]) == (29, 7, 3)
    assert described["class_counts"] == {"cat": 15, "dog": 14}
    assert "Skipped line 5: no value in column 'kind'." in described["notes"]
    assert "Read as missing: '?', 'NA'." in described["notes"]


@pytest.mark.parametrize("value", ["about 3", "inf", "1e999"])
def test_a_word_among_numbers_is_refused_until_settled(value: str) -> None:
    content = text(changed(4, 0, value))
    assert refusal(content).startswith(f"missing: line 6 has {value!r} in column 'size'")
    gap = read(text(changed(4, 0, ""))).digest
    assert read(content, missing=value).digest == gap
    assert read(content, numeric="size").digest == gap
    assert read(content, categorical="size").columns[0].role == "categorical"


def test_the_spellings_of_missing_can_be_changed() -> None:
    assert read(text(changed(0, 0, "-999.0")), missing=-999).columns[0].missing == 1
    assert "NA" in read(text(changed(0, 2, "NA")), not_missing="NA").columns[2].categories


def test_brackets_make_a_number_negative() -> None:
    table = read(with_first("profit", ["(45.25)", "3.5", '"(1,200.00)"', "0"] * 50))
    assert table.values[0][:4].tolist() == [-45.25, 3.5, -1200, 0]


@pytest.mark.parametrize("odd", ["12 mm", "900"])
def test_mixed_units_are_refused(odd: str) -> None:
    content = with_first("girth", [odd, *(f"{row % 20} cm" for row in range(COUNT))])
    assert "column 'girth' mixes cm and" in refusal(content)


@pytest.mark.parametrize(
    "values",
    [[f"{n % 9}{'ABC'[n % 4 % 3]}" for n in range(COUNT)], ["1 day", "2 days", "1 week"] * 60],
)
def test_codes_and_levels_with_letters_stay_categories(values: list[str]) -> None:
    assert read(with_first("code", values)).columns[0].role == "categorical"


@pytest.mark.parametrize(
    "values", [[0.3, 0.1 + 0.2], [0.3, float(np.float32(0.3))], [0, 0.1 + 0.2 - 0.3]]
)
def test_a_column_that_varies_by_rounding_is_constant(values: list[float]) -> None:
    assert read(with_first("dose", values * 100)).columns[0].role == "constant"


@pytest.mark.parametrize("values", [[1.6e-19, 3.2e-19], [1e9, 1e9 + 1], [2e6 + 0.1, 2e6 + 0.2]])
def test_a_small_true_difference_is_kept(values: list[float]) -> None:
    assert read(with_first("dose", values * 100)).columns[0].role == "numeric"


def test_levels_that_end_in_a_word_are_categories() -> None:
    table = read(with_first("doors", ["2", "3", "4", "5more"] * 50))
    assert table.columns[0].categories == ("2", "3", "4", "5more")
    assert "line 5 has '5more'" in notes(table)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["10", "2.0", "2"], ("2", "10")), (["-", "+"], ("+", "-")), (["01", "a"], ("01", "a"))],
)
def test_classes_keep_their_labels(labels: list[str], classes: tuple[str, ...]) -> None:
    assert read(with_first(None, labels * 70), target=1).classes == classes


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        (with_first("t", range(COUNT)), {"target": 1}, "like an identifier"),
        (with_first("t", [f"r{row}" for row in range(COUNT)]), {"target": 1}, "like an identifier"),
        (with_first("t", ["a"] * COUNT), {"target": 1}, "the one class 'a'"),
        (text(changed(2, 3, "Cat")), {}, "line 4 has 'Cat' in column 'kind', beside 'cat'"),
        (text([HEADER, *ROWS[:3]]), {}, "3 rows are too few"),
        (text(), {"target": "kinds"}, "did you mean 'kind'"),
        (text(), {"target": 0}, "count from 1 to 4"),
        (text(), {"target": "kind", "ignore": 4}, "ignore: column 'kind' is given another role"),
        (with_first("id", range(COUNT)), {"ignore": "x"}, "keep: no column is left"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_learnt_is_refused(
    content: str, options: dict[str, object], said: str
) -> None:
    assert said in refusal(content, **options)


def test_a_target_listed_as_categorical_is_taken_as_it_is() -> None:
    assert len(read(text(), target="weight", categorical="weight").classes) == 13
