"""Questions about runs, asked of the whole history by a client or of one sweep by its handle.

Filters are keywords: `optimizer="scg"`, `dimension=[8, 12]`, `epochs__lt=100`. Pass names with a
dot as `**{"optimizer.epsilon__gte": 2}`. A frame's `attrs` hold the rest of the API's answer.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from conjugant.client.connection import Connection
from conjugant.client.downloads import chunks_of, write_whole
from conjugant.client.rows import ranking_rows, trial_rows
from conjugant.errors import unknown
from conjugant.results import answers
from conjugant.results.answers import Row
from conjugant.results.questions import Scale

if TYPE_CHECKING:
    from pandas import DataFrame

Side = str | Mapping[str, Any]


@dataclass(frozen=True)
class Comparison:
    sentence: str
    overall: answers.PairedTest
    cells: "DataFrame"

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class Ranking:
    sentence: str
    p: float | None  # Friedman's
    methods: "DataFrame"  # the best first
    pairs: "DataFrame"
    table: "DataFrame"  # one row for each method on each problem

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
    _connection: Connection

    def _scope(self) -> dict[str, Any]:
        return {}

    @overload
    def ask(self, question: Literal["summary"], **query: Any) -> answers.Summary: ...
    @overload
    def ask(self, question: Literal["compare"], **query: Any) -> answers.Comparison: ...
    @overload
    def ask(self, question: Literal["curves"], **query: Any) -> answers.Curves: ...
    @overload
    def ask(self, question: Literal["profiles"], **query: Any) -> answers.Profiles: ...
    @overload
    def ask(self, question: Literal["rank"], **query: Any) -> answers.Ranking: ...
    @overload
    def ask(self, question: Literal["tuning"], **query: Any) -> answers.Tuning: ...
    def ask(self, question: str, **query: Any) -> Any:
        """The API's own answer to a question, which is named as its route is."""
        return self._connection.json("GET", f"/{question}", query | self._scope())

    def iter_runs(self, limit: int | None = None, **query: Any) -> Iterator[Row]:
        """Runs as the API gives them, fetched page by page. Takes `order_by` and filters."""
        return self._connection.pages("/runs", query | self._scope(), limit)

    def runs(self, limit: int | None = None, **query: Any) -> "DataFrame":
        """One row a run, with a column for every setting."""
        from conjugant.spec.config import flatten

        return frame([run | flatten(run.pop("config")) for run in self.iter_runs(limit, **query)])

    def summary(self, **query: Any) -> "DataFrame":
        """One row a group. Takes `group_by` and filters."""
        answer = self.ask("summary", **query)
        return frame(answer["items"], answer)

    def compare(self, a: Side, b: Side, **query: Any) -> Comparison:
        """A against B, each as `"optimizer=scg"` or a mapping. Takes `metric` and filters."""
        answer = self.ask("compare", a=_side(a), b=_side(b), **query)
        return Comparison(answer["sentence"], answer["overall"], frame(answer["items"], answer))

    def rank(
        self, over: str | Sequence[str] | None = None, metric: str | None = None, **filters: Any
    ) -> Ranking:
        """Methods ranked over problems. `over` names a method's fields, by default `optimizer`."""
        answer = self.ask("rank", over=over, metric=metric, **filters)
        methods, pairs = frame(answer["items"], answer), frame(answer["pairs"])
        return Ranking(answer["sentence"], answer["p"], methods, pairs, frame(ranking_rows(answer)))

    def tuning(self, **filters: Any) -> "DataFrame":
        """One row a trial, with its values and `score`, and whether it `won` and is `at_edge`."""
        answer = self.ask("tuning", **filters)
        return frame(trial_rows(answer), answer)

    def curves(self, **query: Any) -> "DataFrame":
        """One row a point. Takes `metric`, `x`, `center`, `points`, `group_by` and filters."""
        return _points(self.ask("curves", **query))

    def profiles(self, **query: Any) -> "DataFrame":
        """The share solved, one row a step. Takes `cost`, `target`, `group_by` and filters."""
        return _points(self.ask("profiles", **query))

    def stream(self, what: str = "runs", format: str = "csv", **query: Any) -> Iterator[bytes]:
        """An export's bytes as they arrive."""
        if what in ("comparison", "ranking", "tuning"):
            from conjugant.client.papers import file_of

            yield file_of(self.ask, what, format, _given(query))
            return
        query |= {"what": what, "format": format} | self._scope()
        yield from chunks_of(self._connection, "/export", query)

    def export(
        self, path: str | PathLike[str], what: str = "runs", format: str | None = None, **query: Any
    ) -> None:
        """Write results to a file.

        Args:
            path: Its ending gives the format: `.csv`, `.jsonl`, `.parquet`, `.md` or `.tex`.
            what: `runs`, `curves`, `summary`, `comparison`, `ranking` or `tuning`. All but the
                first two can be typeset, as Markdown or LaTeX.
            format: `csv`, `jsonl`, `parquet`, `markdown` or `latex`, whatever the ending.
            **query: Filters, and the options of the question behind it, such as `a` and `b`.

        Example:
            >>> sweep.export("summary.tex", "summary")
            >>> sweep.export("duel.md", "comparison", a="optimizer=scg", b="optimizer=quickprop")
        """
        from conjugant.reports.formats import FORMATS

        path = Path(path)
        by_ending = {kind.extension: name for name, kind in FORMATS.items()}
        if not (format := format or by_ending.get(path.suffix.lower())):
            raise unknown("ending", path.suffix, by_ending, "path")
        write_whole(path, self.stream(what, format, **query))

    def plot(
        self,
        path: str | PathLike[str],
        kind: str = "curves",
        *,
        metric: str | None = None,
        x: str | None = None,
        y: str | None = None,
        a: Side | None = None,
        b: Side | None = None,
        bands: bool | None = None,
        xlim: tuple[float | None, float | None] | None = None,
        ylim: tuple[float | None, float | None] | None = None,
        xscale: Scale | None = None,
        yscale: Scale | None = None,
        **query: Any,
    ) -> None:
        """Draw a figure for a paper.

        Args:
            path: A `.pdf`, `.svg` or `.png`.
            kind: `curves`, `profiles`, `summary`, `heat_map` or `comparison`; `ranks` or
                `performance` of a ranking; or `sensitivity` or `trials` of tuning.
            metric: What is shown: a column of the curves or of the summary, or what a comparison
                or a ranking goes by.
            x: The cost along curves, or the setting that a summary or a heat map is drawn against.
            y: The setting down a heat map.
            a: One side of a comparison, as in `compare`.
            b: The other side.
            bands: Whether curves and profiles have bands. By default, up to three lines do.
            xlim: The ends of the x axis in all panels. None leaves an end free. Rates are 0 to 1.
            ylim: The same for the y axis.
            xscale: `log` or `linear`, where the figure should not choose.
            yscale: The same for the y axis.
            **query: Filters, and the other options of the question behind the figure.

        Example:
            >>> sweep.plot("curves.pdf", x="evaluations", ylim=(1e-3, None))
            >>> sweep.plot("duel.pdf", "comparison", a="optimizer=scg", b="optimizer=quickprop")
        """
        from conjugant.client.papers import figure_of
        from conjugant.reports.figures import save, with_axis

        options = {"metric": metric, "x": x, "y": y, "a": a, "b": b, "bands": bands}
        figure = figure_of(self.ask, kind, _given(options | query))
        save(with_axis(with_axis(figure, "x", xlim, xscale), "y", ylim, yscale), Path(path))


def _given(query: Mapping[str, Any]) -> dict[str, Any]:
    """Without the options that are not set, and with a comparison's sides as text."""
    return {k: _side(v) if k in ("a", "b") else v for k, v in query.items() if v is not None}


def _side(side: Side) -> str:
    return side if isinstance(side, str) else ",".join(f"{k}={v}" for k, v in side.items())


def _points(answer: answers.Curves | answers.Profiles) -> "DataFrame":
    table = frame(answer["items"], answer)
    lists = [name for name in ("x", "y", "low", "high", "training") if name in table]
    if not lists:
        return table
    return table.explode(lists, ignore_index=True).astype(dict.fromkeys(lists, float))
