"""Machines as they are: a full memory, a shared cluster, quotas, and a home with secrets."""

import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from conjugant_service.dispatch.folders import private_folder
from conjugant_service.dispatch.processes import kill_session
from conjugant_workers.environment import ray_environment
from tests.faults.sweep import SPEC, results_of
from tests.support.postgres import Postgres
from tests.support.programs import free_port, require, require_root, until
from tests.support.server import CONJUGANT, Program, Server

long = pytest.mark.long
TOKEN = {"RAY_AUTH_TOKEN": "a-secret-of-this-test"}
# A cluster that somebody else runs, on loopback. A file named `busy` makes a job of theirs take
# its core.
THEIR_CLUSTER = """
import os, sys, time, ray
from ray._private import utils
from ray._private.node import Node
from ray._private.parameter import RayParams

port, folder, python = sys.argv[1:]
if python:
    utils.compute_version_info = lambda: (ray.__version__, python)
Node(RayParams(node_ip_address="127.0.0.1", gcs_server_port=int(port), num_cpus=1, temp_dir=folder,
    object_store_memory=10**8, include_dashboard=False, no_monitor=True), head=True)

@ray.remote(num_cpus=1)
def job(busy):
    open(busy + ".taken", "w").close()
    while os.path.exists(busy):
        time.sleep(0.1)

if os.path.exists("busy"):
    ray.init(f"127.0.0.1:{port}")
    ray.get(job.remote(os.path.abspath("busy")))
time.sleep(3600)
"""


@contextmanager
def their_cluster(tmp_path, python="", **variables):
    port = free_port()
    with private_folder() as folder:
        quiet = ray_environment(folder, "node") | variables
        command = [sys.executable, "-c", THEIR_CLUSTER, port, folder, python]
        with Program(command, tmp_path / "theirs.log", **quiet) as cluster:
            try:
                yield f"127.0.0.1:{port}"
            finally:
                kill_session(cluster.process.pid)


@long
def test_a_cluster_without_a_token_whose_cores_are_taken(tmp_path, gate, undisturbed):
    (tmp_path / "busy").touch()
    with their_cluster(tmp_path, RAY_AUTH_MODE="disabled") as address:
        until((tmp_path / "busy.taken").exists)
        with Server(tmp_path, "--ray-address", address, **gate.variables) as server:
            sweep = server.client.submit(SPEC)
            until(lambda: "other jobs hold" in (sweep.refresh().record.waiting_for or ""))
            assert sweep.counts.queued == sweep.counts.total
            (tmp_path / "busy").unlink()
            assert results_of(server.client, sweep) == undisturbed
            assert "starting another" not in server.log.read_text()


@long
def test_a_cluster_that_refuses_us_says_why(tmp_path):
    with their_cluster(tmp_path, "3.9.1", **TOKEN) as address:
        for variables, reason in (
            ({"HOME": str(tmp_path)}, "set RAY_AUTH_TOKEN"),
            ({"RAY_AUTH_TOKEN": "another"}, "set RAY_AUTH_TOKEN"),
            (TOKEN, "Python: 3.9.1"),
        ):
            with Server(tmp_path, "--ray-address", address, **variables) as server:
                until(lambda: reason in (problem := server.problem()) or not problem)  # noqa: B023
                assert reason in server.problem()
                assert "Traceback" not in server.log.read_text()
        join = [CONJUGANT, "node", "--join", address]
        with Program(join, tmp_path / "node.log", **TOKEN) as node:
            node.says("install the cluster's versions")
            assert "Traceback" not in node.log.read_text()


@long
def test_another_patch_release_of_python_is_no_obstacle(tmp_path):
    python = f"{sys.version_info.major}.{sys.version_info.minor}.99"
    with (
        their_cluster(tmp_path, python, **TOKEN) as address,
        Server(tmp_path, "--ray-address", address, **TOKEN) as server,
    ):
        assert server.client.submit({"dimension": 2}).wait(120, progress=False).state == "finished"


class Container:
    """The files by which Linux tells a container its limits, in a folder of the test's."""

    def __init__(self, folder):
        require_root()
        folder.mkdir()
        self.folder, script = folder, 'mount --bind "$0" /sys/fs/cgroup && exec "$@"'
        self.prefix = [require("unshare"), "--mount", "sh", "-c", script, folder]
        (folder / "cpu.max").write_text("100000 100000")
        (folder / "memory.max").write_text(str(8 * 2**30))
        self.fill(0.1)

    def fill(self, share):
        used = int(share * int((self.folder / "memory.max").read_text()))
        stat = f"anon {used}\nshmem 0\ninactive_file 0\nactive_file 0\n"
        for name, text in (("memory.stat", stat), ("memory.current", str(used))):
            (self.folder / "new").write_text(text)
            (self.folder / "new").rename(self.folder / name)


@long
def test_a_full_memory_counts_against_no_run(tmp_path, gate, undisturbed):
    container = Container(tmp_path / "cgroup")
    with Server(tmp_path, prefix=container.prefix, **gate.variables) as server:
        sweep, _ = gate.hold(server.client)
        container.fill(0.999)
        until(lambda: "--cpus" in (sweep.refresh().record.waiting_for or ""), 120)
        until(lambda: server.log.read_text().count("is full") >= 3, 180)
        container.fill(0.1)
        gate.open()
        assert results_of(server.client, sweep) == undisturbed
        assert "in a task of" not in server.log.read_text()


def test_a_containers_quota_limits_the_cores(tmp_path):
    script = "from conjugant_workers.environment import free_cpus; print(free_cpus())"
    command = [*Container(tmp_path / "cgroup").prefix, sys.executable, "-c", script]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "1\n"


@long
def test_the_dispatcher_finds_the_password_in_the_users_home(tmp_path):
    with closing(Postgres()) as postgres:
        url = postgres.new_database()
        subprocess.run([postgres.bin / "psql", url, "-c", "ALTER USER postgres PASSWORD 'x'"])
        rules = Path(postgres.folder, "data", "pg_hba.conf")
        rules.write_text(rules.read_text().replace("trust", "scram-sha-256"))
        postgres.stop()
        postgres.start()
        (tmp_path / ".pgpass").write_text("*:*:*:postgres:x\n")
        (tmp_path / ".pgpass").chmod(0o600)
        own = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(Path.home() / ".cache")}
        with Server(tmp_path, "--cpus", 1, database=url, **own) as server:
            sweep = server.client.submit({"dimension": 2})
            assert sweep.wait(120, progress=False).state == "finished"
