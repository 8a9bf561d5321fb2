"""Storing a checked bundle, in one transaction. Nothing that is stored already is overwritten."""

from conjugant.components.catalog import Catalog
from conjugant.results.provenance import ImportRecord
from conjugant_service.bundles.contents import Contents
from conjugant_service.storage import checkpoints, packs, sources, tuning
from conjugant_service.storage.database import Database
from conjugant_service.storage.importing.ids import was_never_used
from conjugant_service.storage.importing.runs import store_runs
from conjugant_service.storage.importing.sweeps import store_sweeps
from conjugant_service.storage.importing.tables import store_tables
from conjugant_service.storage.importing.verifying import queue_sample
from conjugant_service.storage.members import analyse


def store(
    database: Database, contents: Contents, origin: str, code: Catalog, sample: int = 0
) -> ImportRecord:
    """`sample` is the number of its runs to train again."""
    with database.write() as connection:
        # A whole history that moves to a new database keeps its numbers, which notebooks cite.
        is_move = contents.manifest.everything and was_never_used(connection)
        new_datasets, notes = store_tables(connection, contents, code, is_move)
        sources.store(connection, contents.sources)
        stored = store_runs(connection, contents, origin, is_move)
        analyse(connection, stored.new_results)
        tuning.advance(connection)  # the results may be those that a sweep here was waiting for
        sweep_ids, new_sweeps = store_sweeps(connection, contents, stored, origin, is_move)
        analyse(connection, stored.new_results)
        tuning.advance(connection)
        checkpoints.remove_unused(connection)
        packs.extend(connection)
        verifying, unverifiable = queue_sample(connection, contents, stored, code, sample)
    return ImportRecord(
        sweeps=sweep_ids,
        new_sweeps=new_sweeps,
        new_results=stored.new_results,
        known_results=int(contents.runs.finished.sum()) - stored.new_results,
        disagreeing=int(stored.disagrees.sum()),
        disagreements=stored.disagreements,
        new_datasets=new_datasets,
        notes=notes,
        verifying=verifying,
        unverifiable=unverifiable,
    )
