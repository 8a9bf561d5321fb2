"""The keys of a spec that are plain values, and the limits on a sweep."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator

from conjugant.components.parameters import Parameter, added, choice, integer, real
from conjugant.network.activations import ACTIVATIONS
from conjugant.network.outputs import OUTPUTS
from conjugant.results.metrics import MOST_EPOCHS

MOST_RUNS = 5_000_000
MOST_CONFIGURATIONS = 100_000
MOST_RUN_BYTES = 8 * 2**30
MOST_RUN_OPERATIONS = 1e15  # multiply-adds over the whole budget: about a day on one core
MOST_LAYERS = 100
DEFAULT_SEEDS = 5
DEFAULT_EPOCHS = 2000


def hidden_layers(hidden: int | str) -> list[int]:
    return [int(units) for units in str(hidden).split("x")] if hidden else []


def _spell_hidden(hidden: int | str) -> int | str:
    text = str(hidden).strip().lower()
    if not re.fullmatch(rf"0|[1-9][0-9]{{0,8}}(x[1-9][0-9]{{0,8}}){{0,{MOST_LAYERS - 1}}}", text):
        raise ValueError(
            f'should be a number of units, "16x8" for several layers (up to {MOST_LAYERS}), or 0'
        )
    return text if "x" in text else int(text)


# A default of None leaves the choice to the data set.
SETTINGS: dict[str, Parameter] = {
    "dimension": integer(None, "Inputs of a generated data set.", ge=1, le=10**6),
    "hidden": Parameter(
        None,
        'Hidden units: 12, "16x8" for two layers, 0 for none.',
        Annotated[int | str, AfterValidator(_spell_hidden)],
    ),
    "activation": choice(None, "Of hidden units.", tuple(ACTIVATIONS)),
    "output": added(
        choice(
            None,
            "Of output units. Unset, it is linear for a regression, softmax after relu or gelu, "
            "and otherwise `activation`.",
            tuple(OUTPUTS),
        ),
        lambda config: config["activation"],
    ),
    "weight_decay": added(
        replace(real(0, "λ: adds ½ λ Σ w², biases aside, to the mean loss.", ge=0), default=None),
        0.0,
    ),
    "class_weight": added(
        choice("none", "`balanced` weighs each class alike in the loss.", ("none", "balanced")),
        "none",
    ),
    "batch_size": added(
        integer(None, "Patterns in a step. Unset, all of them.", ge=1, le=10**9), None
    ),
    "data_seed": integer(None, "One fixed data set for all seeds. Unset, data follows the seed."),
    "max_epochs": integer(
        None,
        f"The budget of a run. Unset, it is `max_evaluations` or else {DEFAULT_EPOCHS}.",
        le=MOST_EPOCHS,
    ),
    "max_evaluations": added(
        integer(None, "A budget in passes over the data, equal for all methods.", ge=1, le=10**9),
        None,
    ),
    "stop": choice(
        None,
        "End a run when all training patterns are right, when validation stops improving, or "
        "only at the budget.",
        ("solved", "validation", "budget"),
    ),
    "patience": integer(
        100, "Epochs without a better validation rate or error that end a run.", ge=1, le=10**6
    ),
    "best_epoch_by": added(
        choice(
            None,
            "Keep the epoch with the highest validation rate, or with the least validation error. "
            "Without classes it is always the error.",
            ("rate", "error"),
        ),
        "rate",
    ),
    "precision": choice("single", "Of the products and hidden layers.", ("single", "double")),
}
DEFAULT_COMPONENTS = {"dataset": "bit_clusters", "optimizer": "scg"}
SEED = integer(None, "A seed.")
