"""From a table of your own to predictions: `python examples/own_data.py`.

It works on conjugant.db in the current folder, or on the server in CONJUGANT_URL.
"""

import numpy as np
import pandas as pd

import conjugant


def orchard(rows, seed):
    """Made-up fruit, with an identifier, a category and some missing weights."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=rows)
    grams = rng.normal(np.array([150, 180, 60])[kind], 20).round(1)
    grams[rng.random(rows) < 0.05] = np.nan
    return pd.DataFrame(
        {
            "id": np.arange(1, rows + 1),
            "grams": grams,
            "roundness": rng.normal(np.array([0.95, 0.7, 0.9])[kind], 0.06).round(2),
            "skin": np.where(rng.random(rows) < np.array([0.6, 0.1, 0.9])[kind], "red", "green"),
            "fruit": np.array(["apple", "pear", "plum"])[kind],
        }
    )


with conjugant.Client() as client:
    understood = client.add_dataset("orchard", orchard(300, seed=0), target="fruit")
    print({column["name"]: column["role"] for column in understood["columns"]})

    sweep = client.submit({"dataset": "orchard", "optimizer": ["scg", "adam"], "seeds": 10}).wait()
    print(sweep.summary()[["optimizer", "test_correct_rate_mean", "baseline_correct_rate_mean"]])
    print(sweep.compare("optimizer=scg", "optimizer=adam"))

    # Choose on validation, so that the test rate stays an honest estimate.
    [best] = sweep.iter_runs(order_by="-validation_correct_rate", limit=1)
    fresh = orchard(200, seed=1)
    labels = client.run(best["id"]).model().predict(fresh.drop(columns="fruit"))
    print(f"right on new fruit: {np.mean(labels == fresh['fruit']):.0%}")
