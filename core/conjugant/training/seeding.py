"""A seed gives every optimizer and loss the same data, initial weights and order of patterns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from conjugant.datasets.base import Data, Dataset

DATA_STREAM, WEIGHT_STREAM, ORDER_STREAM, OPTIMIZER_STREAM = range(4)


def generator(seed: int, stream: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream,)))


def data_seed(config: Mapping[str, Any], seed: int) -> int:
    return seed if config["data_seed"] is None else config["data_seed"]


def seeded_data(dataset: Dataset, config: Mapping[str, Any], seed: int) -> Data:
    return dataset.generate(config["dimension"], generator(data_seed(config, seed), DATA_STREAM))
