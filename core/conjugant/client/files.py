"""Results as files: exports, typeset tables and figures."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from conjugant.client.downloads import chunks_of, write_whole
from conjugant.client.queries import Fields, Queries, Side, written_side
from conjugant.errors import unknown
from conjugant.results.questions import Cost, Scale


class Files(Queries):
    """The files that a `Client` writes of the whole history, and a `Sweep` of its own runs.

    Example:
        >>> sweep.export("scg.csv", optimizer="scg")
    """

    def stream(
        self,
        what: str = "runs",
        format: str = "csv",
        *,
        order_by: str | None = None,
        group_by: Fields = None,
        cost: Cost | None = None,
        a: Side | None = None,
        b: Side | None = None,
        over: Fields = None,
        metric: str | None = None,
        **filters: Any,
    ) -> Iterator[bytes]:
        """The bytes of what `export` would write, as they arrive.

        Args:
            what: `runs`, `curves`, `summary`, `comparison`, `ranking` or `tuning`. All but the
                first two can be typeset, as Markdown or LaTeX.
            format: `csv`, `jsonl`, `parquet`, `markdown` or `latex`.
            order_by: Of runs and curves: a field, with `-` before it for falling order.
            group_by: Of a summary: the fields that make a group.
            cost: Of a typeset summary: `epochs`, `evaluations` or `seconds`.
            a: One side of a comparison, as in `compare`.
            b: The other side.
            over: Of a ranking: the fields that make a method.
            metric: What a comparison or a ranking goes by.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> len(b"".join(sweep.stream("runs", "jsonl")).splitlines())
            20
        """
        options = {"order_by": order_by, "group_by": group_by, "cost": cost, "over": over}
        query = filters | _given(options | {"a": a, "b": b, "metric": metric})
        if what in ("comparison", "ranking", "tuning"):
            from conjugant.client.papers import file_of

            yield file_of(self.ask, what, format, query)
        else:
            query |= {"what": what, "format": format} | self._scope()
            yield from chunks_of(self._connection, "/export", query)

    def export(
        self,
        path: str | PathLike[str],
        what: str = "runs",
        format: str | None = None,
        *,
        order_by: str | None = None,
        group_by: Fields = None,
        cost: Cost | None = None,
        a: Side | None = None,
        b: Side | None = None,
        over: Fields = None,
        metric: str | None = None,
        **filters: Any,
    ) -> None:
        """Write results to a file.

        Args:
            path: Its ending gives the format: `.csv`, `.jsonl`, `.parquet`, `.md` or `.tex`.
            what: `runs`, `curves`, `summary`, `comparison`, `ranking` or `tuning`. All but the
                first two can be typeset, as Markdown or LaTeX.
            format: `csv`, `jsonl`, `parquet`, `markdown` or `latex`, whatever the ending.
            order_by: Of runs and curves: a field, with `-` before it for falling order.
            group_by: Of a summary: the fields that make a group.
            cost: Of a typeset summary: `epochs`, `evaluations` or `seconds`.
            a: One side of a comparison, as in `compare`.
            b: The other side.
            over: Of a ranking: the fields that make a method.
            metric: What a comparison or a ranking goes by.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> sweep.export("summary.tex", "summary")
            >>> sweep.export("duel.md", "comparison", a="optimizer=scg", b="optimizer=quickprop")
        """
        from conjugant.reports.formats import FORMATS

        path = Path(path)
        by_ending = {kind.extension: name for name, kind in FORMATS.items()}
        if not (format := format or by_ending.get(path.suffix.lower())):
            raise unknown("ending", path.suffix, by_ending, "path")
        filters |= {"order_by": order_by, "group_by": group_by, "cost": cost, "over": over}
        write_whole(path, self.stream(what, format, a=a, b=b, metric=metric, **filters))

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
        over: Fields = None,
        group_by: Fields = None,
        center: Literal["mean", "median"] | None = None,
        cost: Cost | None = None,
        target: float | None = None,
        bands: bool | None = None,
        xlim: tuple[float | None, float | None] | None = None,
        ylim: tuple[float | None, float | None] | None = None,
        xscale: Scale | None = None,
        yscale: Scale | None = None,
        **filters: Any,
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
            over: The fields that make a method in a ranking.
            group_by: The fields that make a group. By default, all that vary but the seed.
            center: `mean` or `median`, for curves.
            cost: The cost along profiles.
            target: The correct rate that counts as solved, for profiles.
            bands: Whether curves and profiles have bands. By default, up to three lines do.
            xlim: The ends of the x axis in all panels. None leaves an end free. Rates are 0 to 1.
            ylim: The same for the y axis.
            xscale: `log` or `linear`, where the figure should not choose.
            yscale: The same for the y axis.
            **filters: Which runs, as described for `Queries`.

        Example:
            >>> sweep.plot("curves.pdf", x="evaluations", ylim=(1e-3, None))
            >>> sweep.plot("duel.pdf", "comparison", a="optimizer=scg", b="optimizer=quickprop")
        """
        from conjugant.client.papers import figure_of
        from conjugant.reports.figures import save, with_axis

        options: dict[str, Any] = {"metric": metric, "x": x, "y": y, "a": a, "b": b, "over": over}
        options |= {"group_by": group_by, "center": center, "cost": cost, "target": target}
        figure = figure_of(self.ask, kind, filters | _given(options | {"bands": bands}))
        save(with_axis(with_axis(figure, "x", xlim, xscale), "y", ylim, yscale), Path(path))


def _given(query: Mapping[str, Any]) -> dict[str, Any]:
    """Without the options that are not set, and with a comparison's sides as text."""
    return {k: written_side(v) if k in ("a", "b") else v for k, v in query.items() if v is not None}
