"""Statistics, exports and replays through the client and the API, on both databases."""

import io
import json
import multiprocessing

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import update

import conjugant
from conjugant.results import curves
from conjugant.spec.built_in import BUILT_IN
from conjugant.training.blocks import Run, data_for
from conjugant_service import exports
from conjugant_service.storage import schema
from tests.dashboard.site import Site

GRID = {
    "name": "=HYPERLINK(1)",
    "dimension": np.array([5, 6]),
    "optimizer": ("scg", {"name": "quickprop", "epsilon": np.float64(1)}),
    "max_epochs": 60,
    "seeds": range(8),
}


@pytest.fixture
def sweep(service):
    return service.client.submit(GRID).wait()


def test_the_summary_is_that_of_the_runs_whatever_else_is_stored(service, sweep):
    summary, runs = sweep.summary(), sweep.runs()
    assert summary.attrs["group_by"] == ["dimension", "optimizer"]
    for group in summary.itertuples():
        own = runs[(runs.dimension == group.dimension) & (runs.optimizer == group.optimizer)]
        solved = own[own.outcome == "solved"]
        assert (group.runs, group.solved) == (8, len(solved))
        assert group.epochs_mean == pytest.approx(solved.epochs.mean(), nan_ok=True)
        assert group.correct_rate_mean == pytest.approx(own.correct_rate.mean())
    service.client.submit(GRID | {"seeds": 12, "dimension": [5, 7]})
    pd.testing.assert_frame_equal(sweep.summary(), summary)
    assert service.client.summary(dimension=5).runs.tolist() == [12, 12]
    assert sweep.summary(group_by="optimizer").attrs["pooled"] == ["dimension"]


def test_an_unfinished_sweep_is_marked_partial(service):
    sweep = service.submit(dimension=[3, 4], seeds=3)
    [lease] = service.lease()
    service.store(lease, service.train(lease))
    answer = service.get("/summary", sweep=sweep["id"])
    assert answer["partial"]
    assert sorted((item["runs"], item["pending"]) for item in answer["items"]) == [(0, 3), (3, 0)]


def test_compare_curves_and_profiles(service, sweep):
    comparison = sweep.compare({"optimizer": "scg"}, "optimizer=quickprop", metric="epochs")
    assert comparison.cells.pairs.tolist() == [8, 8]
    assert (
        comparison.overall
        == service.get("/compare", a="optimizer=scg", b="optimizer=quickprop", metric="epochs")[
            "overall"
        ]
    )
    assert comparison.overall["estimate"] < 1

    group = {"dimension": 5, "optimizer": "scg"}
    runs, mean = sweep.runs(**group), sweep.curves(**group)
    assert mean.x.tolist() == list(range(runs.epochs.max() + 1))
    assert mean.y.iloc[-1] == pytest.approx(runs.error.mean())
    assert sweep.profiles(**group).y.iloc[-1] == (runs.outcome == "solved").mean()
    assert sweep.profiles(target=0.01, **group).y.iloc[0] == 1


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_an_export_has_every_row_and_column_and_exact_floats(sweep, tmp_path, ending, monkeypatch):
    monkeypatch.setattr(exports, "RUN_BATCH", 5)
    monkeypatch.setattr(exports, "CURVE_BATCH", 7)
    read = {
        "csv": lambda path: pd.read_csv(path, engine="pyarrow"),
        "jsonl": lambda path: pd.DataFrame(map(json.loads, path.read_text().splitlines())),
        "parquet": pd.read_parquet,
    }[ending]
    runs = sweep.runs()
    sweep.export(path := tmp_path / f"out.{ending}")
    for column in (
        "id",
        "seed",
        "error",
        "seconds",
        "optimizer.sigma",
        "optimizer.epsilon",
        "loss",
    ):
        np.testing.assert_array_equal(read(path)[column], runs[column])
    sweep.export(path, "curves")
    points = read(path)
    assert len(points) == (runs.epochs + 1).sum()
    last = points.groupby("run_id").last()
    assert last.error.tolist() == runs.error.tolist()
    assert last.optimizer.tolist() == runs.optimizer.tolist()


def test_summaries_are_typeset_and_figures_drawn(sweep, tmp_path):
    sweep.export(tmp_path / "table.tex", "summary")
    assert r"\begin{tabular}" in (tmp_path / "table.tex").read_text()
    assert "| quickprop" in b"".join(sweep.stream("summary", "markdown")).decode()
    with pytest.raises(conjugant.InvalidInput, match="for summaries"):
        sweep.export(tmp_path / "table.tex")
    assert r"\begin{tabular}" in (tmp_path / "table.tex").read_text()
    for kind in ("curves", "profiles", "summary"):
        sweep.plot(tmp_path / "figure.svg", kind)
        assert "quickprop" in (tmp_path / "figure.svg").read_text()


