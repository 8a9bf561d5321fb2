"""Summaries and comparisons as compact tables like the papers', with footnotes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from conjugant.statistics.answers import Answer, check_choice
from conjugant.statistics.labels import (
    MISSING,
    field_text,
    label,
    number_text,
    p_text,
    rate_text,
    value_text,
    words,
)
from conjugant.statistics.sentences import effect_text
from conjugant.statistics.table import COSTS

_Cell: TypeAlias = Callable[[Answer], str]


@dataclass(frozen=True)
class TextTable:
    """Plain, unescaped text. `right` marks the columns of figures, which align right."""

    header: list[str]
    right: list[bool]
    rows: list[list[str]]
    notes: list[str]


def summary_table(answer: Answer, cost: str = "epochs", wide: bool = False) -> TextTable:
    """A summary's main figures. `wide` adds those that 80 columns have no room for."""
    check_choice("cost", cost, COSTS)
    items = answer["items"]
    timed = any(item["solved"] is not None for item in items)
    cells: dict[str, _Cell] = {
        "solved" if timed else "runs": _count,
        cost: lambda item: _mean_and_sd(item, cost),
        "median": lambda item: _median(item, cost),
    }
    if wide:
        cells["ERT"] = lambda item: number_text(item["ert"])
    if wide or not timed:
        cells["error"] = lambda item: number_text(item["error_mean"])
    cells["correct"] = lambda item: rate_text(item["correct_rate_mean"])
    if wide:
        cells["validation"] = lambda item: rate_text(item["validation_correct_rate_mean"])
    cells["test"] = lambda item: rate_text(item["test_correct_rate_mean"])
    cells["k-NN"] = lambda item: rate_text(item["baseline_correct_rate_mean"])
    table = _table(items, answer["group_by"], cells)
    table.notes.extend(_summary_notes(answer, cost, table))
    return table


def comparison_table(answer: Answer) -> TextTable:
    """One row a cell, then the overall figure. The first note is the plain sentence."""
    kind, items = answer["kind"], answer["items"]

    def interval(item: Answer) -> str:
        if item["low"] is None or item["high"] is None:
            return MISSING
        return f"{effect_text(item['low'], kind)} to {effect_text(item['high'], kind)}"

    def estimate(item: Answer) -> str:
        if item["estimate"] is None:
            return MISSING
        capped = item["a_capped"] or item["b_capped"]
        return effect_text(item["estimate"], kind) + ("†" if capped else "")

    cells: dict[str, _Cell] = {
        "A/B" if kind == "ratio" else "A−B": estimate,
        "95%": interval,
        "W/T/L": lambda item: f"{item['wins']}/{item['ties']}/{item['losses']}",
        "p": lambda item: MISSING if item["p"] is None else p_text(item["p_adjusted"]),
        "ahead": lambda item: {"a": "A", "b": "B"}.get(item["verdict"], "?"),
    }
    several = len(items) > 1
    table = _table([*items, answer["overall"]] if several else items, answer["group_by"], cells)
    if several:
        table.rows[-1][0] = "overall"
    unit = "the ratio of geometric means" if kind == "ratio" else "in percentage points"
    table.notes.append(answer["sentence"])
    table.notes.append(
        f"A is {answer['a']} and B is {answer['b']}; {words(answer['metric'])}, {unit}."
        " W/T/L: A's wins, ties and losses. A cell's p is Holm-adjusted; ? is inconclusive."
    )
    if answer["overall"]["a_capped"] or answer["overall"]["b_capped"]:
        table.notes.append("† Some runs did not solve, and count as the budget that both had.")
    if answer["unpaired"]:
        table.notes.append(f"Finished runs left out for want of a pair: {answer['unpaired']}.")
    return table


def _table(items: Sequence[Answer], fields: Sequence[str], cells: Mapping[str, _Cell]) -> TextTable:
    """Parameters share their component's column, and a column with no figure is dropped."""
    settings = _setting_columns(fields)
    header = list(map(field_text, settings))
    texts = [[_setting(item, name, settings[name]) for item in items] for name in settings]
    for name, cell in cells.items():
        figures = [cell(item) for item in items]
        if set(figures) != {MISSING}:
            header.append(name)
            texts.append(figures)
    right = [position >= len(settings) for position in range(len(header))]
    return TextTable(header, right, [list(row) for row in zip(*texts, strict=True)], [])


def _setting_columns(fields: Sequence[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for field in fields:
        owner = field.rpartition(".")[0]
        if owner in columns:
            columns[owner].append(field)
        else:
            columns[field] = []
    return columns


def _setting(item: Answer, name: str, parameters: list[str]) -> str:
    value = item.get(name)
    details = label({field.rpartition(".")[2]: item.get(field) for field in parameters})
    return f"{'' if value is None else value_text(value)} {details}".strip()


def _count(item: Answer) -> str:
    count = item["runs"] if item["solved"] is None else f"{item['solved']}/{item['runs']}"
    return f"{count}{'*' if item['partial'] else ''}"


def _mean_and_sd(item: Answer, cost: str) -> str:
    mean, sd = item[f"{cost}_mean"], item[f"{cost}_sd"]
    if mean is None:
        return MISSING
    digits = 1 if mean < 10 else 0
    text = f"{mean:.{digits}f}" + ("" if sd is None else f" ± {sd:.{digits}f}")
    return text + ("†" if item["solved"] not in (None, item["runs"]) else "")


def _median(item: Answer, cost: str) -> str:
    if item["solved"] is None or not item["runs"]:
        return MISSING
    if (median := item[f"{cost}_median"]) is not None:
        return number_text(median)
    above = item[f"{cost}_median_above"]
    return "never" if above is None else f"> {above:.0f}"


def _summary_notes(answer: Answer, cost: str, table: TextTable) -> list[str]:
    items, notes = answer["items"], []
    if "median" in table.header:
        notes.append(
            f"{cost}: mean ± s.d. to solve. The median counts every run; with > or never,"
            " no more than half solved."
        )
    if any(item["solved"] and item["solved"] < item["runs"] for item in items):
        notes.append("† Over the solved runs only.")
    if any(item["solved"] is None for item in items):
        notes.append(f"Where runs do not stop on solving, {cost} are time spent, over all runs.")
    if "ERT" in table.header:
        notes.append("ERT: expected evaluations to a solution, restarting after each failure.")
    if answer["pooled"]:
        notes.append(f"Rows pool runs that differ in {', '.join(answer['pooled'])}.")
    if answer["partial"]:
        totals = {s: sum(item[s] for item in items) for s in ("pending", "failed", "cancelled")}
        missing = ", ".join(f"{count} {status}" for status, count in totals.items() if count)
        notes.append(f"* Partial: runs without a result are left out ({missing}).")
    return notes
