"""What a worker does with a task: specs in, results out. It never opens the database."""

import platform
import time
import traceback
from functools import cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from conjugant.arrays import Scalar
from conjugant.components.catalog import Catalog
from conjugant.datasets.uploaded import uploaded
from conjugant.results import curves
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.config import missing_code
from conjugant.spec.size import size_of
from conjugant.tables.table import Table
from conjugant.training.blocks import Run, train_runs
from conjugant.training.slices import Slice
from conjugant_workers.messages import Delivery, Report, Task

LONGEST_MESSAGE = 2000
ENCODED_NUMBERS = 50_000  # weights and epochs of the results that wait to be encoded together


def execute(task: Task, table: Table | None = None, turn: Slice | None = None) -> Delivery:
    turn = turn or Slice(earlier=task.checkpoint)
    started, catalog = time.perf_counter(), BUILT_IN.extended(task.plugins)
    runs = {run_id: Run(config, seed, run_id) for run_id, (config, seed) in task.runs.items()}
    if table is not None:
        dataset = next(iter(runs.values())).config["dataset"]
        own = uploaded(dataset["name"], dataset["version"], table.describe(), table)
        catalog = catalog.extended([own])

    # No result may be stored under the key of code that did not make it.
    configs = {id(run.config): run.config for run in runs.values()}.values()
    if missing := next(filter(None, (missing_code(each, catalog) for each in configs)), None):
        return Delivery(failures=dict.fromkeys(runs, f"it cannot be trained: {missing}"))

    # A block that raises is halved until the runs at fault are alone.
    reports, failures, waiting = list[Report](), dict[int, str](), [list(runs)]
    while waiting and (turn.takes_more or not (reports or failures or turn.checkpoint)):
        ids = waiting.pop()
        try:
            reports += _train([runs[each] for each in ids], catalog, task.keep_models, turn)
        except Exception as error:
            turn.checkpoint = None
            if len(ids) == 1:
                failures[ids[0]] = _message(error)
            else:
                waiting += [ids[: len(ids) // 2], ids[len(ids) // 2 :]]
    seconds = time.perf_counter() - started
    return Delivery(reports, failures, None, this_platform(), seconds, turn.checkpoint)


def _train(block: list[Run], catalog: Catalog, keep_models: bool, turn: Slice) -> list[Report]:
    size, single = size_of(block[0].config, catalog), block[0].config["precision"] == "single"
    reports, trained = [], train_runs(block, catalog, turn)
    sizes = (size.shape.train, size.shape.validation)
    together = 1 + ENCODED_NUMBERS // (size.weights + block[0].config["max_epochs"])
    while batch := list(islice(trained, together)):
        encoded = curves.encode_all([result.curve for _, result in batch], single, *sizes)
        for (position, result), curve in zip(batch, encoded, strict=True):
            figures: dict[str, Scalar] = {"outcome": result.outcome, **result.metrics}
            model = result.model.to_bytes() if keep_models else None
            reports.append(Report(block[position].id, figures, curve, model))
    return reports


def _message(error: Exception) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    text = f"{type(error).__name__}: {error}"[:LONGEST_MESSAGE]
    printable = "".join(each if each.isprintable() else " " for each in text)
    return f"{printable} ({Path(place.filename).name}, line {place.lineno})"


@cache
def this_platform() -> dict[str, str]:
    """It has no effect on built-in methods, but may decide the last bit of a plug-in's results."""
    simd = np.show_config("dicts").get("SIMD Extensions", {})
    blas = (each for each in threadpool_info() if "numpy" in each["filepath"])
    return {
        "conjugant": version("conjugant"),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "numba": version("numba"),
        "blas": ", ".join(
            f"{b['internal_api']} {b['version']} {b.get('architecture')}" for b in blas
        ),
        "system": f"{platform.system()} {platform.machine()}",
        "simd": " ".join([*simd.get("baseline", []), *simd.get("found", [])]),
        "host": platform.node(),
    }
