"""Reading an uploaded file. That takes several times its size, so a large one is read apart."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO, TYPE_CHECKING, Any, TypeVar

from pydantic import Field

from conjugant.errors import InvalidInput, unknown
from conjugant.tables.options import ReadOptions
from conjugant_service.apart import apart
from conjugant_service.storage import datasets
from conjugant_service.storage.database import Database

if TYPE_CHECKING:
    from conjugant.tables.reader import Attempt

Result = TypeVar("Result")

MOST_BYTES_READ_HERE = 2 * 2**20


class Upload(ReadOptions):
    name: str = Field(description="What specs call it. An earlier one of this name is replaced.")
    forget: list[str] = Field(
        default=[],
        description="Options of the data set that is replaced to drop, or `all`. "
        "The others hold unless they are given anew.",
    )


def store(database: Database, upload: Upload, file: IO[bytes]) -> dict[str, Any]:
    return _by_size(partial(_store, database, upload), file)


def preview(database: Database, upload: Upload, file: IO[bytes]) -> "Attempt":
    """What would be understood. Its table can be described, and has no values."""
    return _by_size(partial(_preview, database, upload), file)


def _by_size(job: Callable[[int], list[Result]], file: IO[bytes]) -> Result:
    is_small = os.fstat(file.fileno()).st_size <= MOST_BYTES_READ_HERE
    [result] = job(file.fileno()) if is_small else apart(partial(job, file.fileno()), [file])
    return result


def _store(database: Database, upload: Upload, descriptor: int) -> list[dict[str, Any]]:
    attempt = _read(database, upload, descriptor)
    return [datasets.add(database, upload.name, attempt.table, attempt.options.stated())]


def _preview(database: Database, upload: Upload, descriptor: int) -> list["Attempt"]:
    attempt = _read(database, upload, descriptor)
    if not isinstance(attempt.outcome, InvalidInput):
        attempt.outcome = replace(attempt.outcome, values=(), lines=None)
    return [attempt]


def _read(database: Database, upload: Upload, descriptor: int) -> "Attempt":
    from conjugant.tables.reader import attempt  # Arrow is slow to import

    forgotten = {part.strip() for item in upload.forget for part in item.split(",")}
    for option in forgotten - (known := {"all", *ReadOptions.model_fields}):
        raise unknown("option", option, known, "forget")
    earlier = {} if "all" in forgotten else datasets.options_of(database, upload.name)
    kept = {key: earlier[key] for key in earlier if key not in forgotten}
    with os.fdopen(descriptor, "rb", closefd=False) as file:
        return attempt(file.read(), upload, kept)
