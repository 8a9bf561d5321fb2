import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conjugant import InvalidInput
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.config import flatten
from conjugant.spec.grid import expand
from conjugant.spec.plain import plain
from conjugant.spec.reading import read_assignments, read_spec, read_spec_file


def runs(spec, *fields):
    cells = expand(spec, BUILT_IN).cells
    flat = [flatten(cell.config) | {"seed": seed} for cell in cells for seed in cell.seeds]
    return sorted((tuple(run.get(field) for field in fields) for run in flat), key=str)


def keys(spec):
    return {cell.key for cell in expand(spec, BUILT_IN).cells}


def subsets(*values):
    return st.lists(st.sampled_from(values), min_size=1, unique=True)


@given(
    subsets(2, 9, 10), subsets(0.5, 1.0, 2.0), subsets(1.5, 1.75), subsets(1.0, 2.0), subsets(0, 7)
)
def test_a_nested_grid_equals_its_product(dimensions, epsilons, mus, etas, seeds):
    spec = {
        "dimension": dimensions,
        "optimizer": ["scg", {"name": "quickprop", "epsilon": epsilons, "mu": mus}],
        "loss": ["exponential", {"name": "min_variance", "eta": etas}],
        "seeds": seeds,
    }
    optimizers = [(None, None), *itertools.product(epsilons, mus)]
    wanted = itertools.product(dimensions, optimizers, [None, *etas], seeds)
    found = runs(spec, "dimension", "optimizer.epsilon", "optimizer.mu", "loss.eta", "seed")
    assert found == sorted(((d, *o, eta, seed) for d, o, eta, seed in wanted), key=str)


def test_a_parameter_multiplies_its_own_component_alone():
    nested = {"optimizer": ["scg", {"name": "quickprop", "mu": [1.5, 1.75, 2]}]}
    assert len(keys(nested)) == 4
    assert keys({"optimizer": ["scg", "quickprop"], "optimizer.mu": [1.5, 1.75, 2]}) == keys(nested)


def test_unions_and_exclusions_compose():
    spec = {
        "dimension": [8, 10],
        "optimizer": ["scg", {"name": "quickprop", "epsilon": [1, 2]}],
        "seeds": 1,
        "exclude": [{"dimension": 10, "optimizer": "quickprop"}, {"optimizer.epsilon": 1}],
        "include": [
            {"optimizer": "adam", "exclude": [{"hidden": 8}]},
            {"dimension": 8, "optimizer": "scg", "seeds": 2},
        ],
    }
    assert runs(spec, "dimension", "optimizer", "optimizer.epsilon", "seed") == [
        (10, "adam", None, 0),
        (10, "scg", None, 0),
        (8, "quickprop", 2.0, 0),
        (8, "scg", None, 0),
        (8, "scg", None, 1),
    ]


def test_a_parameter_of_the_initial_weights_keeps_each_data_set_s_own_kind():
    spec = {"dataset": ["parity", "noisy_signal"], "init.scale": 0.5, "seeds": 1}
    assert runs(spec, "init", "init.scale") == [("diagonal", 0.5), ("uniform", 0.5)]
    assert keys({"dataset": "noisy_signal", "init.scale": 0}) == keys({"dataset": "noisy_signal"})


def test_the_default_run_keeps_its_key():
    """Stored runs are found by it. Only a change of numerics may alter it."""
    assert keys({}) == {"f46f96029a88ac84dbfc90cdd3480761"}


def test_a_senseless_pair_can_be_excluded():
    spec = {"dataset": ["parity", "noisy_signal"], "loss": ["least_squares", "cross_entropy"]}
    assert (
        len(keys(spec | {"exclude": [{"dataset": "noisy_signal", "loss": "cross_entropy"}]})) == 3
    )


def test_a_number_is_the_same_run_however_it_is_written():
    specs = [
        read_spec("optimizer: {name: adam, learning_rate: 1e-3}"),
        read_spec('{"optimizer": {"name": "adam", "learning_rate": 0.001}}', is_json=True),
        read_assignments(["optimizer=adam", "optimizer.learning_rate=1E-3,.001"]),
        read_assignments(["optimizer={name: adam, learning_rate: 0.0010}", "hidden=8"]),
        plain(
            {
                "optimizer": {"name": "adam", "learning_rate": np.array([0.001])},
                "dimension": range(8, 9),
            }
        ),
    ]
    assert len(set.union(*map(keys, specs))) == 1


