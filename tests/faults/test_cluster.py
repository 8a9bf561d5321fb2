"""The commands of docker-compose.yml, run as separate hosts."""

import json
import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import conjugant
from tests.faults.hosts import ADDRESSES, closed_network
from tests.faults.sweep import SPEC, Gate, results_of
from tests.support.postgres import postgres_binaries
from tests.support.programs import require, until
from tests.support.server import answer

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("one cluster")]

ROOT = Path(__file__).parents[2]
API = f"http://{ADDRESSES['api']}:8000"
SECRETS = {
    name: f"{secrets.token_hex(16)}@/"  # characters that a URL could not carry
    for name in ("POSTGRES_PASSWORD", "CONJUGANT_TOKEN", "RAY_AUTH_TOKEN")
}
NO_PRIVILEGES = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", "--no-new-privs"]
# What Postgres's image does with its variables.
POSTGRES = """
    cd /var/tmp && echo "$POSTGRES_PASSWORD" > password &&
    initdb data -E UTF8 -U "$POSTGRES_USER" --pwfile password -A scram-sha-256 &&
    echo "host all all all scram-sha-256" >> data/pg_hba.conf &&
    echo "CREATE DATABASE $POSTGRES_USER" | postgres --single -D data postgres &&
    exec postgres -D data -h '*' -k .
"""


def compose_program():
    """Docker's client may be there without its Compose plug-in."""
    plug_in = ["docker", "compose"]
    if (
        shutil.which("docker")
        and not subprocess.run([*plug_in, "version"], capture_output=True).returncode
    ):
        return plug_in
    return [require("docker-compose")]


def compose_config(**variables):
    command = [*compose_program(), "--env-file", os.devnull, "config"]
    variables["PATH"] = os.environ["PATH"]
    return subprocess.run(
        [*command, "--format", "json"], cwd=ROOT, env=variables, capture_output=True, text=True
    )


class Cluster:
    def __init__(self, hosts, gate):
        self.hosts, self.gate = hosts, gate
        config = compose_config(**SECRETS)
        assert config.returncode == 0, config.stderr
        self.services = json.loads(config.stdout)["services"]
        self.client = conjugant.Client(API, token=SECRETS["CONJUGANT_TOKEN"])
        folders = [Path(sys.executable).parent, postgres_binaries(), os.environ["PATH"]]
        self.path = os.pathsep.join(map(str, folders))

    def up(self, name, **more):
        """Start the host's service, and wait for its own health check to pass."""
        host, service = self.hosts[name], self.services[name.rstrip("123")]
        if name == "postgres":
            command = ["setpriv", "--reuid=nobody", "sh", "-c", POSTGRES]
        else:
            command = [*NO_PRIVILEGES, "conjugant", *service["command"]]
        if not host.is_up:
            host.boot(
                command, **service["environment"], **self.gate.variables, **more, PATH=self.path
            )
        kind, *check = service["healthcheck"]["test"]
        check = ["env", f"PATH={self.path}", *(["sh", "-c"] if kind == "CMD-SHELL" else []), *check]
        until(lambda: host.succeeds(check), 120, f"{name} to be healthy")

    def readiness(self):
        return answer(f"{API}/readyz")

    def has_cores(self, count):
        until(lambda: self.readiness().get("cpus") == count, 180, f"{count} cores")

    def lacks(self, words):
        until(lambda: words in self.readiness().get("detail", ""), 120, f"/readyz to say {words}")

    def catch_on(self, *names):
        until(lambda: {host for host, _ in self.gate.waiting()} >= set(names), 120, names)

    def hold(self):
        """The sweep, with both workers in the middle of a task."""
        self.has_cores(2)
        sweep, _ = self.gate.hold(self.client)
        self.catch_on("worker1", "worker2")
        return sweep

    def trainers(self, sweep):
        return {self.client.run(run["id"]).platform["host"] for run in sweep.iter_runs()}


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with closed_network(folder) as hosts:
        yield Cluster(hosts, Gate(folder / "gate"))
    logs = "".join(log.read_text() for log in folder.glob("*.log"))
    assert [name for name, secret in SECRETS.items() if secret[:32] in logs] == []


