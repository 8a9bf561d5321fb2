"""Python's and NumPy's values as those of JSON."""

from collections.abc import Mapping
from typing import Any

from conjugant.errors import InvalidInput

LONGEST_RANGE = 100_000


def plain(value: Any, key: str = "spec") -> Any:
    """Ranges, tuples and arrays become lists, and NumPy's numbers Python's."""
    if isinstance(value, Mapping):
        return {name: plain(item, name) for name, item in value.items()}
    if isinstance(value, range):
        if key == "seeds" and value.step == 1:
            return {"start": value.start, "count": value.stop - value.start}
        if value[LONGEST_RANGE:]:
            raise InvalidInput(f"a range may have {LONGEST_RANGE:,} values", key)
    if isinstance(value, range | list | tuple | set):
        return [plain(item, key) for item in value]
    return plain(value.tolist(), key) if hasattr(value, "tolist") else value
