"""A table's default network against scikit-learn's default MLP, on the same splits.

It takes the bundled tables, and those of `FILES` that lie in the folder `CONJUGANT_TABLES`. They
are public: UCI's, and `oil-spill.csv` of Kubat, Holte and Matwin, 1998.
"""

import os
import warnings
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from benchmarks.contenders import runs_of
from benchmarks.report import show
from conjugant.datasets.uploaded import uploaded
from conjugant.spec.built_in import BUILT_IN
from conjugant.tables.options import ReadOptions
from conjugant.tables.reader import read_table
from conjugant.training.blocks import data_for, train_runs

SEEDS = 30
FILES = {
    "sonar": ("sonar.csv", {}),
    "ecoli": ("ecoli.data", {}),
    "crx": ("crx.data", {}),
    "oil-spill": ("oil-spill.csv", {}),
    "auto-mpg": ("auto-mpg.data", {"target": "mpg"}),
    "wisconsin": ("breast-cancer-wisconsin.data", {}),
    "soybean": ("soybean-large.data", {"target": "1"}),
    "red wine": ("winequality-red.csv", {"target": "quality"}),
    "red wine, regression": ("winequality-red.csv", {"target": "quality", "task": "regression"}),
    "credit-g": ("credit-g.arff", {}),
}
BUNDLED = ("iris", "wine", "breast_cancer", "digits", "diabetes")
CHOSEN_ON = ("sonar", "ecoli", "crx", "oil-spill", "auto-mpg", "red wine", "wine", "diabetes")


def tables():
    """Their names, and a catalog that has them."""
    folder, own = Path(os.environ.get("CONJUGANT_TABLES", "tables")), []
    for name, (file, options) in FILES.items():
        if (folder / file).exists():
            table = read_table((folder / file).read_bytes(), ReadOptions(**options))
            own.append(uploaded(name, f"data-{table.digest}", table.describe(), table))
    return [*(each.name for each in own), *BUNDLED], BUILT_IN.extended(own)


def ours(spec, catalog):
    results = dict(train_runs(runs_of(spec, catalog), catalog))
    metrics = (results[at].metrics for at in sorted(results))
    return np.array([each["test_r2"] or each["test_correct_rate"] for each in metrics])


def theirs(run, catalog):
    """It gets our prepared inputs, and our standardised targets."""
    data = data_for(run, catalog)
    kind = MLPRegressor if data.train.labels is None else MLPClassifier
    train, test = (
        (split.inputs, split.targets[:, 0] if split.labels is None else split.labels)
        for split in (data.train, data.test)
    )
    with warnings.catch_warnings(action="ignore"):
        return kind(random_state=run.seed).fit(*train).score(*test)


def main():
    names, catalog = tables()
    rows, leads = [], {True: [], False: []}
    for name in sorted(names, key=lambda name: name not in CHOSEN_ON):
        spec = {"dataset": name, "seeds": {"start": 1000, "count": SEEDS}}
        own = 100 * ours(spec, catalog)
        other = 100 * np.array([theirs(run, catalog) for run in runs_of(spec, catalog)])
        leads[name in CHOSEN_ON].append(lead := np.mean(own - other))
        use = "choosing" if name in CHOSEN_ON else "reporting"
        rows.append([name, use, f"{own.mean():.1f}", f"{other.mean():.1f}", f"{lead:+.1f}"])
    for chosen, use in ((True, "choosing"), (False, "reporting")):
        rows.append(["mean", use, "", "", f"{np.mean(leads[chosen]):+.1f}"])
    header = ["table", "used for", "Conjugant", "scikit-learn", "lead"]
    show(f"Test rate or R², in points, over {SEEDS} splits", header, rows)
