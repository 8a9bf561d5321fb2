import csv
import io
import json

import numpy as np
import pyarrow.parquet
import pytest

from conjugant.errors import InvalidInput
from conjugant.reports.formats import (
    TextTable,
    comparison_table,
    infer_columns,
    summary_table,
    write,
    write_table,
)
from conjugant.statistics import compare, summarize
from tests.statistics.tables import queued, runs, table

ROWS = [
    {"seed": 2**63 - 1, "error": 0.1 + 0.2, "hidden": 12, "reused": True},
    {"seed": -1, "error": float("inf"), "hidden": 'é,"x"\ny', "epsilon": 5e-324},
]
EXPECTED = [
    ROWS[0] | {"hidden": "12", "epsilon": None},
    ROWS[1] | {"error": None, "reused": None},
]


def read(format, columns, batches):
    data = b"".join(write(format, columns, batches))
    if format == "parquet":
        return pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist()
    if format == "jsonl":
        return [json.loads(line) for line in data.splitlines()]
    parsers = columns | {name: json.loads for name, kind in columns.items() if kind is not str}
    rows = csv.DictReader(io.StringIO(data.decode(), newline=""))
    return [{name: parsers[name](text) if text else None for name, text in r.items()} for r in rows]


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_every_value_comes_back_exactly(format):
    columns = infer_columns(ROWS)
    assert read(format, columns, [ROWS[:1], [], ROWS[1:]]) == EXPECTED
    assert read(format, columns, []) == []


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_column_batches_stream(format):
    rng = np.random.default_rng(0)
    values = rng.normal(size=70_000) * 10.0 ** rng.integers(-30, 30, 70_000)
    batches = [{"error": part} for part in np.split(values, 70)]
    assert [row["error"] for row in read(format, {"error": float}, batches)] == values.tolist()
    source = iter(batches)
    next(chunk for chunk in write(format, {"error": float}, source) if len(chunk) > 1000)
    assert next(source, None) is not None


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", " =1"])
def test_text_is_no_formula_in_a_spreadsheet(text):
    data = b"".join(write("csv", {text: str, "n": int}, [[{text: text, "n": -1}]]))
    assert list(csv.reader(io.StringIO(data.decode()))) == [[f"'{text}", "n"], [f"'{text}", "-1"]]


@pytest.mark.parametrize(
    ("format", "text", "line"),
    [
        ("markdown", "<b>|*a_b*\n_c", r"| \<b\>\|\*a_b\* \_c |"),
        ("latex", "[\\input{a_b}&%", r"{[}\textbackslash{}input\{a\_b\}\&\% \\"),
    ],
)
def test_text_is_no_markup(format, text, line):
    assert line in write_table(format, TextTable(["name"], [False], [[text]], [])).splitlines()


def test_a_wrong_format_is_refused_before_streaming():
    with pytest.raises(InvalidInput, match="did you mean 'jsonl'"):
        write("json", {}, [])


def test_a_summary_reads_like_the_papers():
    slow = {"optimizer": "quickprop", "optimizer.epsilon": 2.0}
    answer = summarize(table(runs([73, 76, 79]), runs([500, 2000, 2000], slow), queued(1, slow)))
    readable = summary_table(answer, "epochs")
    assert readable.rows == [
        ["quickprop", "1/3*", "500†", "> 2000"],
        ["scg", "3/3", "76 ± 3", "76"],
    ]
    assert [note[0] for note in readable.notes[1:]] == ["†", "*"]
    assert r"scg & 3/3 & 76 $\pm$ 3 & 76 \\" in write_table("latex", readable)


def test_a_comparison_has_a_row_a_cell_and_one_overall():
    variants = [runs([20, 45, 80], {"optimizer": "adam", "optimizer.rate": r}) for r in (1, 2)]
    both = table(runs([10, 20, 45]), *variants)
    answer = compare(both, {"optimizer": "scg"}, {"optimizer": "adam"}, "epochs")
    readable = comparison_table(answer)
    assert [row[:2] for row in readable.rows] == [
        ["1", "0.5"],
        ["2", "0.5"],
        ["overall at best", "0.5"],
    ]
    assert readable.notes[0] == answer["sentence"]
