"""What the figures of a summary share: the metric to show, its notes, and axes of settings."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress

from conjugant.arrays import Scalar
from conjugant.errors import unknown
from conjugant.reports.figures.model import Axis
from conjugant.reports.figures.parts import (
    MAX_CATEGORIES,
    metric_axis,
)
from conjugant.results.answers import Row, Summary
from conjugant.results.metrics import COSTS, METRICS
from conjugant.statistics.labels import (
    rate_text,
    value_order,
    value_text,
)

WIDE = 30  # the ratio of an axis's ends that calls for a log scale


def default_metric(answer: Summary) -> str:
    """What most groups are judged by; but the share solved, where most have no median cost."""
    items = answer["items"]
    judged = Counter(item["judged_by"] for item in items if item["judged_by"])
    timed = [item for item in items if item["solved"] is not None and item["runs"]]
    if any(item["solved"] for item in timed) and 2 * len(timed) >= judged.total():
        medians = sum(item["evaluations_median"] is not None for item in timed)
        return "evaluations_median" if 3 * medians >= len(timed) else "solved_rate"
    [(name, _)] = judged.most_common(1) or [("evaluations", 0)]
    return f"{name}_{'median' if METRICS[name].is_cost else 'mean'}"


def own_metrics(answer: Summary, panels: list[list[Row]]) -> list[str]:
    """For each panel. Those in which runs solve all show the same, so that they can be compared."""
    own = [default_metric({**answer, "items": items}) for items in panels]
    of_solving = [name in ("evaluations_median", "solved_rate") for name in own]
    joint = default_metric({**answer, "items": list(chain(*compress(panels, of_solving)))})
    return [joint if solves else name for name, solves in zip(own, of_solving, strict=True)]


def value_axis(items: Sequence[Row], metric: str, log: bool | None) -> Axis:
    """Costs are on a log scale, and so are errors that span magnitudes."""
    if log is None:
        declared = METRICS.get(metric.rpartition("_")[0])
        values = [v for item in items if isinstance(v := item.get(metric), float) and v > 0] or [1]
        is_error = declared is not None and declared.compared_as == "ratio"
        log = metric.startswith((*COSTS, "ert")) or (is_error and max(values) > WIDE * min(values))
    return metric_axis(metric, log)


def metric_notes(answer: Summary, items: Sequence[Row], metric: str) -> list[str]:
    """Check a summary's metric, and say what a reader could mistake about it in these groups."""
    notes = []
    in_words = {
        *answer["group_by"],
        "mean_over",
        "partial",
        "chosen_by",
        "judged_by",
        "best_by",
        "beats_trivial",
        "tuned",
    }
    known = set(items[0]) - in_words if items else {metric}
    if metric not in known:
        raise unknown("metric", metric, known, "metric")
    if metric in ("epochs_mean", "epochs_sd", "evaluations_mean", "evaluations_sd"):
        if any(item["solved"] not in (None, item["runs"]) for item in items):
            notes.append("Over the solved runs only; some runs did not solve.")
        if any(item["solved"] is None for item in items):
            notes.append("Where runs do not stop on solving, this is time spent.")
    rates = [rate for item in items if (rate := item["trivial_correct_rate_mean"]) is not None]
    if metric == "test_correct_rate_mean" and rates:
        trivial = " to ".join(dict.fromkeys(map(rate_text, (min(rates), max(rates)))))
        level = sum(item["beats_trivial"] is False for item in items)
        doubt = f"; {level} of {len(items)} groups are not shown to beat that" if level else ""
        notes.append(f"Always guessing the commonest class gives {trivial}{doubt}.")
    if metric == "correct_rate_mean" and all(item["solved"] == 0 for item in items):
        notes.append("No run solved, so there is no cost to show.")
    if missing := sum(item[metric] is None for item in items):
        why = (
            "; a median needs more than half of the runs to solve"
            if metric.endswith("_median")
            else ""
        )
        notes.append(f"{missing} of {len(items)} groups have no value{why}.")
    return notes


def check_field(answer: Summary, field: str, argument: str) -> None:
    if answer["items"] and field not in answer["group_by"]:
        raise unknown("grouping field", field, answer["group_by"], argument)


def follows(items: Sequence[Row], field: str, others: Sequence[str]) -> bool:
    """Whether the other fields' values settle this one's."""
    keys = {(item.get(field), *map(item.get, others)) for item in items}
    return len(keys) == len({key[1:] for key in keys})


def values_of(items: Sequence[Row], field: str | None) -> list[Scalar]:
    return sorted({item.get(field or "") for item in items}, key=value_order)


def category_axis(
    field: str | None, values: list[Scalar], notes: list[str]
) -> tuple[Axis, dict[Scalar, float]]:
    shown = values[:MAX_CATEGORIES]
    if len(shown) < len(values):
        notes.append(f"Showing {len(shown)} of {len(values)} values of {field}.")
    names = [value_text(value) if field else "all runs" for value in shown]
    return Axis(field or "", categories=names), {value: at for at, value in enumerate(shown)}
