"""Users' own components, from a file and from an entry point."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

import conjugant
from conjugant.components.plugins import load_plugins
from conjugant_service.storage import dispatchers
from conjugant_workers import task
from tests.support.server import cli
from tests.support.service import Service

EXAMPLE = Path(__file__).parents[2] / "examples" / "my_methods.py"
SPEC = {
    "dataset": "ball",
    "optimizer": ["sign_sgd", "scg"],
    "loss": "huber",
    "max_epochs": 9,
    "seeds": 2,
}


def test_editing_a_plug_in_changes_its_keys_and_results_outlive_it(database_url, tmp_path):
    file = Path(shutil.copy(EXAMPLE, tmp_path))
    with closing(Service(database_url, [file])) as service:
        assert "sign_sgd" in [each["name"] for each in service.get("/catalog")["optimizers"]]
        with pytest.raises(conjugant.InvalidInput, match="greater than 0"):
            service.client.submit(SPEC | {"optimizer.rate": -1})
        assert service.client.submit(SPEC).wait().counts.finished == 4
        assert service.client.dry_run(SPEC).reused == 4
    file.write_text(file.read_text().replace("np.sign(self.mean)", "np.tanh(self.mean)"))
    with closing(Service(database_url, [file])) as service:
        assert service.client.submit(SPEC).counts.reused == 0
        assert service.client.summary(optimizer="sign_sgd").runs.tolist() == [2, 2]
    with closing(Service(database_url)) as service:
        assert len(service.client.runs(**{"optimizer.rate__gt": 0})) == 4
        assert len(service.client.run(1).curve()) == 10
        with pytest.raises(conjugant.Conflict, match="is not loaded"):
            service.client.run(1).replay()


def test_work_is_left_to_a_dispatcher_with_its_code_and_a_local_wait_says_so(
    database_url, monkeypatch
):
    monkeypatch.setattr("conjugant.client.handles.HOPELESS_SECONDS", 0.2)
    with closing(Service(database_url, [EXAMPLE])) as service:
        service.finish(**SPEC)
        service.call("POST", "/runs/1/replay", 202)
        sweep = service.submit(**SPEC | {"seeds": 3})
        dispatchers.retire(service.database, service.dispatcher)
    with closing(Service(database_url)) as service:
        assert service.drain() == 0
        with pytest.raises(conjugant.Unavailable, match="plug-ins"):
            service.client.sweep(sweep["id"]).wait()
        with pytest.raises(conjugant.Unavailable, match="plug-ins"):
            service.client.run(1).model()


def test_a_local_client_survives_a_change_of_folder(tmp_path, monkeypatch):
    shutil.copy(EXAMPLE, tmp_path)
    monkeypatch.chdir(tmp_path)
    with conjugant.Client(plugins=[EXAMPLE.name], cpus=1) as client:
        monkeypatch.chdir(tmp_path.parent)
        assert client.submit(SPEC).wait(timeout=120).state == "finished"


def test_plug_ins_reach_ray_s_workers_with_no_install_there(tmp_path):
    # A package of two modules that Ray's workers cannot import.
    package = tmp_path / "site" / "lab_methods"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text(
        "import sys\nif sys.argv[0].endswith('default_worker.py'): raise ImportError('not here')"
    )
    (package / "steps.py").write_text("def halve(step): return step / 2")
    (package / "methods.py").write_text(
        "import conjugant\nfrom lab_methods.steps import halve\n"
        "class Half(conjugant.Optimizer):\n"
        "    name = 'half'\n"
        "    def propose(self, here, objective): return here.weights - halve(here.gradient)\n"
    )
    about = tmp_path / "site" / "lab_methods-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: lab-methods\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[conjugant.plugins]\nlab = lab_methods.methods\n")

    words = [
        "dataset=ball",
        "optimizer=half,sign_sgd,scg",
        "loss=huber",
        "max_epochs=20",
        "seeds=2",
    ]
    done = cli(
        "run",
        "--plugin",
        EXAMPLE,
        *words,
        "-f",
        "json",
        cwd=tmp_path,
        PYTHONPATH=str(package.parent),
    )
    assert done.returncode == 0, done.stderr
    groups = json.loads(done.stdout)["items"]
    assert {(g["optimizer"], g["runs"]) for g in groups} == {
        ("half", 2),
        ("sign_sgd", 2),
        ("scg", 2),
    }


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def (", "SyntaxError"),
        ("x = 1", "defines no Optimizer"),
        ("class A(conjugant.Loss): name = 'a'", "must define evaluate"),
        (
            "class A(conjugant.Loss):\n name = 'exponential'\n def evaluate(s, f): ...",
            "already a loss",
        ),
    ],
)
def test_a_bad_plug_in_is_refused_with_the_cause(tmp_path, code, cause):
    (tmp_path / "bad.py").write_text(f"import conjugant\n{code}")
    with pytest.raises(conjugant.InvalidInput, match=cause):
        load_plugins([tmp_path / "bad.py"])


def test_a_replay_says_why_a_plug_in_differs(database_url, monkeypatch):
    with closing(Service(database_url, [EXAMPLE])) as service:
        service.finish(**SPEC)
        huber = service.context.code.find("loss", "huber")
        evaluate = huber.evaluate
        monkeypatch.setattr(huber, "evaluate", lambda *own: [x * 1.001 for x in evaluate(*own)])
        assert "platform is the same" in service.client.run(1).replay().message
        other = task.this_platform() | {"blas": "another"}
        monkeypatch.setattr(task, "this_platform", lambda: other)
        message = service.client.run(1).replay().message
        assert "another blas" in message and "LAPACK" in message
