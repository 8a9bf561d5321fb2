"""What to write in place of a value that was typed as other tools take it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from conjugant.errors import InvalidInput

_WHOLE = r"\s*([0-9]{1,18})\s*"
_SPAN = re.compile(rf"{_WHOLE}(?:[-–—:]|\.\.\.?|…|to){_WHOLE}")
_RANGE = re.compile(rf"(?:list\()?(?:range|np\.arange)\((?:{_WHOLE},)?{_WHOLE}(?:,{_WHOLE})?\)\)?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([,' ][0-9]{3})+")


@contextmanager
def advising(value: object, field: str) -> Iterator[None]:
    """If the value is refused, and its form shows what was meant, say how to write that."""
    try:
        yield
    except InvalidInput:
        if remedy := _remedy(value, field.rpartition(".")[2]):
            raise InvalidInput(f"{value!r:.60} is not one value; write {remedy}", field) from None
        raise


def thousands(text: str) -> str:
    """What to write for digits in groups, which may be one number or a list."""
    groups = re.findall("[0-9]+", text)
    several = f", or [{', '.join(groups)}] for {len(groups)} values"
    return "".join(groups) + ("" if any(each[0] == "0" for each in groups) else several)


def _remedy(value: object, key: str) -> str | None:
    if not isinstance(value, str | list):
        return None
    text = str(value).strip()
    if key == "hidden" and re.fullmatch(
        r"[(\[][0-9]+([,;] ?[0-9]+)*,?[)\]]|[0-9]+([-×*][0-9]+)+", text
    ):
        layers = re.findall("[0-9]+", text)
        return f"{'x'.join(layers)} for one network's layers, or [{', '.join(layers)}] for several"
    if isinstance(value, list):
        return None
    if _THOUSANDS.fullmatch(text):
        return thousands(text)
    if span := _SPAN.fullmatch(text):
        return _spelt_out(range(int(span[1]), int(span[2]) + 1), key)
    if call := _RANGE.fullmatch(text):
        return _spelt_out(range(int(call[1] or 0), int(call[2]), int(call[3] or 1) or 1), key)
    items = [each for each in re.split(r"[\s,;]+", text.strip("()")) if each]
    is_list = re.search("[,;]", text) or all(re.fullmatch(r"[-+.0-9e]+", each) for each in items)
    return f"the list [{', '.join(items):.200}]" if is_list and len(items) > 1 else None


def _spelt_out(values: range, key: str) -> str | None:
    if not values:
        return None
    if key == "seeds" and values.step == 1:
        return (
            f"{{start: {values.start}, count: {len(values)}}}" if values.start else f"{len(values)}"
        )
    shown = [*values[:2], "…", values[-1]] if len(values) > 20 else values
    return f"the list [{', '.join(map(str, shown))}]"
