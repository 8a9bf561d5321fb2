"""What can be asked about runs: the options that the API, the client and the pages share."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field


def _split_commas(texts: list[str]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",") if part.strip()]


Words = Annotated[list[str], AfterValidator(_split_commas)]
Points = Annotated[int | None, Field(ge=2, description="Thin each line to so many points.")]
Cost = Literal["epochs", "evaluations", "seconds"]
Scale = Literal["log", "linear"]
PlotKind = Literal[
    "curves",
    "profiles",
    "summary",
    "heat_map",
    "comparison",
    "ranks",
    "performance",
    "sensitivity",
    "trials",
]


class Question(BaseModel):
    """Every other parameter of a request is a filter."""


class AskGrouped(Question):
    group_by: Words | None = Field(
        default=None, description="Fields to group by. By default, all that vary except the seed."
    )


class AskSummary(AskGrouped):
    pass


class AskComparison(Question):
    a: Words = Field(description="One side, such as `optimizer=scg`.")
    b: Words = Field(description="The other, such as `optimizer=quickprop,optimizer.epsilon=2`.")
    metric: str | None = Field(
        default=None,
        description="A cost, a rate, an error, or `solved`. By default each cell has its own.",
    )


class AskCurves(AskGrouped):
    metric: str = Field(default="error", description="A column of the curves.")
    x: Literal["epoch", "evaluations", "seconds"] = "epoch"
    center: Literal["mean", "median"] = "mean"
    points: Points = None
    max_runs: int | None = Field(
        default=None, ge=1, le=10**9, description="Use each group's lowest seeds."
    )


class AskProfiles(AskGrouped):
    cost: Cost = "evaluations"
    target: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Count a run as solved when its correct rate first gets here.",
    )
    points: Points = None


class AskRanking(Question):
    over: Words = Field(
        default=["optimizer"], description="The fields that make a method. The rest make a problem."
    )
    metric: str | None = Field(default=None, description="By default each problem has its own.")


class AskTuning(Question):
    pass


QUESTIONS = (AskSummary, AskComparison, AskCurves, AskProfiles, AskRanking, AskTuning)
