"""Summaries and comparisons as compact tables like the papers', with footnotes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from conjugant.reports.text_table import BEST, TextTable
from conjugant.results.answers import Comparison, Row, Summary
from conjugant.results.metrics import COSTS, METRICS
from conjugant.statistics.better import COMPARABLE
from conjugant.statistics.labels import (
    FAILURES,
    MISSING,
    field_text,
    label,
    listing,
    metric_value_text,
    number_text,
    p_text,
    sweeps_text,
    value_text,
)
from conjugant.statistics.sentences import effect_text, metric_text
from conjugant.statistics.standings import method_fields, series_fields
from conjugant.statistics.strict import check_choice

_Cell: TypeAlias = Callable[[Row], str]


def summary_table(answer: Summary, cost: str = "evaluations", wide: bool = False) -> TextTable:
    """A summary's main numbers. `wide` adds those that 80 columns have no room for.

    The best of each problem is marked at the number that decides, which is always shown.
    """
    check_choice("cost", cost, COSTS)
    items = answer["items"]
    winning = _winning(items)
    deciding = {item[role] for item in items for role in ("chosen_by", "judged_by")} | winning
    cells: dict[str, _Cell] = {}
    if untimed := any(item["solved"] is None for item in items):
        cells["runs"] = lambda item: f"{item['runs']}{'*' * item['partial']}"
    cells["solved"] = lambda item: _solved(item, marked=not untimed)
    cells |= {outcome: partial(_count, outcome) for outcome in FAILURES}
    cells[cost] = partial(_marked, cost, _mean_and_sd)
    cells["median"] = lambda item: _median(item, cost)
    if "evaluations" in winning:
        cells["evaluations"] = partial(_marked, "evaluations", _mean_and_sd)
    of_splits = {name: metric for name, metric in METRICS.items() if metric.split}
    means = {metric.heading: partial(_marked, name, _mean) for name, metric in of_splits.items()}
    main = [m.heading for name, m in of_splits.items() if m.prominent or name in deciding]
    cells |= {heading: means[heading] for heading in main}
    cells["tuned"] = lambda item: item["tuned"] or MISSING
    if wide:
        cells |= {"ERT": lambda item: number_text(item["ert"])} | means
    minor = ["ERT", *(m.heading for name, m in of_splits.items() if name not in deciding)]
    table = keyed_table(items, answer["group_by"], cells, in_words=("tuned",))
    table.notes.extend(_summary_notes(answer, cost, table))
    return replace(table, minor=minor)


def comparison_table(answer: Comparison) -> TextTable:
    """One row a cell, then one for each pooled test. The first note is the plain sentence."""
    items, at_best, pooled = answer["items"], answer["at_best"], answer["by_metric"]
    rows: list[Row] = [*items, *at_best * (len(at_best) > 1)]
    rows += map(dict, pooled * (len(items) > 1))

    def interval(item: Row) -> str:
        if item["low"] is None or item["high"] is None:
            return MISSING
        return f"{effect_text(item['low'], item)} to {effect_text(item['high'], item)}"

    def estimate(item: Row) -> str:
        if item["estimate"] is None:
            return MISSING
        times = "×" * (item["kind"] == "ratio" and len(kinds) > 1)
        return effect_text(item["estimate"], item) + times + "†" * _is_capped(item)

    def of_both(outcome: str, item: Row) -> str:
        counts = item[f"a_{outcome}"], item[f"b_{outcome}"]
        return "{}/{}".format(*counts) if any(counts) else MISSING

    metrics, kinds = ({row[name] for row in rows} for name in ("metric", "kind"))
    cells: dict[str, _Cell] = {}
    if len(metrics) > 1:
        cells["by"] = lambda item: COMPARABLE[item["metric"]].heading
    cells |= {
        "A to B" if len(kinds) > 1 else "A/B" if "ratio" in kinds else "A−B": estimate,
        "95%": interval,
        "p": lambda item: MISSING if item["p"] is None else p_text(item["p_adjusted"]),
        "ahead": lambda item: {"a": "A", "b": "B"}.get(item["verdict"], "?"),
        "W/T/L": lambda item: f"{item['wins']}/{item['ties']}/{item['losses']}",
        **{outcome: partial(of_both, outcome) for outcome in FAILURES},
    }
    table = keyed_table(rows, answer["group_by"], cells)
    for item, texts in zip(rows[len(items) :], table.rows[len(items) :], strict=True):
        if "where" in item:
            texts[0] = "overall" if len(pooled) == 1 else item["where"]
        if at_best:
            last = table.numeric.index(True) - 1
            texts[last] = f"{texts[last]} at best".strip()

    units = {"ratio": "a ratio is of geometric means", "difference": "rates differ in points"}
    shown = listing(sorted(map(metric_text, metrics)))
    table.notes.append(answer["sentence"])
    table.notes.append(
        f"A is {answer['a']} and B is {answer['b']}, by {shown};"
        f" {', and '.join(text for kind, text in units.items() if kind in kinds)}."
        " W/T/L: A's wins, ties and losses. p is Holm-adjusted; ? is inconclusive."
    )
    if set(FAILURES) & set(table.header):
        table.notes.append("Runs that diverged or stalled are counted as A's/B's.")
    if any(map(_is_capped, rows)):
        horizons = [item["horizon"] for item in items if _is_capped(item)] or [0]
        span = " to ".join(dict.fromkeys(f"{h:,.0f}" for h in (min(horizons), max(horizons))))
        table.notes.append(
            f"† Some runs did not solve, and count as the budget that both had: {span}."
        )
    if answer["unpaired"]:
        table.notes.append(f"Finished runs left out for want of a pair: {answer['unpaired']}.")
    return table


def _is_capped(test: Row) -> bool:
    return bool(test["a_capped"] or test["b_capped"])


def keyed_table(
    items: Sequence[Row],
    fields: Sequence[str],
    cells: Mapping[str, _Cell],
    in_words: Sequence[str] = (),
) -> TextTable:
    """Parameters share their component's column, and a column with no figure is dropped."""
    settings = _setting_columns(fields)
    header = list(map(field_text, settings))
    texts = [[_setting(item, name, settings[name]) for item in items] for name in settings]
    for name, cell in cells.items():
        figures = [cell(item) for item in items]
        if set(figures) != {MISSING}:
            header.append(name)
            texts.append(figures)
    numeric = [at >= len(settings) and name not in in_words for at, name in enumerate(header)]
    return TextTable(header, numeric, [list(row) for row in zip(*texts, strict=True)], [])


