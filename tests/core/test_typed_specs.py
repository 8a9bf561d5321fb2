"""Specs as people type them get the result, or the right advice."""

import pytest

from conjugant.errors import InvalidInput
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.grid import expand
from conjugant.spec.reading import read_assignments, read_spec

EITHER = [
    ("dimension: 8-18", "write the list [8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18]"),
    ("dimension: range(8,12,2)", "write the list [8, 10]"),
    ("dimension: 8 12", "write the list [8, 12]"),
    ("seeds: 0-9", "write 10"),
    ("seeds: 1..5", "write {start: 1, count: 5}"),
    ("seeds: range(20)", "write 20"),
    ("hidden: [[10,10]]", "write 10x10 for one network's layers"),
    ("hidden: (10, 10)", "write 10x10 for one network's layers"),
    ("optimizer: SCG", "did you mean 'scg'?"),
    ("activation: TANH", "did you mean 'tanh'?"),
    ("max_epochs: 5,000", "write 5000"),
    ("max_epochs: [100, 20,000]", "write 20000"),
    ("max_epochs: 2,500", "write 2500, or [2, 500] for 2 values"),
    ("seeds: 1,000", "write 1000"),
    ("seeds: 1 000", "write 1000"),
]


def refusal(read, *arguments):
    with pytest.raises(InvalidInput) as caught:
        expand(read(*arguments), BUILT_IN)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        *EITHER,
        ("optimizer: scg, adam", "write the list [scg, adam]"),
        ("dimension: 8, 12", "write the list [8, 12]"),
        ("optimizer: {name: adam, learning_rate: [0,01]}", "decimal point"),
        ('{"seeds": 2, // few\n "dimension": 8}', "line 1 has a // comment"),
    ],
)
def test_a_file_gets_the_right_advice(text, mend):
    assert mend in refusal(read_spec, text)


@pytest.mark.parametrize(("text", "mend"), EITHER)
def test_a_word_or_a_field_of_the_form_gets_the_right_advice(text, mend):
    assert mend in refusal(read_assignments, [text.replace(": ", "=")])


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ('{"seeds": 2,\n // few\n "dimension": 8}', "line 2 has a comment"),
        ('/* grid */ {"seeds": 2}', "line 1 has a comment"),
        ('{"seeds": 2,\n}', "line 1 has a comma before }"),
        ('{"dimension": [8,\n 12, ]}', "line 2 has a comma before ]"),
    ],
)
def test_what_json_does_not_allow_is_named(text, mend):
    assert mend in refusal(read_spec, text, True)


def test_a_no_break_space_is_a_space():
    meant = {"dimension": [8, 12]}
    assert read_spec("dimension:\u00a0[8,\u00a012]") == meant
    assert read_spec("dimension:\n\u00a0\u00a0-\u202f8\n\u00a0\u00a0- 12") == meant
    assert read_spec('{"dimension":\u00a0[8, 12]}', is_json=True) == meant
    assert read_assignments(["dimension=8,\u00a012"]) == meant
    assert read_spec('{"name": "a\u00a0b"}', is_json=True) == {"name": "a\u00a0b"}


def test_lists_that_only_look_like_thousands_stay_lists():
    words = ["hidden=8,128", "max_epochs=50,100", "patience=5, 100", "seeds=1,0"]
    assert list(read_assignments(words).values()) == [[8, 128], [50, 100], [5, 100], [1, 0]]
