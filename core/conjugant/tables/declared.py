"""The field's own formats, which declare what their columns are: ARFF, LIBSVM, Proben1, Orange."""

import io
import re
from collections.abc import Collection, Iterator
from itertools import islice

import arff  # type: ignore[import-untyped]
import numpy as np
import pyarrow as pa

from conjugant.errors import InvalidInput
from conjugant.tables.delimited import read_delimited
from conjugant.tables.grid import Grid
from conjugant.tables.limits import check_shape
from conjugant.tables.options import ReadOptions

_BATCH_CELLS = 1_000_000
_VALUE = rb"""\s*('(\\.|[^'\\])*'|"(\\.|[^"\\])*"|[^\s,'"{}]+)\s*"""
_ATTRIBUTE = re.compile(rb"(?i)@attribute(%b)(.*)" % _VALUE)
_NOMINAL = re.compile(rb"\{%b(,%b)*\}" % (_VALUE, _VALUE))
_LIBSVM_ROW = re.compile(rb"[-+0-9.eE,]+(\s+(qid|[0-9]+):[^\s:#]+)*\s*(#.*)?")
_PROBEN1_HEADER = re.compile(
    rb"\s*bool_in=(\d{1,9})\s+real_in=(\d{1,9})\s+bool_out=(\d{1,9})\s+real_out=(\d{1,9})"
    rb"(\s+[a-z]+_examples=\d+)*"
)
_ORANGE_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time")
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|[^\s=]+=\S*)( +|$))*")


def read_declared(text: bytes, options: ReadOptions, wanted: Collection[str]) -> Grid | None:
    """None if the text is not ARFF, LIBSVM or Proben1. `wanted` are a model's column names."""
    head = [line for _, line in islice(_lines(text, (b"%", b"#")), 50)]
    if head and re.match(rb"(?i)@relation\s", head[0]):
        return _read_arff(text)
    if all(map(_LIBSVM_ROW.fullmatch, head)) and any(b":" in line for line in head):
        return _read_libsvm(text, wanted)
    header = _PROBEN1_HEADER.match(text)
    return _read_proben1(text, header, options) if header else None


def _lines(text: bytes, comments: tuple[bytes, ...]) -> Iterator[tuple[int, bytes]]:
    """Each line that is neither blank nor a comment, after its number."""
    for number, line in enumerate(map(bytes.strip, io.BytesIO(text)), 1):
        if line and not line.startswith(comments):
            yield number, line