def _setting_columns(fields: Sequence[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for field in fields:
        owner = field.rpartition(".")[0]
        if owner in columns:
            columns[owner].append(field)
        else:
            columns[field] = []
    return columns


def _setting(item: Row, name: str, parameters: list[str]) -> str:
    value = item.get(name)
    details = label({field.rpartition(".")[2]: item.get(field) for field in parameters})
    return f"{'' if value is None else value_text(value)} {details}".strip()


def _solved(item: Row, marked: bool) -> str:
    if item["solved"] is None:
        return MISSING
    return f"{item['solved']}/{item['runs']}{'*' * (marked and item['partial'])}"


def _count(outcome: str, item: Row) -> str:
    return str(item[outcome] or MISSING)


def _marked(name: str, text: Callable[[Row, str], str], item: Row) -> str:
    return BEST * (item.get("best_by") == name) + text(item, name)


def _mean(item: Row, name: str) -> str:
    doubt = "‡" * (name == "test_correct_rate" and item["beats_trivial"] is False)
    return metric_value_text(METRICS[name], item[f"{name}_mean"]) + doubt


def _mean_and_sd(item: Row, cost: str) -> str:
    mean, sd = item[f"{cost}_mean"], item[f"{cost}_sd"]
    if mean is None:
        return MISSING
    digits = 1 if mean < 10 else 0
    text = f"{mean:.{digits}f}" + ("" if sd is None else f" ± {sd:.{digits}f}")
    return text + ("†" if item["solved"] not in (None, item["runs"]) else "")


def _median(item: Row, cost: str) -> str:
    if item["solved"] is None or not item["runs"]:
        return MISSING
    if (median := item[f"{cost}_median"]) is not None:
        return number_text(median)
    above = item[f"{cost}_median_above"]
    return "never" if above is None else f"> {above:.0f}"


def _winning(items: Sequence[Row]) -> set[str]:
    return {name for item in items if (name := item.get("best_by"))}


def _best_note(fields: Sequence[str], metrics: set[str]) -> str:
    varied = series_fields(fields)
    problem = listing([field for field in fields if field not in varied])
    how = "; unsolved runs count as the budget" * ("evaluations" in metrics)
    is_ratio = any(COMPARABLE[name].compared_as == "ratio" for name in metrics)
    return (
        f"{BEST} The best {listing(method_fields(fields))}{f' for each {problem}' * bool(problem)},"
        f" by {listing(sorted(map(metric_text, metrics)))}{f' (geometric mean{how})' * is_ratio}."
        " That is no test; a comparison makes one."
    )


def _summary_notes(answer: Summary, cost: str, table: TextTable) -> list[str]:
    items, notes = answer["items"], []
    if "median" in table.header:
        notes.append(
            f"{cost}: mean ± s.d. to solve. The median also counts unsolved runs, and is"
            ' ">" or "never" unless over half solved.'
        )
    if winning := _winning(items):
        notes.append(_best_note(answer["group_by"], winning))
    if any(item["solved"] and item["solved"] < item["runs"] for item in items):
        notes.append("† Over the solved runs only.")
    if any(item["solved"] is None for item in items):
        notes.append(f"Where runs do not stop on solving, {cost} are time spent, over all runs.")
    if "ERT" in table.header:
        notes.append("ERT: expected evaluations to a solution, restarting after each failure.")
    if any(item["beats_trivial"] is False for item in items):
        notes.append("‡ Not shown to beat the trivial rate: always guessing the commonest class.")
    if len(answer["sweeps"]) > 1:
        notes.append(f"From {sweeps_text(answer['sweeps'])}.")
    if answer["pooled"]:
        notes.append(f"Rows pool runs that differ in {', '.join(answer['pooled'])}.")
    if answer["partial"]:
        totals = {s: sum(item[s] for item in items) for s in ("pending", "failed", "cancelled")}
        missing = ", ".join(f"{count} {status}" for status, count in totals.items() if count)
        notes.append(f"* Partial: runs without a result are left out ({missing}).")
    return notes