@pytest.fixture
def cluster(machines):
    for name in ("postgres", "api", "head", "worker1", "worker2"):
        machines.up(name)
    yield machines
    machines.gate.open()
    machines.hosts["worker3"].power_off()
    for sweep in machines.client.sweeps():
        sweep.delete()
    for name in ("head", "worker1", "worker2"):
        print(f"--- {name}\n{machines.hosts[name].program.log.read_text()[-3000:]}")


def test_the_file_has_no_secret_of_its_own_and_publishes_one_port():
    for name in SECRETS:
        refusal = compose_config(**SECRETS | {name: ""})
        assert refusal.returncode != 0
        assert name in refusal.stderr
    services = json.loads(compose_config(**SECRETS).stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert all(each["restart"] and each["healthcheck"] for each in services.values())
    assert list(services["worker"]["environment"]) == ["RAY_AUTH_TOKEN"]


def test_every_worker_trains_and_one_that_joins_gets_work(cluster, undisturbed):
    sweep = cluster.hold()
    cluster.up("worker3")
    cluster.catch_on("worker3")
    cluster.gate.open()
    assert results_of(cluster.client, sweep) == undisturbed
    assert cluster.trainers(sweep) == {"worker1", "worker2", "worker3"}
    assert [name for name, host in cluster.hosts.items() if host.attempts_to_leave()] == []


def test_a_killed_node_loses_nothing(cluster, undisturbed):
    sweep = cluster.hold()
    cluster.hosts["worker2"].power_off()
    cluster.gate.open()
    assert results_of(cluster.client, sweep) == undisturbed


def test_a_node_that_is_cut_off_loses_nothing_and_comes_back(cluster, undisturbed):
    sweep = cluster.hold()
    cluster.hosts["worker2"].plug(False)
    try:
        cluster.gate.open()
        assert results_of(cluster.client, sweep) == undisturbed
        cluster.has_cores(1)
    finally:
        cluster.hosts["worker2"].plug(True)
    cluster.has_cores(2)
    assert results_of(cluster.client, sweep) == undisturbed


def test_the_head_is_killed_and_its_workers_find_the_next(cluster, undisturbed):
    sweep = cluster.hold()
    cluster.hosts["head"].power_off()
    cluster.gate.open()
    cluster.lacks("no dispatcher")
    assert sweep.refresh().state == "running"
    cluster.up("head")
    assert results_of(cluster.client, sweep) == undisturbed
    cluster.has_cores(2)


@pytest.mark.parametrize(
    ("file", "line", "reason"),
    [
        ("spec/config.py", "NUMERICS = -1", "with numerics -1"),
        ("training/loop.py", "import a_missing_package", "no working Conjugant"),
    ],
)
def test_a_node_with_other_code_trains_nothing(cluster, tmp_path, undisturbed, file, line, reason):
    for name in ("worker1", "worker2"):
        cluster.hosts[name].power_off()
    cluster.lacks("no workers")
    other = shutil.copytree(Path(conjugant.__file__).parent, tmp_path / "conjugant") / file
    other.write_text(f"{other.read_text()}\n{line}\n")
    cluster.up("worker3", PYTHONPATH=str(tmp_path))
    cluster.has_cores(1)

    sweep = cluster.client.submit(SPEC)
    cluster.lacks(reason)
    until(lambda: sweep.refresh().counts.queued == 48)
    assert reason in sweep.record.waiting_for
    cluster.up("worker1")
    assert results_of(cluster.client, sweep) == undisturbed
    assert cluster.trainers(sweep) == {"worker1"}
    assert cluster.hosts["head"].program.log.read_text().count(reason) == 1
