"""The columns of a list of runs, the same on the page and the command line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from conjugant.results.answers import Row
from conjugant.results.metrics import METRICS, Metric
from conjugant.spec.config import flatten
from conjugant.statistics.groups import group_settings
from conjugant.statistics.labels import PRIMARY, label, metric_value_text, value_text

MOST_SETTING_COLUMNS = 4  # more settings than this share one column
_HEADINGS = {"dimension": "dim", "finished_at": "finished (UTC)"}


@dataclass(frozen=True)
class RunColumn:
    """One column of a list of runs, as plain text."""

    field: str | None
    """What `order_by` calls it; None for the column that holds several settings."""
    heading: str
    is_number: bool
    texts: list[str]
    """One for each run."""


def run_columns(runs: Sequence[Row], order: str | None, wide: bool = False) -> list[RunColumn]:
    """The id, the settings that tell these runs apart, their main metrics, and what sorts them.

    Args:
        runs: As the API lists them.
        order: The list's `order_by`.
        wide: Whether there is room for more than 80 characters.
    """
    sorted_by = (order or "id").removeprefix("-")
    configs = [flatten(run["config"]) for run in runs]
    rows: list[Row] = [
        config | run | {"outcome": run["outcome"] or run["status"]}
        for config, run in zip(configs, runs, strict=True)
    ]
    telling = group_settings(configs).fields
    primary = [f for f in PRIMARY if wide or f != "dataset" or f in (*telling, sorted_by)]
    settings = [field for field in telling if field not in PRIMARY]
    merged = [f for f in settings if f != sorted_by] if len(settings) > MOST_SETTING_COLUMNS else []
    before = ["id", *primary, *(field for field in settings if field not in merged)]
    after = ["seed", "outcome", *_main_metrics(runs, sorted_by, wide)]
    if sorted_by not in (*before, *after):
        (after if sorted_by == "finished_at" else before).append(sorted_by)

    uses = Counter(field.rpartition(".")[2] for field in (*before, *after))

    def column(field: str) -> RunColumn:
        values = [row.get(field) for row in rows]
        if metric := METRICS.get(field):
            return RunColumn(
                field, metric.heading, True, [metric_value_text(metric, v) for v in values]
            )
        short = field.rpartition(".")[2]
        heading = _HEADINGS.get(field, short if uses[short] == 1 else field)
        texts = ["" if value is None else value_text(value) for value in values]
        if field == "finished_at":
            texts = [text[:19].replace("T", " ") for text in texts]
        return RunColumn(field, heading, not any(isinstance(v, str) for v in values), texts)

    others = [label({field: row.get(field) for field in merged}) for row in rows]
    shared = [RunColumn(None, "settings", False, others)] if merged else []
    return [*map(column, before), *shared, *map(column, after)]


def _main_metrics(runs: Sequence[Row], sorted_by: str, wide: bool) -> list[str]:
    has_rates = any(run["correct_rate"] is not None for run in runs)

    def is_main(metric: Metric) -> bool:
        if metric.split and not metric.is_rate:
            return not has_rates or not metric.is_held_out
        return metric.prominent or metric.name == "epochs" or (wide and metric.indexed)

    return [
        name
        for name, metric in METRICS.items()
        if name == sorted_by or (is_main(metric) and any(run[name] is not None for run in runs))
    ]
