import pytest

from conjugant.reports.replication import SPECS
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.spec.reading import read_spec, read_spec_file
from conjugant_service.dashboard.spec_form import Reading, to_fields
from conjugant_service.dashboard.spec_text import rewritten, spec_text
from tests.dashboard.site import MARKUP

AWKWARD = [
    {},
    {"name": "1e3: [true], # & ø", "seeds": [3], "hidden": ["16x8", 0], "data_seed": [None, 4]},
    {"seeds": {"count": 3}, "stop": [None, "budget"], "init": {"name": "fan_in"}},
    {"optimizer": [{"name": "scg", "sigma": 1e-5}, {"name": "scg", "curvature": "difference"}]},
    {"optimizer": {"name": "quickprop", "split_epsilon": [True, False]}, "optimizer.mu": [1, 2]},
    {"dataset": {"name": "noisy_signal", "signal": "1 0.5"}, "loss": "least_squares"},
    {"optimizer": ["scg", "adam", "adamw"], "optimizer.learning_rate": [0.1, 1], "loss.beta": 0.5},
    {"note": "Why: it's\n# late", "tags": ["paper", "1.10"]},
    {"dimension": [8, 9], "exclude": {"dimension": 9}, "include": [{"optimizer": "adam"}]},
]


def runs_of(spec):
    plan = expand(spec, BUILT_IN)
    return plan.labels, {cell.key: list(cell.seeds) for cell in plan.cells}


@pytest.mark.parametrize("spec", [*AWKWARD, *map(read_spec_file, sorted(SPECS.glob("*.yaml")))])
def test_a_spec_comes_back_from_the_form_and_from_text_with_the_same_runs(spec):
    reading = Reading(to_fields(spec, BUILT_IN), BUILT_IN)
    assert reading.errors == {}
    assert runs_of(reading.spec) == runs_of(spec)
    assert (read_spec(spec_text(spec)) or {}) == read_spec(spec_text(spec, one_line=True)) == spec


def preview(site, **fields):
    ticked = {"dataset": "parity", "optimizer": "scg", "loss": "exponential"}
    return site.web.post("/new/preview", data=ticked | fields).json()


def test_each_mistake_is_put_beside_its_own_field(site):
    wrong = {"optimizer.adam.learning_rate": "-1", "seeds": "many", "hidden": "[", "more": "3"}
    right = {"optimizer": ["gradient_descent", "adam"]}
    right |= {"optimizer.gradient_descent.learning_rate": "1, 2"}
    assert preview(site, **wrong, **right, dataset=[])["errors"].keys() == {*wrong, "dataset"}
    assert preview(site, stop="validation")["errors"].keys() == {"stop"}
    assert preview(site, more="exclude: {dimension: 99}")["errors"].keys() == {"more"}
    assert preview(site, seeds="2", more="seeds: 3")["errors"].keys() == {"more"}
    hidden = {"optimizer.scg.sigma": "1e-5", "more": "optimizer.sigma: 1e-3"}
    assert preview(site, **hidden)["errors"].keys() == {"more"}
    assert preview(site, tags="x" * 99, note="\a")["errors"].keys() == {"tags", "note"}


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("# why\nseeds: 3  # few\nhidden: 4\n", ("# why", "# few")),
        ("  seeds:\n    - 3\n  # why\n  dimension: &d [2]\n  hidden: *d\n", ("# why",)),
        ('{"name": "#1", "seeds": 3}', ()),
        ("# nothing yet", ()),
    ],
)
def test_a_changed_spec_keeps_its_comments(source, kept):
    spec = {"seeds": [3], "dimension": [8, 9], "optimizer": {"name": "adam"}}
    text = rewritten(source, spec)
    assert read_spec(text) == spec
    assert all(comment in text for comment in kept)


def test_thousands_in_a_field_are_no_list(site):
    errors = preview(site, max_epochs="5,000", seeds="1,000")["errors"]
    assert errors["max_epochs"].endswith("write 5000") and errors["seeds"].endswith("write 1000")


def test_the_form_knows_plug_ins(site):
    assert 'name="loss.labelled.tag"' in site.read("/new")
    answer = preview(site, loss="labelled", seeds="600", **{"loss.labelled.tag": ["plain", MARKUP]})
    assert answer["count"] == "1,200 runs, 0 reused"
    assert read_spec(answer["body"])["loss"]["tag"] == ["plain", MARKUP]
