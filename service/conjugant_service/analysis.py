"""The questions that can be put to stored runs, shared by the API and the dashboard."""

from abc import abstractmethod
from functools import partial
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from conjugant import statistics
from conjugant.errors import InvalidInput
from conjugant.statistics import CurveLoader, RunTable
from conjugant.statistics.answers import Answer
from conjugant_service.storage import runs
from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import Filters


def _split_commas(texts: list[str]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",") if part.strip()]


Words = Annotated[list[str], AfterValidator(_split_commas)]
Points = Annotated[int | None, Field(ge=2, description="Thin each line to so many points.")]


class Question(BaseModel):
    def answer(self, database: Database, filters: Filters) -> Answer:
        return self.answer_from(runs.table(database, filters), partial(runs.load_curves, database))

    @abstractmethod
    def answer_from(self, table: RunTable, load: CurveLoader) -> Answer:
        """For runs that have been read already."""


class Grouped(BaseModel):
    group_by: Words | None = Field(
        None, description="Fields to group by. By default, all that vary except the seed."
    )


class Summary(Grouped, Question):
    def answer_from(self, table: RunTable, load: CurveLoader) -> Answer:
        return statistics.summarize(table, self.group_by)


class Comparison(Question):
    a: Words = Field(description="One side, such as `optimizer=scg`.")
    b: Words = Field(description="The other, such as `optimizer=quickprop,optimizer.epsilon=2`.")
    metric: str | None = Field(
        None,
        description="A cost, a correct rate, or `solved`. By default `evaluations` where runs stop "
        "on solving, and otherwise the test, validation or training rate.",
    )

    def answer_from(self, table: RunTable, load: CurveLoader) -> Answer:
        sides = _side(self.a, "a"), _side(self.b, "b")
        return statistics.compare(table, *sides, self.metric)


class Curves(Grouped, Question):
    metric: str = Field("error", description="A column of the curves.")
    x: Literal["epoch", "evaluations"] = "epoch"
    center: Literal["mean", "median"] = "mean"
    points: Points = None
    max_runs: int | None = Field(None, ge=1, le=10**9, description="Use each group's lowest seeds.")

    def answer_from(self, table: RunTable, load: CurveLoader) -> Answer:
        return statistics.mean_curves(table, load, **self.model_dump())


class Profiles(Grouped, Question):
    cost: Literal["epochs", "evaluations"] = "evaluations"
    target: float | None = Field(
        None, gt=0, le=1, description="Count a run as solved when its correct rate first gets here."
    )
    points: Points = None

    def answer_from(self, table: RunTable, load: CurveLoader) -> Answer:
        return statistics.profiles(table, load=load, **self.model_dump())


def _side(words: list[str], field: str) -> dict[str, str]:
    pairs = [word.partition("=") for word in words]
    if not pairs or not all(equals for _, equals, _ in pairs):
        raise InvalidInput("expected field=value, such as optimizer=scg", field)
    return {name: value for name, _, value in pairs}
