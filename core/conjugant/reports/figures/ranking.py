"""The figures of a ranking."""

from dataclasses import replace

from conjugant.reports.figures.facets import Style, key_of, styles_of
from conjugant.reports.figures.model import Axis, Figure, Panel, Series
from conjugant.reports.figures.parts import SHARES, styled_series, told_apart
from conjugant.results.answers import Ranking
from conjugant.text import counted

NO_RANKING = "No problem has results of every method."


def critical_difference_figure(answer: Ranking) -> Figure:
    """Each method at its mean rank, under bars that join those which no test tells apart."""
    items, stretches = answer["items"] if answer["problems"] else [], answer["not_told_apart"]
    rank_of, styles = {item["method"]: item["mean_rank"] for item in items}, _styles(answer)
    series = []
    for row, (name, rank) in enumerate(rank_of.items(), len(stretches)):
        top = min((at for at, names in enumerate(stretches) if name in names), default=row)
        colour = styles[name].colour
        series += [
            Series(f"{name} ", [rank, rank], [top, row], line="dot", colour=colour),
            Series(
                name,
                [rank],
                [row],
                line=None,
                marker="circle",
                colour=colour,
                remarks=[f"{rank:.2f}"],
            ),
        ]
    for row, names in enumerate(stretches):
        ranks = [rank_of[name] for name in names]
        joined = Series(
            "not told apart", ranks, [row] * len(names), marker="square", colour="#000000"
        )
        series.append(joined)
    note = (
        f"Mean ranks on {counted(answer['problems'], 'problem')}. A bar joins methods of which no"
        " two differ by Wilcoxon's test with Holm's adjustment."
    )
    x = Axis(
        "mean rank (1 is best)",
        ticks=range(1, len(items) + 1) if len(items) <= 20 else (),
        reference=1,
    )
    y = Axis("", categories=[*["not told apart"] * len(stretches), *rank_of])
    notes = [note if items else NO_RANKING]
    return Figure("Critical-difference diagram", x, y, [Panel("", series)], notes, legend=False)


def performance_figure(answer: Ranking) -> Figure:
    """Dolan and Moré's performance profiles."""
    styles, profiles = _styles(answer), answer["profiles"]
    widest = 1.1 * max((factor for each in profiles for factor in each["factor"]), default=1)
    series = []
    for each in profiles:
        shares = [0, *each["share"]]
        line = styled_series(
            styles[each["method"]], [1, *each["factor"], widest], [*shares, shares[-1]], (), ()
        )
        series.append(replace(line, steps=True))
    note = (
        "The share of problems on which a method is within a factor of the best: in evaluations to"
        " solve, in error, or in the share of patterns that it gets wrong. Higher is better."
    )
    x, y = Axis("factor of the best", log=True), Axis("problems", percent=True, limits=SHARES)
    notes = [note if series else NO_RANKING]
    return told_apart(Figure("Performance profiles", x, y, [Panel("", series)], notes))


def _styles(answer: Ranking) -> dict[str, Style]:
    # In the order of their names, so that a method's dashes do not change with its rank.
    items = sorted(answer["items"], key=lambda item: item["method"])
    styles = styles_of([key_of(item, answer["over"]) for item in items], answer["over"], {})
    return {style.name: style for style in styles.values()}
