"""The standard suite of problems, as the spec of an ordinary tuned sweep."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from conjugant.spec.reading import read_spec_file


def suite_spec(takes_batches: Mapping[str, bool]) -> dict[str, Any]:
    """For the named optimizers. Those that take batches also have the mini-batch part."""
    spec = read_spec_file(Path(__file__).with_suffix(".yaml"))
    spec["optimizer"] = list(takes_batches)
    batched = {"optimizer": [name for name, takes in takes_batches.items() if takes]}
    spec["include"] = [
        grid | batched if "batch_size" in grid else grid
        for grid in spec["include"]
        if batched["optimizer"] or "batch_size" not in grid
    ]
    return spec
