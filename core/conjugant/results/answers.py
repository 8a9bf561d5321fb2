"""The answers to `questions`, as strict JSON. `docs/statistics.md` defines their numbers.

A row begins with its group's settings, under their own names. So to a type checker it is a plain
mapping, and its declared fields serve OpenAPI and validation.
"""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import GetPydanticSchema
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from conjugant.results.metrics import COSTS, METRICS

Row: TypeAlias = dict[str, Any]
Value: TypeAlias = bool | int | float | str | None
Number: TypeAlias = float | None
Verdict: TypeAlias = Literal["a", "b", "inconclusive", "mixed"]


def _row(name: str, base: Any = None, **fields: Any) -> GetPydanticSchema:
    declare: Any = TypedDict
    declared = declare(name, getattr(base, "__annotations__", {}) | fields, extra_items=Value)
    return GetPydanticSchema(lambda _, handler: handler(declared))


def _with_intervals(*names: str) -> dict[str, Any]:
    return {name + end: Number for name in names for end in ("", "_low", "_high")}


class _GroupCounts(TypedDict):
    runs: int
    diverged: int
    stalled: int
    partial: bool
    place: int | None  # among the groups, from 0, by what they are chosen by


SummaryRow: TypeAlias = Annotated[
    Row,
    _row(
        "SummaryRow",
        _GroupCounts,
        **dict.fromkeys(("stopped", "budget", "pending", "failed", "cancelled"), int),
        solved=int | None,
        mean_over=Literal["solved runs", "all runs"],
        chosen_by=str | None,
        judged_by=str | None,
        best_by=str | None,  # if it is the best of its problem, the metric that says so
        beats_trivial=bool | None,
        tuned=str | None,
        **_with_intervals("solved_rate", "ert", *(f"{cost}_median" for cost in COSTS)),
        **_with_intervals(*(f"{name}_mean" for name, each in METRICS.items() if each.averaged)),
        **{f"{cost}_{end}": Number for cost in COSTS for end in ("sd", "median_above")},
    ),
]
_LINE = dict.fromkeys(("x", "y", "low", "high"), list[Number])
CurveRow: TypeAlias = Annotated[
    Row, _row("CurveRow", _GroupCounts, runs_available=int, training=list[int], **_LINE)
]
ProfileRow: TypeAlias = Annotated[
    Row, _row("ProfileRow", _GroupCounts, solved=int, censored=int, **_LINE)
]


class Answer(TypedDict):
    group_by: list[str]
    fixed: dict[str, Value]  # the primary settings that all its runs share
    sweeps: list[int]
    partial: bool


class GroupedAnswer(Answer):
    pooled: list[str]  # settings that differ within a group


class Summary(GroupedAnswer):
    items: list[SummaryRow]


class Curves(GroupedAnswer):
    items: list[CurveRow]
    metric: str
    x: str
    center: str
    band: str
    points: int | None
    max_runs: int | None


class Profiles(GroupedAnswer):
    items: list[ProfileRow]
    cost: str
    target: float | None
    points: int | None
    left_out: int


Grouped: TypeAlias = Summary | Curves | Profiles


class PairedTest(TypedDict):
    """A against B on some pairs of runs. Wins and losses are A's."""

    metric: str | None
    kind: Literal["ratio", "difference"] | None
    measure: Literal["time to solve", "time spent", "rate", "error", "score", "mixed"] | None
    a_mean: Number
    b_mean: Number
    estimate: Number
    low: Number
    high: Number
    p: Number
    p_adjusted: Number
    verdict: Verdict
    seeds: int
    pairs: int
    wins: int
    ties: int
    losses: int
    a_capped: int
    b_capped: int
    a_diverged: int
    b_diverged: int
    a_stalled: int
    b_stalled: int


CellRow: TypeAlias = Annotated[
    Row,
    _row(
        "CellRow",
        PairedTest,
        horizon=Number,
        none_solved=bool,
        a_beats_trivial=bool | None,
        b_beats_trivial=bool | None,
    ),
]


class PooledTest(PairedTest):
    where: str  # the problems that this metric judges, in words


class LeftOut(TypedDict):
    """Runs of one version that a verdict does not rest on."""

    field: str  # such as `optimizer.version`
    name: str | None  # of the component, unless the field is the engine's `numerics`
    version: Value
    runs: int
    sweeps: list[int]


class AcrossProblems(TypedDict):
    """Wilcoxon's signed-rank test, with the problem as the unit. Wins and losses are A's."""

    wins: int
    ties: int
    losses: int
    p: float
    p_adjusted: float
    verdict: Verdict


class Comparison(Answer):
    items: list[CellRow]  # each setting of A against each of B
    at_best: list[CellRow]  # each problem, where a side has several settings
    by_metric: list[PooledTest]
    overall: PairedTest  # with no estimate, where there are several metrics
    across_problems: AcrossProblems
    a: str
    b: str
    chosen: dict[Literal["a", "b"], str]  # for a side with several settings, the one taken most
    metric: str | None
    kind: Literal["ratio", "difference"] | None
    measure: str | None
    diverged: list[int]
    unpaired: int
    left_out: list[LeftOut]
    held_out: Literal["resplit", "one split"] | None  # how seeds share a table's rows
    tuned: bool  # whether some runs are a tuning's winners
    # A over B in evaluations and in seconds, if the clock favours the other side than the count.
    costs_disagree: dict[Literal["evaluations", "seconds"], float] | None
    headline: str
    sentence: str


class RankedPair(AcrossProblems):
    a: str  # the one with the better mean rank
    b: str


class Entry(TypedDict):
    """One method on one problem."""

    method: str
    value: Number  # the mean of the problem's metric; a geometric one for a ratio
    rank: Number
    standing: Literal["best", "not told from the best", "behind", "missing"]
    setting: str | None  # that was tuned, or that was chosen most often
    unsolved: int
    diverged: int
    stalled: int


MethodRow: TypeAlias = Annotated[
    Row, _row("MethodRow", method=str, mean_rank=Number, best_on=int, missing_on=list[str])
]
ProblemRow: TypeAlias = Annotated[
    Row, _row("ProblemRow", problem=str, metric=str, seeds=int, ranked=bool, entries=list[Entry])
]


class PerformanceProfile(TypedDict):
    """Dolan and Moré's: the share of problems on which a method is within a factor of the best."""

    method: str
    factor: list[float]
    share: list[float]


class Ranking(Answer):
    items: list[MethodRow]  # the best first
    over: list[str]
    problems: int  # that every method has, and that the ranks rest on
    statistic: Number
    p: Number  # Friedman's
    pairs: list[RankedPair]
    not_told_apart: list[list[str]]  # stretches of the order with no significant pair
    table: list[ProblemRow]
    profiles: list[PerformanceProfile]
    left_out: list[LeftOut]
    sentence: str


class Trial(TypedDict):
    values: dict[str, float]
    score: Number  # the mean of the search's metric on the tuning seeds
    diverged: int


SearchRow: TypeAlias = Annotated[
    Row,
    _row(
        "SearchRow",
        metric=str,
        ranges=dict[str, dict[Literal["log", "uniform"], list[float]]],
        winner=Trial | None,
        at_edge=list[str],
        trials=list[Trial],
        budgets=list[int],
        expected_best=list[Number],
    ),
]


class Tuning(Answer):
    items: list[SearchRow]  # one for each method on each problem
