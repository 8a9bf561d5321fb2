"""How often `compare` names a winner on small tables, with real training.

On noise every winner is false. On a table whose classes no plane divides, hidden units are truly
better, and the share of winners is the test's power.
"""

from dataclasses import replace

import numpy as np

from benchmarks.contenders import runs_of
from benchmarks.report import show
from conjugant.datasets.uploaded import uploaded
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.config import flatten
from conjugant.statistics import COLUMNS, RunTable, compare, summarize
from conjugant.tables.reader import frame_to_bytes, read_table
from conjugant.training.blocks import train_runs

TABLES, ROWS, INPUTS, SEEDS = 100, 150, 5, (5, 20, 200)
# By the share of labels that follow the sign of the first two inputs' product; the rest are random.
SIGNALS = {"noise": 0.0, "a weak signal": 0.6, "a strong signal": 0.9}


def trained(number, signal):
    rng = np.random.default_rng([number, round(10 * signal)])
    inputs = rng.normal(size=(ROWS, INPUTS))
    follows = rng.random(ROWS) < signal
    chance = rng.permutation(ROWS) % 2 == 0
    labels = np.where(follows, inputs[:, 0] * inputs[:, 1] > 0, chance)
    table = read_table(frame_to_bytes(inputs, labels))
    dataset = uploaded("table", f"data-{table.digest}", table.describe(), table)
    catalog, rows, settings = BUILT_IN.extended([dataset]), [], {}
    for hidden in (0, 16):
        runs = runs_of({"dataset": "table", "hidden": hidden, "seeds": max(SEEDS)}, catalog)
        settings[hidden] = flatten(runs[0].config)
        for at, result in train_runs(runs, catalog):
            run = {
                "id": len(rows),
                "config_id": hidden,
                "seed": runs[at].seed,
                "status": "finished",
            }
            run |= {"outcome": result.outcome, **result.metrics}
            rows.append([run[name] for name in COLUMNS])
    return RunTable.from_rows(rows, settings)


def as_if_independent(table):
    fixed = {key: config | {"data_seed": 0} for key, config in table.settings.items()}
    return replace(table, settings=fixed)


def overall(tables):
    return [compare(table, {"hidden": 16}, {"hidden": 0})["overall"] for table in tables]


def winners(tables):
    return f"{np.mean([each['verdict'] != 'inconclusive' for each in overall(tables)]):.0%}"


def cover_chance(tables):
    items = [item for table in tables for item in summarize(table)["items"]]
    name = "test_correct_rate_mean"
    return f"{np.mean([item[f'{name}_low'] <= 0.5 <= item[f'{name}_high'] for item in items]):.0%}"


def main():
    rows = []
    for name, signal in SIGNALS.items():
        whole = [trained(number, signal) for number in range(TABLES)]
        for seeds in SEEDS:
            tables = [table.select(table.seed < seeds) for table in whole]
            both = tables, list(map(as_if_independent, tables))
            lead = np.mean([each["estimate"] for each in overall(tables)])
            coverage = ["", ""] if signal else list(map(cover_chance, both))
            rows.append([name, seeds, f"{100 * lead:+.1f}", *map(winners, both), *coverage])
    header = ["table", "seeds", "lead", "winners", "uncorrected", "covers 50%", "uncorrected"]
    show(f"16 hidden units against none, on {TABLES} tables of {ROWS} rows", header, rows)
