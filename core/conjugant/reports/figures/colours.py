"""Colours that colour-blind readers can tell apart, and that stay with a name."""

import re
from zlib import crc32

# Okabe and Ito's palette for optimizers, and Tol's muted one for losses and other names.
_FIXED = {
    "scg": "#0072b2",
    "quickprop": "#d55e00",
    "gradient_descent": "#555555",
    "rprop": "#009e73",
    "adam": "#cc79a7",
    "lbfgs": "#e69f00",
    "adamw": "#aa4499",
    "lion": "#999933",
    "muon": "#56b4e9",
    "levenberg_marquardt": "#882255",
    "least_squares": "#332288",
    "exponential": "#cc6677",
    "min_variance": "#117733",
    "makram_ebeid": "#999933",
    "yu_simmons": "#56b4e9",
    "cross_entropy": "#882255",
}
_OTHERS = ("#332288", "#44aa99", "#999933", "#882255", "#56b4e9", "#aa4499", "#117733", "#000000")
# Viridis without its palest end, for values in order.
_RAMP = ("#440154", "#46307e", "#3a548c", "#2c728e", "#21908d", "#27ad81", "#5cc863", "#aadc32")

GREY = "#777777"


def colour_of(name: str) -> str:
    """The colour of a name's first word, so that "quickprop epsilon=2" is quickprop's."""
    word = re.split(r"[ ,]", name.lower(), maxsplit=1)[0]
    return _FIXED.get(word) or _OTHERS[crc32(word.encode()) % len(_OTHERS)]


def ramp(position: int, count: int) -> str:
    """The colour of one of `count` ordered values."""
    return _RAMP[position * (len(_RAMP) - 1) // max(count - 1, 1)]
