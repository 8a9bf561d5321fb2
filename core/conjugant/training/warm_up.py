"""Compiling ahead of time what the built-in methods would compile at their first use."""

from conjugant.losses import LOSSES
from conjugant.optimizers import OPTIMIZERS
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.spec.settings import SETTINGS
from conjugant.training.blocks import Run, train_runs

SPEC = {
    "max_epochs": 20,
    "seeds": 2,
    "loss": [each.name for each in LOSSES],
    "include": [
        {"loss": "least_squares", "optimizer": [each.name for each in OPTIMIZERS]},
        {"loss": "least_squares", "activation": list(SETTINGS["activation"].choices)},
        {"loss": "least_squares", "dataset": ["parity", "gaussian_clusters", "noisy_signal"]},
        {"loss": "least_squares", "precision": "double"},
        {"loss": "cross_entropy", "output": "softmax", "weight_decay": 0.01},
        {"loss": "least_squares", "optimizer": "adam", "batch_size": 50, "schedule": "cosine"},
    ],
}


def warm_up() -> None:
    for cell in expand(SPEC, BUILT_IN).cells:
        list(train_runs([Run(cell.config, seed) for seed in cell.seeds], BUILT_IN))
