"""A bundle that is cut, altered, newer or forged is refused, and nothing of it is stored."""

import io
import json
import math
from contextlib import closing
from zipfile import ZIP_BZIP2

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sqlalchemy import func, select

from conjugant_service.bundles import archive
from conjugant_service.storage import packs, schema
from tests.support.history import files_of, sealed, with_cell, with_line, with_table, zipped
from tests.support.service import Service

RUNS, CURVES, WEIGHTS = "runs.parquet", "curves.parquet", "weights.parquet"
MEMBERS, CONFIGS, SWEEPS = "sweep_runs.parquet", "configs.jsonl", "sweeps.jsonl"
MODELS, TABLES, SOURCES = "models.jsonl", "tables.jsonl", "sources.jsonl"


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with closing(Service(f"sqlite:///{tmp_path_factory.mktemp('empty') / 'c.db'}")) as service:
        yield service


def rows_in(service):
    tables = schema.metadata.tables
    with service.database.read() as connection:
        names = tables.keys() - {"ledger", "declared", "dispatchers"}
        return sum(connection.scalar(select(func.count()).select_from(tables[n])) for n in names)


def refusal(service, content, status=422):
    problem = service.call("POST", "/bundles", status, content=content)
    assert (problem["field"], rows_in(service)) == ("bundle", 0)
    return problem["detail"]


def named(files, start):
    return next(name for name in files if name.startswith(start))


def search(**values):
    return lambda sweep: sweep["searches"][0].update(values)


def about(**values):
    return lambda model: model["about"].update(values)


def newer_manifest(files):
    return files | {"bundle.json": json.dumps({"format": 2}).encode()}


DAMAGED = {
    "is cut short": lambda f: zipped(f)[:-30],
    "damaged or no zip file": lambda f: b"name,kind\n",
    "holds no bundle.json": lambda f: zipped({"figure2.zip": zipped(f)}),
    "several bundles": lambda f: zipped({f"{d}/{n}": f[n] for d in "ab" for n in f}),
    "sweeps.jsonl has been altered": lambda f: zipped(with_line(f, SWEEPS, {"name": "b"})),
    "bundle.json has been altered": lambda f: zipped(f | {"bundle.json": f["bundle.json"] + b" "}),
    "curves.parquet: is missing": lambda f: zipped({n: f[n] for n in f if n != CURVES}),
    "runs.parquet is missing from": lambda f: sealed({n: f[n] for n in f if n != RUNS}),
    "format 2 is from a newer Conjugant": lambda f: zipped(newer_manifest(f)),
    "with Deflate": lambda f: zipped(f, ZIP_BZIP2),
    "runs.parquet cannot be read": lambda f: sealed(f | {RUNS: f[RUNS][:-9]}),
    "line 1 cannot be read": lambda f: sealed(f | {CONFIGS: b"[" * 10**5}),
}
FORGED = [
    ("should be less than or equal to 1000000", with_line, CONFIGS, {"max_epochs": 10**7}),
    ("max_epochs should be written 6", with_line, CONFIGS, {"max_epochs": "6"}),
    ("the limit is", with_line, CONFIGS, {"hidden": 10**8}),
    ("inputs; leave dimension out", with_line, CONFIGS, {"dimension": 99}),
    ("lacks the value of a setting", with_line, CONFIGS, {"stop": None}),
    ("lacks 'precision'", with_line, CONFIGS, lambda config: config.pop("precision")),
    ("a number or a short text", with_line, CONFIGS, {"loss": "a\0"}),
    ("a number or a short text", with_line, CONFIGS, {"weight_decay": math.nan}),
    ("the setting 'dropout' is from a newer", with_line, CONFIGS, {"dropout": 0.5}),
    ("the optimizer 'shampoo' is from a newer", with_line, CONFIGS, {"optimizer": "shampoo"}),
    ("numerics 99 is from a newer", with_line, CONFIGS, {"numerics": 99}),
    ("is no version", with_line, CONFIGS, {"optimizer.version": "../x"}),
    ("test_correct_rate should be a finite", with_cell, RUNS, "test_correct_rate", 1.5),
    ("error should be a finite", with_cell, RUNS, "error", math.inf),
    ("finished_at should be", with_cell, RUNS, "finished_at", 1e18),
    ("outcome holds an unknown value", with_cell, RUNS, "outcome", "won"),
    ("status holds an unknown value", with_cell, RUNS, "status", "running"),
    ("an unfinished run has outcome", with_cell, RUNS, "status", "queued"),
    ("a finished run lacks seconds", with_cell, RUNS, "seconds", None),
    ("past its last epoch", with_cell, RUNS, "best_epoch", 7),
    ("a seed is negative", with_cell, RUNS, "seed", -1),
    ("the same configuration and seed", with_cell, RUNS, "seed", 2**32 + 1),
    ("a configuration that the bundle lacks", with_cell, RUNS, "config", 10**6),
    ("a platform that the bundle lacks", with_cell, RUNS, "platform", 9),
    ("may have 10,000 characters", with_cell, RUNS, "message", "x" * 10_001),
    ("'f1' is from a newer", with_table, RUNS, lambda t: t.append_column("f1", t["error"])),
    ("should have a column seed", with_table, RUNS, lambda t: t.drop_columns("seed")),
    ("every epoch of every finished run", with_cell, CURVES, "epoch", 5),
    ("evaluations should rise", with_cell, CURVES, "evaluations", 10**9),
    ("correct_rate is no share", with_cell, CURVES, "correct_rate", 0.123456, -1),
    ("missing in part of a curve", with_cell, CURVES, "validation_error", None),
    ("has fewer rows", with_table, CURVES, lambda t: t[:-1]),
    ("has more rows", with_table, WEIGHTS, lambda t: pa.concat_tables([t, t[:1]])),
    ("do not fit the run's network", with_cell, WEIGHTS, "unit", 2),
    ("its units are not those", with_line, MODELS, about(activation="os.system")),
    ("dtype", with_line, MODELS, about(dtype="object")),
    ("do not fit its outputs", with_line, MODELS, about(classes=[1, 2, 3, 4])),
    ("a run that the bundle lacks", with_cell, MEMBERS, "run", 10**6),
    ("leaves a run without a sweep", with_table, MEMBERS, lambda t: t[:-1]),
    ("has a run twice", with_table, MEMBERS, lambda t: pa.concat_tables([t[:1], t])),
    ("one line of 1 to 200", with_line, SWEEPS, {"name": "\x1b[2J"}),
    ("created_at", with_line, SWEEPS, {"created_at": 1e300}),
    ("ended", with_line, SWEEPS, {"ended": "active"}),
    ("none of its trials", with_line, SWEEPS, search(winner=10**6)),
    ("a trial without runs", with_line, SWEEPS, search(trials=[10**6])),
    ("a count must be", with_line, SWEEPS, search(seeds={"count": 10**12})),
    ("are not its version's", with_line, TABLES, {"missing": ["?"]}),
    ("dtypes", with_line, TABLES, {"dtypes": ["object"] * 3}),
    ("should start with a letter", with_line, TABLES, {"name": "../fruit"}),
    ("is missing from SHA256SUMS", with_line, TABLES, {"file": "../../etc/passwd"}),
    ("not that of a module", with_line, SOURCES, {"path": "../.bashrc.py"}),
]


