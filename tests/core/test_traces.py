"""Step for step against SNNS's SCG and Fahlman's Quickprop. Each file names its source."""

import json
from pathlib import Path

import numpy as np
import pytest

import conjugant

TRACES = sorted(Path(__file__).with_name("traces").glob("*.json"))


def follow(trace, epochs):
    settings, patterns = trace["settings"], len(trace["inputs"])
    # The traces minimise the sum over patterns, and Conjugant its mean.
    if settings["algorithm"] == "quickprop":
        optimizer = {
            "name": "quickprop",
            "epsilon": settings["epsilon"] * patterns,
            "mu": settings["max_growth_factor"],
            "decay": settings["weight_decay"] / patterns,
            "prime_offset": settings["prime_offset_output"],
            "split_epsilon": settings["split_epsilon"],
        }
    else:
        optimizer = {"name": "scg", "curvature": "difference", "sigma": settings["sigma"]}
        optimizer["lambda_1"] = settings["lambda_1"] / patterns
    return conjugant.train(
        trace["inputs"],
        trace["targets"],
        optimizer=optimizer,
        loss="least_squares",
        hidden=settings["layers"][1],
        activation=settings["hidden_activation"],
        weights=list(trace["initial_weights"].values()),
        max_epochs=epochs,
        stop="budget",
        precision="double",
    )


@pytest.mark.parametrize("path", TRACES, ids=lambda path: path.stem)
def test_errors_and_weights_follow_the_trace(path):
    trace = json.loads(path.read_text())
    steps, tolerance = trace["agrees_for"], trace["rtol"]
    half_sums = follow(trace, steps).curve["error"] * np.size(trace["targets"]) / 2
    np.testing.assert_allclose(half_sums, trace["half_sum_of_squares"][: steps + 1], rtol=tolerance)
    for epochs, layers in trace["weights_after"].items():
        wanted = np.concatenate([np.ravel(layer) for layer in layers.values()])
        found = np.concatenate([layer.ravel() for layer in follow(trace, int(epochs)).weights])
        np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance * np.abs(wanted).max())


def test_all_seven_are_there():
    assert len(TRACES) == 7
