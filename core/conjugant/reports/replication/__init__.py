"""The published experiments as ordinary sweeps, and the report on them."""

from pathlib import Path
from typing import Any

SPECS = Path(__file__).with_name("specs")


def experiment_spec(name: str) -> dict[str, Any]:
    """One of the spec files in `SPECS`."""
    from conjugant.spec.reading import read_spec_file

    return read_spec_file(SPECS / f"{name}.yaml")