@pytest.mark.parametrize(
    ("spec", "field", "mend"),
    [
        ({"dimensions": 8}, "dimensions", "did you mean 'dimension'?"),
        ({"optimizer": {"name": "scg", "sigm": 1}}, "optimizer.sigm", "did you mean 'sigma'?"),
        ({"optimizer.epsilon": 1}, "optimizer.epsilon", "unknown optimizer parameter"),
        ({"optimizer": {"sigma": 1}}, "optimizer", "needs a `name`"),
        ({"optimizer": [["scg"]]}, "optimizer", "unknown optimizer"),
        ({"loss": {"name": "exponential", "alpha": -1}}, "loss.alpha", "greater than 0"),
        ({"dimension": []}, "dimension", "empty list"),
        ({"dimension": 8.5}, "dimension", "integer"),
        ({"dimension": True}, "dimension", "not true"),
        ({"hidden": "16x"}, "hidden", '"16x8"'),
        ({"activation": "tan"}, "activation", "did you mean 'tanh'?"),
        ({"seeds": 0}, "seeds", "[0]"),
        ({"seeds": [-1]}, "seeds", "greater than or equal to 0"),
        ({"seeds": [None]}, "seeds", "integer"),
        ({"seeds": [1e18]}, "seeds", "too large to be exact"),
        ({"stop": "validation"}, "stop", "no validation split"),
        ({"dataset": "two_spirals", "dimension": 3}, "dimension", "plane"),
        ({"dataset": "noisy_signal", "dimension": 3}, "dataset.signal", "2 variances"),
        ({"exclude": [{"dimension": 9}]}, "exclude[0]", "matches nothing"),
        ({"exclude": [{"optimizer": "scg"}]}, "exclude", "nothing is left"),
        ({"include": [{"loss": "expo"}]}, "include[0].loss", "unknown loss"),
        ({"seeds": 10**12}, "seeds", "5,000,000"),
        ({"seeds": 10**6, "dimension": list(range(1, 9))}, "seeds", "8,000,000 runs"),
        (
            {key: list(range(1, 1001)) for key in ("dimension", "hidden", "max_epochs")},
            "spec",
            "1,000,000,000",
        ),
        ({"hidden": 10**8}, "hidden", "GiB"),
        ({"dimension": 10**6}, "dimension", "GiB"),
        ({"dimension": 500, "max_epochs": 10**6}, "max_epochs", "operations"),
        ({"name": 1.10}, "name", "in quotes"),
        ({"init.scal": 1}, "init.scal", "did you mean 'scale'?"),
        ([], "spec", "expected a mapping"),
    ],
)
def test_a_bad_spec_names_the_field_and_the_mend(spec, field, mend):
    with pytest.raises(InvalidInput) as caught:
        expand(spec, BUILT_IN)
    assert caught.value.field == field
    assert mend in caught.value.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seeds: 1\nseeds: 2", "line 2, column 1: found duplicate key"),
        ("dimension: [8, 12", "line 1"),
        ("a: " + "[" * 30 + "]" * 30, "nested"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
            "aliases",
        ),
        ("a: &a [*a]", "not valid YAML"),
        ("a: !!python/object/apply:print [1]", "not valid YAML"),
    ],
)
def test_bad_yaml_names_the_cause(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_spec(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_spec_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    spec = {"name": "Møller", "dimension": [8, 12]}
    texts = {"a.yaml": "# a grid\n\nname: Møller  \ndimension:\n  - 8\n  - 12\n\n"}
    texts["a.json"] = json.dumps(spec, indent="\t", ensure_ascii=False)
    for name, text in texts.items():
        (tmp_path / name).write_text(text, encoding, newline=newline)
        assert read_spec_file(tmp_path / name) == spec


def test_a_spec_in_a_code_page_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.yaml").write_text("seeds: 1\nname: Møller", "cp1252")
    with pytest.raises(InvalidInput, match=r"line 2 .* save the file as UTF-8$"):
        read_spec_file(tmp_path / "a.yaml")
