from contextlib import closing

import pytest

from tests.faults.sweep import SPEC, TRAPS, Gate, results_of
from tests.support.service import Service


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The sweep's results, trained in this process with nothing going wrong."""
    url = f"sqlite:///{tmp_path_factory.mktemp('undisturbed') / 'conjugant.db'}"
    with closing(Service(url, [TRAPS])) as service:
        results = results_of(service.client, service.client.submit(SPEC))
    assert len(results) == 48
    return results


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path / "gate")
