"""Uploaded data, from the file to a prediction, on both databases."""

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import func, select

import conjugant
from conjugant_service.storage import bulk, schema

QUICK = {"dataset": "shapes", "max_epochs": 40, "seeds": 3}


def shapes(rows=90, seed=0):
    """Sorted by class, so that its row numbers would give the answer away."""
    rng, kind = np.random.default_rng(seed), np.arange(rows) * 3 // rows
    return pd.DataFrame(
        {
            "row": np.arange(rows),
            "size": (kind * 10 + rng.normal(size=rows)).round(2),
            "colour": rng.choice(["red", "blue", None], rows),
            "kind": np.array(["=disc", "<b>ring</b>", "tór"])[kind],
        }
    )


def stored_parts(service):
    with service.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(schema.table_parts))


def test_a_file_trains_and_predicts_its_own_labels(service, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "PART_BYTES", 500)
    content = shapes().to_csv(index=False, sep=";", decimal=",").encode("utf-8-sig")
    answer = service.call("POST", "/datasets?name=shapes&target=kind", 201, content=content)
    assert (answer["rows"], set(answer["classes"])) == (90, set(shapes().kind))
    assert [c["role"] for c in answer["columns"]] == [
        "identifier",
        "numeric",
        "categorical",
        "target",
    ]
    assert service.get("/datasets")["items"] == [answer]
    assert "shapes" in [each["name"] for each in service.get("/catalog")["datasets"]]

    runs = service.client.submit(QUICK).wait().runs()
    assert runs.test_correct_rate.mean() > 0.9
    assert runs.baseline_correct_rate.notna().all()
    model, fresh = (
        conjugant.Model.load(service.get("/runs/1/weights", wait=0).content),
        shapes(seed=1),
    )
    fresh[["colour", "size"]].to_excel(tmp_path / "new.xlsx", index=False)
    assert np.mean(model.predict(tmp_path / "new.xlsx") == fresh.kind) > 0.9
    assert (model.predict(fresh) == model.predict(tmp_path / "new.xlsx")).all()
    assert service.client.run(1).replay().matches


def test_a_changed_file_never_reuses_runs_and_the_same_one_does(service):
    service.client.add_dataset("shapes", shapes())
    service.client.submit(QUICK)
    waiting = service.submit(**QUICK | {"seeds": 4})
    service.client.add_dataset("shapes", shapes(seed=1))
    assert service.client.dry_run(QUICK).reused == 0
    service.drain()  # the sweep that was waiting still gets the data that it was submitted with
    assert service.sweep(waiting)["state"] == "finished"
    assert service.client.run(1).replay().matches
    service.client.add_dataset("shapes", shapes())
    assert service.client.dry_run(QUICK).reused == 3
    assert stored_parts(service) == 1


def test_deleting_waits_for_unfinished_runs_and_keeps_results(service):
    table = shapes()
    service.client.add_dataset("shapes", table[["size"]].to_numpy(), labels=table.kind)
    service.finish(**QUICK)
    more = service.submit(**QUICK | {"seeds": 4})
    service.call("DELETE", "/datasets/shapes", 409)
    service.control(more, "cancel")
    service.client.delete_dataset("shapes")
    assert (service.client.datasets(), stored_parts(service)) == ([], 0)
    assert service.client.summary(dataset="shapes").runs.tolist() == [3]
    assert service.client.run(1).model().predict([[20.0]]).tolist() == ["tór"]
    with pytest.raises(conjugant.Conflict, match="data set shapes has been deleted"):
        service.client.sweep(more["id"]).resume()
    assert service.sweep(more)["state"] == "cancelled"
    service.client.add_dataset("shapes", table[["size"]].to_numpy(), labels=table.kind)
    service.control(more, "resume")
    service.drain()
    assert service.sweep(more)["state"] == "finished"


def test_prediction_keeps_the_labels_type_and_every_row(service):
    quality, size = np.array(["poor", "average"])[np.arange(60) % 2], np.arange(60) * 7 % 11 / 10
    table = pd.DataFrame({"quality": quality, "size": size, "sold": np.arange(60) % 2})
    service.client.add_dataset("shapes", table, keep="quality")
    service.client.submit(QUICK)
    model = service.client.run(1).model()
    assert (model.predict(table) == table.sold).all()
    for rows in (
        "quality,size\npoor,0.1\naverage,0.5",
        "quality,size\npoor,-\naverage,0.2",
        "poor,\naverage,0.3",
    ):
        assert model.predict(rows.encode()).tolist() == [0, 1]
    with pytest.warns(UserWarning, match="no input for 'fine'"):
        model.predict(b"quality,size\nfine,0.1")
    with pytest.raises(conjugant.InvalidInput, match="per cent"):
        model.predict(b"quality,size\npoor,50%")


def test_a_regression_trains_under_the_name_of_a_bundled_table(service):
    assert service.client.dry_run({"dataset": "iris", "dimension": 4}).total
    answer = service.client.add_dataset("iris", shapes()[["kind", "size"]])
    assert (answer["task"], answer["classes"], answer["inputs"]) == ("regression", [], 3)
    runs = service.client.submit(QUICK | {"dataset": "iris"}).wait().runs()
    assert (runs.dimension == 3).all() and runs.test_error.notna().all()


def test_a_replacement_is_read_as_its_data_set_was(service):
    def add(table, **options):
        answer = service.client.add_dataset("shapes", table, **options)
        return answer["target"], answer["inputs"], answer["options"]

    table = shapes()[["kind", "size", "colour", "row"]]
    first = {"target": "kind", "ignore": ["colour"], "keep": ["row"]}
    assert add(table, target=1, ignore="Colour", keep="row") == ("kind", 2, first)
    assert add(table.iloc[10:, ::-1]) == ("kind", 2, first)
    assert add(table, ignore="row") == ("kind", 4, {"target": "kind", "ignore": ["row"]})
    assert add(table.drop(columns="row")) == ("kind", 4, {"target": "kind"})
    with pytest.raises(conjugant.InvalidInput, match="kept from the last upload: target; forget"):
        add(table[["size", "colour"]])
    assert add(table[["kind", "size"]], forget="all", task="regression")[0] == "size"
    assert add(table[["kind", "size"]], target="kind") == ("kind", 1, {"target": "kind"})


def test_data_sets_are_paged(service):
    for name in "bca":
        service.client.add_dataset(name, shapes())
    first = service.get("/datasets", limit=2)
    rest = service.get("/datasets", cursor=first["next"])
    assert [each["name"] for each in first["items"] + rest["items"]] == ["a", "b", "c"]


def test_bad_uploads_and_specs_name_the_cause(service):
    for name, options, cause in [
        ("parity", {}, "generated data set"),
        ("../x", {}, "should start with a letter"),
        ("shapes", {"target": "row"}, "like an identifier"),
        ("shapes", {"target": "knd"}, "did you mean 'kind'"),
        ("shapes", {"targt": "kind"}, "targt: is not an option"),
    ]:
        with pytest.raises(conjugant.InvalidInput, match=cause):
            service.client.add_dataset(name, shapes(), **options)
    assert service.client.datasets() == []
    service.client.add_dataset("shapes", shapes())
    for spec, cause in [
        ({"dimension": 8}, "leave dimension out"),
        ({"dataset.test": 0.9}, "add up"),
    ]:
        with pytest.raises(conjugant.InvalidInput, match=cause):
            service.client.submit(QUICK | spec)
