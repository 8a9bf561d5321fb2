"""Names, notes and tags, and finding sweeps by them."""

from contextlib import closing

import psycopg
import pytest

from conjugant import InvalidInput
from conjugant.spec.reading import read_assignments
from tests.support.service import Service

TINY = {"dimension": 3, "seeds": 1, "max_epochs": 2}


def found(service, **query):
    return sorted(sweep.id for sweep in service.client.sweeps(**query))


def test_labels_come_from_the_spec_can_be_edited_and_are_no_part_of_a_run(service):
    first = service.finish(**TINY, name="a", note=" Two\r\nlines\n", tags=["Paper", "paper", 2027])
    assert (first["note"], first["tags"]) == ("Two\nlines", ["Paper", "2027"])
    second = service.client.submit(TINY | read_assignments(["note=so, then: b", "tags=1.10, x"]))
    assert (second.note, second.tags, second.counts.reused) == ("so, then: b", ["1.10", "x"], 1)

    assert (second.edit(name="b").name, second.note) == ("b", "so, then: b")
    second.edit(note="", tags=[])
    assert (second.refresh().name, second.note, second.tags) == ("b", "", [])
    for bad in ({"name": ""}, {"note": "\0"}, {"note": "x" * 10_001}, {"tags": ["x" * 51]}):
        with pytest.raises(InvalidInput) as refusal:
            second.edit(**bad)
        assert [refusal.value.field] == list(bad)
    service.call("PATCH", "/sweeps/1", 422, json={"spec": {}})
    service.call("PATCH", "/sweeps/9", 404, json={"name": "c"})


def test_sweeps_and_runs_are_found_by_labels_settings_and_search(service):
    service.submit(**TINY, name="First  try", tags=["paper", "fig 2"], optimizer="muon")
    service.submit(**TINY, name="Baseline", note="Rerun of the first.", tags=["paper-2"])
    service.submit(**TINY, include=[{"optimizer": "muon", "dimension": 4}])
    assert found(service, tag="PAPER") == found(service, tags="fig 2") == [1]
    assert (
        found(service, tag=["paper", "paper-2"]) == found(service, tags__contains="ape") == [1, 2]
    )
    assert found(service, tag__ne="paper") == [2, 3]
    assert found(service, tags__isnull=True) == [3]
    assert found(service, optimizer="muon") == [1, 3]
    assert found(service, optimizer="muon", dimension=3) == [1]  # in one configuration
    assert found(service, search="  fIRST ") == [1, 2]
    assert found(service, search="first try") == found(service, search="paper TRY") == [1]
    assert found(service, search=" Sweep  3") == found(service, search="#3") == [3]
    assert found(service, search="2") == [1, 2]
    assert found(service, search=" ") == [1, 2, 3]
    assert [run["optimizer"] for run in service.runs(**{"sweep.tag": "paper"})] == ["muon"]
    assert [run["optimizer"] for run in service.runs(**{"sweep.note__contains": "RERUN"})] == [
        "scg"
    ]


@pytest.mark.parametrize("locale", [None, "C", "C.utf8"])
def test_contains_folds_every_case_whatever_the_locale(locale, request, tmp_path):
    url = f"sqlite:///{tmp_path / 'conjugant.db'}"
    if locale:
        plain = request.getfixturevalue("postgres").new_database()
        with psycopg.connect(plain, autocommit=True) as connection:
            url, name = f"{plain}_local", f"{connection.info.dbname}_local"
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 LOCALE '{locale}'")
    names = ["Ärger", "A\u0308RGER", "Straße", "ΟΔΟΣ", "50% (a_b) [c]\\d.*", "Arger"]
    wanted = {"ärg": [1, 2], "STRASSE": [3], "aß": [3], "οδος": [4], "% (A_B) [c]\\D.*": [5]}
    wanted |= {"arg": [6], "_": [5], ".": [5], "^": [], "": [1, 2, 3, 4, 5, 6]}
    with closing(Service(url)) as service:
        for name in names:
            service.submit(**TINY, name=name)
        assert {text: found(service, name__contains=text) for text in wanted} == wanted
