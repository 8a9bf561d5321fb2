"""`conjugant node` and `--ray-address` on one machine."""

import pytest

from tests.faults.sweep import results_of
from tests.support.programs import free_port, until
from tests.support.server import CONJUGANT, Program, Server, cli, living, named

TOKEN = {"RAY_AUTH_TOKEN": "a-secret-of-this-test"}


@pytest.mark.parametrize(
    ("words", "variables", "message"),
    [
        ("node --address 127.0.0.1", {"RAY_AUTH_TOKEN": ""}, "RAY_AUTH_TOKEN: whoever reaches"),
        ("node --address 0.0.0.0", TOKEN, "pass --address"),
        ("node --join 127.0.0.1:99999", TOKEN, "join: should be the head's host and port"),
        ("dispatch --ray-address auto", {}, "ray_address: should be the head's host and port"),
    ],
)
def test_an_unsafe_or_wrong_start_is_refused(tmp_path, words, variables, message):
    refusal = cli(*words.split(), cwd=tmp_path, **variables)
    assert refusal.returncode == 2
    assert message in refusal.stderr


@pytest.mark.long
def test_a_server_waits_for_its_cluster_and_outlives_its_head(tmp_path, gate, undisturbed):
    port, variables = free_port(), TOKEN | gate.variables
    with Server(tmp_path, "--ray-address", f"127.0.0.1:{port}", **variables) as server:
        until(lambda: f"127.0.0.1:{port} does not answer" in server.problem())
        command = [CONJUGANT, "node", "--address", "127.0.0.1", "--port", port, "--cpus", 1]
        with Program(command, tmp_path / "head.log", **variables) as head:
            sweep, _ = gate.hold(server.client)
            first = head.descendants()
            named(first, "gcs_server")[0].kill()
            gate.open()
            assert results_of(server.client, sweep) == undisturbed
            second = head.descendants()
        assert living(first + second) == []
        until(lambda: "does not answer" in server.problem())
