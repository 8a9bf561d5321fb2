"""The command line as a process, against a real server with Ray and on a local database."""

import io
import json
import re
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pandas as pd
import pytest

import conjugant
from conjugant_service.cli.output import show_rows
from tests.support.programs import free_port, until
from tests.support.server import CONJUGANT, cli, environment

GRID = ["dimension=8,12", "optimizer=scg,quickprop", "loss=exponential,min_variance", "seeds=5"]


@pytest.fixture
def remote(server, tmp_path):
    def call(*arguments, code=0):
        done = cli(*arguments, cwd=tmp_path, CONJUGANT_URL=server.url)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stderr
        return done

    return call


def imported(*arguments, cwd=None):
    done = cli(*arguments, cwd=cwd, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    return set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))


def test_help_is_light_and_queries_never_start_ray(tmp_path):
    assert imported("--help") & {"typer", "ray", "sqlalchemy", "numpy", "numba"} == {"typer"}
    heavy = {"sqlalchemy", "ray", "pandas", "numba"}
    assert imported("summary", cwd=tmp_path) & heavy == {"sqlalchemy"}


def test_from_a_grid_to_a_verdict(remote, tmp_path):
    done = remote("run", *GRID)
    sweep = ["--sweep", re.search(r"sweep (\d+): 40 runs", done.stderr)[1]]
    assert len(re.findall(r"\d/5 ", done.stdout)) == 8
    assert remote("run", *GRID, "--dry-run").stdout == "40 runs, 40 reused\n"

    tables = [remote(*words).stdout for words in (["sweeps"], ["runs", *sweep], ["catalog"])]
    tables += [
        done.stdout,
        remote("compare", *sweep, "optimizer=scg", "optimizer=quickprop").stdout,
    ]
    assert max(len(line) for table in tables for line in table.splitlines()) <= 80
    assert "overall" in tables[-1]
    assert "…" not in "".join(tables)

    query = [
        *sweep,
        "optimizer!=quickprop,adam",
        "epochs>=50",
        "dimension=8,12",
        "--order-by",
        "-epochs",
    ]
    as_json = [run["epochs"] for run in json.loads(remote("runs", *query, "-f", "json").stdout)]
    assert (
        pd.read_csv(io.StringIO(remote("runs", *query, "-f", "csv").stdout)).epochs.tolist()
        == as_json
    )
    assert as_json == sorted(as_json, reverse=True)
    assert as_json[-1] >= 50 and len(as_json) <= 20

    remote("export", *sweep, "-o", "runs.parquet")
    first = pd.read_parquet(tmp_path / "runs.parquet").id[0]
    remote("plot", *sweep, "--kind", "profiles")
    assert (tmp_path / "profiles.pdf").read_bytes().startswith(b"%PDF")
    assert "matches" in remote("replay", first).stdout
    remote("weights", first, "-o", "net.npz")
    assert len(conjugant.Model.load(tmp_path / "net.npz").weights) == 2


def test_own_data_from_the_command_line(remote, tmp_path):
    rows = [f"{7 * row % 23}.5;{'high' if 7 * row % 23 > 11 else 'low'}" for row in range(60)]
    (tmp_path / "my table.csv").write_text("\r\n".join(["Readings", "", "level;verdict", *rows]))
    assert "2 classes in verdict" in remote("datasets", "add", "my table.csv").stdout
    assert "my_table" in remote("datasets").stdout
    remote("run", "dataset=my_table", "seeds=1")
    [run] = json.loads(remote("runs", "dataset=my_table", "-f", "json").stdout)
    (tmp_path / "new.csv").write_text("level\n1.5\n22.5\n")
    assert remote("predict", run["id"], "new.csv").stdout == "low\nhigh\n"
    remote("datasets", "delete", "my_table")
    remote("datasets", "show", "my_table", code=2)


def test_the_own_data_walk_through_runs(server):
    script = Path(__file__).parents[2] / "examples" / "own_data.py"
    variables = environment(CONJUGANT_URL=server.url)
    done = subprocess.run([sys.executable, script], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "'id': 'identifier'" in done.stdout
    assert int(re.search(r"new fruit: (\d+)%", done.stdout)[1]) > 85


def test_mistakes_get_a_message_and_their_own_exit_code(remote):
    assert "did you mean 'scg'?" in remote("run", "optimizer=scgg", code=2).stderr
    assert "nothing.yaml: No such file" in remote("run", "nothing.yaml", code=2).stderr
    assert "server's own" in remote("run", "seeds=1", "--cpus", 1, code=2).stderr
    assert "no sweep 99999" in remote("summary", "--sweep", 99999, code=2).stderr
    assert (
        "cannot reach" in remote("runs", "--url", f"http://127.0.0.1:{free_port()}", code=4).stderr
    )


def interrupt(arguments, cwd, when):
    with subprocess.Popen(
        [CONJUGANT, *arguments],
        cwd=cwd,
        env=environment(),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.stderr.read(1) != "%":  # until the bar is up
            assert process.poll() is None
        until(when)
        process.send_signal(signal.SIGINT)
        message = process.stderr.read()
    assert process.returncode == 130
    return message


def test_ctrl_c_detaches_from_a_server(server, remote, tmp_path):
    words = ["run", "--url", server.url, "name=detached", "stop=budget", "seeds=50000"]
    assert "goes on" in interrupt(words, tmp_path, lambda: True)
    [sweep] = server.client.sweeps(name="detached")
    assert sweep.is_active
    remote("cancel", sweep.id)
    assert "cancelled" in remote("watch", sweep.id, code=3).stderr
    remote("delete", sweep.id)


@pytest.mark.long
def test_a_local_sweep_goes_on_where_ctrl_c_stopped_it(tmp_path):
    words = [
        "run",
        "dimension=6,7,8,9,10,11",
        "optimizer=quickprop",
        "stop=budget",
        "seeds=10",
        "--cpus=1",
    ]
    with conjugant.Client(database=f"sqlite:///{tmp_path}/conjugant.db") as client:
        assert "paused" in interrupt(words, tmp_path, lambda: client.sweep(1).counts.finished)
        stopped = client.sweep(1).counts
        assert stopped.running == 0 < stopped.finished < 60
        again = cli(*words[:-1], cwd=tmp_path)
        assert f"60 runs, {stopped.finished} reused" in again.stderr
        assert [sweep.state for sweep in client.sweeps()] == ["finished", "finished"]


def test_a_submission_whose_answer_is_lost_is_stored_once(server):
    class LosesTheFirstAnswer(BaseHTTPRequestHandler):
        seen = 0

        def do_POST(self):
            content = self.rfile.read(int(self.headers["Content-Length"]))
            answer = httpx.post(server.url + self.path, content=content, headers=dict(self.headers))
            type(self).seen += 1
            if self.seen > 1:
                self.send_response(answer.status_code)
                self.end_headers()
                self.wfile.write(answer.content)

    with HTTPServer(("127.0.0.1", 0), LosesTheFirstAnswer) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        sweep = conjugant.Client(f"http://127.0.0.1:{proxy.server_port}").submit({"name": "once"})
        proxy.shutdown()
    assert LosesTheFirstAnswer.seen == 2
    assert [each.id for each in server.client.sweeps(name="once")] == [sweep.id]


def test_a_table_too_wide_for_the_terminal_loses_nothing(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    numbers = {f"metric_{at}": 1000 + at for at in range(9)}
    show_rows([{"optimizer": "gradient_descent"} | numbers], "")
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 40
    assert {*numbers, *map(str, numbers.values())} <= set(printed.split())
    assert printed.count("gradient_descent") == 5
