"""Large answers, taken as they arrive."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import httpx

from conjugant.client.connection import Connection


def chunks_of(connection: Connection, path: str, query: Mapping[str, Any]) -> Iterator[bytes]:
    response = connection.request("GET", path, query, stream=True)
    try:
        yield from response.iter_bytes()
    except httpx.TransportError as error:
        raise connection.unreachable(error) from None
    finally:
        response.close()


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """A failure neither leaves half a file nor spoils an earlier one."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
        partial.replace(path)
    except OSError as error:
        error.filename = path  # the user knows of no other
        raise
    finally:
        partial.unlink(missing_ok=True)
