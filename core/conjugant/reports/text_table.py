"""A table for people to read, before it is set for a terminal, a page or a paper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

BEST = "★"


@dataclass(frozen=True)
class TextTable:
    """Plain, unescaped text. `numeric` marks the columns of numbers, which align right."""

    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    notes: list[str]
    """One that begins with a heading and a colon is about that column."""
    minor: Sequence[str] = ()
    """The headings of the columns that a narrow page can do without."""

    def is_best(self, column: int, text: str) -> bool:
        """Whether a cell is marked as a winner, and so is set in bold."""
        return self.numeric[column] and text.startswith(BEST)

    def without_minor(self) -> "TextTable":
        kept = [at for at, name in enumerate(self.header) if name not in self.minor]
        return TextTable(
            [self.header[at] for at in kept],
            [self.numeric[at] for at in kept],
            [[row[at] for at in kept] for row in self.rows],
            [note for note in self.notes if note.partition(":")[0] not in self.minor],
        )

    def parts(self, widths: Sequence[float], gap: float, room: float) -> list[list[int]]:
        """The columns of as many tables as it takes to fit them all into `room`.

        Each begins with the first column and the text that follows it.
        """
        naming = list(range(next((at for at in range(1, len(widths)) if self.numeric[at]), 1)))
        parts = [naming.copy()]
        for at in range(len(naming), len(widths)):
            taken = sum(widths[column] + gap for column in parts[-1])
            if len(parts[-1]) > len(naming) and taken + widths[at] > room:
                parts.append(naming.copy())
            parts[-1].append(at)
        return parts


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]+", " ", text)
