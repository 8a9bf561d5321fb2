"""The entry to a server, or to a local database."""

import json
import uuid
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from conjugant.client.connection import Connection
from conjugant.client.handles import Run, Sweep
from conjugant.client.history import History
from conjugant.client.queries import Queries
from conjugant.errors import InvalidInput
from conjugant.results.answers import Row
from conjugant.results.records import Counts
from conjugant.spec.plain import plain

Spec = Mapping[str, Any] | str | PathLike[str]


class Client(Queries, History):
    """`Client(url)` speaks to a server. `Client()` works on `conjugant.db` with none running.

    `url`, `token` and `database` default to their `CONJUGANT_*` variables. `database`, `cpus` and
    `plugins` are for local work, which starts Ray when there is something to train and stops it
    on `close` or at exit.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        database: str | None = None,
        cpus: int | None = None,
        plugins: Sequence[str | PathLike[str]] = (),
    ) -> None:
        self._connection = Connection(url, token, database=database, cpus=cpus, plugins=plugins)

    @property
    def is_local(self) -> bool:
        return self._connection.local is not None

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _post_spec(self, spec: Spec, query: Row, headers: dict[str, str]) -> Row:
        if not isinstance(spec, Mapping):
            from conjugant.spec.reading import read_spec_file

            spec = read_spec_file(Path(spec))
        try:
            content = json.dumps(plain(spec))
        except TypeError as error:
            raise InvalidInput(
                f"may hold names, numbers, lists and mappings: {error}", "spec"
            ) from None
        headers |= {"Content-Type": "application/json"}
        return self._connection.json("POST", "/sweeps", query, content=content, headers=headers)

    def submit(self, spec: Spec, start: bool = True) -> Sweep:
        """Queue a spec, given as a mapping or as the path of a YAML or JSON file.

        A local client begins to train it, unless `start` is false: then `wait` does.
        """
        record = self._post_spec(spec, {}, {"Idempotency-Key": uuid.uuid4().hex})
        if (sweep := Sweep(self._connection, record)).is_active and start:
            self._connection.need_workers(sweeps=[sweep.id])
        return sweep

    def dry_run(self, spec: Spec) -> Counts:
        """How many runs the spec has, tuning trials included, and how many would be reused."""
        return Counts(**self._post_spec(spec, {"dry_run": True}, {})["counts"])

    def sweep(self, sweep_id: int) -> Sweep:
        return Sweep(self._connection, self._connection.json("GET", f"/sweeps/{sweep_id}"))

    def sweeps(self, limit: int | None = None, **query: Any) -> list[Sweep]:
        """The newest first.

        Args:
            limit: The most to return.
            **query: `order_by`, `search`, and filters on id, name, note, tag, origin, state and
                created_at, and on the settings that a sweep holds.

        Example:
            >>> found = client.sweeps(tag="paper", optimizer="scg")
        """
        records = self._connection.pages("/sweeps", query, limit)
        return [Sweep(self._connection, record) for record in records]

    def run(self, run_id: int) -> Run:
        return Run(self._connection, self._connection.json("GET", f"/runs/{run_id}"))

    def reclaim(self) -> None:
        """Give the space of deleted sweeps back to the file system."""
        self._connection.request("POST", "/reclaim")

    def catalog(self) -> Row:
        return self._connection.json("GET", "/catalog")

    def add_dataset(self, name: str, data: Any, labels: Any = None, **options: Any) -> Row:
        """Upload a file by its path, a data frame, or arrays of inputs and `labels`.

        `options` are those of reading, such as `target` and `ignore`. A number is a data frame's
        column of that label if it has one, and otherwise a position from 1. A data set that is
        replaced passes its options on, but for those that `forget` lists. Returns what was
        understood.
        """
        if not isinstance(data, str | PathLike):
            from conjugant.tables.parquet import by_column_labels, frame_to_bytes

            data, options = frame_to_bytes(data, labels), by_column_labels(data, options)
        query = {key: value for key, value in options.items() if plain(value) not in (None, [])}
        return self._connection.upload("/datasets", query | {"name": name}, data)

    def datasets(self) -> list[Row]:
        return list(self._connection.pages("/datasets", {}, None))

    def dataset(self, name: str) -> Row:
        return self._connection.json("GET", f"/datasets/{quote(name, safe='')}")

    def delete_dataset(self, name: str) -> None:
        self._connection.request("DELETE", f"/datasets/{quote(name, safe='')}")
