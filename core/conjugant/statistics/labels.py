"""The order and wording of settings and numbers, the same in sentences, tables and figures."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from conjugant.arrays import Scalar
from conjugant.results.metrics import Metric

PRIMARY = ("dataset", "dimension", "optimizer", "loss")
MAIN_FAMILIES = ("dataset", "optimizer", "loss")
MISSING = "–"
FAILURES = ("diverged", "stalled")  # outcomes that a mean or a median would hide


def field_order(fields: Iterable[str]) -> list[str]:
    """The primary fields, then each family's parameters, then the rest as they came."""

    def rank(field: str) -> int:
        if field in PRIMARY:
            return PRIMARY.index(field)
        family = field.partition(".")[0]
        return len(PRIMARY) + (
            MAIN_FAMILIES.index(family) if family in MAIN_FAMILIES else len(MAIN_FAMILIES)
        )

    return sorted(fields, key=rank)


def value_order(value: Scalar) -> tuple[Any, ...]:
    """A sort key: missing values, then numbers, then text in which 10 follows 9."""
    if value is None:
        return (0,)
    if not isinstance(value, str):
        return (1, value)
    parts = re.split(r"([0-9]{1,18})", value)
    return (2, [int(part) if position % 2 else part for position, part in enumerate(parts)], value)


def value_text(value: Scalar) -> str:
    """A setting's value as a spec would spell it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def field_text(field: str) -> str:
    """A field's heading: "B epsilon" for a comparison's `b.optimizer.epsilon`, else itself."""
    side, _, own = field.partition(".")
    return f"{side.upper()} {own.rpartition('.')[2]}" if own and side in ("a", "b") else field


def label(settings: Mapping[str, Scalar]) -> str:
    """A short name such as "dimension=8, quickprop epsilon=2"."""
    parts: dict[str, str] = {}
    for field, value in settings.items():
        if value is None:
            continue
        family, _, parameter = field.partition(".")
        if field in MAIN_FAMILIES:
            parts[field] = value_text(value)
        elif family in MAIN_FAMILIES and family in parts:
            parts[family] += f" {parameter}={value_text(value)}"
        else:
            parts[field] = f"{field_text(field)}={value_text(value)}"
    return ", ".join(parts.values())


def number_text(value: float | None) -> str:
    """About three significant digits, but whole numbers in full up to ten million."""
    if value is None:
        return MISSING
    return f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def rate_text(rate: float | None) -> str:
    """100% is kept for every pattern right."""
    if rate is None:
        return MISSING
    return "100%" if rate == 1 else f"{min(100 * rate, 99.9):.1f}%"


def metric_value_text(metric: Metric, value: float | None) -> str:
    if metric.is_rate:
        return rate_text(value)
    return f"{value:,}" if isinstance(value, int) else number_text(value)


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.2g}"


def words(name: str) -> str:
    return name.replace("_", " ")


def listing(names: Sequence[str], most: int = 10) -> str:
    """Such as "a, b and c", or "a, b and 7 more"."""
    shown = [*names[:most], *[f"{len(names) - most:,} more"] * (len(names) > most)]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def sweeps_text(ids: Sequence[int]) -> str:
    return f"sweep{'s' * (len(ids) > 1)} {listing(list(map(str, ids)))}"


def distinct(items: Iterable[Mapping[str, Any]], field: str) -> list[Scalar]:
    """The field's values in order, without the missing one."""
    return sorted({item[field] for item in items} - {None}, key=value_order)


def failures_text(group: Mapping[str, Any]) -> str:
    """Such as "9 diverged, 1 stalled", or nothing."""
    return ", ".join(f"{group[name]:,} {name}" for name in FAILURES if group.get(name))


def values_text(values: Mapping[str, Scalar]) -> str:
    """Such as "learning_rate=0.01 alpha=2": without the family, where that is clear."""
    short = [field.rpartition(".")[2] for field in values]
    names = short if len(set(short)) == len(short) else values
    return " ".join(
        f"{name}={value_text(v)}" for name, v in zip(names, values.values(), strict=True)
    )


def side_text(settings: Mapping[str, Scalar]) -> str:
    """As a comparison takes a side, without the parameters that belong to other components."""
    given = {key: value for key, value in settings.items() if value is not None or "." not in key}
    return ",".join(f"{field}={value_text(value)}" for field, value in given.items())
