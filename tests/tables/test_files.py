"""Files as people have them give the clean file's data, or a message that settles the doubt."""

import io
import re
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest

from conjugant.errors import InvalidInput, TooLarge
from conjugant.tables import formats, limits
from conjugant.tables.reader import frame_to_bytes
from conjugant.tables.text import decode
from tests.tables.samples import HEADER, ROWS, changed, notes, read, refusal, text, workbook

CLEAN = text()
FRAME = pd.DataFrame(ROWS, columns=HEADER)
GERMAN = text(delimiter=";").replace(".", ",")
QUOTED = [[f'"{cell}"' for cell in row] for row in (HEADER, *ROWS)]

SAME_DATA: dict[str, str | bytes] = {
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16 mark": text(delimiter="\t").encode("utf-16"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "pipes": text(delimiter="|"),
    "runs of spaces": text(QUOTED, "   "),
    "spaces before quotes": text(QUOTED, ", "),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.split("\n", 1)[1],
    "decimal commas and spaces": text(QUOTED[1:], " ").replace(".", ","),
    "thousands points": re.sub(r";(\d)(\d{3}),", r";\1.\2,", GERMAN),
    "thousands commas": re.sub(r",(\d)(\d{3}\.5)", r',"\1,\2"', CLEAN),
    "currency": text([HEADER, *([a, f"${b}", c, d] for a, b, c, d in ROWS)]),
    "no header": text(ROWS),
    "pandas' numbers as header": text([range(4), *ROWS]),
    "title": "Pets, by city\n\n" + CLEAN,
    "padded title": "Pets,,,\nExported,today,,\n,,,\n" + CLEAN,
    "title, no header": "Pets\n" + text(ROWS),
    "sep line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("dog\n", "dog\n\n  \n,,,\n"),
    "closing delimiters": CLEAN.replace("\n", ",\n"),
    "closing delimiters below the header": text([HEADER]) + text(ROWS).replace("\n", ",\n"),
    "units": text([HEADER, ["cm", "g", "", ""], *ROWS]),
    "units and meanings": text([HEADER, ["cm", "g", "", ""], ["height", "mass", "", ""], *ROWS]),
    "total": CLEAN + "Total,51015,,30\n",
    "mean and spread": CLEAN + "Mean,1700,,\nStd. dev. (g),750,-,\n",
    "pandas' summary": CLEAN + text([[x, 1, "", ""] for x in ("count", "mean", "25%", "max")]),
    "footnotes": CLEAN + ",,,\nSource: lab book 4,,,\n,,,* estimated\nNote:,,,see above\n",
    "footnotes of their own width": CLEAN + "\nSource: Smith, 2020\n(30 rows)\n",
    "comments": "# a, b, c, d\n" + CLEAN.replace("dog\n", "dog\n# next\n#1.5,2,Oslo,cat\n", 3),
    "two files joined": text([HEADER, *ROWS[:9], HEADER, *ROWS[9:]]),
    "closing delimiter in the header": CLEAN.replace("\n", ",\n", 1),
    "line break in a name": CLEAN.replace("size", '"size\n(cm)"'),
    "line breaks in cells": text([["note", *HEADER], *(['"a;b\n\n# c"', *row] for row in ROWS)]),
    "a unit in each cell": text([HEADER, *([f"{a} cm", f"{b}g", c, d] for a, b, c, d in ROWS)]),
    "units and decimal commas": re.sub(r"(,25);", r"\1 m²;", GERMAN),
    "workbook": workbook(pets=[HEADER, *ROWS]),
    "workbook with remarks": workbook(about=[["Hi"]], pets=[[], ["Pets"], [], HEADER, *ROWS]),
    "data frame": frame_to_bytes(FRAME),
    "categorical frame": frame_to_bytes(FRAME.astype({"city": "category", "size": "float32"})),
    "arrays": frame_to_bytes(FRAME.to_numpy()[:, :3], list(FRAME["kind"])),
    "parquet with an index": FRAME.set_axis([f"r{row}" for row in range(30)]).to_parquet(),
}


