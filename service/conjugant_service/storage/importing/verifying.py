"""Choosing the imported runs to train again."""

from collections import Counter

import numpy as np
from sqlalchemy import Connection

from conjugant.components.catalog import Catalog
from conjugant_service.bundles.contents import Contents
from conjugant_service.storage import replays
from conjugant_service.storage.importing.runs import StoredRuns


def queue_sample(
    connection: Connection, contents: Contents, stored: StoredRuns, code: Catalog, size: int
) -> tuple[list[int], dict[str, int]]:
    """The ids of the runs whose replays it queued, and by reason how many cannot be replayed."""
    if not size:
        return [], {}
    # A replay is compared with what is stored, which for a disagreeing run is not the bundle's.
    runs = np.flatnonzero(contents.runs.finished & ~stored.disagrees)
    # By chance that no bundle's author can foresee.
    runs = np.random.default_rng().permutation(runs)
    blocks = contents.configs.block_of[contents.runs.config[runs]]
    unverifiable, possible = Counter[str](), []
    for block, count in zip(*np.unique(blocks, return_counts=True), strict=True):
        config = contents.configs[contents.configs.blocks[block].first]
        if obstacle := replays.lacking(connection, config, code):
            unverifiable[obstacle] += int(count)
        else:
            possible.append(block)
    is_possible = np.isin(blocks, possible)
    runs, blocks = runs[is_possible], blocks[is_possible]
    # One of each method on each problem comes first.
    is_later = np.ones(len(runs), bool)
    is_later[np.unique(blocks, return_index=True)[1]] = False
    chosen = sorted(stored.ids[runs[np.argsort(is_later, kind="stable")[:size]]].tolist())
    for run_id in chosen:
        replays.queue(connection, run_id)
    return chosen, dict(unverifiable)
