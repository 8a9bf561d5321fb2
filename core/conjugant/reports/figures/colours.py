"""Colours that colour-blind readers can tell apart, and that stay with a name."""

import re
from collections.abc import Iterable
from zlib import crc32

import numpy as np

# Six of Okabe and Ito's colours and black. Each further one was taken as far as possible from those
# before it, in normal vision and in simulated protanopia and deuteranopia.
_OPTIMIZERS = {
    "scg": "#0072b2",
    "quickprop": "#d55e00",
    "rprop": "#009e73",
    "adam": "#cc79a7",
    "lbfgs": "#e69f00",
    "muon": "#56b4e9",
    "gradient_descent": "#000000",
    "adamw": "#4422aa",
    "levenberg_marquardt": "#660044",
    "lion": "#aaaa66",
}
_SPARE = ("#cc2244", "#444400", "#8888ee")
PALETTE = (*_OPTIMIZERS.values(), *_SPARE)
_LOSSES = (
    "least_squares",
    "exponential",
    "min_variance",
    "makram_ebeid",
    "cross_entropy",
    "yu_simmons",
)
_FIXED = _OPTIMIZERS | dict(zip(_LOSSES, PALETTE, strict=False))
# Plasma without its palest end. It grows lighter all the way, so its order survives in grey.
_RAMP = ("#0d0887", "#6a00a8", "#b12a90", "#e16462", "#fca636")

GREY = "#777777"


def first_word(name: str) -> str:
    return re.split(r"[ ,]", name.lower(), maxsplit=1)[0]


def colour_of(name: str) -> str:
    """The colour of a name's first word, so that "quickprop epsilon=2" is quickprop's."""
    word = first_word(name)
    return _FIXED.get(word) or _SPARE[crc32(word.encode()) % len(_SPARE)]


def colours_of(words: Iterable[str]) -> dict[str, str]:
    """Each word's own colour, or a free one if that is taken. Built-in names choose first."""
    colours: dict[str, str] = {}
    for word in sorted(set(words), key=lambda word: (word not in _FIXED, word)):
        free = (c for c in (colour_of(word), *_SPARE, *PALETTE) if c not in colours.values())
        colours[word] = next(free, colour_of(word))
    return colours


def ramp(position: int, count: int) -> str:
    """The colour of one of `count` ordered values."""
    return _between(_RAMP, position / max(count - 1, 1))


def shade(colour: str, position: int, count: int) -> str:
    """One of `count` shades of a colour, from dark to light."""
    return _between(("#000000", colour, "#ffffff"), 0.2 + 0.42 * position / max(count - 1, 1))


def _between(stops: tuple[str, ...], share: float) -> str:
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    at = np.linspace(0, 1, len(stops))
    return "#" + bytes(round(np.interp(share, at, each)) for each in channels).hex()
