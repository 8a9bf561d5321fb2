"""From a laptop to a lab's server by the command line, with Ray on both sides."""

import json

import pytest

from tests.support.history import PLUGIN, fruit
from tests.support.server import Server, cli

SPEC = """
name: Figure 2
note: Three methods, tuned alike.
tags: [paper]
dataset: [fruit, wine, diabetes]  # ours, and two that are built in
optimizer: [adam, lbfgs, {name: plain, rate: {log: [0.01, 1]}}]
tune: {trials: 3, seeds: 2}
hidden: 4
max_epochs: 20
seeds: 4
"""


@pytest.mark.long
def test_a_sweep_from_sqlite_is_verified_in_postgres_and_gives_the_same_report(postgres, tmp_path):
    def conjugant(*words, code=0, **place):
        done = cli(*words, cwd=tmp_path, COLUMNS="100", **place)
        assert done.returncode == code, done.stderr
        return done

    (tmp_path / "fruit.csv").write_bytes(fruit(60))
    (tmp_path / "plain.py").write_text(PLUGIN)
    (tmp_path / "spec.yaml").write_text(SPEC)
    conjugant("datasets", "add", "fruit.csv")
    conjugant("run", "spec.yaml", "--plugin", "plain.py", "--cpus", 1)
    conjugant("report", 1, "-o", "laptop.html")
    assert "rows of these tables" in conjugant("bundle", 1, "-o", "figure2.zip").stderr
    (tmp_path / "plain.py").unlink()

    lab = {"CONJUGANT_DATABASE": postgres.new_database()}
    assert "sweep 1: Figure 2" in conjugant("import", "figure2.zip", **lab).stdout
    [plugin] = json.loads(conjugant("sources", "-f", "json", **lab).stdout)
    conjugant("source", plugin["version"], "-o", "saved", **lab)
    saved = ("--plugin", tmp_path / "saved" / "plain.py", "--cpus", 1)
    with Server(tmp_path, *saved, database=lab["CONJUGANT_DATABASE"]) as server:
        told = conjugant("import", "figure2.zip", "--verify", "--url", server.url).stdout
        server.client.sweep(1).report(tmp_path / "lab.html")
    assert told.splitlines()[-1] == "trained 20 runs again, and 20 matched to the last bit"
    assert "0 results added" in told and "cannot be verified" not in told
    assert (tmp_path / "lab.html").read_bytes() == (tmp_path / "laptop.html").read_bytes()
