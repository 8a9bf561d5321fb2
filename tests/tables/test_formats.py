"""The field's own formats, compression, and workbooks' hidden traits."""

import bz2
import gzip
import io
import lzma

import numpy as np
import openpyxl
import pytest

from conjugant.errors import TooLarge
from conjugant.tables import formats
from conjugant.tables.preparation import Preparation
from conjugant.tables.reader import read_inputs
from tests.tables.samples import HEADER, ROWS, notes, read, refusal, text, workbook

CLEAN = text()
ARFF = (
    "% pets\n@RELATION pets\n@ATTRIBUTE\tsize\tINTEGER\n@attribute 'weight' real\n"
    "@attribute city {Zürich, 'São Paulo',Oslo}\n@attribute kind {dog,cat}\n\n@data\n"
) + text([[a, b, f"'{c}'", d] for a, b, c, d in ROWS])
NUMBERS = np.array([[row[0], row[1] * (at % 3), at % 2] for at, row in enumerate(ROWS)])
LIBSVM = "".join(f"{y:+.0f} 1:{a}{f' 2:{b}' if b else ''}\n" for a, b, y in NUMBERS)
FLAGS, BATCHES = ["", "", "", "class"], ["batch", "c", "meta", *[1, 2, 4] * 10]
PROBEN1 = "bool_in=0\nreal_in=2\nbool_out={}\nreal_out={}\ntraining_examples=20\ntest_examples=10\n"


def quoted(row):
    return [f'"{cell}"' if isinstance(cell, str) else cell for cell in row]


SAME_DATA = {
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz of ARFF": lzma.compress(ARFF.encode()),
    "ARFF": ARFF,
    "ARFF from Windows": ARFF.replace("\n", "\r\n").encode("utf-8-sig"),
    "Orange": text([HEADER, ["c", "continuous", "d", "cat dog"], FLAGS, *ROWS], "\t"),
    "Orange, no flags": text([HEADER, "ccdd", [""] * 4, *ROWS], "\t"),
    "Orange from a spreadsheet": "Pets\n" + text([HEADER, "ccdd", FLAGS, *ROWS], ";"),
    "Orange, class first": text(
        [
            [row[3], *row[:3], batch]
            for row, batch in zip([HEADER, "ccdd", FLAGS, *ROWS], BATCHES, strict=True)
        ],
        "\t",
    ),
    "R": text([quoted(HEADER), *(quoted([str(3 * at), *row]) for at, row in enumerate(ROWS))], " "),
    "spaces and a tab": "".join(f'{a}   {b}\t"{c}"\t{d}\n' for a, b, c, d in ROWS),
    "single quotes": text([[f"'{cell}'" for cell in row] for row in (HEADER, *ROWS)], " "),
    "Python's bytes": text([HEADER, *([*row[:3], row[3].encode()] for row in ROWS)]),
}


@pytest.mark.parametrize("variant", SAME_DATA)
def test_another_format_gives_the_clean_data(variant):
    assert read(SAME_DATA[variant]).digest == read(CLEAN).digest


@pytest.mark.parametrize("delimiter", " ,\t")
@pytest.mark.parametrize("digits", ["%.18e", "%f"])
def test_numpy_s_text_has_names_and_plain_labels(delimiter, digits):
    header = "saved by a script\n" + delimiter.join("aby")
    np.savetxt(file := io.BytesIO(), NUMBERS, digits, delimiter, header=header, footer="the end")
    table = read(file.getvalue(), target="y")
    assert [column.name for column in table.columns] == list("aby")
    assert (table.classes, table.digest) == (("0", "1"), read(text(NUMBERS)).digest)


def test_libsvm_has_its_label_first_and_zeros_left_out():
    table = read("# a comment\n" + LIBSVM)
    assert (table.digest, table.lines[0]) == (read(text(NUMBERS)).digest, 2)
    model = Preparation.fit(table, np.arange(30))
    first = LIBSVM.splitlines()[0].encode()
    assert b"2:" not in first
    np.testing.assert_array_equal(read_inputs(first, model), model.transform(table, np.arange(1)))


