"""Handles on one sweep and on one run."""

import io
import time
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from conjugant.client.connection import Connection
from conjugant.client.downloads import chunks_of, write_whole
from conjugant.client.files import Files
from conjugant.client.progress import ProgressBar
from conjugant.client.provenance import Source, save_bundle
from conjugant.client.queries import frame
from conjugant.errors import Unavailable, unknown
from conjugant.results.provenance import BundleRecord
from conjugant.results.records import (
    NO_CODE,
    NO_DISPATCHER,
    PENDING,
    Counts,
    ReplayRecord,
    RunDetail,
    SweepRecord,
)
from conjugant.waiting import AwakeClock

if TYPE_CHECKING:
    from pandas import DataFrame

    from conjugant.network.model import Model

TABLE_ENDINGS = (".csv", ".jsonl", ".parquet")
POLL_SECONDS = 0.1
LONGEST_PAUSE = 2  # seconds between two polls
HOPELESS_SECONDS = 20
OUTAGE_SECONDS = 120  # how long a wait outlasts a server that is restarting


class _Patience:
    """Ends a wait whose obstacle will not pass, once a dispatcher has had time to come up."""

    def __init__(self, *hopeless: str) -> None:
        self.hopeless, self.clock, self.hopeful_at = hopeless, AwakeClock(LONGEST_PAUSE), 0.0

    def check(self, obstacle: str | None) -> None:
        if obstacle not in self.hopeless:
            self.hopeful_at = self.clock.now()
        elif self.clock.now() - self.hopeful_at > HOPELESS_SECONDS:
            raise Unavailable(f"it stays queued: {obstacle}")


