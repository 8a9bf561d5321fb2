"""Splits, encoding, stored forms and new rows."""

import pickle
import subprocess
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pytest

from conjugant.errors import InvalidInput
from conjugant.tables.options import ReadOptions
from conjugant.tables.preparation import Preparation, split_rows, split_sizes
from conjugant.tables.reader import frame_to_bytes, read_inputs
from conjugant.tables.table import Table
from tests.tables.samples import HEADER, ROWS, changed, read, text, workbook

NAMED: list[list[Any]] = [
    ["id", "kind", *HEADER[:3]],
    *([at, row[3], *row[:3]] for at, row in enumerate(ROWS)),
]
TABLE = read(text(NAMED), target="kind")
EVERY_ROW = np.arange(TABLE.rows)
MODEL = Preparation.from_json(Preparation.fit(TABLE, EVERY_ROW[:20]).to_json())


@pytest.mark.parametrize("counts", [[50, 50], [143, 77, 2, 2, 1, 35], [3, 1], [2] * 20])
@pytest.mark.parametrize("shares", [(0.15, 0.15), (0.001, 0.001), (0, 0.3), (0.5, 0.49), (0, 0)])
def test_splits_have_one_shape_and_train_on_every_class(
    counts: list[int], shares: tuple[float, float]
) -> None:
    labels = np.repeat(np.arange(len(counts)), counts)
    table = read(frame_to_bytes(np.sin(np.arange(len(labels))), labels), categorical="label")
    for seed in range(3):
        splits = split_rows(table, np.random.default_rng(seed), *shares)
        assert tuple(map(len, splits)) == split_sizes(counts, *shares)
        assert sorted(np.concatenate(splits)) == list(range(table.rows))
        assert set(table.labels[splits[0]]) == set(labels)
        assert [len(rows) > 0 for rows in splits[1:]] == [share > 0 for share in shares]


def test_splits_are_stratified_and_follow_the_seed() -> None:
    table = replace(TABLE, labels=np.repeat([0, 1], [80, 20]))
    first, again, other = (split_rows(table, np.random.default_rng(s), 0.1, 0.2) for s in (1, 1, 2))
    counts = [np.bincount(table.labels[rows]).tolist() for rows in first]
    assert counts == [[56, 14], [8, 2], [16, 4]]
    assert first[2].tolist() == again[2].tolist() != other[2].tolist()


def test_shares_must_leave_rows_to_train_on() -> None:
    with pytest.raises(InvalidInput, match="less than 1"):
        split_sizes([50, 50], 0.5, 0.5)


def test_preparation_learns_from_the_training_rows_alone() -> None:
    table = read("x,c,y\n1,a,p\n3,b,q\n1,a,p\n3,b,q\n?,new,p\n102,?,q\n")
    inputs = Preparation.fit(table, np.arange(4)).transform(table, np.array([0, 1, 4, 5]))
    assert inputs.dtype == np.float32
    assert inputs.tolist() == [
        [-1, 0, 1, 0, 0, 0],
        [1, 0, 0, 1, 0, 0],
        [0, 1, 0, 0, 0, 0],
        [100, 0, 0, 0, 0, 1],
    ]


def test_a_column_that_training_never_saw_vary_stays_at_zero() -> None:
    table = read("x,z,y\n0.1,?,p\n0.1,?,q\n0.1,?,p\n5.5,2.5,q\n")
    inputs = Preparation.fit(table, np.arange(3)).transform(table, np.array([3]))
    assert inputs.tolist() == [[0, 0, 0]]


def test_rounding_in_the_training_rows_is_not_scaled_up() -> None:
    table = read(f"x,y\n0.3,p\n{0.1 + 0.2},q\n0.3,p\n0.30001,q\n")
    assert Preparation.fit(table, np.arange(3)).transform(table, np.array([3])).tolist() == [[0]]


def test_a_model_takes_its_own_unit_or_none() -> None:
    table = read(text([HEADER, *([f"{row[0]} cm", *row[1:]] for row in ROWS)]))
    model = Preparation.from_json(Preparation.fit(table, EVERY_ROW).to_json())
    bare = read_inputs(b"3,500,Oslo", model)
    np.testing.assert_array_equal(read_inputs(b"3 cm,500,Oslo", model), bare)
    with pytest.raises(InvalidInput, match="has mm, and training's had cm"):
        read_inputs(b"30 mm,500,Oslo", model)


def test_small_changes_of_a_large_value_survive_in_every_chunk() -> None:
    noise = np.random.default_rng(0).normal(size=10_000)
    table = read(frame_to_bytes(1e9 + noise, noise > 0))
    rows = np.arange(table.rows)
    inputs = Preparation.fit(table, rows).transform(table, rows)
    np.testing.assert_allclose(inputs[:, 0], (noise - noise.mean()) / noise.std(), atol=1e-5)


