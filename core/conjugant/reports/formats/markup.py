"""Tables in Markdown and LaTeX, in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

_LATEX = str.maketrans(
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
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "×": r"$\times$",
        "★": r"$\star$",
        "☆": r"$\circ$",
        "–": "--",
    }
)


def markdown(
    header: Sequence[str],
    right: Sequence[bool],
    rows: Iterable[Sequence[str]],
    notes: Sequence[str],
) -> Iterator[str]:
    """A pipe table. `right` marks the columns that align right."""
    yield _markdown_row(header)
    yield "|" + "".join("---:|" if flag else "---|" for flag in right) + "\n"
    yield from map(_markdown_row, rows)
    yield from (f"\n{_markdown_text(note)}\n" for note in notes)


def latex(
    header: Sequence[str],
    right: Sequence[bool],
    rows: Iterable[Sequence[str]],
    notes: Sequence[str],
) -> Iterator[str]:
    """A tabular that needs no package."""
    alignment = "".join("r" if flag else "l" for flag in right) or "l"
    yield f"\\begin{{tabular}}{{{alignment}}}\n\\hline\n{_latex_row(header)}\\hline\n"
    yield from map(_latex_row, rows)
    yield "\\hline\n\\end{tabular}\n"
    yield from (f"\n{{\\footnotesize {_latex_text(note)}\\par}}\n" for note in notes)


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]+", " ", text)


def _markdown_text(text: str) -> str:
    # An underscore inside a word is not emphasis, and names are full of them.
    special = r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", _one_line(text))


def _markdown_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(map(_markdown_text, cells)) + " |\n"


def _latex_text(text: str) -> str:
    return _one_line(text).translate(_LATEX)


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(map(_latex_text, cells)) + " \\\\\n"
