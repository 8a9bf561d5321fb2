"""Nested answers as flat rows, for data frames and files."""

from conjugant.results.answers import Ranking, Row, Tuning


def ranking_rows(answer: Ranking) -> list[Row]:
    """One for each method on each problem."""
    return [
        {key: value for key, value in row.items() if key != "entries"} | entry
        for row in answer["table"]
        for entry in row["entries"]
    ]


def trial_rows(answer: Tuning) -> list[Row]:
    """One for each trial."""
    rows = []
    for item in answer["items"]:
        search = {field: item[field] for field in (*answer["group_by"], "metric")}
        first_won = item["trials"].index(item["winner"]) if item["winner"] else None
        for at, trial in enumerate(item["trials"]):
            won = at == first_won
            outcome = {"score": trial["score"], "diverged": trial["diverged"], "won": won}
            rows.append(
                search | trial["values"] | outcome | {"at_edge": won and bool(item["at_edge"])}
            )
    return rows