@pytest.mark.parametrize("says", DAMAGED)
def test_a_damaged_file(lab, empty, says):
    assert says in refusal(empty, DAMAGED[says](files_of(lab.everything)))


@pytest.mark.parametrize("case", FORGED, ids=lambda case: case[0])
def test_a_forged_value_under_right_checksums(lab, empty, case):
    says, alter, *how = case
    assert says in refusal(empty, sealed(alter(files_of(lab.everything), *how)))


def test_a_table_or_a_source_must_be_what_its_version_names(lab, empty):
    files = files_of(lab.everything)
    forged = with_cell(files, named(files, "tables/"), "weight", 9.0)
    assert "its rows are not its version's" in refusal(empty, sealed(forged))
    forged = files | {named(files, "sources/"): b"import os"}
    assert "are not that version's" in refusal(empty, sealed(forged))


def test_what_swells_is_refused_before_it_is_unpacked(lab, empty, monkeypatch):
    files = files_of(lab.everything)
    zeros = pa.table({name: np.zeros(10**7, int) for name in ("run", "epoch")})
    pq.write_table(
        zeros, content := io.BytesIO(), 10**7, compression="zstd", max_rows_per_page=10**7
    )
    assert "20,000,000 values" in refusal(empty, sealed(files | {CURVES: content.getvalue()}), 413)
    monkeypatch.setattr(archive, "FREE_BYTES", 0)
    assert "unpacks to" in refusal(empty, sealed(files | {"README.txt": bytes(3 * 10**7)}), 413)


def test_a_failure_while_storing_leaves_nothing(lab, service, monkeypatch):
    monkeypatch.setattr(packs, "extend", lambda _connection: 1 / 0)
    service.call("POST", "/bundles", 500, content=lab.everything.read_bytes())
    assert rows_in(service) == 0
