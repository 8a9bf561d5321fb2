"""Results may change only together with a version of the numerics.

After raising one, `python -m tests.core.test_stored_results` records the results that it covers.
"""

import json
from pathlib import Path

import pytest

from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from tests.support.training import results_of

FILE = Path(__file__).with_name("stored_results.json")
SPECS = {
    f"{each.family} {each.name}": {each.family: each.name, "max_epochs": 8, "precision": "double"}
    for each in BUILT_IN.components()
}


def key(spec):
    """It holds every version that the run depends on."""
    return expand(spec, BUILT_IN).cells[0].key


def last_losses(spec):
    return [float(result.curve["loss"][-1]) for result in results_of(**spec, seeds=2)]


@pytest.mark.parametrize("name", SPECS)
def test_results_are_those_stored_for_their_versions(name):
    stored = json.loads(FILE.read_text())
    assert key(SPECS[name]) in stored, "a version has changed: record its results"
    assert last_losses(SPECS[name]) == pytest.approx(stored[key(SPECS[name])], rel=1e-9), (
        "the results have changed: raise the component's `numerics`, or the engine's NUMERICS"
    )


if __name__ == "__main__":
    known = json.loads(FILE.read_text()) if FILE.exists() else {}
    results = {key(spec): known.get(key(spec)) or last_losses(spec) for spec in SPECS.values()}
    FILE.write_text(json.dumps(results, indent=0) + "\n")
