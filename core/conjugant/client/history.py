"""A client's bundles and imports, and the versions of plug-ins in its history."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from urllib.parse import quote

from conjugant.client.connection import Connection
from conjugant.client.handles import Sweep, await_replays
from conjugant.client.provenance import Source, save_bundle
from conjugant.results.provenance import USUALLY_VERIFIED, BundleRecord, ImportRecord, PluginVersion
from conjugant.results.records import ReplayRecord
from conjugant.text import LONGEST_NAME


@dataclass(frozen=True)
class Import:
    """What `import_bundle` gives.

    Attributes:
        sweeps: The bundle's sweeps, under this database's numbers.
        record: The counts of what was new, known or in disagreement.
        replays: The runs that `verify` trained again.

    Example:
        >>> written = sweep.bundle("figure2.zip")
        >>> client.import_bundle("figure2.zip", verify=2).verified
        True
    """

    sweeps: list[Sweep]
    record: ImportRecord
    replays: list[ReplayRecord]

    @property
    def sweep(self) -> Sweep:
        """The first of its sweeps, which is mostly the only one."""
        return self.sweeps[0]

    @property
    def verified(self) -> bool:
        """Whether runs were trained again, and all matched bit for bit."""
        return bool(self.replays) and all(each.matches for each in self.replays)


class History:
    """A `Client`'s bundles and imports, and the versions of plug-ins in its history.

    Example:
        >>> [each.name for each in client.sources()]
        ['sign_sgd']
    """

    _connection: Connection

    def bundle(
        self,
        path: str | PathLike[str],
        sweeps: Iterable[int | Sweep] | None = None,
        tables: bool = True,
    ) -> BundleRecord:
        """Write sweeps as one zip file, and return what it holds.

        Args:
            path: The file to write.
            sweeps: Their numbers or handles. Unset, the whole history with all its tables.
            tables: Whether the rows of uploaded tables are inside.

        Example:
            >>> client.bundle("everything.zip").everything
            True
        """
        chosen = {} if sweeps is None else {"sweep": [getattr(s, "id", s) for s in sweeps]}
        return save_bundle(self._connection, "/bundle", chosen | {"tables": tables}, path)

    def import_bundle(
        self, path: str | PathLike[str], origin: str | None = None, verify: bool | int = False
    ) -> Import:
        """Store all of a bundle, or nothing. Its sweeps never start training by themselves.

        Args:
            path: The bundle.
            origin: What its sweeps and runs are marked with. Unset, the file's name.
            verify: Whether to train a sample again and compare bits, or how many runs.

        Example:
            >>> _ = sweep.bundle("figure2.zip")
            >>> client.import_bundle("figure2.zip").sweep.id == sweep.id
            True
        """
        name = "".join(filter(str.isprintable, Path(path).name))[:LONGEST_NAME]
        query = {
            "origin": origin or name,
            "verify": USUALLY_VERIFIED if verify is True else +verify,
        }
        record = ImportRecord(**self._connection.upload("/bundles", query, path)["imported"])
        found = (self._connection.json("GET", f"/sweeps/{each}") for each in record.sweeps)
        sweeps = [Sweep(self._connection, each) for each in found]
        return Import(sweeps, record, await_replays(self._connection, record.verifying))

    def sources(self) -> list[PluginVersion]:
        """Every version of every plug-in that a sweep uses, each plug-in's oldest first.

        Example:
            >>> versions = [each.version for each in client.sources() if each.name == "sign_sgd"]
        """
        return [PluginVersion(**each) for each in self._connection.json("GET", "/sources")["items"]]

    def source(self, version: str) -> Source:
        """The stored files of one version of a plug-in.

        Args:
            version: As `sources` and a run's `config` give it.

        Example:
            >>> version = own_run.config["optimizer"]["version"]
            >>> "class SignSGD" in client.source(version).files[0].text
            True
        """
        return Source(names=[], **self._connection.json("GET", f"/sources/{quote(version, '')}"))

    def diff(self, old: str, new: str) -> str:
        """What changed between two versions of a plug-in, as a unified diff.

        Args:
            old: A version.
            new: Another.

        Example:
            >>> versions = [each.version for each in client.sources() if each.name == "sign_sgd"]
            >>> changes = client.diff(versions[0], versions[-1])
        """
        route = f"/sources/{quote(old, '')}/diff/{quote(new, '')}"
        return self._connection.request("GET", route).text
