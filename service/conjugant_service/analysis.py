"""Answering questions from stored runs, for the API and the dashboard alike."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from conjugant import statistics
from conjugant.errors import InvalidInput
from conjugant.results.answers import Comparison, Curves, Profiles, Ranking, Row, Summary, Tuning
from conjugant.results.questions import (
    AskComparison,
    AskCurves,
    AskProfiles,
    AskRanking,
    AskSummary,
    AskTuning,
)
from conjugant.statistics import standings
from conjugant.statistics.table import Settings
from conjugant.statistics.versions import VERSION_FIELDS
from conjugant_service.storage import runs
from conjugant_service.storage.database import Database
from conjugant_service.storage.filters import Filters

TRIALS = ("stage", "tuning")


class Analysis:
    """The runs that match some filters, read once for any number of questions."""

    def __init__(
        self,
        table: statistics.RunTable,
        database: Database,
        versions: Mapping[str, str] | None = None,
    ) -> None:
        self.table, self.database, self.versions = table, database, versions
        self._load = partial(runs.load_curves, database)

    @classmethod
    def of(cls, database: Database, filters: Filters) -> "Analysis":
        return cls(runs.table(database, filters), database)

    @classmethod
    def for_verdict(cls, database: Database, filters: Filters) -> "Analysis":
        """A filter on one component's version must not take away that component's rivals."""
        keys = [key for key, _ in filters]
        versions = {
            key: text for key, text in filters if key in VERSION_FIELDS and keys.count(key) == 1
        }
        table = runs.table(database, [each for each in filters if each[0] not in versions])
        return cls(table, database, versions)

    def within(self, groups: Sequence[Row], fields: Sequence[str]) -> "Analysis":
        """Only the runs of these groups, so that no others' curves are read."""
        wanted = {tuple(group[field] for field in fields) for group in groups}
        kept = np.array([tuple(map(each.get, fields)) in wanted for each in self.table.configs])
        return Analysis(self.table.select(kept[self.table.config_index]), self.database)

    def summary(self, question: AskSummary) -> Summary:
        return standings.with_best(statistics.summarize(self.table, question.group_by), self.table)

    def compare(self, question: AskComparison) -> Comparison:
        sides = _side(question.a, "a"), _side(question.b, "b")
        return statistics.compare(self.table, *sides, question.metric, self.versions)

    def curves(self, question: AskCurves) -> Curves:
        answer = statistics.mean_curves(self.table, self._load, **question.model_dump())
        return {**answer, "items": list(standings.with_places(answer, self.table))}

    def lazy_curves(self, question: AskCurves) -> Mapping[str, Any]:
        answer = statistics.lazy_curves(self.table, self._load, **question.model_dump())
        return answer | {"items": standings.with_places(answer, self.table)}

    def profiles(self, question: AskProfiles) -> Profiles:
        answer = statistics.profiles(self.table, load=self._load, **question.model_dump())
        return {**answer, "items": list(standings.with_places(answer, self.table))}

    def rank(self, question: AskRanking) -> Ranking:
        return statistics.rank(self.table, question.over, question.metric, self.versions)

    def tuning(self, _question: AskTuning) -> Tuning:
        """Of runs that were read with the filter `TRIALS`."""
        return statistics.describe_tuning(self.table)

    def leaders(self, over: list[str]) -> list[tuple[Settings, float]]:
        return standings.leaders(self.table, over)


def _side(words: list[str], field: str) -> dict[str, Any]:
    pairs = [word.partition("=") for word in words]
    if not pairs or not all(equals for _, equals, _ in pairs):
        raise InvalidInput("expected field=value, such as optimizer=scg", field)
    return {name: value for name, _, value in pairs}
