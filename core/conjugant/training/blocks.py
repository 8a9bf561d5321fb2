"""From configurations and seeds to results."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise

import numpy as np
from cachetools import LRUCache, cached

from conjugant.arrays import Array
from conjugant.components.catalog import Catalog
from conjugant.datasets.base import Data, Split
from conjugant.network.layers import split_layers
from conjugant.network.model import Model
from conjugant.network.outputs import OUTPUTS
from conjugant.results.curves import COLUMNS, to_single
from conjugant.results.metrics import Baseline
from conjugant.spec.config import Config
from conjugant.spec.size import EPOCH_BYTES, Size, size_of
from conjugant.training.batches import Batches
from conjugant.training.epochs import Budget, Stepper
from conjugant.training.loop import Ending, Stopping, Training
from conjugant.training.measuring import TrainedRun
from conjugant.training.nearest_neighbour import nearest_neighbour
from conjugant.training.network_objective import (
    EVALUATIONS,
    SQUARES,
    VALIDATION_SQUARES,
    NetworkObjective,
)
from conjugant.training.result import Result
from conjugant.training.returned import one_a_run
from conjugant.training.scoring import Architecture, Scorer
from conjugant.training.seeding import WEIGHT_STREAM, data_seed, generator, seeded_data
from conjugant.training.slices import Slice

BLOCK_BYTES = 14 * 2**20  # of `Size`'s generous estimates; a block then stays in the outer cache
SHARED_DATA_BYTES = 2**20  # larger data is never copied for each run of a block
# What is touched once an epoch or less must fit the memory, but not the cache: curves, and the
# whole splits of a run on mini-batches. It counts for so many times less.
SELDOM = 8
# NumPy copies rows shorter than this through a buffer when it broadcasts, at twice the cost.
BUFFERED_ITEMS = 1024
RECENT_BYTES, MOST_RECENT = 128 * 2**20, 2000

_recent_data: LRUCache[Hashable, tuple[Data, int]] = LRUCache(
    RECENT_BYTES, lambda entry: min(max(entry[1], RECENT_BYTES // MOST_RECENT), RECENT_BYTES)
)


@dataclass(frozen=True)
class Run:
    config: Config
    seed: int
    id: int = 0  # what a checkpoint knows it by

    @property
    def data_seed(self) -> int:
        return data_seed(self.config, self.seed)


def data_key(run: Run) -> Hashable:
    return *run.config["dataset"].items(), run.config["dimension"], run.data_seed


def data_for(run: Run, catalog: Catalog) -> Data:
    """The run's data, made once for all the runs that use it soon after each other."""
    key = data_key(run)
    if key not in _recent_data:
        dataset = catalog.build("dataset", run.config["dataset"])
        data = seeded_data(dataset, run.config, run.seed)
        if dataset.version:  # not one of ours
            size_of(run.config, catalog).check(data)
        splits = filter(None, (data.train, data.validation, data.test))
        arrays = (each for split in splits for each in vars(split).values() if each is not None)
        _recent_data[key] = data, sum(each.nbytes for each in arrays)
    return _recent_data[key][0]


@cached(LRUCache(10_000), key=lambda run, catalog: data_key(run))
def _baseline(run: Run, catalog: Catalog) -> Baseline | None:
    return nearest_neighbour(data_for(run, catalog))


def initial_weights(run: Run, size: Size, catalog: Catalog) -> Array:
    init = catalog.build("init", run.config["init"])
    return init.weights(generator(run.seed, WEIGHT_STREAM), size.layers)


def train_runs(
    runs: Sequence[Run], catalog: Catalog, turn: Slice | None = None
) -> Iterator[tuple[int, Result]]:
    """Train runs of one block key in blocks of bounded memory. Yields each with its position.

    Within a slice, some may be left in its checkpoint, and some not be begun.
    """
    size, turn = size_of(runs[0].config, catalog), turn or Slice()
    baseline = partial(_baseline, catalog=catalog) if size.shape.test else None
    for positions in _blocks(runs, size):
        block = [runs[position] for position in positions]
        data = [data_for(run, catalog) for run in block]
        weights = np.array([initial_weights(run, size, catalog) for run in block])
        for row, result in train_together(block, data, weights, size, catalog, baseline, turn):
            yield positions[row], result
        if not turn.takes_more:
            return


