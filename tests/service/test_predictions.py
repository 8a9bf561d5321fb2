"""A run's figures can be worked out again from its predictions, and from its saved model."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from tests.support.server import cli

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"size": RNG.normal(size=200), "kind": RNG.choice(["a", "b"], 200)})
PRICES = (5e5 + 1e4 * (TABLE["size"] + (TABLE.kind == "a") + RNG.normal(0, 0.2, 200))).round(2)
FAULTS = np.where(TABLE["size"] + RNG.normal(0, 0.5, 200) > 1.3, "=broken", "sound")


def trained(service, tmp_path, target, **spec):
    (tmp_path / "table.csv").write_text(TABLE.assign(y=target).to_csv(index=False))
    service.client.add_dataset("table", tmp_path / "table.csv", target="y")
    service.finish(dataset="table", seeds=[3], max_epochs=30, **spec)
    return service.client.run(service.runs()[0]["id"])


def test_a_regressions_rows_lead_back_to_the_file(service, tmp_path):
    run = trained(service, tmp_path, PRICES)
    rows = run.predictions()
    assert sorted(rows.line) == list(range(2, 202))
    assert rows.target.tolist() == PRICES[rows.line - 2].tolist()
    test = rows[rows.split == "test"]
    assert run.test_r2 == pytest.approx(metrics.r2_score(test.target, test.prediction), abs=1e-5)
    squares = metrics.mean_squared_error(test.target, test.prediction)
    assert run.test_error == pytest.approx(squares, rel=1e-4)
    assert run.test_r2 > 0.9

    (elsewhere := tmp_path / "elsewhere").mkdir()
    run.model().save(elsewhere / "model.npz")
    done = cli("predict", "model.npz", "../table.csv", "-f", "json", cwd=elsewhere)
    assert np.allclose(json.loads(done.stdout), rows.sort_values("line").prediction)
    assert [each.name for each in elsewhere.iterdir()] == ["model.npz"]


def test_classes_have_probabilities(service, tmp_path):
    run = trained(service, tmp_path, FAULTS, class_weight="balanced")
    test = run.predictions("test")
    assert run.test_auc == pytest.approx(metrics.roc_auc_score(test.target, test.p_sound))
    balanced = metrics.balanced_accuracy_score(test.target, test.prediction)
    assert run.test_balanced_rate == pytest.approx(balanced)
    assert balanced > 0.75

    run.model().save(tmp_path / "model.npz")
    done = cli("predict", "model.npz", "table.csv", "--probabilities", "-f", "csv", cwd=tmp_path)
    assert ",=broken" not in done.stdout and "\n=broken" not in done.stdout
    assert np.allclose(pd.read_csv(io.StringIO(done.stdout)).p_sound[test.row], test.p_sound)


@pytest.mark.parametrize("dataset", ["parity", "noisy_signal"])
def test_generated_data_is_replayed_for_its_predictions(service, dataset):
    service.finish(dataset=dataset, dimension=2, loss="least_squares", seeds=1, max_epochs=3)
    run = service.client.run(service.runs()[0]["id"])
    rows = run.predictions("train")
    if dataset == "parity":
        assert (rows.target == rows.prediction).mean() == run.correct_rate
    else:
        assert list(rows)[2:] == [
            f"{what}_{i}" for what in ("target", "prediction") for i in range(2)
        ]
    service.get(f"/runs/{run.id}/predictions", 422, split="test")