def test_arff_declares_categories_and_may_be_sparse():
    header = '@relation r\n@attribute at date "yyyy-MM-dd"\n@attribute x numeric\n'
    rows = ["{0 2024-01-01, 1 2.5, 2 1}", "{0 2024-01-02, 3 b}", "2024-01-03,?,2,a"] * 3
    table = read(header + "@attribute c {3,1,2}\n@attribute y {a,b}\n@data\n" + "\n".join(rows))
    assert [column.role for column in table.columns] == ["date", "numeric", "categorical", "target"]
    np.testing.assert_array_equal(table.values[0][:3], [2.5, 0, np.nan])
    assert (table.values[1][:3].tolist(), table.labels[:3].tolist()) == ([0, 2, 1], [0, 1, 0])
    assert table.lines[0] == 7


@pytest.mark.parametrize("classes", [2, 3])
def test_proben1_s_one_hot_outputs_are_one_target(classes):
    rows = [[*row[:2], *np.eye(classes, dtype=int)[at % classes]] for at, row in enumerate(ROWS)]
    table = read(PROBEN1.format(classes, 0) + text(rows, " "))
    assert (table.width, len(table.classes)) == (2, classes)
    assert table.labels.tolist() == [at % classes for at in range(30)]


def test_proben1_s_other_outputs_are_no_inputs():
    rows = [[*row[:2], at / 7, at % 13 / 3] for at, row in enumerate(ROWS)]
    content = PROBEN1.format(0, 2) + text(rows, " ")
    assert refusal(content).startswith("target: the file has several outputs")
    assert read(content, target="output 1").width == 2


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (ARFF + "1,2,100%,cat\n", "line 39 is not valid ARFF (BadNominalValue)"),
        (ARFF.replace("{dog,cat}", "{" + "a,b," * 40 + "c d"), "line 6 is not valid ARFF"),
        (LIBSVM + "1,2 1:3\n", "line 31 is not LIBSVM's"),
        (LIBSVM + "1 2000000000:1\n", "columns are past the limit"),
        (PROBEN1.format(2, 0) + text(NUMBERS, " "), "declares 2 inputs and 2 outputs"),
        (SAME_DATA["gzip"][:-9], "compressed file is damaged"),
        (gzip.compress(SAME_DATA["gzip"]), "compressed twice"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(content, said):
    assert said in refusal(content)


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_input_is_bounded_by_its_unpacked_size(module, monkeypatch):
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 5_000)
    with pytest.raises(TooLarge, match="unpacks to more"):
        read(module.compress(CLEAN.encode() * 10))


@pytest.mark.parametrize("margin", [0, 2])
def test_a_merged_cell_counts_in_every_row_that_it_covers(margin):
    rows = [["Pets"], HEADER, *sorted(ROWS, key=lambda row: row[3])]
    book = openpyxl.load_workbook(io.BytesIO(workbook(a=[[None] * margin + row for row in rows])))
    for top, left, bottom, right in [(1, 1, 1, 4), (3, 4, 17, 4), (18, 4, 32, 4)]:
        book.active.merge_cells(None, top, left + margin, bottom, right + margin)
    book.save(file := io.BytesIO())
    table = read(file.getvalue())
    assert table.digest == read(text(rows)).digest
    assert "Merged cells, from row 3 on" in notes(table)


@pytest.mark.parametrize("margin", [0, 2])
def test_a_formula_with_no_stored_value_is_named(margin):
    rows = [["twice", *HEADER], *(["=B2*2", *row] for row in ROWS), [None, "Total", "=SUM(C:C)"]]
    content = workbook(about=[["=1+1"]], pets=[[None] * margin + row for row in rows])
    assert "row 2 has a formula with no stored value in column 'twice'" in refusal(content)
    assert read(content, ignore="twice").digest == read(CLEAN).digest
