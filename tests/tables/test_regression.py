"""Tables of amounts, the rows of a split, and scikit-learn's tables."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn import datasets

from conjugant.datasets import DATASETS
from conjugant.datasets.base import Shape
from conjugant.datasets.bundled import Bundled
from conjugant.datasets.uploaded import uploaded
from conjugant.tables.table import Table
from tests.tables.samples import notes, read, refusal, text

RNG = np.random.default_rng(0)
PRICES = (RNG.normal(size=200) * 50 + 300).round(2)
BUNDLED = [each for each in DATASETS if issubclass(each, Bundled)]


def with_target(values):
    return text([["x", "y"], *([row % 7 / 2, value] for row, value in enumerate(values))])


def dataset_of(table):
    return uploaded("own", "data-1", table.describe(), table)()


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (PRICES, "regression"),
        (PRICES.astype(int), "regression"),
        (RNG.integers(3, 9, 200), "classification"),
        (RNG.integers(0, 26, 1000), "classification"),
        ([0.5, 1.5] * 20, "classification"),
    ],
)
def test_a_plain_task_is_inferred(values, task):
    assert read(with_target(values)).describe()["task"] == task


@pytest.mark.parametrize("values", [list(range(26)) * 4, list(range(200)) * 9])
def test_a_doubtful_task_is_asked_for(values):
    content = with_target(values)
    assert refusal(content).startswith("task: column 'y' has")
    assert len(read(content, task="classification").classes) == len(set(values))
    assert read(content, task="regression").labels.tolist() == values


@pytest.mark.parametrize("first", ["diagnosis", "cultivar"])
def test_classes_in_the_first_column_are_not_passed_over(first):
    rows = [[at % 3, *PRICES[at : at + 3]] for at in range(90)]
    content = text([[first, "a", "b", "c"], *rows])
    assert f"'c', holds amounts, and '{first}' looks like classes" in refusal(content)
    assert read(content, target="c").describe()["task"] == "regression"


def test_grades_serve_as_classes_and_as_amounts():
    content = with_target([3, 4, 5, 6, 7, 8] * 9)
    assert "set task to regression" in notes(read(content))
    assert read(content, task="regression").digest == read(content, numeric="y").digest
    assert read(content, task="regression").digest != read(content).digest


@pytest.mark.parametrize(
    ("values", "options", "said"),
    [
        (["a", "b"] * 9, {"task": "regression"}, "task: column 'y' holds no numbers"),
        ([*PRICES, "high"], {}, "line 202 has 'high'"),
        ([2.5] * 9, {"task": "regression"}, "is 2.5 in every row"),
        (PRICES, {"task": "regression", "categorical": "y"}, "task: column 'y' is listed as"),
    ],
)
def test_what_is_no_regression_is_refused(values, options, said):
    assert said in refusal(with_target(values), **options)


def test_targets_are_standardised_from_the_training_rows():
    dataset = dataset_of(read(with_target(PRICES)))
    assert dataset.shape(1) == Shape(1, 120, 40, 40, classified=False)
    data = dataset.generate(1, np.random.default_rng(1))
    assert (data.classes, data.train.labels) == (None, None)
    assert (data.train.targets.mean(), data.train.targets.std()) == pytest.approx((0, 1))
    assert sorted(np.concatenate(list(data.rows.values()))) == list(range(200))
    for name, rows in data.rows.items():
        restored = getattr(data, name).targets * data.scale + data.shift
        np.testing.assert_allclose(restored, PRICES[rows, None])


def test_a_stored_row_leads_back_to_its_line():
    content = "Prices\n" + with_target([*PRICES[:50], "", "-", *PRICES[50:]])
    table = Table.from_bytes(read(content).to_bytes())
    lines = content.splitlines()
    assert [float(lines[at - 1].split(",")[1]) for at in table.lines] == list(PRICES)
    assert table.labels.tolist() == list(PRICES)


@pytest.mark.parametrize("dataset", BUNDLED, ids=lambda each: each.name)
def test_a_bundled_table_is_as_declared_and_as_published(dataset):
    table = dataset.load()
    assert dataset.description.items() <= table.describe().items()
    inputs, targets = getattr(datasets, f"load_{dataset.name}")(
        return_X_y=True, **dataset.loader_options
    )
    np.testing.assert_array_equal(np.transpose(table.values), inputs)
    np.testing.assert_array_equal(table.labels, targets)


def test_checking_a_spec_does_not_import_scikit_learn():
    code = (
        "import sys; from conjugant.spec.grid import expand;"
        "from conjugant.spec.built_in import BUILT_IN; BUILT_IN.describe();"
        f"expand({{'dataset': {[each.name for each in BUNDLED]}}}, BUILT_IN);"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
