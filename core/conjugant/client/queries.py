"""Questions about runs, asked of the whole history by a client or of one sweep by its handle."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

from conjugant.client.connection import Connection
from conjugant.client.rows import ranking_rows, trial_rows
from conjugant.results import answers
from conjugant.results.answers import Row
from conjugant.results.questions import Cost

if TYPE_CHECKING:
    from pandas import DataFrame

Side = str | Mapping[str, Any]
Fields = str | Sequence[str] | None


@dataclass(frozen=True)
class Comparison:
    """What `compare` gives. Printing it shows the verdict.

    Attributes:
        sentence: The verdict in words.
        overall: The paired test over all cells: its `verdict`, `estimate`, `low`, `high` and `p`.
        cells: A data frame with the same for each cell.

    Example:
        >>> comparison = sweep.compare("optimizer=scg", "optimizer=quickprop")
        >>> comparison.cells.dimension.tolist()
        [4, 5]
    """

    sentence: str
    overall: answers.PairedTest
    cells: "DataFrame"

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class Ranking:
    """What `rank` gives. Printing it shows the verdict.

    Attributes:
        sentence: The verdict in words.
        p: That of Friedman's test.
        methods: A data frame of the methods with their `mean_rank`, the best first.
        pairs: One with the test of each pair.
        table: One with a row for each method on each problem.

    Example:
        >>> sorted(sweep.rank().methods.optimizer)
        ['quickprop', 'scg']
    """

    sentence: str
    p: float | None
    methods: "DataFrame"
    pairs: "DataFrame"
    table: "DataFrame"

    def __str__(self) -> str:
        return self.sentence


def frame(
    rows: Sequence[Mapping[str, Any]], answer: Mapping[str, Any] | None = None
) -> "DataFrame":
    import pandas

    table = pandas.DataFrame(rows)
    # Beside a missing value these would turn into floats, and lose the digits of a large seed.
    if "data_seed" in table:
        table["data_seed"] = pandas.array([row.get("data_seed") for row in rows], "Int64")
    table.attrs = {key: value for key, value in (answer or {}).items() if key != "items"}
    return table


class Queries:
    """The questions that a `Client` puts to the whole history, and a `Sweep` to its own runs.

    Filters are keywords: `optimizer="scg"`, `dimension=[8, 12]`, `epochs__lt=100`. Pass a name with
    a dot as `**{"optimizer.epsilon__gte": 2}`. A data frame's `attrs` hold the rest of the answer.

    Example:
        >>> len(sweep.runs(optimizer="scg", seed__lt=2))
        4
    """

    _connection: Connection

    def _scope(self) -> dict[str, Any]:
        return {}

    @overload
    def ask(self, question: Literal["summary"], **parameters: Any) -> answers.Summary: ...
    @overload
    def ask(self, question: Literal["compare"], **parameters: Any) -> answers.Comparison: ...
    @overload
    def ask(self, question: Literal["curves"], **parameters: Any) -> answers.Curves: ...
    @overload
    def ask(self, question: Literal["profiles"], **parameters: Any) -> answers.Profiles: ...
    @overload
    def ask(self, question: Literal["rank"], **parameters: Any) -> answers.Ranking: ...
    @overload
    def ask(self, question: Literal["tuning"], **parameters: Any) -> answers.Tuning: ...
    def ask(self, question: str, **parameters: Any) -> Any:
        """The REST API's own answer, as dicts and lists.

        Args:
            question: `summary`, `compare`, `rank`, `tuning`, `curves` or `profiles`.
            **parameters: Those of that route, which are the options and filters of the method
                of the same name.

        Example:
            >>> sweep.ask("summary")["group_by"]
            ['dimension', 'optimizer']
        """
        return self._connection.json("GET", f"/{question}", parameters | self._scope())

    def iter_runs(
        self, limit: int | None = None, *, order_by: str | None = None, **filters: Any
    ) -> Iterator[Row]:
        """Runs as dicts, fetched page by page.

        Args:
            limit: The most to return. By default all.
            order_by: A field, with `-` before it for falling order.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> [each["seed"] for each in sweep.iter_runs(optimizer="scg", dimension=4)]
            [0, 1, 2, 3, 4]
        """
        query = filters | self._scope() | {"order_by": order_by}
        return self._connection.pages("/runs", query, limit)

    def runs(
        self, limit: int | None = None, *, order_by: str | None = None, **filters: Any
    ) -> "DataFrame":
        """A data frame with one row a run, and a column for every setting and metric.

        Args:
            limit: The most to return. By default all.
            order_by: A field, with `-` before it for falling order.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> quickest = sweep.runs(3, order_by="epochs", optimizer="scg")
        """
        from conjugant.spec.config import flatten

        found = self.iter_runs(limit, order_by=order_by, **filters)
        return frame([run | flatten(run.pop("config")) for run in found])

    def summary(self, *, group_by: Fields = None, **filters: Any) -> "DataFrame":
        """A data frame with one row a group: its counts, and means with their intervals.

        Args:
            group_by: The fields that make a group. By default, all that vary but the seed.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> sweep.summary(group_by="optimizer").runs.tolist()
            [10, 10]
        """
        answer = self.ask("summary", group_by=group_by, **filters)
        return frame(answer["items"], answer)

    def compare(self, a: Side, b: Side, *, metric: str | None = None, **filters: Any) -> Comparison:
        """Test A against B on paired seeds, and return a `Comparison`.

        Args:
            a: One side, as `"optimizer=scg"` or as a mapping.
            b: The other.
            metric: A cost, a rate, an error, or `solved`. By default each cell has its own.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> verdict = sweep.compare("optimizer=scg", {"optimizer": "quickprop"}).sentence
        """
        answer = self.ask("compare", a=written_side(a), b=written_side(b), metric=metric, **filters)
        return Comparison(answer["sentence"], answer["overall"], frame(answer["items"], answer))

    def rank(self, over: Fields = None, metric: str | None = None, **filters: Any) -> Ranking:
        """Rank methods over problems, and return a `Ranking`.

        Args:
            over: The fields that make a method, by default `optimizer`. The rest make a problem.
            metric: What they are ranked by. By default each problem has its own.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> best = sweep.rank().methods.optimizer[0]
        """
        answer = self.ask("rank", over=over, metric=metric, **filters)
        methods, pairs = frame(answer["items"], answer), frame(answer["pairs"])
        return Ranking(answer["sentence"], answer["p"], methods, pairs, frame(ranking_rows(answer)))

    def tuning(self, **filters: Any) -> "DataFrame":
        """A data frame with one row a trial: its values, its `score`, and whether it `won`.

        Args:
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> tuned = client.submit({"dimension": 4, "optimizer": "adam", "tune": 4}).wait()
            >>> tuned.tuning().won.tolist().count(True)
            1
        """
        answer = self.ask("tuning", **filters)
        return frame(trial_rows(answer), answer)

    def curves(
        self,
        *,
        metric: str = "error",
        x: Literal["epoch", "evaluations", "seconds"] = "epoch",
        center: Literal["mean", "median"] = "mean",
        points: int | None = None,
        max_runs: int | None = None,
        group_by: Fields = None,
        **filters: Any,
    ) -> "DataFrame":
        """A data frame of each group's learning curve: `x`, `y`, and the band `low` to `high`.

        Args:
            metric: A column of the curves, such as `correct_rate` or `validation_error`.
            x: What it is drawn against: `epoch`, `evaluations` or `seconds`.
            center: `mean` or `median` over the group's runs.
            points: Thin each curve to so many. By default it is whole.
            max_runs: Use only so many of each group's runs, those with the lowest seeds.
            group_by: The fields that make a group. By default, all that vary but the seed.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> curves = sweep.curves(metric="correct_rate", x="evaluations", dimension=4)
        """
        options = {"metric": metric, "x": x, "center": center, "points": points}
        return _points(
            self.ask("curves", max_runs=max_runs, group_by=group_by, **options, **filters)
        )

    def profiles(
        self,
        *,
        cost: Cost = "evaluations",
        target: float | None = None,
        points: int | None = None,
        group_by: Fields = None,
        **filters: Any,
    ) -> "DataFrame":
        """A data frame of the share `y` of each group's runs that had solved at the cost `x`.

        Args:
            cost: `evaluations`, `epochs` or `seconds`.
            target: Count a run as solved when its correct rate first gets here.
            points: Thin each profile to so many steps.
            group_by: The fields that make a group. By default, all that vary but the seed.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> profiles = sweep.profiles(cost="epochs", target=0.9)
        """
        options = {"cost": cost, "target": target, "points": points, "group_by": group_by}
        return _points(self.ask("profiles", **options, **filters))


def written_side(side: Side) -> str:
    return side if isinstance(side, str) else ",".join(f"{k}={v}" for k, v in side.items())


def _points(answer: answers.Curves | answers.Profiles) -> "DataFrame":
    table = frame(answer["items"], answer)
    lists = [name for name in ("x", "y", "low", "high", "training") if name in table]
    if not lists:
        return table
    return table.explode(lists, ignore_index=True).astype(dict.fromkeys(lists, float))
