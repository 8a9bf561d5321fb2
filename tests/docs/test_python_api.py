"""Every public name says what it takes, and has an example that runs."""

import doctest
import inspect
import re
from contextlib import closing

import numpy as np
import pytest

import conjugant
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.size import size_of
from conjugant.training import blocks
from docs.python_api import SECTIONS, parameters, with_members
from examples import my_methods
from tests.support.service import Service
from tests.support.training import runs_of

FRUIT = "grams,fruit\n" + "".join(
    f"{40 + 1.7 * n:.1f},{'plum' if n < 25 else 'apple'}\n" for n in (7 * i % 60 for i in range(60))
)
PUBLIC = {name: item for named in SECTIONS.values() for name, item in with_members(named)}


def test_no_exported_name_is_left_out():
    assert set(conjugant.__all__) - {name.partition(".")[0] for name in PUBLIC} == set()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    (folder / "fruit.csv").write_text(FRUIT)
    with closing(Service(f"sqlite:///{folder / 'db'}", [my_methods.__file__])) as service:
        service.client.add_dataset("fruit", folder / "fruit.csv")
        yield service.client


@pytest.fixture
def at_hand(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fruit.csv").write_text(FRUIT)
    own = client.submit({"dataset": "fruit", "optimizer": "sign_sgd", "seeds": 1})
    spec = {"dimension": [4, 5], "optimizer": ["scg", "quickprop"], "max_epochs": 50}
    sweep = client.submit(spec).refresh()
    run, own_run = (client.run(next(each.iter_runs())["id"]) for each in (sweep, own))
    xor = [[0, 0], [0, 1], [1, 0], [1, 1]], ["even", "odd", "odd", "even"]
    result = conjugant.train(*xor, hidden=4)

    runs = runs_of(dimension=4, loss="least_squares", seeds=3)
    size, data = size_of(runs[0].config, BUILT_IN), [blocks.data_for(r, BUILT_IN) for r in runs]
    stepper = blocks.assemble(runs, data, size, BUILT_IN)
    here = stepper.start(np.array([blocks.initial_weights(r, size, BUILT_IN) for r in runs]))
    objective = stepper.objective
    return (
        {"conjugant": conjugant, "baldi_hornik": conjugant.baldi_hornik, "np": np}
        | {"client": client, "sweep": sweep, "run": run, "result": result, "model": result.model}
        | {"optimizer": stepper.optimizer, "loss": objective.loss, "fit": objective.fit}
        | {"objective": objective, "here": here, "own_run": own_run}
        | {"dataset": BUILT_IN.build("dataset", runs[0].config["dataset"])}
    )


@pytest.mark.parametrize("name", PUBLIC)
def test_it_names_its_arguments_and_its_example_runs(name, at_hand):
    item = PUBLIC[name]
    text = inspect.cleandoc(item.__doc__ or "")
    assert text
    listed = re.findall(
        r"^    \**(\w+):", text.partition("Args:")[2].partition("Example:")[0], re.M
    )
    assert listed == [each.name for each in parameters(item)]
    example = doctest.DocTestParser().get_doctest(text, at_hand, name, None, None)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert not failed
    assert tried or isinstance(item, property)
