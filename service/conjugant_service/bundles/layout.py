"""The files of a bundle, and what each may hold. `docs/history.md` describes them for readers.

Bundles are stored data: every later version reads this format. A change to it raises `FORMAT`.
"""

from typing import Annotated, Any, Literal

import pyarrow as pa
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, JsonValue

from conjugant.components.sources import VERSION
from conjugant.errors import InvalidInput
from conjugant.results import curves
from conjugant.results.metrics import METRICS
from conjugant.spec.config import UPLOADED
from conjugant.spec.ranges import MOST_TRIALS
from conjugant.spec.reading import MOST_SPEC_BYTES
from conjugant.tables.table import Column
from conjugant.text import LONGEST_NAME, is_plain

FORMAT = 1
CHECKSUMS = "SHA256SUMS"
SWEEPS, CONFIGS, PLATFORMS = "sweeps.jsonl", "configs.jsonl", "platforms.jsonl"
MODELS, TABLES, SOURCES = "models.jsonl", "tables.jsonl", "sources.jsonl"
RUNS, MEMBERS = "runs.parquet", "sweep_runs.parquet"
CURVES, WEIGHTS = "curves.parquet", "weights.parquet"

MOST_RUNS = 50_000_000
LARGEST_ID = 2**40  # a database that takes over a bundle's numbers must have some left
LAST_TIME = 2.5e11  # seconds since 1970, just before the year 10000
LONGEST_MESSAGE = 10_000

ROLES = ("grid", "trial", "winner")
# In the order of `storage.bundling.RUN_COLUMNS`, and then what makes counts of a curve's rates.
RUN_SCHEMA = pa.schema(
    {"id": pa.int64(), "config": pa.int64(), "seed": pa.int64()}
    | {"status": pa.string(), "outcome": pa.string()}
    | {name: pa.int64() if each.kind is int else pa.float64() for name, each in METRICS.items()}
    | {"finished_at": pa.float64(), "message": pa.string(), "origin": pa.string()}
    | dict.fromkeys(("platform", "training_patterns", "validation_patterns"), pa.int64())
)
MEMBER_SCHEMA = pa.schema({"sweep": pa.int64(), "run": pa.int64(), "role": pa.string()})
CURVE_SCHEMA = pa.schema(
    dict.fromkeys(("run", "epoch", "evaluations"), pa.int64())
    | dict.fromkeys(curves.COLUMNS[1:], pa.float64())
)
WEIGHT_SCHEMA = pa.schema(
    {"run": pa.int64()}
    | dict.fromkeys(("layer", "unit", "input"), pa.int32())
    | {"weight": pa.float64()}
)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise InvalidInput(problem)


def newer(what: str) -> InvalidInput:
    return InvalidInput(f"{what:.200} is from a newer Conjugant; upgrade to import it")


def _printable(text: str) -> str:
    if not is_plain(text):
        raise ValueError("holds a control character")
    return text


Id = Annotated[int, Field(ge=1, le=LARGEST_ID)]
Count = Annotated[int, Field(ge=0, le=LARGEST_ID)]
Time = Annotated[float, Field(ge=0, le=LAST_TIME)]
Line = Annotated[str, Field(max_length=LONGEST_MESSAGE), AfterValidator(_printable)]
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(_printable)]


class Entry(BaseModel):
    """A line of a JSON Lines file, or a part of one."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class RangeEntry(Entry):
    scale: Literal["log", "uniform"]
    low: int | FiniteFloat
    high: int | FiniteFloat
    whole: bool


class SearchEntry(Entry):
    ranges: Annotated[dict[str, RangeEntry], Field(min_length=1)]
    trials: Annotated[list[Id], Field(min_length=1, max_length=MOST_TRIALS)]
    seeds: list[int] | dict[str, int]
    winner: Id | None


class SweepEntry(Entry):
    id: Id
    name: str
    note: str
    tags: list[str]
    origin: Name | None
    notice: Line | None
    created_at: Time
    ended: Literal["cancelled", "failed"] | None  # whatever other sweeps made of its runs since
    reused: Count
    trials_reused: Count
    spec: dict[str, JsonValue]
    written: Annotated[str, Field(max_length=MOST_SPEC_BYTES, pattern=r"^[^\x00]*$")] | None
    searches: list[SearchEntry]


class PlatformEntry(Entry):
    id: Id
    versions: Annotated[dict[Name, Line], Field(max_length=100)]


class SourceEntry(Entry):
    version: Annotated[str, Field(pattern=f"^{VERSION}$")]
    path: Line
    file: str


class ModelEntry(Entry):
    run: Id
    outputs: Id
    about: dict[str, Any]


class TableEntry(Entry):
    name: str
    version: Annotated[str, Field(pattern=f"^{UPLOADED}[0-9a-f]{{16}}$")]
    current: bool  # whether the name stood for this version when it was bundled
    created_at: Time | None
    options: dict[str, JsonValue]
    file: str
    columns: tuple[Column, ...]
    # NumPy's names for the types of the inputs and then the target, which its version hashes.
    dtypes: list[Annotated[str, Field(pattern=r"^(u?int(8|16|32|64)|float(32|64))$")]]
    notes: tuple[str, ...]
    missing: tuple[str, ...]
    not_missing: tuple[str, ...]
    unit: Literal["line", "row"] | None