class Sweep(Files):
    """A handle on a sweep, as `Client.submit` gives it, with the methods of `Queries` and `Files`.

    Attributes:
        id: Its number.
        record: All that the API says of it as of the last call, such as `spec` and `long_runs`.

    Example:
        >>> sweep.state, sweep.counts.total
        ('finished', 20)
    """

    def __init__(self, connection: Connection, record: dict[str, Any]) -> None:
        self._connection, self.record = connection, SweepRecord(**record)
        self.id = self.record.id

    def _scope(self) -> dict[str, Any]:
        return {"sweep": self.id}

    def __repr__(self) -> str:
        done = f"{self.counts.finished}/{self.counts.total}"
        return f"<Sweep {self.id} {self.name!r}: {self.state}, {done} runs>"

    @property
    def name(self) -> str:
        """As its spec or `edit` set it."""
        return self.record.name

    @property
    def note(self) -> str:
        """Any text, or an empty one."""
        return self.record.note

    @property
    def tags(self) -> list[str]:
        """Words to find it by."""
        return self.record.tags

    @property
    def state(self) -> str:
        """`queued`, `running`, `paused`, `finished`, `failed` or `cancelled`."""
        return self.record.state

    @property
    def counts(self) -> Counts:
        """Its runs: the `total`, those `reused`, and those of each status."""
        return self.record.counts

    @property
    def is_active(self) -> bool:
        """Whether it is queued or running."""
        return self.state in PENDING

    def _call(self, method: str, action: str = "", **parts: Any) -> Self:
        path = f"/sweeps/{self.id}{action}"
        self.record = SweepRecord(**self._connection.json(method, path, **parts))
        return self

    def edit(
        self,
        name: str | None = None,
        note: str | None = None,
        tags: str | Iterable[str] | None = None,
    ) -> Self:
        """Set its name, note or tags. What is left out stays as it is.

        Args:
            name: One line.
            note: Any text. An empty one removes the note.
            tags: All of its tags. An empty list removes them.

        Example:
            >>> sweep.edit(note="For figure 2.", tags=["paper"]).tags
            ['paper']
        """
        listed = None if tags is None else [tags] if isinstance(tags, str) else list(tags)
        return self._call("PATCH", json={"name": name, "note": note, "tags": listed})

    def refresh(self) -> Self:
        """Renew `record`, `state` and `counts`.

        Example:
            >>> sweep.refresh().counts.finished
            20
        """
        return self._call("GET")

    def pause(self) -> Self:
        """Free its cores. Runs that have begun are saved.

        Example:
            >>> client.submit({"dimension": 6}, start=False).pause().state
            'paused'
        """
        return self._call("POST", "/pause")

    def resume(self) -> Self:
        """Go on after `pause` or `cancel`.

        Example:
            >>> paused = client.submit({"dimension": 7}, start=False).pause()
            >>> paused.resume().wait().state
            'finished'
        """
        return self._call("POST", "/resume")

    def cancel(self) -> Self:
        """Stop it. Finished runs are kept, and so are those that another sweep wants.

        Example:
            >>> client.submit({"dimension": 9}, start=False).cancel().counts.cancelled
            5
        """
        return self._call("POST", "/cancel")

    def retry(self) -> Self:
        """Queue its failed runs again, and no others.

        Example:
            >>> sweep.retry().wait().counts.failed
            0
        """
        return self._call("POST", "/retry")

    def delete(self) -> None:
        """Remove it, with the runs that no other sweep shares.

        Example:
            >>> client.submit({"dimension": 10}, start=False).delete()
        """
        self._connection.request("DELETE", f"/sweeps/{self.id}")

    def report(self, path: str | PathLike[str]) -> None:
        """Write its verdict, ranking, tables, curves and spec as one self-contained HTML file.

        Args:
            path: The file to write.

        Example:
            >>> sweep.report("report.html")
        """
        Path(path).write_bytes(self._connection.request("GET", f"/sweeps/{self.id}/report").content)

    def bundle(self, path: str | PathLike[str], tables: bool = True) -> BundleRecord:
        """Write all of it as one zip file, and return what that holds.

        Args:
            path: The file to write.
            tables: Whether the rows of uploaded tables are inside.

        Example:
            >>> sweep.bundle("figure2.zip").sweeps
            1
        """
        return save_bundle(self._connection, f"/sweeps/{self.id}/bundle", {"tables": tables}, path)

    def wait(self, timeout: float | None = None, progress: bool = True) -> Self:
        """Return once it has ended or is paused; `state` says which. A local client trains it.

        Args:
            timeout: Seconds after which it raises `TimeoutError`. By default there is no limit.
            progress: Whether to show a bar on stderr.

        Example:
            >>> sweep.wait(timeout=600, progress=False).state
            'finished'
        """
        started = heard = time.monotonic()
        patience = _Patience(NO_CODE) if self._connection.local else _Patience()
        with ProgressBar(self.refresh().record, shown=progress and self.is_active) as bar:
            while self.is_active:
                self._connection.need_workers(sweeps=[self.id])
                patience.check(self.record.waiting_for)
                if timeout is not None and time.monotonic() - started > timeout:
                    raise TimeoutError(f"{self!r} has not ended after {timeout:g} s")
                # A long sweep is asked less often, which adds at most 2% to its time.
                time.sleep(
                    min(max(POLL_SECONDS / 4, (time.monotonic() - started) / 50), LONGEST_PAUSE)
                )
                try:
                    bar.show(self.refresh().record)
                    heard = time.monotonic()
                except Unavailable as error:
                    bar.say(str(error))
                    if time.monotonic() - heard > OUTAGE_SECONDS:
                        raise
        return self


