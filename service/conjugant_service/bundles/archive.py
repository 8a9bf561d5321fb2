"""A bundle's zip file, with its checksums and its limits. No name in it ever becomes a path."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import pyarrow as pa
from pydantic import ValidationError

from conjugant.errors import InvalidInput, TooLarge, reason
from conjugant.results.provenance import MANIFEST, MOST_BUNDLE_BYTES
from conjugant_service.bundles.layout import CHECKSUMS, FORMAT, newer, require

# It may unpack to the first, and so many times its own size more. Most of it is packed already.
FREE_BYTES, MOST_EXPANSION = 2**28, 200
MOST_INDEX_BYTES, MOST_LINE_BYTES, CHUNK_BYTES = 2**24, 2**27, 2**20
AGAIN = "get the file again, or bundle anew"


def pack(folder: Path, target: Path) -> None:
    """Zip the folder's files, and remove each once it is inside."""
    checksums = []
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for file in sorted(each for each in folder.rglob("*") if each.is_file()):
            name = file.relative_to(folder).as_posix()
            with file.open("rb") as content:
                checksums.append(f"{hashlib.file_digest(content, 'sha256').hexdigest()}  {name}\n")
            archive.write(file, name, ZIP_STORED if file.suffix == ".parquet" else None)
            file.unlink()
        archive.writestr(CHECKSUMS, "".join(checksums))


@contextmanager
def checking(place: str) -> Iterator[None]:
    """Say where in the bundle a fault is."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc'])):.200} {reason(first)}".strip()
        raise InvalidInput(f"{place}: {problem}", "bundle") from None
    except InvalidInput as error:
        if error.field == "bundle":
            raise
        raise type(error)(f"{place}: {error}", "bundle") from None
    except (pa.ArrowException, OSError, ValueError, RecursionError) as error:
        if getattr(error, "errno", None):  # the server's own disk is at fault
            raise
        raise InvalidInput(f"{place} cannot be read: {error!s:.200}", "bundle") from None


class Archive:
    """The files of a bundle, unpacked under numbers and found to be as they were written."""

    def __init__(self, file: IO[bytes], folder: Path) -> None:
        self._paths: dict[str, Path] = {}
        size = file.seek(0, 2)
        with checking("the file"):
            try:
                with ZipFile(file) as archive:
                    self._unpack(archive, size, folder)
            except (BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError) as error:
                problem = f"is cut short, damaged or no zip file ({error!s:.100}); {AGAIN}"
                raise InvalidInput(problem, "bundle") from None

    def _unpack(self, archive: ZipFile, size: int, folder: Path) -> None:
        members = _members(archive)

        def opened(name: str) -> IO[bytes]:
            with checking(f"{name:.200}"):
                require(name in members, f"is missing; {AGAIN}")
                member = members[name]
                require(not member.flag_bits & 1, "has a password; zip the files without one")
                require(0 <= member.header_offset < size, f"is damaged; {AGAIN}")
                # Python unpacks the other methods without a bound on memory.
                known = member.compress_type in (ZIP_STORED, ZIP_DEFLATED)
                require(known, "is packed in an unusual way; zip the files with Deflate")
            return archive.open(member)

        with checking(MANIFEST):
            manifest = json.loads(opened(MANIFEST).read(MOST_INDEX_BYTES))
            version = manifest.get("format") if isinstance(manifest, dict) else None
            require(type(version) is int, "names no format, so this is not one of Conjugant's")
            if version != FORMAT:
                raise newer(f"format {version}")
        listed = opened(CHECKSUMS).read(MOST_INDEX_BYTES).decode(errors="replace")
        checksums = {name: hash for hash, name in re.findall(r"(?m)^(\w{64}) [ *](\S+)", listed)}
        unpacked = sum(members[name].file_size for name in checksums.keys() & members)
        if unpacked > (most := min(FREE_BYTES + MOST_EXPANSION * size, 2 * MOST_BUNDLE_BYTES)):
            problem = f"unpacks to {unpacked:,} bytes, and one of its size may have {most:,}"
            raise TooLarge(problem, "bundle")
        for number, (name, checksum) in enumerate(checksums.items()):
            self._paths[name], digest = folder / str(number), hashlib.sha256()
            with opened(name) as packed, self._paths[name].open("wb") as copy:
                while chunk := packed.read(CHUNK_BYTES):
                    digest.update(chunk)
                    copy.write(chunk)
            if digest.hexdigest() != checksum:
                raise InvalidInput(f"{name:.200} has been altered; {AGAIN}", "bundle")

    def path(self, name: str) -> Path:
        if name not in self._paths:
            raise InvalidInput(f"{name:.200} is missing from {CHECKSUMS}; {AGAIN}", "bundle")
        return self._paths[name]

    def lines(self, name: str) -> Iterator[tuple[Any, bytes]]:
        """Each line, after the context in which to check it."""
        with self.path(name).open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(MOST_LINE_BYTES), b""), 1):
                yield checking(f"{name}, line {number}"), line


def _members(archive: ZipFile) -> dict[str, ZipInfo]:
    """By their names beside the manifest, since zipping a bundle again often adds a folder."""
    members = {each.filename.replace("\\", "/"): each for each in archive.infolist()}
    manifests = [name for name in members if name.rpartition("/")[2] == MANIFEST]
    if not manifests:
        raise InvalidInput(f"holds no {MANIFEST}; `conjugant bundle` writes such files", "bundle")
    if len(manifests) > 1:
        raise InvalidInput("holds several bundles; zip and import each by itself", "bundle")
    folder = manifests[0].removesuffix(MANIFEST)
    return {name[len(folder) :]: each for name, each in members.items() if name.startswith(folder)}
