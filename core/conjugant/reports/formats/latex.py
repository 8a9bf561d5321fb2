"""Tables in LaTeX that need no package and fit a page of `article`. Users' text stays text.

Text wraps first. Then minor columns go, and those that still do not fit form a table below.
"""

import math
import re
from collections.abc import Iterator, Sequence

from conjugant.reports.text_table import TextTable, one_line

# In points, for `article` at 10 pt, which has the narrowest text.
TEXT_WIDTH, COLUMN_GAP = 345, 7
LEAST_WRAPPED = 88  # text wraps to no less than this, unless its columns leave no room for numbers
MOST_LINES = 48  # of one tabular, which cannot break across pages

_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    # After a row's \\ these would be read as its options.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "−": "$-$",
        "†": r"$^\dagger$",
        "‡": r"$^\ddagger$",
        "²": "$^2$",
        "×": r"$\times$",
        "★": r"$\star$",
        "☆": r"$\circ$",
        "–": "--",
    }
)
# Upper bounds on the widths of Computer Modern's characters at 8 pt.
_WIDTHS = {
    character: width
    for characters, width in {
        "il.,:;'![]": 2.4,
        " fj": 2.9,
        "rst()_": 3.4,
        "cez": 3.8,
        "0123456789ago/*?–★☆†‡²": 4.3,
        "bdhknpquvxy": 4.8,
        "w=+-−±×<>": 6.7,
        "m%": 7.1,
    }.items()
    for character in characters
}
_WIDEST, _BOLDER = 8.8, 1.16
_PIECES = re.compile(r"[^ _=]*[ _=]|[^ _=]+")  # after each, a line may break


def latex(table: TextTable) -> Iterator[str]:
    """One tabular if that fits, with its winners in bold, and then its notes."""
    widths, parts = _laid_out(table)
    if len(parts) > 1:
        widths, parts = _laid_out(table := table.without_minor())
    yield f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{{COLUMN_GAP / 2:g}pt}}\n"
    for columns in parts:
        alignment = "".join("r" if table.numeric[at] else "l" for at in columns) or "l"
        header = _row(table, table.header, columns, widths)
        for rows in _pages(table, columns, widths):
            yield f"\\noindent\\begin{{tabular}}{{@{{}}{alignment}@{{}}}}\n"
            yield f"\\hline\n{header}\\hline\n"
            yield from (_row(table, row, columns, widths) for row in rows)
            yield "\\hline\n\\end{tabular}\\par\\medskip\n"
    yield from (f"{{\\raggedright {_escaped(note, TEXT_WIDTH)}\\par}}\n" for note in table.notes)
    yield "\\medskip}\n"


def _laid_out(table: TextTable) -> tuple[list[float], list[list[int]]]:
    """Each column's width, and the columns of each tabular. Nothing wraps more than it must."""
    columns = range(len(table.header))
    cells = [
        max((_cell_width(table, at, row[at]) for row in table.rows), default=0) for at in columns
    ]
    whole = [max(cells[at], _width(table.header[at])) for at in columns]
    # A heading may wrap to the width of its numbers, and so may words after a number.
    tight = [min(max(cells[at], _longest_piece(table.header[at])), LEAST_WRAPPED) for at in columns]
    naming = next((at for at in columns if table.numeric[at]), len(columns))
    room_for_names = (TEXT_WIDTH - LEAST_WRAPPED) / max(naming, 1) - COLUMN_GAP

    def wrapped_to(most: float) -> list[float]:
        return [tight[at] if table.numeric[at] else min(whole[at], most) for at in columns]

    def parts(widths: list[float]) -> list[list[int]]:
        return table.parts(widths, COLUMN_GAP, TEXT_WIDTH)

    def fits(widths: list[float]) -> bool:
        needs = (sum(widths[at] + COLUMN_GAP for at in own) - COLUMN_GAP for own in parts(widths))
        return len(parts(widths)) <= fewest and max(needs) <= TEXT_WIDTH

    tightest = wrapped_to(min(LEAST_WRAPPED, room_for_names))
    fewest = len(parts(tightest))
    looser = [whole, *map(wrapped_to, range(TEXT_WIDTH, LEAST_WRAPPED, -4))]
    widths = next(filter(fits, looser), tightest)
    return widths, parts(widths)


def _pages(table: TextTable, columns: list[int], widths: list[float]) -> Iterator[list[list[str]]]:
    rows: list[list[str]] = []
    lines = 0
    for row in table.rows:
        # A wrapped line may be only half full.
        shares = (_cell_width(table, at, row[at]) / (widths[at] or 1) for at in columns)
        height = max((1 if share <= 1 else math.ceil(2 * share - 1) for share in shares), default=1)
        if rows and lines + height > MOST_LINES:
            yield rows
            rows, lines = [], 0
        rows.append(row)
        lines += height
    yield rows


def _row(table: TextTable, row: Sequence[str], columns: list[int], widths: list[float]) -> str:
    def cell(at: int) -> str:
        text = _escaped(row[at], widths[at] / _boldness(table, at, row[at]))
        if table.is_best(at, row[at]):
            text = f"\\textbf{{{text}}}"
        if _cell_width(table, at, row[at]) <= widths[at]:
            return text
        side, line = "left" if table.numeric[at] else "right", "b" if row is table.header else "t"
        return f"\\parbox[{line}]{{{widths[at]:.1f}pt}}{{\\ragged{side}\\strut {text}\\strut}}"

    return " & ".join(map(cell, columns)) + " \\\\\n"


def _escaped(text: str, room: float) -> str:
    """With leave to break inside any word that is wider than `room`."""
    words = re.sub(r"(?<![^ =(★☆])-(?=\d)", "−", one_line(text)).split(" ")
    pieces = ((piece.translate(_ESCAPES) for piece in _pieces(word, room)) for word in words)
    return " ".join(map(r"\allowbreak{}".join, pieces))


def _pieces(word: str, room: float) -> list[str]:
    if _width(word) <= room + 1e-6:
        return [word]
    pieces = _PIECES.findall(word)
    return [each for piece in pieces for each in (piece if _width(piece) > room else [piece])]


def _width(text: str) -> float:
    return sum(_WIDTHS.get(character, _WIDEST) for character in text)


def _cell_width(table: TextTable, column: int, text: str) -> float:
    return _width(text) * _boldness(table, column, text)


def _boldness(table: TextTable, column: int, text: str) -> float:
    return _BOLDER if table.is_best(column, text) else 1


def _longest_piece(text: str) -> float:
    return max((_width(piece.strip()) for piece in _PIECES.findall(text)), default=0)
