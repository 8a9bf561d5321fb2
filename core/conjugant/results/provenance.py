"""Plug-ins' sources and imports of bundles, as the API gives them and the client reads them."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from conjugant.results.records import SweepRecord

MANIFEST = "bundle.json"
MOST_BUNDLE_BYTES = 50 * 10**9
USUALLY_VERIFIED, MOST_VERIFIED = 20, 10_000  # runs of an import


class PluginVersion(BaseModel):
    family: str
    name: str
    version: str
    sweeps: list[int] = Field(description="Those that use it.")
    has_source: bool = Field(description="False if it was last loaded before sources were kept.")


class SourceText(BaseModel):
    path: str
    text: str
    encoding: Literal["utf-8", "latin-1"] = Field(
        description="The one that gives back the file's exact bytes."
    )


class SourceRecord(BaseModel):
    version: str
    files: list[SourceText] = Field(description="Of a plug-in's file, that one comes first.")


class RunSource(SourceRecord):
    """It has no `files` if it is from before sources were kept."""

    names: list[str] = Field(description="Of its components that the run used.")


class Disagreement(BaseModel):
    run_id: int = Field(description="The stored run, which stays as it was.")
    message: str = Field(description="The first difference.")


class ImportRecord(BaseModel):
    sweeps: list[int] = Field(description="All of the bundle's, by their numbers here.")
    new_sweeps: list[int] = Field(description="Those that were not here yet.")
    new_results: int = Field(description="Finished runs that were added.")
    known_results: int = Field(description="Finished runs that were here already.")
    disagreeing: int = Field(description="Those of them whose stored result is another.")
    disagreements: list[Disagreement] = Field(description="The first hundred.")
    new_datasets: list[str]
    notes: list[str] = Field(description="Tables that are missing, or whose names were taken.")
    verifying: list[int] = Field(description="The runs whose replays have been queued.")
    unverifiable: dict[str, int] = Field(description="Runs that cannot be replayed, by reason.")


class Imported(BaseModel):
    imported: ImportRecord


class ImportedSweep(SweepRecord, Imported):
    """The bundle's first sweep, and what became of all of it."""


class BundleRecord(BaseModel):
    """What a bundle says of itself, in its `bundle.json`."""

    format: int
    conjugant: str = Field(description="The version that wrote it.")
    created_at: AwareDatetime
    everything: bool = Field(description="Whether it is a whole history.")
    sweeps: int
    runs: int
    tables: list[str] = Field(description="The uploaded data sets whose rows are inside.")
    tables_left_out: list[str] = Field(description="Those that its runs use, and that are not.")
    plugins: list[str] = Field(description="Those whose sources are inside.")
    plugins_left_out: list[str] = Field(description="Those whose sources were never kept.")