def _blocks(runs: Sequence[Run], size: Size) -> Iterator[list[int]]:
    data_bytes = size.data_bytes // (SELDOM if size.batch else 1)
    shares_data = data_bytes > SHARED_DATA_BYTES
    run_bytes = size.working_bytes(runs[0].config) + (0 if shares_data else data_bytes)
    run_bytes += (EPOCH_BYTES * runs[0].config["max_epochs"] + size.measuring_bytes) // SELDOM
    groups = defaultdict(list)
    for position, run in enumerate(runs):
        groups[data_key(run) if shares_data else None].append(position)
    for group in groups.values():
        blocks = min(len(group), -(-len(group) * run_bytes // BLOCK_BYTES))
        for start, stop in pairwise(len(group) * each // blocks for each in range(blocks + 1)):
            yield group[start:stop]


def assemble(runs: Sequence[Run], data: Sequence[Data], size: Size, catalog: Catalog) -> Stepper:
    configs, seeds, first = [run.config for run in runs], [run.seed for run in runs], runs[0].config
    optimizer, loss, schedule = (
        catalog.find(family, first[family]["name"]).for_block([c[family] for c in configs], axes)
        for family, axes in (("optimizer", 2), ("loss", 3), ("schedule", 2))
    )
    single = first["precision"] == "single" and not optimizer.needs_double()
    dtype, balanced = "float32" if single else "float64", first["class_weight"] == "balanced"
    architecture = Architecture(size.layers, first["activation"], OUTPUTS[first["output"]], dtype)
    training = [each.train for each in data]
    validating = [each.validation for each in data if each.validation]
    train = Scorer(architecture, training, training, bool(size.batch), balanced)
    validation = Scorer(architecture, validating, training, True, balanced) if validating else None
    if (offset := optimizer.slope_offset()) is not None:
        offset = one_a_run(offset, len(configs), optimizer, "slope_offset", shared=True)
    decay = np.array([[config["weight_decay"]] for config in configs], float)
    measured = objective = NetworkObjective(loss, train, validation, seeds, decay, offset)
    if batches := Batches(train, training, seeds, size.batch) if size.batch else None:
        objective = NetworkObjective(loss, batches.scorer, None, seeds, decay, offset)
    budget = Budget(first["max_epochs"], first["max_evaluations"])
    return Stepper(optimizer, schedule, budget, measured, objective, batches)


def train_together(
    runs: Sequence[Run],
    data: Sequence[Data],
    weights: Array,
    size: Size,
    catalog: Catalog,
    baseline: Callable[[Run], Baseline | None] | None = None,
    turn: Slice | None = None,
) -> list[tuple[int, Result]]:
    """Train one block, with data and a row of weights for each run. Gives each with its row."""
    first = runs[0].config
    by_rate = first["best_epoch_by"] == "rate" and size.shape.classified
    stopping = Stopping(first["stop"], first["patience"], by_rate)
    # Overflow is no fault here: it is a refused step or a diverged run.
    with np.errstate(all="ignore"):
        np.setbufsize(BUFFERED_ITEMS)  # until the end of this `with`
        stepper = assemble(runs, data, size, catalog)
        training, ids = Training(stepper, stopping), [run.id for run in runs]
        endings = {each.index: each for each in (turn or Slice()).train(training, weights, ids)}
        train = stepper.measured.train
        return [
            (
                row,
                _result(
                    ending, first, data[row], size, train, baseline(runs[row]) if baseline else None
                ),
            )
            for row, ending in sorted(endings.items())
        ]


def _result(
    ending: Ending, config: Config, data: Data, size: Size, train: Scorer, baseline: Baseline | None
) -> Result:
    history = ending.history
    if not train.classified:  # in the units of the user's own targets
        history[[SQUARES, VALIDATION_SQUARES]] *= data.scale * data.scale
    passes = np.ceil(history[EVALUATIONS]).astype(np.int64)
    rounded = to_single(history) if config["precision"] == "single" else history
    curve = {"epoch": np.arange(history.shape[1]), "evaluations": passes}
    for row, name in islice(enumerate(COLUMNS), 1, None):
        is_rate = name.endswith("rate")
        if (data.validation or "validation" not in name) and (train.classified or not is_rate):
            curve[name] = history[row] if is_rate else rounded[row]

    def scorer(split: Split) -> Scorer:
        return Scorer(train.architecture, [split], [data.train], forward_only=True)

    run = TrainedRun(
        curve, ending.seconds, ending.best_epoch, baseline, data, ending.weights, scorer
    )
    classes = data.classes
    if classes is None and (data.train.targets is None or config["output"] == "softmax"):
        classes = tuple(range(max(2, size.layers[-1])))
    model = Model(
        split_layers(ending.weights, size.layers),
        config["activation"],
        train.architecture.dtype,
        classes,
        data.preparation,
        data.scale,
        data.shift,
        config["output"],
        flat=classes is None and data.preparation is not None,
    )
    return Result(ending.outcome, curve, model, run.metrics())
