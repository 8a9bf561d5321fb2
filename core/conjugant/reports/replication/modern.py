"""The published grid with today's optimizers: does SCG still win?"""

from dataclasses import replace

from conjugant.reports.document import Table, table
from conjugant.reports.figures import critical_difference_figure, profiles_figure, summary_figure
from conjugant.reports.formats import ranking_table
from conjugant.reports.replication.findings import Estimate, Experiment
from conjugant.reports.replication.lab import Lab


def run(lab: Lab) -> Experiment:
    spec = lab.reported("modern")
    [sweep] = lab.run(spec)
    by_method = {"group_by": "optimizer,loss"}
    solved = {
        (item["loss"], item["optimizer"]): f"{item['solved']}/{item['runs']}"
        for item in sweep.ask("summary", **by_method)["items"]
    }
    rows, sentences = [], []
    for loss in dict.fromkeys(loss for loss, _ in solved):
        rows.append([loss, "scg", solved[loss, "scg"], "", ""])
        outcomes: dict[str, list[str]] = {"b": [], "a": [], "inconclusive": []}
        for rival in spec["optimizer"][1:]:
            sides = {"a": f"optimizer={rival}", "b": "optimizer=scg"}
            overall = sweep.ask("compare", loss=loss, metric="evaluations", **sides)["overall"]
            ahead = {"a": rival, "b": "scg"}.get(overall["verdict"], "?")
            rows.append(
                ["", rival, solved[loss, rival], Estimate.of(overall, "estimate").text(2), ahead]
            )
            outcomes[overall["verdict"]].append(rival)
        verbs = ("beats", "loses to", "cannot be told from")
        parts = [
            f"{verb} {', '.join(names)}"
            for verb, names in zip(verbs, outcomes.values(), strict=True)
            if names
        ]
        sentences.append(f"On {loss} SCG solves {solved[loss, 'scg']}. It {'; it '.join(parts)}.")
    note = (
        "Cost: the ratio of geometric mean evaluations, paired by seed and dimension, with a 95% "
        "interval. An unsolved run counts as the budget that both sides had. The 15 comparisons "
        "are not adjusted for each other."
    )
    ranking = sweep.ask("rank")
    costs = summary_figure(sweep.ask("summary"), "ert", "dimension")
    shares = profiles_figure(sweep.ask("profiles", points=300, **by_method))
    return Experiment(
        "Does SCG still win?",
        f"The first experiment's grid with {spec['seeds']} seeds a cell, counted in passes over "
        "the data, line searches included. "
        f"Every optimizer is the best of {spec['tune']['trials']} trials on each problem, on other "
        "seeds.",
        "It shares the first experiment's reconstructed data and network.",
        [
            table(
                "Against SCG",
                ["loss", "optimizer", "solved", "cost over SCG's", "ahead"],
                rows,
                note,
                labels=2,
            ),
            Table("Ranks over all dimensions and losses", ranking_table(ranking)),
        ],
        {
            "modern-ranks": critical_difference_figure(ranking),
            "modern-profiles": replace(shares, title="Share of runs solved, over all dimensions"),
            "modern-cost": replace(costs, title="Expected evaluations to a solution"),
        },
        answer=" ".join(sentences),
    )