@pytest.mark.parametrize("variant", SAME_DATA)
def test_a_variant_gives_the_clean_data(variant: str) -> None:
    assert read(SAME_DATA[variant]).digest == read(CLEAN).digest


def test_the_clean_file_gives_its_own_values() -> None:
    table = read(CLEAN)
    assert table.values[1].tolist() == [row[1] for row in ROWS]
    assert [table.inputs[2].categories[code] for code in table.values[2]] == list(FRAME["city"])
    assert [table.classes[code] for code in table.labels] == list(FRAME["kind"])


@pytest.mark.parametrize(("column", "value"), [(0, 0.26), (2, "Oslo"), (3, "dog")])
def test_one_changed_cell_changes_the_digest(column: int, value: object) -> None:
    assert read(text(changed(0, column, value))).digest != read(CLEAN).digest


@pytest.mark.parametrize(
    ("variant", "said"),
    [
        ("title", "line 1, above the table: 'Pets, by city'"),
        ("padded title", "line 2, above the table: 'Exported today'"),
        ("empty rows", "Skipped 30 lines (4, 6, "),
        ("units", "line 2, a second header row: 'cm g'"),
        ("total", "line 32: 'Total'"),
        ("currency", "without its $ sign"),
        ("workbook with remarks", "and not 'about'. Skipped 2 rows (1, 3): empty. Skipped row 2"),
    ],
)
def test_what_is_skipped_is_said(variant: str, said: str) -> None:
    assert said in notes(read(SAME_DATA[variant]))


@pytest.mark.parametrize(
    ("content", "said", "options"),
    [
        (CLEAN.encode("cp1252"), "encoding: line 2 ", {"encoding": "cp1252"}),
        (workbook(a=ROWS[:9], b=ROWS), "sheet: several sheets", {"sheet": 2}),
        ("1,2\n" + text(ROWS), "skip_rows: line 1 ", {"skip_rows": 1}),
        (text([[2023, 2024, "city", "kind"], *ROWS]), "header: line 1 ", {"header": True}),
        (text(delimiter=":"), "delimiter: ", {"delimiter": ":"}),
    ],
    ids=["encoding", "sheet", "skip_rows", "header", "delimiter"],
)
def test_the_option_named_settles_a_doubt(
    content: str | bytes, said: str, options: dict[str, object]
) -> None:
    assert refusal(content).startswith(said)
    assert read(content, **options).digest == read(CLEAN).digest


@pytest.mark.parametrize(
    "extra",
    [
        {15: ["cat Total", 75.5, 900], 30: ["dog Total", 70, 800]},
        {15: ["Subtotal", 75.5, 900], 30: ["Subtotal", 70, 800]},
        {15: ["Second visit", "", ""]},
        {30: ["1) weighed twice", "", ""]},
    ],
    ids=str,
)
def test_rows_that_are_no_data_are_no_classes(extra: dict[int, list[object]]) -> None:
    rows = sorted([row[3], *row[:2]] for row in ROWS)
    clean = read(text([["kind", "a", "b"], *rows]), target="kind")
    for at in sorted(extra, reverse=True):
        rows.insert(at, extra[at])
    assert read(text([["kind", "a", "b"], *rows]), target="kind").digest == clean.digest


def test_a_class_that_sounds_like_a_subtotal_stays() -> None:
    rows = [
        [("loss", "gain", "gain", "loss total")[at % 4], *row[:2]] for at, row in enumerate(ROWS)
    ]
    assert read(text(rows), target=1).rows == 30


def test_a_second_row_of_names_is_pointed_out() -> None:
    content = text([list("ABCY"), HEADER, *ROWS])
    assert "set skip_rows to 1" in refusal(content, target="kind")
    assert read(content, target="kind", skip_rows=1).digest == read(CLEAN).digest