class Run:
    """A handle on a run, as `Client.run` gives it. Each of a run's fields is an attribute.

    Attributes:
        record: All those fields.

    Example:
        >>> run.optimizer, run.seed, run.status
        ('scg', 0, 'finished')
    """

    def __init__(self, connection: Connection, record: dict[str, Any]) -> None:
        self._connection, self.record = connection, RunDetail(**record)
        self._path = f"/runs/{self.record.id}"

    def __getattr__(self, name: str) -> Any:
        if name not in RunDetail.model_fields:
            raise AttributeError(name)
        return getattr(self.record, name)

    def __repr__(self) -> str:
        return f"<Run {self.id} {self.optimizer}, {self.loss}: {self.outcome or self.status}>"

    def curve(self, points: int | None = None) -> "DataFrame":
        """Its learning curve as a data frame, with one row an epoch from 0.

        Args:
            points: Thin it to so many rows, with both ends kept. By default it is whole.

        Example:
            >>> list(run.curve())
            ['epoch', 'evaluations', 'loss', 'error', 'correct_rate']
        """
        return frame(self._connection.json("GET", f"{self._path}/curve", {"points": points}))

    def replay(self) -> ReplayRecord:
        """Train it again. The answer says whether it `matches` bit for bit, or has a `message`.

        Example:
            >>> run.replay().matches
            True
        """
        self._connection.request("POST", f"{self._path}/replay")
        return await_replays(self._connection, [self.id])[0]

    def model(self) -> "Model":
        """The trained network as a `Model`, which a replay makes and verifies unless it is stored.

        Example:
            >>> own_run.model().predict([[45], [140]]).tolist()
            ['plum', 'apple']
        """
        from conjugant.network.model import Model

        return Model.load(self._from_weights("weights"))

    def predictions(self, split: str | None = None) -> "DataFrame":
        """A data frame of its rows, each with its target, prediction and probabilities.

        Args:
            split: `train`, `validation` or `test`. By default all.

        Example:
            >>> len(own_run.predictions("test"))
            12
        """
        import pandas as pd

        only = {"split": split} if split else {}
        content = self._from_weights("predictions", format="parquet", **only)
        return pd.read_parquet(io.BytesIO(content))

    def _from_weights(self, what: str, **query: Any) -> bytes:
        path, query = f"{self._path}/{what}", query | {"wait": 0}
        while (response := self._connection.request("GET", path, query)).status_code == 202:
            await_replays(self._connection, [self.id])
        return response.content

    def sources(self) -> list[Source]:
        """The plug-ins that it used, each with its files as they were.

        Example:
            >>> [file.path for source in own_run.sources() for file in source.files]
            ['my_methods.py']
        """
        found = self._connection.json("GET", f"{self._path}/sources")["items"]
        return [Source(**each) for each in found]

    def table(self) -> "DataFrame":
        """The inputs and the target of the table that it trained on, also if that was replaced.

        Example:
            >>> own_run.table().shape
            (60, 2)
        """
        import pandas as pd

        return pd.read_parquet(io.BytesIO(b"".join(self.stream_table("parquet"))))

    def stream_table(self, format: str = "csv") -> Iterator[bytes]:
        """The bytes of its table as they arrive.

        Args:
            format: `csv`, `jsonl` or `parquet`.

        Example:
            >>> content = b"".join(own_run.stream_table())
        """
        return chunks_of(self._connection, f"{self._path}/table", {"format": format})

    def save_table(self, path: str | PathLike[str]) -> None:
        """Write the table that it trained on.

        Args:
            path: Its ending gives the format: `.csv`, `.jsonl` or `.parquet`.

        Example:
            >>> own_run.save_table("trained_on.csv")
        """
        if (ending := Path(path).suffix.lower()) not in TABLE_ENDINGS:
            raise unknown("ending", ending, TABLE_ENDINGS, "path")
        write_whole(Path(path), self.stream_table(ending[1:]))


def await_replays(connection: Connection, run_ids: Sequence[int]) -> list[ReplayRecord]:
    """Wait for replays that have been queued."""
    patience, ended = _Patience(NO_CODE, NO_DISPATCHER), list[ReplayRecord]()
    while len(ended) < len(run_ids):
        connection.need_workers(replays=run_ids)
        replay = ReplayRecord(**connection.json("GET", f"/runs/{run_ids[len(ended)]}/replay"))
        if replay.status in PENDING:
            patience.check(replay.waiting_for)
            time.sleep(POLL_SECONDS)
        else:
            ended.append(replay)
    return ended
