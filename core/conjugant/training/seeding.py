"""A seed gives every optimizer and loss the same data, initial weights and order of patterns."""

import numpy as np

DATA_STREAM, WEIGHT_STREAM, ORDER_STREAM, OPTIMIZER_STREAM = range(4)


def generator(seed: int, stream: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream,)))
