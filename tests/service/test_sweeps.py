"""Submitting grids, on both databases."""

import pytest

from conjugant.spec.config import NUMERICS

QUICK = {"dimension": 3, "max_epochs": 5}


def test_a_grid_gives_finished_runs_with_curves(service):
    spec = {"dimension": [8, 12], "optimizer": ["scg", "quickprop"], "seeds": 2}
    response = service.http.post("/api/v1/sweeps", json=spec)
    assert response.status_code == 201
    assert service.http.get(response.headers["Location"]).json()["state"] == "queued"
    assert service.drain() == 8
    sweep = service.sweep(response.json())
    assert (sweep["state"], sweep["counts"]["finished"], sweep["spec"]) == ("finished", 8, spec)
    for run in service.runs(sweep=sweep["id"]):
        curve = service.get(f"/runs/{run['id']}/curve")
        assert curve["epoch"] == list(range(run["epochs"] + 1))
        for name in ("evaluations", "error", "correct_rate"):
            assert curve[name][-1] == run[name]


def test_the_dry_run_counts_what_would_be_stored_and_stores_nothing(service):
    service.finish(**QUICK, seeds=[1, 7])
    spec = QUICK | {
        "optimizer": ["scg", {"name": "quickprop", "mu": [1.5, 1.75, 2]}],
        "seeds": 3,
        "include": [{"optimizer": "scg", "seeds": [2, 7, 9]}],
    }
    dry = service.call("POST", "/sweeps?dry_run=true", json=spec)
    assert len(service.get("/sweeps")["items"]) == 1
    sweep = service.submit(**spec)
    assert dry == {"counts": sweep["counts"]}
    assert (sweep["counts"]["total"], sweep["counts"]["reused"]) == (14, 2)
    assert len(service.runs(sweep=sweep["id"])) == 14


def test_more_seeds_train_only_the_new_ones(service):
    service.finish(**QUICK, seeds=20)
    assert service.submit(**QUICK, seeds=50)["counts"]["reused"] == 20
    assert service.drain() == 30


def test_spelling_order_and_defaults_reuse_runs(service):
    service.finish(**QUICK, optimizer={"name": "quickprop", "decay": 0.001}, seeds=2)
    yaml = """
        seeds: [1, 0]
        precision: single
        optimizer: {decay: 1e-3, epsilon: 2, name: quickprop}
        hidden: "3"
        max_epochs: 5
        dimension: 3
    """
    assert service.call("POST", "/sweeps", 201, content=yaml)["state"] == "finished"
    assert service.submit(**service.runs()[0]["config"], seeds=2)["state"] == "finished"


def test_changed_numerics_reuse_nothing(service, monkeypatch):
    service.finish(**QUICK)
    monkeypatch.setattr("conjugant.spec.config.NUMERICS", NUMERICS + 1)
    sweep = service.submit(**QUICK)
    assert sweep["counts"]["reused"] == 0


def test_an_idempotency_key_makes_one_sweep(service):
    key = {"Idempotency-Key": "once"}
    first, second = (service.call("POST", "/sweeps", 201, json=QUICK, headers=key) for _ in "12")
    assert first["id"] == second["id"]
    service.call("POST", "/sweeps", 409, json=QUICK | {"seeds": 1}, headers=key)
    assert len(service.get("/sweeps")["items"]) == 1


@pytest.mark.parametrize("seeds", [[2**31, 2**53 + 1, 2**63 - 1], {"start": 2**63 - 3, "count": 3}])
def test_large_seeds_come_back_exactly(service, seeds):
    service.finish(**QUICK, seeds=seeds, data_seed=2**53 + 1)
    wanted = seeds if isinstance(seeds, list) else [2**63 - 3, 2**63 - 2, 2**63 - 1]
    assert [run["seed"] for run in service.runs(order_by="seed", limit=1)] == wanted
    assert [run["seed"] for run in service.runs(seed=wanted[1])] == [wanted[1]]
    assert len(service.runs(data_seed=2**53 + 1)) == 3
    assert service.runs(data_seed=2**53) == []


def test_bad_specs_name_the_field_and_store_nothing(service):
    for body, status, field, mend in [
        (
            '{"optimizer": "scgg"}',
            422,
            "optimizer",
            "unknown optimizer 'scgg'; did you mean 'scg'?",
        ),
        ('{"seeds": [18446744073709551615]}', 422, "seeds", "9223372036854775807"),
        ('{"seeds": 1, "seeds": 2}', 422, "seeds", "duplicate key"),
        ('{"loss": {"name": "exponential", "alpha": NaN}}', 422, "loss.alpha", "finite"),
        ('{"name": "a\\u0000b"}', 422, "name", "one line"),
        ('{"\\ud800": 1}', 422, "\ud800", "unknown key"),
        ("{", 422, "spec", "not valid JSON"),
        ("[" * 100_000, 422, "spec", "not valid JSON"),
        (" " * 2**21, 413, "body", "1,048,576 bytes"),
    ]:
        headers = {"Content-Type": "application/json"}
        response = service.http.post("/api/v1/sweeps", content=body, headers=headers)
        assert response.headers["content-type"] == "application/problem+json"
        assert (response.status_code, response.json()["field"]) == (status, field)
        assert mend in response.json()["detail"]
    service.call("POST", "/sweeps?dryrun=true", 422, json=QUICK)
    assert service.get("/sweeps")["items"] == service.runs() == []


def test_the_catalog_and_the_schema_follow_the_declarations(service):
    [quickprop] = [o for o in service.get("/catalog")["optimizers"] if o["name"] == "quickprop"]
    assert quickprop["parameters"]["mu"]["default"] == 1.75
    assert "prime_offset" in str(service.http.get("/openapi.json").json()["components"])
