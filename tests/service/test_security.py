"""Who is let in, what is refused as too large, and what stays out of logs."""

import json
import resource
import subprocess
import sys
import traceback
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import httpx
import psutil
import pytest

from conjugant.errors import ConjugantError
from conjugant_service.storage.database import Database
from tests.support.programs import free_port
from tests.support.server import Server, cli
from tests.support.service import Service

SECRET = "hunter2secret"
QUICK = {"dimension": 3, "max_epochs": 5}
MEMORY_TO_SPARE = 300 * 2**20


@pytest.fixture(scope="module")
def open_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("open"), "--no-dispatcher") as server:
        yield server


def sweeps(server, method="GET", **parts):
    return httpx.request(method, f"{server.url}/api/v1/sweeps", verify=False, timeout=60, **parts)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example:8000", "Origin": "http://localhost.example:8000"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
    ids=str,
)
def test_a_foreign_page_can_neither_read_nor_write(open_server, headers):
    for method in ("GET", "POST", "OPTIONS"):
        response = sweeps(open_server, method, headers=headers, content=json.dumps(QUICK))
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers
    assert sweeps(open_server, headers={"Origin": open_server.url}).json()["items"] == []


def test_another_address_is_refused_without_a_token(tmp_path):
    refusal = cli("serve", "--host", "0.0.0.0", cwd=tmp_path)
    assert refusal.returncode == 2
    assert "CONJUGANT_TOKEN" in refusal.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_token_guards_all_but_the_probes_and_secrets_are_never_shown(tmp_path, postgres):
    database = postgres.new_database().replace("postgres@", f"postgres:{SECRET}@")
    with Server(tmp_path, "--cpus", 1, database=database, CONJUGANT_TOKEN=SECRET) as server:
        assert server.client.submit(QUICK).wait(120, progress=False).state == "finished"
        paths = ("/api/v1/sweeps", "/metrics", "/openapi.json", "/healthz", "/readyz")
        with httpx.Client(base_url=server.url) as http:
            for given in ("", f"Bearer {SECRET}x", f"Bearer {SECRET[:-1]}", SECRET):
                answers = [http.get(path, headers={"Authorization": given}) for path in paths]
                assert [each.status_code for each in answers] == [401, 401, 401, 200, 200]
            answers += [http.get(p, headers={"Authorization": f"Bearer {SECRET}"}) for p in paths]
        shown = [each.text for each in answers]
        for process in server.descendants():
            with suppress(psutil.NoSuchProcess):
                shown += [*process.cmdline(), *process.environ().values()]
    assert "postgres:***@" in server.log.read_text()
    assert SECRET not in "".join([*shown, server.log.read_text()])


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:{secret}@127.0.0.1:{port}/lab",
        "postgresql://me@127.0.0.1:{port}/lab?password={secret}",
        "postgresql://me:a@127.0.0.1:{port}/{secret}@127.0.0.1/lab",
        "postgresql://me:{secret}",
        "mysql://me:{secret}@127.0.0.1/lab",
    ],
)
def test_a_database_that_cannot_be_used_is_named_without_its_password(url):
    with pytest.raises(ConjugantError) as refusal:
        Database(url.format(secret=SECRET, port=free_port()))
    assert SECRET not in "".join(traceback.format_exception(refusal.value))


def swelling_aliases():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    return "\n".join(["a0: &a0 x", *levels])


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's limits on a process")
def test_what_is_past_a_limit_is_refused_within_a_memory_cap(tmp_path):
    thousand = list(range(1, 1001))
    cases = [
        ((b" " * 2**20 for _ in range(1024)), "1,048,576 bytes"),  # sent with no length
        ("[" * 100_000, "nested more than 20"),
        (swelling_aliases(), "50,000 values"),
        ("seeds: 1000000000000", "5,000,000"),
        (f"{{dimension: {thousand}, seeds: 5000000}}", "5,000,000,000 runs"),
        (f"{{dimension: {thousand}, hidden: {thousand}, max_epochs: {thousand}}}", "100,000"),
        ("dimension: 1000000", "GiB a run"),
        ("hidden: 900000000", "GiB a run"),
        ("{dimension: 300, hidden: 1000, max_epochs: 1000000}", "operations a run"),
    ]
    with Server(tmp_path, "--no-dispatcher", MALLOC_ARENA_MAX="1") as server:
        server.client.dry_run(QUICK)
        cap = psutil.Process(server.process.pid).memory_info().vms + MEMORY_TO_SPARE
        resource.prlimit(server.process.pid, resource.RLIMIT_AS, (cap, cap))
        for body, limit in cases:
            response = sweeps(server, "POST", content=body)
            assert response.status_code in (413, 422), response.text
            assert limit in response.json()["detail"]

        # An upload is refused by its stated length, before any of it is sent.
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as upload:
            upload.request("POST", "/api/v1/datasets?name=big", headers={"Content-Length": 10**10})
            assert upload.getresponse().status == 413
        assert server.client.sweeps() == []


@pytest.mark.long
def test_schemathesis_finds_no_server_error(database_url, tmp_path):
    with closing(Service(database_url)) as service:
        for seeds in (2, 3, 4):
            service.finish(**QUICK, optimizer=["scg", "quickprop"], seeds=seeds)
    with Server(tmp_path, "--no-dispatcher", database=database_url) as server:
        # Else it would hold each request for weights until a dispatcher came.
        (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0\n')
        program = Path(sys.executable).with_name("schemathesis")
        options = "--checks not_a_server_error --max-examples 40 --seed 1 --request-timeout 120"
        options += " --exclude-path /readyz"  # which rightly answers 503 with no dispatcher
        command = [program, "run", f"{server.url}/openapi.json", *options.split()]
        report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert report.returncode == 0, report.stdout[-10_000:]
    assert "Traceback" not in server.log.read_text()