def _read_arff(text: bytes) -> Grid:
    at = 0  # the line that the library has reached
    lines: list[int] = []

    def source() -> Iterator[str]:
        nonlocal at
        for number, line in _lines(text, (b"%",)):
            at = number
            yield (_for_the_library(line) if line.startswith(b"@") else line).decode()

    try:
        file = arff.load(source(), return_type=arff.DENSE_GEN)
        names, kinds = zip(*file["attributes"], strict=True)
        check_shape(text.count(b"\n") - at, len(names))
        types = [pa.float64() if kind == "NUMERIC" else pa.string() for kind in kinds]
        chunks: list[list[pa.Array]] = [[] for _ in names]
        rows = ((at, *row) for row in file["data"])
        while batch := list(islice(rows, _BATCH_CELLS // len(names))):
            numbers, *values = zip(*batch, strict=True)
            lines += numbers
            for own, cells, kind in zip(chunks, values, types, strict=True):
                own.append(pa.array(cells, kind))
    except InvalidInput:
        raise
    except (arff.ArffException, ValueError, IndexError, pa.ArrowException) as error:
        cause = type(error).__name__  # such as BadNominalValue; its text fails on a % in the line
        line = next(islice(io.BytesIO(text), at - 1, None)).decode().strip()
        message = f"line {at} is not valid ARFF ({cause}): {line[:60]!r}; mend it"
        raise InvalidInput(message, "file") from None
    columns = [pa.chunked_array(own, kind) for own, kind in zip(chunks, types, strict=True)]
    columns = [each.fill_null("") if each.type == pa.string() else each for each in columns]
    grid = Grid(columns, np.array(lines, int), notes=["Read as ARFF."])
    grid.name_columns(names)
    grid.categorical = {index for index, kind in enumerate(kinds) if isinstance(kind, list)}
    return grid


def _for_the_library(declaration: bytes) -> bytes:
    """It knows no tabs here nor dates, cuts integers' fractions, and hangs on a bad list."""
    if not (attribute := _ATTRIBUTE.fullmatch(declaration)):
        return declaration.replace(b"\t", b" ")
    name, kind = attribute[1].strip(), attribute[5]
    if re.match(rb"(?i)date|string", kind):
        kind = b"string"
    elif re.match(rb"(?i)numeric|real|integer", kind):
        kind = b"numeric"
    elif not _NOMINAL.fullmatch(kind):
        raise arff.BadAttributeType
    return b"@attribute %b %b" % (name, kind)


def _read_libsvm(text: bytes, wanted: Collection[str]) -> Grid:
    from sklearn.datasets import load_svmlight_file

    lines = np.fromiter((number for number, _ in _lines(text, (b"#",))), int)
    check_shape(len(lines), 1)
    try:
        features, labels = load_svmlight_file(io.BytesIO(text), zero_based=True)
    except (ValueError, OverflowError) as error:
        rows = _lines(text, (b"#",))
        faulty = (at for at, row in rows if not _LIBSVM_ROW.fullmatch(row) or b"," in row)
        place = f"line {at}" if (at := next(faulty, None)) else "the file"
        message = f"{place} is not LIBSVM's `label index:value …`, with one label: {error!s:.100}"
        raise InvalidInput(message, "file") from None
    # A feature that no row names is 0, so new rows may stop short of a model's last one.
    known = [int(name[8:]) for name in wanted if re.fullmatch(r"feature [0-9]{1,9}", name)]
    named = np.concatenate([features.indices, known]).astype(int)
    indices = range(min(named.min(initial=1), 1), named.max(initial=0) + 1)
    check_shape(len(labels), len(indices) + 1)
    features.resize(len(labels), indices.stop)
    dense = features.toarray(order="F")
    columns = [pa.chunked_array([each]) for each in (labels, *(dense[:, at] for at in indices))]
    grid = Grid(columns, lines, notes=["Read as LIBSVM: a feature that a row leaves out is 0."])
    grid.name_columns(["label", *(f"feature {index}" for index in indices)])
    grid.targets = [0]
    return grid


def _read_proben1(text: bytes, header: re.Match[bytes], options: ReadOptions) -> Grid:
    inputs, outputs = int(header[1]) + int(header[2]), int(header[3]) + int(header[4])
    layout = {"skip_rows": header[0].count(b"\n") + 1, "delimiter": " "}
    grid = read_delimited(text, options.model_copy(update=layout))
    grid.drop_empty()
    if len(grid.columns) != inputs + outputs:
        raise InvalidInput(
            f"the Proben1 header declares {inputs} inputs and {outputs} outputs, "
            f"but the rows have {len(grid.columns)} values",
            "file",
        )
    counts = {"input": inputs, "output": outputs}
    grid.name_columns([f"{kind} {at + 1}" for kind in counts for at in range(counts[kind])])
    grid.targets = list(range(inputs, inputs + outputs))
    grid.notes.append("Read as Proben1. Each seed splits the rows anew, not as its header does.")
    return grid


def _are_orange_types(row: tuple[str, ...]) -> bool:
    """A cell with spaces lists a category's values."""
    words = [cell for cell in row if cell and " " not in cell]
    return bool(words) and all(map(_ORANGE_TYPE.fullmatch, words))


def take_orange_header(grid: Grid) -> bool:
    """Take Orange's three rows of names, types and flags off the grid, if it begins with them."""
    head = grid.head(10)
    at = next((at for at in range(1, len(head) - 1) if _are_orange_types(head[at])), None)
    if at is None:
        return False
    names, types, flags = head[at - 1 : at + 2]
    # A row of coded data has a letter in every cell. A row with no flags was dropped as empty.
    flagged = all(map(_ORANGE_FLAGS.fullmatch, flags)) and {len(cell) for cell in flags} != {1}
    if not flagged:
        if grid.delimiter != "\t" or grid.lines[at + 1] - grid.lines[at] != 2 or at > 1:
            return False
        flags = ("",) * len(names)
    for index, (kind, flag) in enumerate(zip(types, flags, strict=True)):
        letters = {word[0] for word in flag.split() if "=" not in word}
        if kind in ("d", "discrete") or " " in kind:
            grid.categorical.add(index)
        if "c" in letters:
            grid.targets.append(index)
        elif letters or kind in ("s", "string", "text"):
            grid.aside[index] = f"the file marks it as {flag or 'text'}"
    for row in range(at + 1 + flagged):
        grid.drop_first("above the table" if row < at - 1 else None)
    grid.name_columns(names)
    grid.notes.append("Read as Orange's table, with three rows of header.")
    return True
