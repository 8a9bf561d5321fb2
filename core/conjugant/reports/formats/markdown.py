"""Tables in Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator

from conjugant.reports.text_table import TextTable, one_line


def markdown(table: TextTable) -> Iterator[str]:
    """A pipe table, with its winners in bold."""
    yield _row(map(_text, table.header))
    yield "|" + "".join("---:|" if flag else "---|" for flag in table.numeric) + "\n"
    for row in table.rows:
        yield _row(
            f"**{_text(cell)}**" if table.is_best(at, cell) else _text(cell)
            for at, cell in enumerate(row)
        )
    yield from (f"\n{_text(note)}\n" for note in table.notes)


def _text(text: str) -> str:
    # An underscore inside a word is not emphasis, and names are full of them.
    special = r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])"
    return re.sub(special, r"\\\g<0>", one_line(text))


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |\n"
