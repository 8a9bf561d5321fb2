"""A first user's journey with curl, while strace watches where embedded Ray connects."""

import ipaddress
import json
import os
import re
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from conjugant_service.dispatch.folders import short_temp_root
from tests.support.programs import require, until
from tests.support.server import Server, living, named

GRID = (
    '{"dimension":[8,12],"optimizer":["scg","quickprop"],'
    '"loss":["exponential","min_variance"],"seeds":5}'
)


def curl(server, path, *options):
    command = [require("curl"), "-sf", "--noproxy", "*", *options, f"{server.url}/api/v1{path}"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_the_curl_journey_stays_on_loopback_and_survives_a_restart(tmp_path):
    trace = tmp_path / "trace"
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    strace = [require("strace"), "-D", "-f", "-qq", "--seccomp-bpf", "-e", calls, "-o", trace]
    with Server(tmp_path, "--cpus", 2, prefix=strace) as server:
        sweep = curl(server, "/sweeps", "-H", "Content-Type: application/json", "-d", GRID)
        assert server.client.sweep(sweep["id"]).wait(180, progress=False).state == "finished"
        runs = curl(server, "/runs?status=finished")["items"]
        curve = curl(server, f"/runs/{runs[0]['id']}/curve")
        assert len(runs) == 40
        assert curve["correct_rate"][runs[0]["epochs"]] == runs[0]["correct_rate"]

        processes = [psutil.Process(server.process.pid), *server.descendants()]
        sockets = [each for process in processes for each in process.net_connections("inet")]
        assert sum(each.status == psutil.CONN_LISTEN for each in sockets) > 4
        assert [each for each in sockets if not is_loopback(each.laddr.ip)] == []
        folder = named(processes, "gcs_server")[0].environ()["HOME"]
        assert folder.startswith(short_temp_root())
        server.stop(signal.SIGTERM)
        assert (server.process.returncode, living(processes)) == (0, [])
        assert not os.path.lexists(folder)

    peers = re.findall(r'sin6?_port=htons\((\d+)\).*?"([\da-f.:]+)"', trace.read_text())
    assert len(peers) > 10
    # A resolver on loopback would pass a question on to the outside.
    assert {(host, port) for port, host in peers if port == "53" or not is_loopback(host)} == set()

    with Server(tmp_path) as server:
        assert curl(server, "/runs?status=finished")["items"] == runs
        assert curl(server, f"/runs/{runs[0]['id']}/curve") == curve


@pytest.mark.parametrize("moment", ["starting", pytest.param("training", marks=pytest.mark.long)])
def test_ctrl_c_leaves_no_process(tmp_path, gate, moment):
    with Server(tmp_path, "--cpus", 1, **gate.variables) as server:
        gate.shut()
        server.client.submit({"loss": "gated"})
        if moment == "training":
            gate.catch()
        until(lambda: named(server.descendants(), "gcs_server"))
        [dispatcher] = named(server.descendants(), "conjugant_service.dispatch")
        os.killpg(server.process.pid, signal.SIGINT)  # as a terminal does
        assert server.process.wait(60) == 0
        assert [
            each for each in living(psutil.process_iter()) if session(each) == dispatcher.pid
        ] == []
        assert "Traceback" not in server.log.read_text()


def session(process):
    with suppress(ProcessLookupError):
        return os.getsid(process.pid)
