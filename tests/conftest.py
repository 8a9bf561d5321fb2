import os
from contextlib import closing

# Before NumPy loads, so that the tests compute as workers do.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings

from tests.support import history
from tests.support.postgres import Postgres
from tests.support.server import Server
from tests.support.service import Service

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CONJUGANT_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'conjugant.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def service(database_url):
    service = Service(database_url)
    with closing(service):
        yield service


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server with Ray, shared by the tests that do not harm it."""
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """A history with some of everything, which no test changes, and its bundle."""
    folder = tmp_path_factory.mktemp("lab")
    (plugin := folder / "plain.py").write_text(history.PLUGIN)
    with closing(Service(f"sqlite:///{folder / 'conjugant.db'}", [plugin])) as service:
        history.fill(service)
        service.plugin, service.everything = plugin, folder / "everything.zip"
        service.client.bundle(service.everything)
        yield service
