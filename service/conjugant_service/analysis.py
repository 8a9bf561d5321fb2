"""The questions that can be put to stored runs, shared by the API and the dashboard."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from conjugant import statistics
from conjugant.errors import InvalidInput
from conjugant_service.storage import runs
from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import Filters

Answer = dict[str, Any]


def _split_commas(texts: list[str]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",") if part.strip()]


Words = Annotated[list[str], AfterValidator(_split_commas)]
Points = Annotated[int | None, Field(ge=2, description="Thin each line to so many points.")]


class Grouped(BaseModel):
    group_by: Words | None = Field(
        None, description="Fields to group by. By default, all that vary except the seed."
    )


class Summary(Grouped):
    def answer(self, database: Database, filters: Filters) -> Answer:
        return statistics.summarize(runs.table(database, filters), self.group_by)


class Comparison(BaseModel):
    a: Words = Field(description="One side, such as `optimizer=scg`.")
    b: Words = Field(description="The other, such as `optimizer=quickprop,optimizer.epsilon=2`.")
    metric: str = Field("evaluations", description="A cost, a correct rate, or `solved`.")

    def answer(self, database: Database, filters: Filters) -> Answer:
        sides = _side(self.a, "a"), _side(self.b, "b")
        return statistics.compare(runs.table(database, filters), *sides, self.metric)


class Curves(Grouped):
    metric: str = Field("error", description="A column of the curves.")
    x: Literal["epoch", "evaluations"] = "epoch"
    center: Literal["mean", "median"] = "mean"
    points: Points = None
    max_runs: int | None = Field(None, ge=1, le=10**9, description="Use each group's lowest seeds.")

    def answer(self, database: Database, filters: Filters) -> Answer:
        table, load = runs.table(database, filters), partial(runs.load_curves, database)
        return statistics.mean_curves(table, load, **self.model_dump())


class Profiles(Grouped):
    cost: Literal["epochs", "evaluations"] = "evaluations"
    target: float | None = Field(
        None, ge=0, le=1, description="Count a run as solved when its correct rate first gets here."
    )
    points: Points = None

    def answer(self, database: Database, filters: Filters) -> Answer:
        table, load = runs.table(database, filters), partial(runs.load_curves, database)
        return statistics.profiles(table, load=load, **self.model_dump())


def _side(words: list[str], field: str) -> dict[str, str]:
    pairs = [word.partition("=") for word in words]
    if not pairs or not all(equals for _, equals, _ in pairs):
        raise InvalidInput("expected field=value, such as optimizer=scg", field)
    return {name: value for name, _, value in pairs}
