"""Code is compiled once for a machine, and only where something is trained."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import conjugant
from conjugant.compiled import cache, clock
from tests.support.training import results_of

SUM = "import conjugant; print(conjugant.total([[1, 2]]).item())"
NOTICE = "compiling kernels"


def start(code=SUM, **variables):
    inherited = {key: value for key, value in os.environ.items() if "CACHE" not in key}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env=inherited | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def compiles(process):
    printed, said = process.communicate()
    assert printed == "3.0\n", said
    return NOTICE in said


def test_of_processes_that_start_together_one_compiles_and_says_so(tmp_path):
    together = [start(HOME=tmp_path) for _ in range(3)]
    assert sum(map(compiles, together)) == 1
    [kept] = (tmp_path / ".cache" / "conjugant").glob("total-*")
    assert not compiles(start(CONJUGANT_CACHE=kept.parent))

    kept.write_bytes(kept.read_bytes()[:-9])  # as after a loss of power
    assert [compiles(start(HOME=tmp_path)) for _ in "12"] == [True, False]
    assert compiles(start(HOME=tmp_path, NUMBA_CPU_NAME="generic"))


def test_a_change_in_any_file_of_the_compiler_is_noticed(tmp_path):
    package = shutil.copytree(Path(conjugant.__file__).parent, tmp_path / "conjugant")
    variables = {"CONJUGANT_CACHE": tmp_path / "cache", "PYTHONDONTWRITEBYTECODE": 1}
    assert compiles(start(**variables))
    files = set(package.rglob("*"))
    assert not compiles(start(PYTHONPATH=tmp_path, **variables))  # only the content counts
    with (package / "compiled" / "instructions.py").open("a") as file:
        file.write("# changed\n")
    assert compiles(start(PYTHONPATH=tmp_path, **variables))
    assert set(package.rglob("*")) == files  # so it may be installed read-only


def test_a_cache_that_cannot_be_written_gives_way_to_a_private_temporary_one(tmp_path):
    (tmp_path / "file").touch()
    variables = {"CONJUGANT_CACHE": tmp_path / "file" / "cache", "TMPDIR": tmp_path}
    assert [compiles(start(**variables)) for _ in "12"] == [True, False]
    [spare] = tmp_path.glob("conjugant-cache-*")
    spare.chmod(0o777)  # now anyone could have planted code there
    assert compiles(start(**variables))


def test_specs_the_api_and_a_stored_model_need_no_compiler(tmp_path):
    conjugant.train([[0], [1]], ["no", "yes"]).model.save(tmp_path / "model.npz")
    code = f"""
import sys, conjugant
client = conjugant.Client(database="sqlite:///{tmp_path}/local.db")
client.dry_run({{"dataset": ["gaussian_clusters", "iris"], "optimizer": ["scg", "adam"]}})
client.summary()
print(conjugant.Model.load("{tmp_path}/model.npz").predict([[1]]), "numba" in sys.modules)
"""
    assert start(code).communicate() == ("['yes'] False\n", "")


def test_compiling_is_not_counted_in_a_runs_seconds(monkeypatch):
    """On a clock that moves only while code is compiled."""
    now = [0.0]

    def load_slowly(kernel, name):
        now[0] += 100
        return load(kernel, name)

    def evaluate(loss, fit):
        return conjugant.arrays.fused(half)(fit.squares), fit.errors

    def half(values: conjugant.arrays.Array):
        return values / 2

    load = cache._Kernel._load
    monkeypatch.setattr(clock, "thread_time", lambda: now[0])
    monkeypatch.setattr(cache._Kernel, "_load", load_slowly)
    monkeypatch.setattr(clock.WORK_CLOCK, "skipped", 0.0)
    monkeypatch.setattr("conjugant.losses.LeastSquares.evaluate", evaluate)
    [result] = results_of(loss="least_squares", seeds=1, max_epochs=1)
    assert now[0] >= 200
    assert result.seconds == pytest.approx(0)
