"""A ranking and its tuning as readable tables."""

from dataclasses import replace

from conjugant.reports.formats.readable import keyed_table
from conjugant.reports.text_table import BEST, TextTable
from conjugant.results.answers import Entry, Ranking, Row, Tuning
from conjugant.statistics.better import COMPARABLE
from conjugant.statistics.labels import (
    MISSING,
    failures_text,
    metric_value_text,
    p_text,
    values_text,
)

MARKS = {"best": BEST, "not told from the best": "☆"}


def ranking_table(answer: Ranking) -> TextTable:
    """One row a method. The first note is the plain sentence."""
    first = answer["items"][0]["method"]
    against_first = {pair["b"]: pair for pair in answer["pairs"] if pair["a"] == first}
    rows = []
    for item in answer["items"]:
        rank = MISSING if item["mean_rank"] is None else f"{item['mean_rank']:.2f}"
        versus = ["", ""]
        if pair := against_first.get(item["method"]):
            versus = [f"{pair['losses']}/{pair['ties']}/{pair['wins']}", p_text(pair["p_adjusted"])]
        leads = (
            item["mean_rank"] == answer["items"][0]["mean_rank"] != answer["items"][-1]["mean_rank"]
        )
        rows.append([item["method"], BEST * leads + rank, str(item["best_on"]), *versus])
    note = (
        f"W/T/L: its wins, ties and losses against {first}, in problems. p is Wilcoxon's over the"
        " problems, with Holm's adjustment over all pairs."
    )
    header = ["method", "mean rank", "best on", "W/T/L", "p"]
    return TextTable(header, [False, *[True] * 4], rows, [answer["sentence"], note])


def problems_table(answer: Ranking) -> TextTable:
    """One row a problem, and one column a method."""
    methods = [item["method"] for item in answer["items"]]
    rows = [
        [
            row["problem"],
            COMPARABLE[row["metric"]].heading,
            *(_entry(row, entry) for entry in row["entries"]),
        ]
        for row in answer["table"]
    ]
    notes = [
        "★ The best mean. ☆ Not told from it by the paired test on that problem's seeds. Costs and"
        " errors are geometric means."
    ]
    entries = [entry for row in answer["table"] for entry in row["entries"]]
    if any(entry["unsolved"] for entry in entries):
        notes.append("† Some runs did not solve; in a cost they count as the budget that all had.")
    return TextTable(
        ["problem", "by", *methods], [False, False, *[True] * len(methods)], rows, notes
    )


def settings_table(answer: Ranking) -> TextTable:
    """The values that were tuned or chosen, for each method that has any on each problem."""
    rows = [
        [row["problem"], entry["method"], entry["setting"]]
        for row in answer["table"]
        for entry in row["entries"]
        if entry["setting"]
    ]
    return TextTable(["problem", "method", "tuned or chosen"], [False] * 3, rows, [])


def _entry(problem: Row, entry: Entry) -> str:
    if entry["standing"] == "missing":
        return "missing"
    value = metric_value_text(COMPARABLE[problem["metric"]], entry["value"])
    failures = f" ({text})" if (text := failures_text(entry)) else ""
    return f"{MARKS.get(entry['standing'], '')}{value}{'†' * bool(entry['unsolved'])}{failures}"


def tuning_table(answer: Tuning) -> TextTable:
    """One row a search."""

    def score(item: Row) -> str:
        return metric_value_text(COMPARABLE[item["metric"]], (item["winner"] or {}).get("score"))

    items = answer["items"]
    table = keyed_table(
        items,
        answer["group_by"],
        {
            "trials": lambda item: str(len(item["trials"])),
            "by": lambda item: COMPARABLE[item["metric"]].heading,
            "score": score,
            "winner": lambda item: (
                values_text(item["winner"]["values"]) if item["winner"] else MISSING
            ),
            "at an edge": lambda item: ", ".join(item["at_edge"]) or MISSING,
        },
        in_words=("winner", "at an edge"),
    )
    table.notes.append("score: that of the tuning seeds, which flatters a winner.")
    if "at an edge" in table.header:
        table.notes.append("A winner at an edge of its range may do better with a wider one.")
    if answer["partial"]:
        table.notes.append("Partial: some trials have no result.")
    return replace(table, minor=("trials", "by", "score"))
