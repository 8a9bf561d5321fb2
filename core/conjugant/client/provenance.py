"""Saving bundles, and the sources of plug-ins."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from conjugant.client.connection import Connection
from conjugant.client.downloads import chunks_of, write_whole
from conjugant.components.sources import safe_path
from conjugant.errors import Conflict, NotFound
from conjugant.results.provenance import MANIFEST, BundleRecord, RunSource


class Source(RunSource):
    """One version of a plug-in, as text.

    Attributes:
        version: The hash of its files.
        files: Each with its `path` and `text`.
        names: Those of its components that a run used.

    Example:
        >>> own_run.sources()[0].names
        ['sign_sgd']
    """

    def save(self, path: str | PathLike[str]) -> list[Path]:
        """Write its files, byte for byte, and return their paths. None is ever overwritten.

        Args:
            path: A folder, or for a plug-in of one file also that file's name, ending in `.py`.

        Example:
            >>> [path.name for path in own_run.sources()[0].save("as_it_was.py")]
            ['as_it_was.py']
        """
        if not self.files:
            raise NotFound(f"version {self.version} is from before sources were kept")
        paths = [Path(path, safe_path(file.path)) for file in self.files]
        if Path(path).suffix == ".py":
            if len(paths) > 1:
                raise Conflict(f"version {self.version} has {len(paths)} files; name a folder")
            paths = [Path(path)]
        contents = {at: f.text.encode(f.encoding) for at, f in zip(paths, self.files, strict=True)}
        for file, content in contents.items():
            if file.exists() and file.read_bytes() != content:
                raise Conflict(f"{file} exists, with other content; choose another place")
        for file, content in contents.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        return paths


def save_bundle(
    connection: Connection, route: str, query: Mapping[str, Any], path: str | PathLike[str]
) -> BundleRecord:
    write_whole(Path(path), chunks_of(connection, route, query))
    with ZipFile(path) as archive:
        return BundleRecord.model_validate_json(archive.read(MANIFEST))
