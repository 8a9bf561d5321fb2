"""The entry to a server, or to a local database."""

import json
import uuid
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from conjugant.client.connection import Connection
from conjugant.client.files import Files
from conjugant.client.handles import Run, Sweep
from conjugant.client.history import History
from conjugant.errors import InvalidInput
from conjugant.results.answers import Row
from conjugant.results.records import Counts
from conjugant.spec.plain import plain

Spec = Mapping[str, Any] | str | PathLike[str]


class Client(Files, History):
    """The way in. It has the methods of `Queries`, `Files` and `History` too.

    `Client()` works on `conjugant.db` with no server. It starts Ray when there is something to
    train, and stops it on `close` or at exit.

    Args:
        url: A server to use instead. By default `CONJUGANT_URL`.
        token: That server's. By default `CONJUGANT_TOKEN`.
        database: For local work, the database's URL. By default `CONJUGANT_DATABASE`.
        cpus: For local work, the cores to train on. By default all.
        plugins: For local work, files of your own components.

    Example:
        >>> with conjugant.Client(database="sqlite:///new.db") as own:
        ...     own.sweeps()
        []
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
        """Whether it works on a database itself, with no server."""
        return self._connection.local is not None

    def close(self) -> None:
        """End its connections, and any training of its own. Leaving a `with` block does this.

        Example:
            >>> conjugant.Client(database="sqlite:///new.db").close()
        """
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
        """Queue a grid of runs, and return its `Sweep` at once. Finished runs are reused.

        Args:
            spec: A mapping, or the path of a YAML or JSON file.
            start: Whether a local client begins to train it now. Otherwise `wait` does.

        Example:
            >>> client.submit({"dimension": [2, 3], "seeds": 3}).wait().counts.finished
            6
        """
        record = self._post_spec(spec, {}, {"Idempotency-Key": uuid.uuid4().hex})
        if (sweep := Sweep(self._connection, record)).is_active and start:
            self._connection.need_workers(sweeps=[sweep.id])
        return sweep

    def dry_run(self, spec: Spec) -> Counts:
        """Count a spec's runs, tuning trials included, and those that would be reused.

        Args:
            spec: A mapping, or the path of a YAML or JSON file.

        Example:
            >>> counts = client.dry_run(sweep.record.spec | {"seeds": 8})
            >>> counts.total, counts.reused
            (32, 20)
        """
        return Counts(**self._post_spec(spec, {"dry_run": True}, {})["counts"])

    def sweep(self, sweep_id: int) -> Sweep:
        """The `Sweep` with this number.

        Args:
            sweep_id: Its number.

        Example:
            >>> client.sweep(sweep.id).state
            'finished'
        """
        return Sweep(self._connection, self._connection.json("GET", f"/sweeps/{sweep_id}"))

    def sweeps(
        self,
        limit: int | None = None,
        *,
        search: str | None = None,
        order_by: str | None = None,
        **filters: Any,
    ) -> list[Sweep]:
        """A list of sweeps, by default the newest first.

        Args:
            limit: The most to return. By default all.
            search: Words in a sweep's name, note or tags, or its number.
            order_by: A field, with `-` before it for falling order.
            **filters: On id, name, note, tag, origin, state and created_at, and on the settings
                that a sweep holds.

        Example:
            >>> client.sweeps(1, optimizer="quickprop", state="finished")[0].id == sweep.id
            True
        """
        query = filters | {"order_by": order_by} | ({"search": search} if search else {})
        records = self._connection.pages("/sweeps", query, limit)
        return [Sweep(self._connection, record) for record in records]

    def run(self, run_id: int) -> Run:
        """The `Run` with this number.

        Args:
            run_id: Its number, as in the `id` column of `runs`.

        Example:
            >>> client.run(sweep.runs().id[0]).optimizer
            'scg'
        """
        return Run(self._connection, self._connection.json("GET", f"/runs/{run_id}"))

    def reclaim(self) -> None:
        """Give the space of deleted sweeps back to the file system.

        Example:
            >>> client.reclaim()
        """
        self._connection.request("POST", "/reclaim")

    def catalog(self) -> Row:
        """The optimizers, losses, data sets and settings that a spec may name.

        Example:
            >>> "muon" in [each["name"] for each in client.catalog()["optimizers"]]
            True
        """
        return self._connection.json("GET", "/catalog")

    def add_dataset(self, name: str, data: Any, labels: Any = None, **options: Any) -> Row:
        """Store a table under a name that specs can use, and return what was understood of it.

        Args:
            name: A table of this name is replaced, and passes its options on.
            data: A file's path, a data frame, or an array of inputs.
            labels: The targets of an array.
            **options: Those of `conjugant datasets add`, such as `target`, `ignore` and `forget`.
                A number is a data frame's column of that label, or else a position from 1.

        Example:
            >>> client.add_dataset("orchard", "fruit.csv", target="fruit")["rows"]
            60
        """
        if not isinstance(data, str | PathLike):
            from conjugant.tables.parquet import by_column_labels, frame_to_bytes

            data, options = frame_to_bytes(data, labels), by_column_labels(data, options)
        query = {key: value for key, value in options.items() if plain(value) not in (None, [])}
        return self._connection.upload("/datasets", query | {"name": name}, data)

    def datasets(self) -> list[Row]:
        """What was understood of each stored table.

        Example:
            >>> "fruit" in [each["name"] for each in client.datasets()]
            True
        """
        return list(self._connection.pages("/datasets", {}, None))

    def dataset(self, name: str) -> Row:
        """What was understood of one stored table.

        Args:
            name: The one that it was added under.

        Example:
            >>> client.dataset("fruit")["rows"]
            60
        """
        return self._connection.json("GET", f"/datasets/{quote(name, safe='')}")

    def delete_dataset(self, name: str) -> None:
        """Remove a table's rows. The results of its runs stay.

        Args:
            name: The one that it was added under.

        Example:
            >>> added = client.add_dataset("spare", "fruit.csv")
            >>> client.delete_dataset("spare")
        """
        self._connection.request("DELETE", f"/datasets/{quote(name, safe='')}")