def test_only_the_commonest_categories_get_an_input() -> None:
    words = [f"w{row % 150}" for row in range(450)] + ["zebra"] * 50
    table = read(text([["word", "y"], *([word, at % 2] for at, word in enumerate(words))]))
    rows = np.arange(table.rows)
    inputs = Preparation.fit(table, rows).transform(table, rows)
    assert inputs.shape == (500, table.width) == (500, 100)
    assert inputs[-1].sum() == 1


def test_a_table_survives_storage_and_pickling() -> None:
    table = read(text(changed(0, 0, "gone")), missing="gone")
    for copy in (Table.from_bytes(table.to_bytes()), pickle.loads(pickle.dumps(table))):
        assert (copy.digest, copy.columns) == (table.digest, table.columns)
        assert (copy.describe(), copy.missing) == (table.describe(), ("gone",))


def test_a_newer_stored_format_is_refused() -> None:
    with pytest.raises(InvalidInput, match="newer"):
        Table.from_bytes(TABLE.to_bytes().replace(b'"format": 2', b'"format": 3'))


def test_workers_need_no_file_readers() -> None:
    code = (
        "import sys, conjugant.tables.preparation, conjugant.tables.options;"
        "sys.exit(bool({'pandas', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def picked(*columns: int, header: bool = True) -> list[list[Any]]:
    return [[row[column] for column in columns] for row in NAMED[not header :]]


NEW_ROWS = {
    "the training file": text(NAMED).encode(),
    "another order": text(picked(4, 2, 3)).encode(),
    "capitals": text(picked(2, 3, 4)).upper().encode(),
    "no header": text(NAMED[1:]).encode(),
    "no header or target": text(picked(0, 2, 3, 4, header=False)).encode(),
    "inputs alone": text(picked(2, 3, 4, header=False), ";").replace(".", ",").encode(),
    "empty target": text(NAMED).replace("cat", "").replace("dog", "").encode(),
    "workbook": workbook(new=picked(4, 3, 2)),
    "data frame": frame_to_bytes(pd.DataFrame(ROWS, columns=HEADER)),
    "array": frame_to_bytes(picked(2, 3, 4, header=False)),
}


@pytest.mark.parametrize("variant", NEW_ROWS)
def test_new_rows_are_prepared_as_in_training(variant: str) -> None:
    inputs = read_inputs(NEW_ROWS[variant], MODEL)
    np.testing.assert_array_equal(inputs, MODEL.transform(TABLE, EVERY_ROW))


@pytest.mark.filterwarnings("ignore:The model has no input")
@pytest.mark.parametrize("content", [b"?,500.5,Lima", b"size,weight,city\n,500.5,\n"])
def test_one_row_with_gaps_and_an_unseen_category_is_read(content: bytes) -> None:
    (inputs,) = read_inputs(content, MODEL)
    assert abs(inputs[0]) < 0.5
    assert inputs[1:].tolist() == [MODEL.transform(TABLE, EVERY_ROW)[0, 1], 0, 0, 0]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"size,city\n1,Oslo\n", "lacks: 'weight'"),
        (b"1,Oslo\n", "the file has 2 columns"),
        (b"1,2,Oslo,\n", "end in an empty field"),
        (b"size,weight,city\n1,heavy,Oslo\n", "line 2 has 'heavy' in column 'weight'"),
    ],
)
def test_rows_that_do_not_fit_the_model_are_refused(content: bytes, said: str) -> None:
    with pytest.raises(InvalidInput, match=said):
        read_inputs(content, MODEL)


def test_a_model_of_decimal_commas_does_not_take_a_thousand_for_one() -> None:
    table = read(text(delimiter="\t").replace(".", ","))
    model = Preparation.from_json(Preparation.fit(table, EVERY_ROW).to_json())
    doubtful, clear = b"3\t1.500\tOslo\n", b"3\t1500\tOslo\n"
    with pytest.raises(InvalidInput, match="thousands separator"):
        read_inputs(doubtful, model)
    told = read_inputs(doubtful, model, ReadOptions(decimal=","))
    np.testing.assert_array_equal(told, read_inputs(clear, model))
    np.testing.assert_array_equal(read_inputs(doubtful, MODEL), read_inputs(b"3,1.5,Oslo", MODEL))


def test_a_model_remembers_what_meant_missing() -> None:
    content = text(changed(0, 0, -999))
    model = Preparation.fit(read(content, missing=-999), EVERY_ROW)
    assert read_inputs(content.encode(), model, ReadOptions())[:2, 1].tolist() == [1, 0]
