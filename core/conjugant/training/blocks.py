"""From configurations and seeds to results."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from cachetools import LRUCache, cached

from conjugant.arrays import Array
from conjugant.components.catalog import Catalog
from conjugant.datasets.base import Data, Split
from conjugant.network.layers import split_layers
from conjugant.network.model import Model
from conjugant.network.outputs import OUTPUTS
from conjugant.optimizers.base import Optimizer
from conjugant.results.curves import COLUMNS, to_single
from conjugant.results.metrics import Baseline
from conjugant.spec.config import EPOCH_BYTES, Config, Size, size_of
from conjugant.training.loop import Ending, Stopping, train_block
from conjugant.training.measuring import TrainedRun
from conjugant.training.nearest_neighbour import nearest_neighbour
from conjugant.training.network_objective import NetworkObjective
from conjugant.training.result import Result
from conjugant.training.returned import one_a_run
from conjugant.training.scoring import Architecture, Scorer

DATA_STREAM, WEIGHT_STREAM = 0, 1
BLOCK_BYTES = 30 * 2**20  # of `Size`'s generous estimates; a block then stays in the outer cache
SHARED_DATA_BYTES = 2**20  # larger data is never copied for each run of a block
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

    @property
    def data_seed(self) -> int:
        return self.seed if self.config["data_seed"] is None else self.config["data_seed"]


def generator(seed: int, stream: int) -> np.random.Generator:
    """A seed gives the same data and initial weights under every optimizer and loss."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream,)))


def data_key(run: Run) -> Hashable:
    return *run.config["dataset"].items(), run.config["dimension"], run.data_seed


def data_for(run: Run, catalog: Catalog) -> Data:
    """The run's data, made once for all the runs that use it soon after each other."""
    key = data_key(run)
    if key not in _recent_data:
        dataset = catalog.build("dataset", run.config["dataset"])
        data = dataset.generate(run.config["dimension"], generator(run.data_seed, DATA_STREAM))
        if dataset.version:  # not one of ours
            size_of(run.config, catalog).check(data)
        splits = filter(None, (data.train, data.validation, data.test))
        arrays = (each for split in splits for each in vars(split).values() if each is not None)
        _recent_data[key] = data, sum(each.nbytes for each in arrays)
    return _recent_data[key][0]


@cached(LRUCache(10_000), key=lambda run, _catalog: data_key(run))
def _baseline(run: Run, catalog: Catalog) -> Baseline | None:
    return nearest_neighbour(data_for(run, catalog))


def initial_weights(run: Run, size: Size, catalog: Catalog) -> Array:
    init = catalog.build("init", run.config["init"])
    return init.weights(generator(run.seed, WEIGHT_STREAM), size.layers)


def train_runs(runs: Sequence[Run], catalog: Catalog) -> Iterator[tuple[int, Result]]:
    """Train runs of one block key in blocks of bounded memory. Yields each with its position."""
    size = size_of(runs[0].config, catalog)
    shares_data = size.data_bytes > SHARED_DATA_BYTES
    run_bytes = size.working_bytes(runs[0].config) + (0 if shares_data else size.data_bytes)
    # Curves are seldom touched: they must fit the memory, but need not fit the cache.
    run_bytes += EPOCH_BYTES * runs[0].config["max_epochs"] // 8
    groups = defaultdict(list)
    for position, run in enumerate(runs):
        groups[data_key(run) if shares_data else None].append(position)
    for group in groups.values():
        blocks = min(len(group), -(-len(group) * run_bytes // BLOCK_BYTES))
        for start, stop in pairwise(len(group) * each // blocks for each in range(blocks + 1)):
            positions = group[start:stop]
            block = [runs[position] for position in positions]
            data = [data_for(run, catalog) for run in block]
            weights = np.array([initial_weights(run, size, catalog) for run in block])
            baselines = [_baseline(run, catalog) for run in block] if size.shape.test else None
            configs = [run.config for run in block]
            results = train_together(configs, data, weights, size, catalog, baselines)
            yield from zip(positions, results, strict=True)


def assemble(
    configs: Sequence[Config], data: Sequence[Data], size: Size, catalog: Catalog
) -> tuple[NetworkObjective, Optimizer]:
    first = configs[0]
    optimizer, loss = (
        catalog.find(family, first[family]["name"]).for_block([c[family] for c in configs], axes)
        for family, axes in (("optimizer", 2), ("loss", 3))
    )
    single = first["precision"] == "single" and not optimizer.needs_double()
    dtype, activation = "float32" if single else "float64", first["activation"]
    architecture = Architecture(size.layers, activation, OUTPUTS[activation], dtype)
    training = [each.train for each in data]
    validating = [each.validation for each in data if each.validation]
    train = Scorer(architecture, training, training)
    validation = Scorer(architecture, validating, training, True) if validating else None
    if (offset := optimizer.slope_offset()) is not None:
        offset = one_a_run(offset, len(configs), optimizer, "slope_offset", shared=True)
    return NetworkObjective(loss, train, validation, offset), optimizer


def train_together(
    configs: Sequence[Config],
    data: Sequence[Data],
    weights: Array,
    size: Size,
    catalog: Catalog,
    baselines: Sequence[Baseline | None] | None = None,
) -> list[Result]:
    """Train one block, with a configuration, data and a row of weights for each run."""
    first = configs[0]
    stopping = Stopping(first["stop"], first["max_epochs"], first["patience"])
    # Overflow is no fault here: it is a refused step or a diverged run.
    with np.errstate(all="ignore"):
        np.setbufsize(BUFFERED_ITEMS)  # until the end of this `with`
        objective, optimizer = assemble(configs, data, size, catalog)
        endings = sorted(
            train_block(objective, optimizer, weights, stopping), key=lambda e: e.index
        )
        return [
            _result(
                ending, first, each, size, objective.train, baselines[at] if baselines else None
            )
            for at, (ending, each) in enumerate(zip(endings, data, strict=True))
        ]


def _result(
    ending: Ending, config: Config, data: Data, size: Size, train: Scorer, baseline: Baseline | None
) -> Result:
    history = ending.history
    rounded = to_single(history) if config["precision"] == "single" else history
    curve = {"epoch": np.arange(history.shape[1]), "evaluations": history[0].astype(np.int64)}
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
    if classes is None and data.train.targets is None:
        classes = tuple(range(max(2, size.layers[-1])))
    weights = split_layers(ending.weights, size.layers)
    model = Model(
        weights, config["activation"], train.architecture.dtype, classes, data.preparation
    )
    return Result(ending.outcome, curve, model, run.metrics())
