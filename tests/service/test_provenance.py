"""The sources and tables behind runs."""

import io
from contextlib import closing

import pandas as pd
import pytest
from sqlalchemy import delete

from conjugant import Conflict, NotFound
from conjugant.components.plugins import load_plugins
from conjugant_service.storage import schema
from tests.support.history import PLUGIN, fruit
from tests.support.service import Service

SPEC = {"optimizer": "plain", "dimension": 3, "max_epochs": 3, "seeds": 1}


def test_a_run_outlives_an_edit_to_its_plug_in(database_url, tmp_path):
    first = f"# coding: latin-1\n# é\n{PLUGIN}".replace("\n", "\r\n").encode("latin-1")
    for content in (first, first + b"# a comment\r\n"):
        (file := tmp_path / "mine.py").write_bytes(content)
        with closing(Service(database_url, [file])) as service:
            service.finish(**SPEC)
    with closing(Service(database_url, [file])) as service:
        old, new = service.client.sources()
        assert (old.name, old.sweeps, new.sweeps, old.has_source) == ("plain", [1], [2], True)
        changes = service.client.diff(old.version, new.version).splitlines()
        assert [line for line in changes[2:] if line[0] in "+-"] == ["+# a comment"]
        with pytest.raises(Conflict, match=f"conjugant source {old.version}"):
            service.client.run(1).replay()
        [source] = service.client.run(1).sources()
        with pytest.raises(Conflict, match="other content"):
            source.save(tmp_path)
        [saved] = source.save(tmp_path / "old")
        assert (saved.name, saved.read_bytes(), source.names) == ("mine.py", first, ["plain"])
    with closing(Service(database_url, [saved])) as service:
        assert service.client.run(1).replay().matches
        service.client.sweep(1).delete()
        service.get(f"/sources/{old.version}", 404)
        service.get(f"/sources/{new.version}")


def test_a_run_from_before_sources_were_kept_gains_its_own_when_that_is_loaded(tmp_path):
    (file := tmp_path / "mine.py").write_text(PLUGIN)
    url = f"sqlite:///{tmp_path / 'conjugant.db'}"
    with closing(Service(url, [file])) as service:
        service.finish(**SPEC)
        with service.database.write() as connection:
            connection.execute(delete(schema.sources))
        assert service.client.run(1).sources()[0].files == []
        assert service.client.bundle(tmp_path / "bundle.zip").plugins_left_out == ["plain"]
    with closing(Service(url, [file])) as service:
        assert service.client.run(1).sources()[0].files[0].text == PLUGIN


def test_the_modules_beside_a_plug_in_that_it_imports_are_part_of_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "beside").mkdir()
    texts = {"mine.py": f"import beside\n{PLUGIN}", "beside/__init__.py": "import further\n"}
    texts |= {"further.py": "SCALE = 1\n"}
    for name, text in (texts | {"unrelated.py": ""}).items():
        (tmp_path / name).write_text(text)
    with closing(Service(f"sqlite:///{tmp_path / 'c.db'}", [tmp_path / "mine.py"])) as service:
        service.finish(**SPEC)
        [source] = service.client.run(1).sources()
    assert {file.path: file.text for file in source.files} == texts
    assert load_plugins(source.save(tmp_path / "old")[:1])[0].version == source.version
    (tmp_path / "further.py").write_text("SCALE = 2\n")
    assert load_plugins([tmp_path / "mine.py"])[0].version != source.version


def test_a_runs_table_stays_when_it_is_replaced_and_goes_when_it_is_deleted(service, tmp_path):
    service.call("POST", "/datasets?name=fruit", 201, content=fruit())
    service.finish(dataset=["fruit", "iris", "parity"], hidden=2, max_epochs=2, seeds=1)
    service.call("POST", "/datasets?name=fruit", 201, content=fruit(shift=1))
    runs = {run["dataset"]: service.client.run(run["id"]) for run in service.runs()}
    assert runs["fruit"].table().equals(pd.read_csv(io.BytesIO(fruit())))
    assert runs["fruit"].replay().matches
    runs["iris"].save_table(file := tmp_path / "iris.csv")
    assert file.read_text().splitlines()[1] == '5.1,3.5,1.4,0.2,"setosa"'
    with pytest.raises(Conflict, match="generated"):
        runs["parity"].table()
    service.client.delete_dataset("fruit")
    with pytest.raises(NotFound, match="deleted"):
        runs["fruit"].table()
