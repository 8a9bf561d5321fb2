"""Results are the same on every processor, and change only together with a version of the numerics.

After raising one, `python -m tests.core.test_stored_results` records the results that it covers.
"""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from conjugant.datasets.uploaded import uploaded
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.tables.reader import read_table
from conjugant.training.blocks import Run, train_runs

FILE = Path(__file__).with_name("stored_results.json")
CASES = {f"{each.family} {each.name}": {each.family: each.name} for each in BUILT_IN.components()}
CASES["schedule cosine"] |= {"optimizer": "adam"}
CASES |= {
    "deep and logistic": {"hidden": "9x7x3", "activation": "logistic", "loss": "cross_entropy"},
    "several chunks of patterns": {"dimension": 37, "optimizer": "quickprop"},
    "curvature by difference": {"optimizer.curvature": "difference"},
    "uploaded": {"dataset": "table"},
    "mini-batches": {
        "optimizer": "adam",
        "batch_size": 7,
        "schedule": "cosine",
        "output": "softmax",
    },
    "balanced gelu": {"dataset": "table", "class_weight": "balanced", "activation": "gelu"},
}
SPECS = {
    f"{name}, {precision}": case | {"precision": precision, "max_epochs": 12, "seeds": 2}
    for name, case in CASES.items()
    for precision in ("single", "double")
}

# Gaps, categories, and so few values that many neighbours are equally near.
ROWS = (f"{i % 5 / 3},{i * i % 7 or ''},{'abc'[i % 3]},{'xyz'[i * i % 11 % 3]}" for i in range(200))
TABLE = read_table("\n".join(("first,second,kind,class", *ROWS)).encode())
CATALOG = BUILT_IN.extended([uploaded("table", "data-1", TABLE.describe(), TABLE)])

SIMD = np.show_config("dicts")["SIMD Extensions"].get("found", [])
OLD_PROCESSOR = {
    "NUMBA_CPU_NAME": "generic",
    "OPENBLAS_CORETYPE": "Sandybridge",
    "NPY_DISABLE_CPU_FEATURES": " ".join(SIMD),
}
AVX2_PROCESSOR = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": " ".join(each for each in SIMD if each != "X86_V3"),
}


def key(spec):
    """It holds every version that the run depends on."""
    return expand(spec, CATALOG).cells[0].key


def fingerprint(spec):
    """Of every bit of the curves, the weights and the metrics."""
    [cell], bits = expand(spec, CATALOG).cells, hashlib.sha256()
    for _, result in train_runs([Run(cell.config, seed) for seed in cell.seeds], CATALOG):
        for array in (*result.curve.values(), *result.weights):
            bits.update(array.tobytes())
        held_out = ("test_error", "test_correct_rate", "baseline_k", "baseline_correct_rate")
        bits.update(repr([result.outcome, *map(result.metrics.get, held_out)]).encode())
    return bits.hexdigest()[:16]


def fingerprints():
    return {key(spec): fingerprint(spec) for spec in SPECS.values()}


@pytest.mark.parametrize("name", SPECS)
def test_results_are_those_stored_for_their_versions(name):
    stored = json.loads(FILE.read_text())
    assert key(SPECS[name]) in stored, "a version has changed: record its results"
    assert fingerprint(SPECS[name]) == stored[key(SPECS[name])], (
        "the results have changed: raise the component's `numerics`, or the engine's NUMERICS"
    )


@pytest.mark.parametrize(
    "variables",
    [
        pytest.param(OLD_PROCESSOR, id="no vectors"),
        pytest.param(
            AVX2_PROCESSOR,
            id="AVX2",
            marks=pytest.mark.skipif("X86_V3" not in SIMD, reason="this processor lacks AVX2"),
        ),
    ],
)
@pytest.mark.long
def test_another_processor_gives_the_same_bits(variables):
    code = "from tests.core.test_stored_results import *; print(json.dumps(fingerprints()))"
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | variables, cwd=FILE.parents[2]
    )
    assert json.loads(printed) == json.loads(FILE.read_text())


if __name__ == "__main__":
    known = json.loads(FILE.read_text()) if FILE.exists() else {}
    results = {name: known.get(name, found) for name, found in fingerprints().items()}
    FILE.write_text(json.dumps(results, indent=0) + "\n")