@pytest.mark.parametrize(
    "last", [["Max", 2.5, 1], ["SD", 2.5, 1], ["Total", 2.5, 1, "cat"], ["?", "?", "yak"]]
)
def test_a_last_row_of_data_is_no_summary(last: list[object]) -> None:
    rows = [["Ann" + "a" * at, at % 5 / 2, at % 2, "cat"][: len(last)] for at in range(12)]
    assert read(text([*rows, last]), target=3, categorical=3, header=False).rows == 13


def test_three_digits_after_a_mark_are_not_guessed_at() -> None:
    rows = [["x", "y"], *([f"{row % 3 + 1},250", "ab"[row % 2]] for row in range(8))]
    assert refusal(text(rows, ";")).startswith("decimal: '1,250' in line 2, column 'x'")
    assert read(text(rows, ";"), decimal=",").values[0][0] == 1.25
    assert read(text(rows, ";"), decimal=".").values[0][0] == 1250


def test_a_column_of_lists_can_be_ignored() -> None:
    content = frame_to_bytes(FRAME.assign(tags=[[1, 2]] * 30)[["tags", *HEADER]])
    assert read(content, ignore="tags").digest == read(CLEAN).digest


def test_a_spreadsheet_error_is_a_missing_cell() -> None:
    assert "Read as missing: '#DIV/0!'" in notes(read(workbook(a=changed(0, 0, "#DIV/0!"))))


def test_a_workbook_s_own_numbers_are_never_thousands() -> None:
    rows = [[row % 3 + 1.125, f"{row % 3},5", "ab"[row % 2]] for row in range(8)]
    assert [values[0] for values in read(workbook(a=rows)).values] == [1.125, 0.5]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "no rows"),
        (text([HEADER]), "no rows of data"),
        (CLEAN + "1.5,2\n", "line 32 does not have the usual 4 fields"),
        (text(changed(3, 3, '"dog')), "line 5 has a quote"),
        (text(changed(0, 2, '"a\nb"')) + "x,1,Oslo,cat\n", "line 33 has 'x'"),
        (CLEAN.replace("ü", "u").replace("ã", "a").encode("utf-16-le"), "utf-16-le"),
        (CLEAN.replace("dog\n", "dog\nsee below\n", 1), "line 4 does not have the usual"),
        (b'[{"size": 1}]', "JSON"),
        (frame_to_bytes(FRAME)[:-40], "Parquet file is damaged"),
        (workbook(a=ROWS)[:-40], "workbook is damaged"),
        (frame_to_bytes(FRAME.assign(size=[[1]] * 30)), "neither numbers nor text"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(content: str | bytes, said: str) -> None:
    assert said in refusal(content)


@pytest.mark.parametrize("encoding", ["nonesuch", "zlib"])
def test_an_unknown_encoding_is_refused(encoding: str) -> None:
    with pytest.raises(InvalidInput, match="unknown encoding"):
        decode(b"a", encoding)


@pytest.mark.parametrize("variant", ["crlf", "workbook", "data frame"])
@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_WIDTH"])
def test_limits_hold_in_every_format(
    variant: str, limit: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(TooLarge, match="limit of 3"):
        read(SAME_DATA[variant])


def test_a_file_past_the_size_limit_is_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 100)
    assert "bytes are past the limit" in refusal(CLEAN)


def test_small_files_that_unpack_to_much_are_refused(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "MAX_EXPANDED_BYTES", 10_000)
    assert "unpacked" in refusal(frame_to_bytes(FRAME.assign(city="x" * 1000)))
    assert "unpacked" in refusal(SAME_DATA["workbook"])


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded() -> None:
    stream = io.BytesIO()
    source = zipfile.ZipFile(io.BytesIO(workbook(a=ROWS)))
    with zipfile.ZipFile(stream, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b'r="D30"', b'r="DA1000000"'))
    assert "stray cells" in refusal(stream.getvalue())


@pytest.mark.parametrize("labels", [np.zeros(29), np.zeros((30, 2)), FRAME["kind"]])
def test_labels_that_do_not_fit_the_frame_are_refused(labels: object) -> None:
    with pytest.raises(InvalidInput, match=r"^labels: "):
        frame_to_bytes(FRAME, labels)