def test_a_thinned_curve_keeps_both_ends(service, sweep):
    [longest] = sweep.iter_runs(order_by="-epochs", limit=1)
    epochs = service.client.run(longest["id"]).curve(points=4).epoch.tolist()
    assert (len(epochs), epochs[0], epochs[-1]) == (4, 0, longest["epochs"])


def test_a_replay_matches_and_its_weights_give_the_stored_rate(service, sweep):
    run = service.client.run(3)
    assert run.platform["numpy"] == np.__version__
    service.get("/runs/3/weights", 202, wait=0)
    train = data_for(Run(run.config, run.seed), BUILT_IN).train
    assert np.mean(run.model().predict(train.inputs) == train.labels) == run.correct_rate
    assert run.replay().matches
    with np.load(io.BytesIO(service.get("/runs/3/weights").content)) as file:
        assert file["layer_0"].shape == (run.dimension, run.dimension + 1)


def test_weights_that_a_replay_cannot_verify_are_never_handed_out(service, sweep):
    run = service.client.run(3)
    curve = {name: column.to_numpy(copy=True) for name, column in run.curve().items()}
    curve["error"][1] = 0.5
    with service.database.write() as connection:
        content = curves.encode(curve, True, 40 * run.dimension, 0)
        connection.execute(
            update(schema.curves).where(schema.curves.c.run_id == 3).values(content=content)
        )
    replay = run.replay()
    assert (replay.matches, replay.message[:25]) == (False, "error at epoch 1 was 0.5,")
    with pytest.raises(conjugant.Conflict, match="did not reproduce"):
        run.model()


def test_a_method_that_diverges_at_once_is_not_called_the_cheaper(service):
    optimizers = ["scg", {"name": "gradient_descent", "learning_rate": 1e40}]
    sweep = service.client.submit({"dataset": "gaussian_clusters", "optimizer": optimizers})
    sentence = sweep.compare("optimizer=scg", "optimizer=gradient_descent").sentence
    assert sentence.startswith("scg is better")
    assert "5 runs of gradient_descent diverged" in sentence


def test_errors_are_typed(service):
    with pytest.raises(conjugant.InvalidInput, match="did you mean 'scg'") as caught:
        service.client.submit({"optimizer": "scgg"})
    assert caught.value.field == "optimizer"
    with pytest.raises(conjugant.NotFound):
        service.client.run(1)
    service.submit(seeds=1)
    with pytest.raises(conjugant.Conflict, match="queued"):
        service.client.run(1).curve()
    with pytest.raises(conjugant.InvalidInput, match="empty list"):
        service.client.runs(seed=[])
    with pytest.raises(conjugant.InvalidInput, match="isnull"):
        service.client.summary(data_seed=None)
    with pytest.raises(conjugant.InvalidInput, match="too long"):
        service.client.runs(seed=range(10_000))


SHARED = {}


def ids_answered(run_id):
    return {SHARED["client"].run(run_id).id for _ in range(15)}


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("local", [True, False])
def test_a_used_client_answers_each_forked_process_its_own_question(tmp_path, local):
    with Site(tmp_path) as site, conjugant.Client(site.url) as remote:
        site.submit(seeds=16)
        SHARED["client"] = client = site.client if local else remote
        client.sweeps()
        with multiprocessing.get_context("fork").Pool(4) as pool:
            found = pool.map_async(ids_answered, range(1, 17), chunksize=1).get(60)
        assert found == [{run_id} for run_id in range(1, 17)]
        assert client.run(3).id == 3


def test_a_float_from_a_range_finds_and_reuses_its_decimal(service):
    rates = np.arange(0.1, 0.35, 0.1)
    spec = {"optimizer": "adam", "seeds": 1, "max_epochs": 1}
    service.client.submit(spec | {"optimizer.learning_rate": rates})
    assert service.client.dry_run(spec | {"optimizer.learning_rate": 0.3}).reused == 1
    for key, value in (("", 0.3), ("", rates[2]), ("__gte", rates[2])):
        found = service.client.runs(**{f"optimizer.learning_rate{key}": value})
        assert found["optimizer.learning_rate"].tolist() == [0.3]


def test_a_frames_numbered_columns_go_by_their_labels(service):
    rng = np.random.default_rng(0)
    columns = {0: rng.normal(size=40), 1: rng.integers(2, size=40), 2: rng.integers(3, size=40)}
    frame = pd.DataFrame(columns)
    assert len(service.client.add_dataset("a", frame, target=2)["classes"]) == 3
    assert len(service.client.add_dataset("a", frame[[2, 0, 1]], target=1)["classes"]) == 2
    read = service.client.add_dataset("a", frame, target=1, ignore=[2])
    assert [column["role"] for column in read["columns"]] == ["numeric", "target", "ignored"]
    assert len(service.client.add_dataset("a", frame.to_numpy(), target=2)["classes"]) == 2
